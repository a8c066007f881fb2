/* Each fuzzer reads its input in all the ways that it knows. A crash, a leak, a hang or a failed
 * assertion is a finding. */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>
#include <string.h>

#define FUZZ_NOW_MS INT64_C(1799020860000)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A refusal has to say something, in UTF-8. */
static inline bool accepted(dw_status status, const dw_error *err)
{
    g_assert(status == DW_OK || (err->message[0] && g_utf8_validate(err->message, -1, NULL)));
    return status == DW_OK;
}
