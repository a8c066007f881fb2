#include "scheduler/executor/thread_pool.h"

#include "scheduler/base/lock.h"
#include "scheduler/base/system.h"
#include "scheduler/base/units.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#define STACK_SIZE (256 * DW_KIB)
#define NAME_SIZE 16 /* The kernel's limit, with the NUL. */

typedef struct {
    char *name;
    dw_thread_limits limits;
    GTree *threads; /* By number. */
} thread_pool;

struct dw_thread {
    dw_thread_pools *pools;
    int number;
    char name[NAME_SIZE];
    int wake_fd;

    thread_pool *pool; /* NULL once it has given up its number. */
    GPtrArray *tasks;
    bool is_idle, is_woken, is_nudged, met_shortage;
};

struct dw_thread_pools {
    int max_threads;
    dw_thread_main *thread_main;
    void *context;

    pthread_mutex_t mutex; /* Guards all that changes, in the pools and threads too. */
    GHashTable *by_name;
    int numbered_count; /* Threads that hold a number: what the budget counts. */
    int live_count;
    bool is_closing;
    pthread_cond_t thread_ended;
    GArray *unjoined; /* The pthread_t of those that have ended. */
};

static int compare_numbers(const void *a, const void *b)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static void free_pool(void *data)
{
    thread_pool *pool = data;
    g_tree_unref(pool->threads);
    g_free(pool->name);
    g_free(pool);
}

static thread_pool *find_or_add_pool(dw_thread_pools *pools, const char *name)
{
    thread_pool *pool = g_hash_table_lookup(pools->by_name, name);
    if (!pool) {
        pool = g_new(thread_pool, 1);
        *pool = (thread_pool){ .name = g_strdup(name), .threads = g_tree_new(compare_numbers) };
        g_hash_table_insert(pools->by_name, pool->name, pool);
    }
    return pool;
}

static void drop_pool_if_unused(dw_thread_pools *pools, thread_pool *pool)
{
    if (pool->limits.max == 0 && g_tree_nnodes(pool->threads) == 0)
        g_hash_table_remove(pools->by_name, pool->name);
}

static void wake(dw_thread *thread)
{
    if (!thread->is_woken)
        eventfd_write(thread->wake_fd, 1);
    thread->is_woken = true;
}

static void clear_wake(dw_thread *thread)
{
    eventfd_t count = 0;
    if (thread->is_woken)
        eventfd_read(thread->wake_fd, &count);
    thread->is_woken = false;
}

static void wake_all(const thread_pool *pool)
{
    for (GTreeNode *node = g_tree_node_first(pool->threads); node; node = g_tree_node_next(node))
        wake(g_tree_node_value(node));
}

/* Returns the pool in which the thread had its number. */
static thread_pool *release_number(dw_thread *thread)
{
    g_tree_remove(thread->pool->threads, GINT_TO_POINTER(thread->number));
    thread->pools->numbered_count--;
    return g_steal_pointer(&thread->pool);
}

static void free_thread(dw_thread *thread)
{
    close(thread->wake_fd);
    g_ptr_array_unref(thread->tasks);
    g_free(thread);
}

/* It waits for none of them: on a busy machine, a chain of such waits grows without end. */
static void join_the_ended(dw_thread_pools *pools)
{
    DW_HOLD(&pools->mutex);
    for (guint i = pools->unjoined->len; i-- > 0;) {
        if (pthread_tryjoin_np(g_array_index(pools->unjoined, pthread_t, i), NULL) == 0)
            g_array_remove_index_fast(pools->unjoined, i);
    }
    g_array_append_vals(pools->unjoined, &(pthread_t){ pthread_self() }, 1);
    pools->live_count--;
    pthread_cond_signal(&pools->thread_ended);
}

static void *run_thread(void *data)
{
    dw_thread *thread = data;
    dw_thread_pools *pools = thread->pools;
    pthread_setname_np(pthread_self(), thread->name);
    pools->thread_main(thread, pools->context);
    g_assert(!thread->pool);
    free_thread(thread);
    join_the_ended(pools);
    return NULL;
}

