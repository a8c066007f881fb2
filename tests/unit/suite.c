#include "tests/unit/suite.h"

#include <glib.h>
#include <openssl/crypto.h>
#include <stdlib.h>

static SRunner *runner;
static GHashTable *suites_by_file;

int dw_test_size(int quick, int full)
{
    return g_getenv("DUEWHEEL_TEST_FULL") ? full : quick;
}

/* CK_RUN_SUITE picks a file by its base name, and CK_RUN_CASE a test by its name. */
void dw_test_register(const char *file, const TTest *test, int rounds)
{
    if (!runner) {
        runner = srunner_create(NULL);
        suites_by_file = g_hash_table_new(g_str_hash, g_str_equal);
    }
    Suite *suite = g_hash_table_lookup(suites_by_file, file);
    if (!suite) {
        suite = suite_create(strrchr(file, '/') + 1);
        srunner_add_suite(runner, suite);
        g_hash_table_insert(suites_by_file, (char *)file, suite);
    }
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, dw_test_size(120, 1800));
    tcase_add_loop_test(test_case, test, 0, rounds);
    suite_add_tcase(suite, test_case);
}

int main(void)
{
    /* Like duewheel, a test ends without OpenSSL's exit handler. A thread that has dialled
     * PostgreSQL may end after that handler, and could then no longer free what it holds. */
    if (!OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL))
        return EXIT_FAILURE;
    srunner_run_all(runner, CK_ENV);
    gboolean passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
