#include "server/http/crew.h"

#include <pthread.h>

struct dw_crew {
    void (*work)(void *item);
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue items;
    bool is_stopping;
    int size;
    pthread_t threads[];
};

/* NULL once the crew is stopping and nothing is left. */
static void *take_item(dw_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (!crew->items.head && !crew->is_stopping)
        pthread_cond_wait(&crew->changed, &crew->lock);
    GList *link = g_queue_pop_head_link(&crew->items);
    pthread_mutex_unlock(&crew->lock);
    return link ? link->data : NULL;
}

static void *run_thread(void *argument)
{
    dw_crew *crew = argument;
    for (void *item; (item = take_item(crew));)
        crew->work(item);
    return NULL;
}

dw_status dw_crew_start(const char *name, int size, void (*work)(void *item), dw_crew **crew,
                        dw_error *err)
{
    g_autoptr(dw_crew) started = g_malloc0(sizeof(dw_crew) + (size_t)size * sizeof(pthread_t));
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
    *crew = g_steal_pointer(&started);
    return DW_OK;
}

void dw_crew_stop(dw_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->is_stopping = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < crew->size; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    g_free(crew);
}

void dw_crew_give(dw_crew *crew, GList *link)
{
    pthread_mutex_lock(&crew->lock);
    g_queue_push_tail_link(&crew->items, link);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->changed);
}
