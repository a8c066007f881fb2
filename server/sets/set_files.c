#include "server/sets/set_files.h"

#include "scheduler/base/log.h"
#include "server/sets/set_file.h"
#include "server/sets/set_paths.h"
#include "server/values.h"

struct dw_set_files {
    const dw_set_sources *sources;
    const dw_services *services;

    pthread_mutex_t lock;
    pthread_t thread;
    bool has_thread, is_reloading, wants_reload;
};

dw_set_files *dw_set_files_new(const dw_set_sources *sources, const dw_services *services)
{
    dw_set_files *files = g_new(dw_set_files, 1);
    *files = (dw_set_files){ sources, services, .lock = PTHREAD_MUTEX_INITIALIZER };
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

/* One reading of all the files. */
typedef struct {
    const dw_services *services;
    GArray *paths;      /* dw_set_path */
    GArray *sources;    /* dw_source_report: the files that sets have come from so far. */
    GHashTable *owners; /* The dw_set_path of each set, by its name. */
    int passed_over;    /* Files of a folder that are at fault. */
} reading;

static void reading_clear(reading *it)
{
    g_clear_pointer(&it->paths, g_array_unref);
    g_clear_pointer(&it->sources, g_array_unref);
    g_clear_pointer(&it->owners, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, reading_clear)

static const dw_set_path *path_at(const reading *it, guint index)
{
    return &g_array_index(it->paths, dw_set_path, index);
}

static const dw_source_report *source_at(const reading *it, guint index)
{
    return &g_array_index(it->sources, dw_source_report, index);
}

/* Of files with one name, the first has the set, and one of a folder gives way. */
static void find_owners(reading *it)
{
    it->owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < it->paths->len; i++) {
        const dw_set_path *path = path_at(it, i);
        g_autofree char *name = dw_set_name_of_file(path->path);
        const dw_set_path *owner = g_hash_table_lookup(it->owners, name);
        if (!path->is_missing && (!owner || (owner->stands_alone && !path->stands_alone)))
            g_hash_table_insert(it->owners, g_steal_pointer(&name), (void *)path);
    }
}

static dw_status refuse_taken_name(const reading *it, const dw_set_path *path, dw_error *err)
{
    g_autofree char *name = dw_set_name_of_file(path->path);
    const dw_set_path *owner = g_hash_table_lookup(it->owners, name);
    if (!owner || owner == path)
        return DW_OK;
    return dw_fail(err, DW_INVALID, "it would be the set \"%s\", as %s is; rename one of them",
                   name, owner->path);
}

static dw_status refuse_shared_id(const dw_set_file *file, const dw_set_file *other, dw_error *err)
{
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, file->set->lines);
    for (void *id, *line; g_hash_table_iter_next(&ids, &id, &line);) {
        if (g_hash_table_contains(other->set->lines, id))
            return dw_fail(err, DW_INVALID, "line %d: the id \"%s\" is also in %s",
                           GPOINTER_TO_INT(line), (const char *)id, other->path);
    }
    return DW_OK;
}

/* DW_FORBIDDEN only for the file's owner or mode. */
static dw_status load(const reading *it, const dw_set_path *path, dw_set_file *file, dw_error *err)
{
    const dw_services *services = it->services;
    g_autoptr(dw_catalog) catalog = NULL;
    DW_TRY(dw_sets_catalog(services->sets, &catalog, err));
    dw_set_terms terms = { .format = path->format,
                           .catalog = catalog,
                           .cpus = services->cpus,
                           .zone = services->zone,
                           .now_ms = services->clock->now_ms(services->clock),
                           .machine = services->machine };
    dw_status status = dw_set_file_read(file, path->path, err);
    DW_TRY(refuse_taken_name(it, path, err));
    DW_TRY(status);
    if (dw_is_crontab(path->format))
        DW_TRY(dw_set_file_check_rights(file, path->format, err));
    else if (dw_guess_set_format(file->path, file->body) == DW_SET_YAML)
        terms.format = DW_SET_YAML;
    DW_TRY(dw_set_file_parse(file, terms, err));
    return file->set->has_command ? dw_set_file_check_rights(file, path->format, err) : DW_OK;
}