static bool create_pthread(dw_thread *thread)
{
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setsigmask_np(&attributes, &all_signals);
    pthread_t id = 0;
    int error = pthread_create(&id, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

static dw_thread *find_spare_thread(const thread_pool *pool)
{
    GTreeNode *node = g_tree_node_last(pool->threads);
    for (; node; node = g_tree_node_previous(node)) {
        dw_thread *thread = g_tree_node_value(node);
        if (thread->number <= pool->limits.core)
            break;
        if (thread->is_idle)
            return thread;
    }
    return NULL;
}

/* Retires a spare thread of any pool, so that one can start in `needy`. */
static bool make_room(dw_thread_pools *pools, const thread_pool *needy)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pools->by_name);
    for (void *pool = NULL; g_hash_table_iter_next(&iterator, NULL, &pool);) {
        dw_thread *spare = find_spare_thread(pool);
        if (spare) {
            release_number(spare);
            wake(spare);
            if (pool != needy)
                drop_pool_if_unused(pools, pool);
            return true;
        }
    }
    return false;
}

static void name_thread(dw_thread *thread, const char *pool_name)
{
    char suffix[NAME_SIZE];
    int room = NAME_SIZE - 1 - g_snprintf(suffix, sizeof suffix, "-%d", thread->number);
    g_snprintf(thread->name, sizeof thread->name, "%.*s%s", room, pool_name, suffix);
}

static dw_thread *start_thread(dw_thread_pools *pools, thread_pool *pool, int number)
{
    if (pools->numbered_count >= pools->max_threads && !make_room(pools, pool))
        return NULL;
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return NULL;
    dw_thread *thread = g_new(dw_thread, 1);
    *thread = (dw_thread){ .pools = pools, .number = number, .wake_fd = wake_fd, .pool = pool };
    thread->tasks = g_ptr_array_new();
    name_thread(thread, pool->name);
    if (!create_pthread(thread)) {
        free_thread(thread);
        return NULL;
    }
    g_tree_insert(pool->threads, GINT_TO_POINTER(number), thread);
    pools->numbered_count++;
    pools->live_count++;
    return thread;
}

static dw_thread *find_or_start_thread(dw_thread_pools *pools, thread_pool *pool, int number)
{
    dw_thread *thread = g_tree_lookup(pool->threads, GINT_TO_POINTER(number));
    return thread ? thread : start_thread(pools, pool, number);
}

static void move_tasks(dw_thread *thread, GPtrArray *destination)
{
    g_ptr_array_extend(destination, thread->tasks, NULL, NULL);
    g_ptr_array_set_size(thread->tasks, 0);
}

dw_thread_pools *dw_thread_pools_new(int max_threads, dw_thread_main *thread_main, void *context)
{
    dw_thread_pools *pools = g_new(dw_thread_pools, 1);
    *pools = (dw_thread_pools){
        .max_threads = max_threads,
        .thread_main = thread_main,
        .context = context,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_pool),
        .thread_ended = PTHREAD_COND_INITIALIZER,
        .unjoined = g_array_new(false, false, sizeof(pthread_t)),
    };
    return pools;
}

static void end_all_threads(dw_thread_pools *pools)
{
    DW_HOLD(&pools->mutex);
    pools->is_closing = true;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pools->by_name);
    for (void *pool = NULL; g_hash_table_iter_next(&iterator, NULL, &pool);)
        wake_all(pool);
    while (pools->live_count > 0)
        pthread_cond_wait(&pools->thread_ended, &pools->mutex);
}

void dw_thread_pools_free(dw_thread_pools *pools)
{
    end_all_threads(pools);
    for (guint i = 0; i < pools->unjoined->len; i++)
        pthread_join(g_array_index(pools->unjoined, pthread_t, i), NULL);
    g_array_unref(pools->unjoined);
    g_hash_table_unref(pools->by_name);
    pthread_cond_destroy(&pools->thread_ended);
    pthread_mutex_destroy(&pools->mutex);
    g_free(pools);
}

void dw_thread_pools_shape(dw_thread_pools *pools, const char *name, dw_thread_limits limits)
{
    g_assert(limits.core >= 0 && limits.core <= limits.max);
    DW_HOLD(&pools->mutex);
    thread_pool *pool = find_or_add_pool(pools, name);
    pool->limits = limits;
    wake_all(pool);
    for (int number = 1; number <= limits.core; number++)
        if (!find_or_start_thread(pools, pool, number))
            break;
    drop_pool_if_unused(pools, pool);
}

