#include "server/set_files.h"

#include "scheduler/base/log.h"
#include "server/set_file.h"
#include "server/values.h"

struct dw_set_files {
    const dw_flags *flags;
    const dw_services *services;

    pthread_mutex_t lock;
    pthread_t thread;
    bool has_thread, is_reloading, wants_reload;
};

dw_set_files *dw_set_files_new(const dw_flags *flags, const dw_services *services)
{
    dw_set_files *files = g_new(dw_set_files, 1);
    *files = (dw_set_files){ flags, services, .lock = PTHREAD_MUTEX_INITIALIZER };
    return files;
}

void dw_set_files_free(dw_set_files *files)
{
    if (files->has_thread)
        pthread_join(files->thread, NULL);
    g_free(files);
}

/* Passes the status on, with the file's name before the message. */
static dw_status blame(const dw_set_file *file, dw_status status, dw_error *err)
{
    for (guint i = 0; file->faults.count > 1 && i < file->faults.kept->len; i++) {
        g_autofree char *fault = dw_set_file_tell_fault(file, i);
        dw_log(DW_LOG_ERROR, "%s", fault);
    }
    return dw_value_named(file->path, status, err);
}

static dw_status refuse_clash(const dw_set_file *file, const dw_set_file *other, dw_error *err)
{
    if (g_str_equal(file->set->name, other->set->name))
        return dw_fail(err, DW_INVALID, "it would be the set \"%s\", as %s is; rename one of them",
                       file->set->name, other->path);
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, file->set->lines);
    for (void *id, *line; g_hash_table_iter_next(&ids, &id, &line);) {
        if (g_hash_table_contains(other->set->lines, id))
            return dw_fail(err, DW_INVALID, "line %d: the id \"%s\" is also in %s",
                           GPOINTER_TO_INT(line), (const char *)id, other->path);
    }
    return DW_OK;
}

/* Adds it to `loaded`, also if it is at fault. */
static dw_status load(const dw_services *services, const char *path, dw_set_format format,
                      GArray *loaded, dw_error *err)
{
    g_array_set_size(loaded, loaded->len + 1);
    dw_set_file *file = &g_array_index(loaded, dw_set_file, loaded->len - 1);
    DW_TRY(dw_set_file_read(file, path, err));
    int64_t now_ms = services->clock->now_ms(services->clock);
    DW_TRY(dw_set_file_parse(file, format, services->zone, now_ms, err));
    for (guint i = 0; i < loaded->len - 1; i++)
        DW_TRY(refuse_clash(file, &g_array_index(loaded, dw_set_file, i), err));
    return DW_OK;
}

static dw_status load_each(const dw_services *services, const GPtrArray *paths,
                           dw_set_format format, GArray *loaded, dw_error *err)
{
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (format != DW_SET_JSON && dw_cron_ignores(path)) {
            dw_log(DW_LOG_WARNING, "%s: passed over, as cron ignores such a name", path);
            continue;
        }
        dw_status status =
            load(services, path, format == DW_SET_CRONTAB ? dw_crontab_format_at(path) : format,
                 loaded, err);
        DW_TRY(blame(&g_array_index(loaded, dw_set_file, loaded->len - 1), status, err));
    }
    return DW_OK;
}

static void log_result(const dw_set_file *file, const dw_set_result *result)
{
    for (guint i = 0; i < file->set->warnings->len; i++)
        dw_log(DW_LOG_WARNING, "%s: %s", file->path, (const char *)file->set->warnings->pdata[i]);
    dw_log(DW_LOG_INFO, "%s: set \"%s\": %u created, %u changed, %u removed, %u unchanged",
           file->path, file->set->name, result->created->len, result->changed->len,
           result->removed->len, result->unchanged->len);
}

static dw_status apply_each(dw_sets *sets, GArray *loaded, bool dry_run, dw_error *err)
{
    for (guint i = 0; i < loaded->len; i++) {
        dw_set_file *file = &g_array_index(loaded, dw_set_file, i);
        g_auto(dw_set_result) result = { 0 };
        DW_TRY(blame(
            file, dw_sets_apply(sets, NULL, file->set, dry_run, &result, &file->faults, err), err));
        if (!dry_run)
            log_result(file, &result);
    }
    return DW_OK;
}

dw_status dw_set_files_apply(dw_set_files *files, dw_error *err)
{
    const dw_flags *flags = files->flags;
    const dw_services *services = files->services;
    g_autoptr(GArray) loaded = g_array_new(false, true, sizeof(dw_set_file));
    g_array_set_clear_func(loaded, (GDestroyNotify)dw_set_file_clear);
    DW_TRY(load_each(services, flags->job_files, DW_SET_JSON, loaded, err));
    DW_TRY(load_each(services, flags->crontabs, DW_SET_CRONTAB, loaded, err));
    DW_TRY(load_each(services, flags->system_crontabs, DW_SET_SYSTEM_CRONTAB, loaded, err));
    DW_TRY(apply_each(services->sets, loaded, true, err));
    return apply_each(services->sets, loaded, false, err);
}

/* A signal that comes during a reload asks for one more, since a file may have changed again. */
static bool take_wish(dw_set_files *files)
{
    pthread_mutex_lock(&files->lock);
    bool is_wanted = files->is_reloading = files->wants_reload;
    files->wants_reload = false;
    pthread_mutex_unlock(&files->lock);
    return is_wanted;
}

static void *reload(void *files)
{
    pthread_setname_np(pthread_self(), "reload");
    while (take_wish(files)) {
        dw_error err;
        if (dw_set_files_apply(files, &err) == DW_OK)
            dw_log(DW_LOG_INFO, "SIGHUP: reloaded");
        else
            dw_log(DW_LOG_ERROR, "SIGHUP: not reloaded: %s", err.message);
    }
    return NULL;
}

void dw_set_files_reload(dw_set_files *files)
{
    pthread_mutex_lock(&files->lock);
    bool was_reloading = files->is_reloading;
    files->is_reloading = files->wants_reload = true;
    pthread_mutex_unlock(&files->lock);
    if (was_reloading)
        return;
    if (files->has_thread)
        pthread_join(files->thread, NULL);
    int failure = pthread_create(&files->thread, NULL, reload, files);
    files->has_thread = !failure;
    if (failure) {
        files->is_reloading = false;
        dw_log(DW_LOG_ERROR, "SIGHUP: not reloaded: no thread: %s", g_strerror(failure));
    }
}