static dw_status apply(const reading *it, dw_set_file *file, bool dry_run, dw_error *err)
{
    const dw_set *set = file->set;
    g_auto(dw_set_result) result = { 0 };
    DW_TRY(dw_sets_apply(it->services->sets, dw_server_actor(), set, dry_run, &result,
                         &file->faults, err));
    if (dry_run)
        return DW_OK;
    for (guint i = 0; i < set->warnings->len; i++)
        dw_log(DW_LOG_WARNING, "%s: %s", file->path, (const char *)set->warnings->pdata[i]);
    for (guint i = 0; i < result.warnings->len; i++)
        dw_log(DW_LOG_WARNING, "%s: %s", file->path, (const char *)result.warnings->pdata[i]);
    dw_log(DW_LOG_INFO, "%s: set \"%s\": %u created, %u changed, %u removed, %u unchanged",
           file->path, set->name, result.created->len, result.changed->len, result.removed->len,
           result.unchanged->len);
    return DW_OK;
}

static dw_status pause_set(const reading *it, const char *name, const char *path, const char *cause,
                           dw_error *err)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    dw_file_loss loss;
    DW_TRY(dw_sets_lose_file(it->services->sets, name, absolute, &loss, err));
    if (loss.has_jobs && loss.holder)
        dw_log(DW_LOG_WARNING, "%s %s, but the set \"%s\" goes on, as the node %s has its file",
               path, cause, name, loss.holder);
    else if (loss.has_jobs)
        dw_log(DW_LOG_WARNING,
               "%s %s, so the set \"%s\" is paused until the file is read again; to end it, DELETE "
               "/v1/sets/%s",
               path, cause, name, name);
    return DW_OK;
}

static dw_status pause_sets_without_file(const reading *it, dw_error *err)
{
    for (guint i = 0; i < it->sources->len; i++) {
        const dw_source_report *source = source_at(it, i);
        if (!source->is_own || g_hash_table_contains(it->owners, source->name))
            continue;
        if (dw_path_is_missing(source->path) || g_file_test(source->path, G_FILE_TEST_IS_DIR))
            DW_TRY(pause_set(it, source->name, source->path, "has gone", err));
        else
            dw_log(DW_LOG_WARNING,
                   "%s is no longer read, and the set \"%s\" stays as it is; PUT or DELETE "
                   "/v1/sets/%s",
                   source->path, source->name, source->name);
    }
    return DW_OK;
}

/* Whether a set has come from that file, or from one in that folder. */
static bool is_known(const reading *it, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    for (guint i = 0; i < it->sources->len; i++) {
        g_autofree char *folder = g_path_get_dirname(source_at(it, i)->path);
        if (g_str_equal(source_at(it, i)->path, absolute) || g_str_equal(folder, absolute))
            return true;
    }
    return false;
}

/* The files that are named one by one are applied together or not at all. At the start, one that is
 * missing and was never read is taken for a mistake in the flag. */
static dw_status try_named_files(const reading *it, bool is_start, GArray *loaded, dw_error *err)
{
    for (guint i = 0; i < it->paths->len; i++) {
        const dw_set_path *path = path_at(it, i);
        if (path->stands_alone || (path->is_missing && (!is_start || is_known(it, path->path))))
            continue;
        g_array_set_size(loaded, loaded->len + 1);
        dw_set_file *file = &g_array_index(loaded, dw_set_file, loaded->len - 1);
        DW_TRY(blame(file, load(it, path, file, err), err));
        for (const dw_set_file *other = (dw_set_file *)loaded->data; other < file; other++)
            DW_TRY(blame(file, refuse_shared_id(file, other, err), err));
        /* The pools of the files before it will be there by its turn. */
        for (guint k = 0; loaded->len > 1 && k < file[-1].set->pools->len; k++)
            g_ptr_array_insert(file->set->pools, (int)k,
                               dw_pool_ref(file[-1].set->pools->pdata[k]));
        DW_TRY(blame(file, apply(it, file, true, err), err));
    }
    return DW_OK;
}