dw_thread *dw_thread_pools_hand_off(dw_thread_pools *pools, const char *name, int number,
                                    void *const *tasks, size_t count)
{
    g_assert(number >= 1 && count >= 1);
    DW_HOLD(&pools->mutex);
    thread_pool *pool = find_or_add_pool(pools, name);
    dw_thread *thread = find_or_start_thread(pools, pool, number);
    if (!thread) {
        drop_pool_if_unused(pools, pool);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(thread->tasks, tasks[i]);
    thread->is_idle = false;
    wake(thread);
    return thread;
}

GArray *dw_thread_pools_list(dw_thread_pools *pools, const char *name)
{
    GArray *numbers = g_array_new(false, false, sizeof(int));
    DW_HOLD(&pools->mutex);
    const thread_pool *pool = g_hash_table_lookup(pools->by_name, name);
    GTreeNode *node = pool ? g_tree_node_first(pool->threads) : NULL;
    for (; node; node = g_tree_node_next(node)) {
        const dw_thread *thread = g_tree_node_value(node);
        g_array_append_val(numbers, thread->number);
    }
    return numbers;
}

static gboolean tell_of_shortage(G_GNUC_UNUSED void *number, void *data, G_GNUC_UNUSED void *unused)
{
    dw_thread *thread = data;
    thread->met_shortage = true;
    if (thread->is_idle)
        wake(thread);
    return false;
}

void dw_thread_pools_note_shortage(dw_thread_pools *pools)
{
    DW_HOLD(&pools->mutex);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pools->by_name);
    for (void *pool = NULL; g_hash_table_iter_next(&iterator, NULL, &pool);)
        g_tree_foreach(((thread_pool *)pool)->threads, tell_of_shortage, NULL);
}

void dw_thread_nudge(dw_thread *thread)
{
    DW_HOLD(&thread->pools->mutex);
    thread->is_nudged = true;
    wake(thread);
}

void dw_thread_abandon(dw_thread *thread, GPtrArray *untaken)
{
    DW_HOLD(&thread->pools->mutex);
    if (!thread->pool)
        return;
    move_tasks(thread, untaken);
    wake(thread);
    thread_pool *pool = release_number(thread);
    if (!start_thread(thread->pools, pool, thread->number))
        drop_pool_if_unused(thread->pools, pool);
}

/* How much longer the thread may stay, having been idle so long; 0 or less if it may not. */
static int64_t time_to_retirement_ms(const dw_thread *thread, int64_t idle_ms)
{
    const thread_pool *pool = thread->pool;
    if (!pool || thread->pools->is_closing || thread->number > pool->limits.max)
        return 0;
    if (thread->number <= pool->limits.core)
        return DW_NEVER_MS;
    return thread->met_shortage ? 0 : pool->limits.keep_alive_ms - idle_ms;
}

/* Lets go of the mutex meanwhile. A wake-up in that gap stays in the descriptor. */
static void sleep_until_woken(dw_thread *thread, int64_t timeout_ms)
{
    clear_wake(thread);
    thread->is_idle = true;
    pthread_mutex_unlock(&thread->pools->mutex);
    struct pollfd wake_up = { .fd = thread->wake_fd, .events = POLLIN };
    poll(&wake_up, 1, (int)MIN(timeout_ms, INT_MAX));
    pthread_mutex_lock(&thread->pools->mutex);
}

bool dw_thread_await(dw_thread *thread)
{
    int64_t idle_since_mono_ms = dw_mono_ms();
    DW_HOLD(&thread->pools->mutex);
    while (thread->tasks->len == 0) {
        int64_t remaining_ms = time_to_retirement_ms(thread, dw_mono_ms() - idle_since_mono_ms);
        if (remaining_ms <= 0) {
            if (thread->pool)
                drop_pool_if_unused(thread->pools, release_number(thread));
            return false;
        }
        if (thread->met_shortage)
            break;
        sleep_until_woken(thread, remaining_ms);
    }
    return true;
}

bool dw_thread_take(dw_thread *thread, GPtrArray *tasks)
{
    DW_HOLD(&thread->pools->mutex);
    clear_wake(thread);
    move_tasks(thread, tasks);
    bool was_nudged = thread->is_nudged;
    thread->is_nudged = false;
    return was_nudged;
}

bool dw_thread_take_shortage(dw_thread *thread)
{
    DW_HOLD(&thread->pools->mutex);
    bool met_shortage = thread->met_shortage;
    thread->met_shortage = false;
    return met_shortage;
}

int dw_thread_wake_fd(const dw_thread *thread)
{
    return thread->wake_fd;
}
