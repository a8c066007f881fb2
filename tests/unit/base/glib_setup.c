#include "tests/unit/suite.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int arrived;

static void *parse_with_the_others(void *was_read)
{
    for (arrived++; arrived < 2;)
        continue;
    *(bool *)was_read = g_ascii_string_to_unsigned("3", 10, 1, 9, NULL, NULL);
    return NULL;
}

/* Each round is a new process, in which no number has been read yet. */
TEST_EACH(threads_that_read_their_first_number_together_all_get_it, 100)
{
    pthread_t threads[3];
    bool was_read[3];
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, parse_with_the_others, &was_read[i]), 0);
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        ck_assert(was_read[i]);
    }
}
END_TEST