static bool has_come_from_file(const reading *it, const char *name)
{
    for (guint i = 0; i < it->sources->len; i++) {
        if (source_at(it, i)->is_own && g_str_equal(source_at(it, i)->name, name))
            return true;
    }
    return false;
}

/* Fails only for what is no fault of the file. */
static dw_status apply_alone(reading *it, const dw_set_path *path, dw_error *err)
{
    g_auto(dw_set_file) file = { 0 };
    dw_status status = load(it, path, &file, err);
    bool is_untrusted = status == DW_FORBIDDEN;
    bool is_empty = status != DW_OK && g_strcmp0(err->code, DW_SET_FILE_EMPTY) == 0;
    if (status == DW_OK)
        status = apply(it, &file, false, err);
    if (blame(&file, status, err) == DW_OK || status == DW_UNAVAILABLE ||
        (status == DW_FORBIDDEN && !is_untrusted))
        return status;

    dw_log(is_empty ? DW_LOG_WARNING : DW_LOG_ERROR, "passed over: %s", err->message);
    it->passed_over++;
    /* Cron runs no line of either. After any other fault, the lines that were read last go on. */
    g_autofree char *name = dw_set_name_of_file(path->path);
    if (is_untrusted || (is_empty && has_come_from_file(it, name)))
        return pause_set(it, name, path->path, is_empty ? "is empty" : "is not trusted", err);
    return DW_OK;
}

/* What has gone is paused first, so that a file with a new name never runs under both. */
static dw_status read_all(const dw_set_sources *sources, reading *it, bool is_start, dw_error *err)
{
    DW_TRY(dw_list_set_paths(sources, &it->paths, err));
    DW_TRY(dw_sources_list(it->services->loop, &it->sources, err));
    find_owners(it);
    g_autoptr(GArray) named = g_array_new(false, true, sizeof(dw_set_file));
    g_array_set_clear_func(named, (GDestroyNotify)dw_set_file_clear);
    dw_error fault = { 0 };
    dw_status status = try_named_files(it, is_start, named, &fault);
    if (status == DW_OK || !is_start) {
        DW_TRY(pause_sets_without_file(it, err));
        for (guint i = 0; status == DW_OK && i < named->len; i++) {
            dw_set_file *file = &g_array_index(named, dw_set_file, i);
            status = blame(file, apply(it, file, false, &fault), &fault);
        }
        for (guint i = 0; i < it->paths->len; i++) {
            if (path_at(it, i)->stands_alone)
                DW_TRY(apply_alone(it, path_at(it, i), err));
        }
    }
    *err = fault;
    return status;
}

dw_status dw_set_files_apply(dw_set_files *files, dw_error *err)
{
    g_auto(reading) it = { .services = files->services };
    return read_all(files->sources, &it, true, err);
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

static void *reload(void *context)
{
    pthread_setname_np(pthread_self(), "reload");
    dw_set_files *files = context;
    while (take_wish(files)) {
        g_auto(reading) it = { .services = files->services };
        dw_error err;
        if (read_all(files->sources, &it, false, &err) != DW_OK)
            dw_log(DW_LOG_ERROR, "SIGHUP: not reloaded: %s", err.message);
        else if (it.passed_over > 0)
            dw_log(DW_LOG_WARNING, "SIGHUP: reloaded, with %d of the files passed over",
                   it.passed_over);
        else
            dw_log(DW_LOG_INFO, "SIGHUP: reloaded");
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
