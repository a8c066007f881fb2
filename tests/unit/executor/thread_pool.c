#include "scheduler/executor/thread_pool.h"
#include "tests/unit/executor/rig.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>

typedef struct {
    bool awaits_nudge; /* It keeps its thread busy until then. */
    sem_t *gate;       /* It keeps its thread stuck until this is posted. */
    sem_t *finished;
    _Atomic int started_count, done_count;
    char thread_name[16];
    sigset_t blocked_signals;
} task;

/* Returns whether the task is done. */
static bool begin_task(task *work)
{
    pthread_getname_np(pthread_self(), work->thread_name, sizeof work->thread_name);
    pthread_sigmask(SIG_BLOCK, NULL, &work->blocked_signals);
    work->started_count++;
    if (work->gate)
        sem_wait(work->gate);
    return !work->awaits_nudge;
}

static void end_task(task *work)
{
    sem_t *finished = work->finished;
    work->done_count++;
    if (finished)
        sem_post(finished);
}

static void run_tasks(dw_thread *thread, G_GNUC_UNUSED void *context)
{
    task *busy_with = NULL;
    struct pollfd wake_up = { .fd = dw_thread_wake_fd(thread), .events = POLLIN };
    while (busy_with ? poll(&wake_up, 1, -1) : dw_thread_await(thread)) {
        g_autoptr(GPtrArray) tasks = g_ptr_array_new();
        bool was_nudged = dw_thread_take(thread, tasks);
        for (unsigned i = 0; i < tasks->len; i++)
            if (begin_task(tasks->pdata[i]))
                end_task(tasks->pdata[i]);
            else
                busy_with = tasks->pdata[i];
        if (was_nudged && busy_with)
            end_task(g_steal_pointer(&busy_with));
    }
}

static dw_thread_pools *new_pools(int max_threads)
{
    return dw_thread_pools_new(max_threads, run_tasks, NULL);
}

static dw_thread *give(dw_thread_pools *pools, const char *name, int number, task *work)
{
    return dw_thread_pools_hand_off(pools, name, number, (void *[]){ work }, 1);
}

static void run(dw_thread_pools *pools, const char *name, int number, task *work)
{
    int done_count = work->done_count;
    WAIT_UNTIL(give(pools, name, number, work));
    WAIT_UNTIL(work->done_count > done_count);
}

static bool has_threads(dw_thread_pools *pools, const char *name, const char *digits)
{
    g_autoptr(GArray) numbers = dw_thread_pools_list(pools, name);
    g_autoptr(GString) actual = g_string_new(NULL);
    for (unsigned i = 0; i < numbers->len; i++)
        g_string_append_printf(actual, "%d", g_array_index(numbers, int, i));
    return g_str_equal(actual->str, digits);
}

TEST(a_pool_starts_with_its_core_grows_on_demand_and_shrinks_back)
{
    g_autoptr(dw_thread_pools) pools = new_pools(10);
    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 2, 5, DW_NEVER_MS });
    ck_assert(has_threads(pools, "p", "12"));
    task work = { 0 };
    run(pools, "p", 5, &work);
    run(pools, "p", 3, &work);
    ck_assert(has_threads(pools, "p", "1235"));

    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 2, 5, 20 });
    WAIT_UNTIL(has_threads(pools, "p", "12"));
    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 4, 5, 20 });
    ck_assert(has_threads(pools, "p", "1234"));
}
END_TEST

TEST(a_thread_above_a_lowered_max_retires_only_when_idle)
{
    g_autoptr(dw_thread_pools) pools = new_pools(10);
    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 3, 3, DW_NEVER_MS });
    task work = { .awaits_nudge = true };
    dw_thread *busy = give(pools, "p", 3, &work);
    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 1, 1, DW_NEVER_MS });
    WAIT_UNTIL(has_threads(pools, "p", "13"));
    dw_thread_nudge(busy);
    WAIT_UNTIL(has_threads(pools, "p", "1"));
    ck_assert_int_eq(work.done_count, 1);

    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 0 });
    WAIT_UNTIL(has_threads(pools, "p", ""));
}
END_TEST

TEST(threads_are_named_and_take_no_signals)
{
    g_autoptr(dw_thread_pools) pools = new_pools(10);
    task work = { 0 };
    run(pools, "mail", 7, &work);
    ck_assert_str_eq(work.thread_name, "mail-7");
    run(pools, "a-very-long-pool-name", 1024, &work);
    ck_assert_str_eq(work.thread_name, "a-very-lon-1024");
    ck_assert(sigismember(&work.blocked_signals, SIGTERM));
    ck_assert(sigismember(&work.blocked_signals, SIGPIPE));
}
END_TEST

