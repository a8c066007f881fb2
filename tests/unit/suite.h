/* Check tests that register themselves, so that none can be written and left out. */
#pragma once

#include <check.h>

void dw_test_register(const char *file, const TTest *test, int rounds);

/* A test that runs `rounds` times; `_i` counts from 0 and serves as a table row or a seed. */
#define TEST_EACH(name, rounds)                                                                    \
    static const TTest *name;                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        dw_test_register(__FILE__, name, (int)(rounds));                                           \
    }                                                                                              \
    START_TEST(name)

#define TEST(name) TEST_EACH(name, 1)

/* `full` under `scripts/test --full`, else `quick`. */
int dw_test_size(int quick, int full);
