#include "server/http/lane.h"

#include <pthread.h>

struct dw_lane {
    void (*work)(void *item);
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue items;
    bool is_stopping;
    int size;
    pthread_t threads[];
};

/* NULL once the lane is stopping and nothing is left. */
static void *take_item(dw_lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    while (!lane->items.head && !lane->is_stopping)
        pthread_cond_wait(&lane->changed, &lane->lock);
    GList *link = g_queue_pop_head_link(&lane->items);
    pthread_mutex_unlock(&lane->lock);
    return link ? link->data : NULL;
}

static void *run_thread(void *argument)
{
    dw_lane *lane = argument;
    for (void *item; (item = take_item(lane));)
        lane->work(item);
    return NULL;
}

dw_status dw_lane_start(const char *name, int size, void (*work)(void *item), dw_lane **lane,
                        dw_error *err)
{
    g_autoptr(dw_lane) started = g_malloc0(sizeof(dw_lane) + (size_t)size * sizeof(pthread_t));
    started->work = work;
    pthread_mutex_init(&started->lock, NULL);
    pthread_cond_init(&started->changed, NULL);
    for (; started->size < size; started->size++) {
        pthread_t *thread = &started->threads[started->size];
        int failure = pthread_create(thread, NULL, run_thread, started);
        if (failure != 0)
            return dw_fail(err, DW_FAILED, "cannot start a thread: %s", g_strerror(failure));
        pthread_setname_np(*thread, name);
    }
    *lane = g_steal_pointer(&started);
    return DW_OK;
}

void dw_lane_stop(dw_lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    lane->is_stopping = true;
    pthread_cond_broadcast(&lane->changed);
    pthread_mutex_unlock(&lane->lock);
    for (int i = 0; i < lane->size; i++)
        pthread_join(lane->threads[i], NULL);
    pthread_cond_destroy(&lane->changed);
    pthread_mutex_destroy(&lane->lock);
    g_free(lane);
}

void dw_lane_give(dw_lane *lane, GList *link)
{
    pthread_mutex_lock(&lane->lock);
    g_queue_push_tail_link(&lane->items, link);
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_signal(&lane->changed);
}