TEST(at_the_budget_only_an_idle_thread_above_core_makes_room)
{
    g_autoptr(dw_thread_pools) pools = new_pools(2);
    dw_thread_pools_shape(pools, "a", (dw_thread_limits){ 1, 4, DW_NEVER_MS });
    dw_thread_pools_shape(pools, "b", (dw_thread_limits){ 0, 4, DW_NEVER_MS });
    task long_work = { .awaits_nudge = true }, work = { 0 };
    dw_thread *busy = give(pools, "a", 2, &long_work);
    ck_assert_ptr_null(give(pools, "b", 1, &work));

    dw_thread_nudge(busy);
    run(pools, "b", 1, &work);
    ck_assert(has_threads(pools, "a", "1"));
    ck_assert(has_threads(pools, "b", "1"));
    ck_assert_int_eq(work.done_count, 1);
}
END_TEST

TEST(an_abandoned_thread_gives_up_its_number_and_its_untaken_tasks)
{
    sem_t gate;
    sem_init(&gate, 0, 0);
    task stuck_work = { .gate = &gate }, behind = { 0 }, next = { 0 };
    dw_thread_pools *pools = new_pools(1);
    dw_thread_pools_shape(pools, "p", (dw_thread_limits){ 1, 1, 0 });
    dw_thread *stuck = give(pools, "p", 1, &stuck_work);
    WAIT_UNTIL(stuck_work.started_count);
    give(pools, "p", 1, &behind);

    g_autoptr(GPtrArray) untaken = g_ptr_array_new();
    dw_thread_abandon(stuck, untaken);
    dw_thread_abandon(stuck, untaken);
    ck_assert_uint_eq(untaken->len, 1);
    ck_assert_ptr_eq(untaken->pdata[0], &behind);
    ck_assert(has_threads(pools, "p", "1"));
    run(pools, "p", 1, &next);

    sem_post(&gate);
    dw_thread_pools_free(pools);
    ck_assert_int_eq(stuck_work.done_count, 1);
    ck_assert_int_eq(behind.started_count, 0);
}
END_TEST

#define DRIVER_COUNT 4

typedef struct {
    dw_thread_pools *pools;
    pthread_t id;
    sem_t finished;
    task work;
    int index, given_count;
} driver;

/* Hands off the instant the last task is done, so as to meet each thread on its way to sleep, to
 * retirement or out of the budget. One lost wake-up leaves it waiting for good. */
static void *drive(void *data)
{
    driver *self = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(self->index);
    const char *name = self->index % 2 ? "odd" : "even";
    for (int rounds = dw_test_size(3000, 30000); self->given_count < rounds;) {
        int max = g_rand_int_range(random, 0, 5);
        dw_thread_limits limits = { max / 4, max, g_rand_boolean(random) ? 0 : DW_NEVER_MS };
        if (g_rand_int_range(random, 0, 50) == 0)
            dw_thread_pools_shape(self->pools, name, limits);
        self->work.awaits_nudge = g_rand_boolean(random);
        bool needs_nudge = self->work.awaits_nudge;
        int number = 1 + self->index / 2 + 2 * g_rand_int_range(random, 0, 2);
        dw_thread *thread = give(self->pools, name, number, &self->work);
        if (!thread) {
            sched_yield();
            continue;
        }
        if (needs_nudge)
            dw_thread_nudge(thread);
        sem_wait(&self->finished);
        self->given_count++;
    }
    return NULL;
}

TEST(no_wake_up_is_lost_while_threads_come_and_go)
{
    int descriptor_count = count_descriptors();
    dw_thread_pools *pools = new_pools(5);
    driver drivers[DRIVER_COUNT];
    for (int i = 0; i < DRIVER_COUNT; i++) {
        drivers[i] = (driver){ .pools = pools, .index = i, .work.finished = &drivers[i].finished };
        sem_init(&drivers[i].finished, 0, 0);
        pthread_create(&drivers[i].id, NULL, drive, &drivers[i]);
    }
    for (int i = 0; i < DRIVER_COUNT; i++)
        pthread_join(drivers[i].id, NULL);
    dw_thread_pools_free(pools);
    for (int i = 0; i < DRIVER_COUNT; i++) {
        ck_assert_int_eq(drivers[i].work.started_count, drivers[i].given_count);
        ck_assert_int_eq(drivers[i].work.done_count, drivers[i].given_count);
    }
    ck_assert_int_eq(count_descriptors(), descriptor_count);
}
END_TEST
