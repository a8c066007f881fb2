#include "scheduler/ops/sets.h"

#include "scheduler/base/digest.h"
#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/pools.h"
#include "scheduler/engine/api/set_entries.h"
#include "scheduler/model/view/view.h"
#include "scheduler/ops/chunks.h"
#include "scheduler/ops/slices.h"

#define EXPORT_PAGE_JOBS 1000

typedef dw_sets turn;

static turn *take_turn(dw_sets *sets)
{
    pthread_mutex_lock(&sets->turn);
    return sets;
}

static void end_turn(turn *taken)
{
    pthread_mutex_unlock(&taken->turn);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(turn, end_turn)

static GPtrArray *new_list(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void dw_set_result_clear(dw_set_result *result)
{
    GPtrArray **lists[] = { &result->created,   &result->changed,     &result->removed,
                            &result->unchanged, &result->differences, &result->warnings };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(lists[i], g_ptr_array_unref);
}

static void start_result(dw_set_result *result)
{
    dw_set_result_clear(result);
    *result =
        (dw_set_result){ new_list(), new_list(), new_list(), new_list(), new_list(), new_list() };
}

typedef struct {
    dw_sets *sets;
    dw_actor *actor;
    const char *name;
    const dw_set *set; /* NULL to delete it. */
    bool dry_run;
    dw_set_result *result;
    dw_faults *faults;
    GArray *member_ids;
    const GArray *made;        /* The entries that the set had made before. */
    const dw_catalog *catalog; /* As it will be, for a dry run. */
    const char *wanted_tag;    /* May be NULL. */
} change;

typedef struct {
    dw_call call;
    const char *name; /* Of a set, or NULL. */
    dw_catalog *catalog;
    GArray *made;
    GString *out; /* Gets the set's sections, unless it is NULL. */
} survey;

static void survey_clear(survey *it)
{
    g_clear_pointer(&it->catalog, dw_catalog_unref);
    g_clear_pointer(&it->made, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)

static dw_status look(dw_api *api, dw_call *call)
{
    survey *it = (survey *)call;
    it->catalog = dw_catalog_ref(dw_engine_catalog(api));
    it->made = dw_list_made_entries(api, it->name ?: "");
    if (it->out)
        dw_write_made_entries(api, it->name, it->out);
    return DW_OK;
}

/* It writes nothing, so the failure of another call's commit does not spoil it. */
static dw_status take_survey(dw_sets *sets, survey *it, dw_error *err)
{
    it->call = (dw_call){ DW_CALL_LOOK, look, .actor = dw_server_actor() };
    dw_status status = dw_loop_call(sets->loop, &it->call, err);
    return it->catalog ? DW_OK : status;
}

dw_status dw_sets_catalog(dw_sets *sets, dw_catalog **catalog, dw_error *err)
{
    g_auto(survey) found = { 0 };
    DW_TRY(take_survey(sets, &found, err));
    *catalog = g_steal_pointer(&found.catalog);
    return DW_OK;
}

static dw_status drop_if_gone(dw_api *api, size_t index, void *context, dw_error *err)
{
    const change *it = context;
    const dw_job *job = NULL;
    int64_t id = g_array_index(it->member_ids, int64_t, index);
    DW_TRY(dw_try_verb(api, id, DW_VERB_CHANGE, err));
    /* Since the query, another node may have taken the job out of the set. */
    if (dw_find_job_by_id(api, id, &job, err) != DW_OK || g_strcmp0(job->set_name, it->name) != 0 ||
        (it->set && g_hash_table_contains(it->set->lines, job->name)))
        return DW_OK;
    g_ptr_array_add(it->result->removed, g_strdup(job->name));
    return it->dry_run ? DW_OK : dw_drop_from_set(api, job, err);
}

static dw_row_key row_of_member(size_t index, void *context)
{
    return dw_row_of(DW_ROW_JOB, g_array_index(((change *)context)->member_ids, int64_t, index));
}

static dw_slice_results lists_of(const dw_set_result *result)
{
    return (dw_slice_results){ .lists = { result->created, result->changed, result->removed,
                                          result->unchanged, result->differences,
                                          result->warnings } };
}

static dw_status drop_jobs(change *it, dw_error *err)
{
    g_autoptr(GArray) ids = it->member_ids = g_array_new(false, false, sizeof(int64_t));
    /* All members: one that the actor may not touch refuses the whole change. */
    DW_TRY(dw_query_job_ids(it->sets->query, dw_server_grant(),
                            &(dw_job_filter){ .set_name = it->name }, ids, err));
    dw_call_kind kind = it->set ? DW_CALL_WRITE : DW_CALL_WIND_DOWN;
    return dw_slices_run((dw_slice_work){ it->sets->loop, kind, drop_if_gone, it, ids->len,
                                          it->actor, row_of_member, lists_of(it->result) },
                         err);
}

/* A job that comes back after it was removed is new to the set. */
static void note_outcome(const dw_submission *submission, dw_put_result put,
                         const GString *difference, dw_set_result *result)
{
    GPtrArray *list = put.outcome == DW_PUT_UNCHANGED ? result->unchanged : result->created;
    if (put.outcome == DW_PUT_REPLACED && put.job->set_name) {
        g_ptr_array_add(result->differences, g_strdup(difference->str));
        list = result->changed;
    }
    g_ptr_array_add(list, g_strdup(submission->name));
}

static bool is_paused_for_its_file(dw_api *api, const char *set_name, const char *job_name)
{
    const dw_set_source *source = dw_find_set_source(api, set_name);
    const dw_job *job = NULL;
    dw_error err;
    return source && source->state != DW_SOURCE_PRESENT &&
           dw_find_job(api, job_name, &job, &err) == DW_OK &&
           dw_set_source_has_paused(source, job->id);
}

static dw_status put_job(dw_api *api, size_t index G_GNUC_UNUSED, const dw_submission *sent,
                         void *context, dw_error *err)
{
    const change *it = context;
    dw_submission submission = *sent;
    if (submission.paused == DW_PAUSED_UNSTATED)
        submission.paused = it->set->terms.paused;
    if (submission.paused == DW_PAUSED_UNSTATED &&
        is_paused_for_its_file(api, it->name, submission.name))
        submission.paused = DW_PAUSED_NO;
    g_autoptr(GString) difference = g_string_new(NULL);
    dw_put_options options = { .in_bulk = true,
                               .set_name = it->name,
                               .dry_run = true,
                               .difference = difference,
                               .catalog = it->dry_run ? it->catalog : NULL,
                               .coming = it->dry_run ? it->set->lines : NULL };
    dw_put_result put;
    DW_TRY(dw_put_job(api, &submission, &options, &put, err));
    note_outcome(&submission, put, difference, it->result);
    options.dry_run = false;
    return it->dry_run ? DW_OK : dw_put_job(api, &submission, &options, &put, err);
}

/* Faulty fields are collected. Any other refusal ends the trial. */
static dw_status try_job(dw_api *api, size_t index, const dw_submission *submission, void *context,
                         dw_error *err)
{
    const change *it = context;
    dw_status status = put_job(api, index, submission, context, err);
    if (status == DW_OK)
        return DW_OK;
    dw_short_text prefix;
    dw_set_aim_faults(it->set, index, &prefix, it->faults);
    dw_faults_add_error(it->faults, err, 0, 0);
    it->faults->prefix = NULL;
    return status == DW_INVALID && it->faults->count < DW_FAULTS_MAX ? DW_OK : status;
}

static dw_status put_jobs(change *it, dw_error *err)
{
    dw_job_context job_context = dw_set_context(it->set);
    dw_chunk_work work = {
        it->sets->loop, it->set->jobs,       &job_context, it->dry_run ? try_job : put_job, it,
        it->actor,      lists_of(it->result)
    };
    size_t stored = 0;
    dw_status status = dw_chunks_run(work, dw_chunk_new(), &stored, err);
    return it->faults->count > 0 ? dw_faults_status_by_line(it->faults, status, err) : status;
}

static dw_status put_entry(dw_api *api, size_t index, void *context, dw_error *err)
{
    const change *it = context;
    const dw_set_entry *entry = &g_array_index(it->set->entries, dw_set_entry, index);
    g_autoptr(GString) difference = g_string_new(NULL);
    dw_put_outcome outcome = DW_PUT_UNCHANGED;
    if (dw_put_set_entry(api, it->set, entry, it->dry_run, &outcome, difference, err) != DW_OK) {
        g_autofree char *prefix = dw_set_aim_faults_at_entry(entry, it->faults);
        dw_faults_add_error(it->faults, err, 0, 0);
        it->faults->prefix = NULL;
        return dw_refuse(err, err->status, err->code, "%s: %s", prefix, err->message);
    }
    const dw_set_result *result = it->result;
    if (outcome == DW_PUT_REPLACED)
        g_ptr_array_add(result->differences, g_strdup(difference->str));
    g_ptr_array_add(outcome == DW_PUT_CREATED    ? result->created
                    : outcome == DW_PUT_REPLACED ? result->changed
                                                 : result->unchanged,
                    dw_set_entry_id(entry->section, entry->name));
    return DW_OK;
}

/* A section that the set does not have changes nothing. */
static bool has_gone(const change *it, const dw_set_entry *made)
{
    if (!it->set)
        return dw_grant_is_owner(it->actor->grant);
    for (guint i = 0; i < it->set->entries->len; i++) {
        const dw_set_entry *entry = &g_array_index(it->set->entries, dw_set_entry, i);
        if (entry->section == made->section && g_str_equal(entry->name, made->name))
            return false;
    }
    return it->set->sections & 1U << made->section;
}

static dw_status remove_if_gone(dw_api *api, size_t index, void *context, dw_error *err)
{
    const change *it = context;
    const dw_set_entry *made = &g_array_index(it->made, dw_set_entry, index);
    if (!has_gone(it, made))
        return DW_OK;
    bool is_named = made->section == DW_SECTION_POOLS && it->set &&
                    g_hash_table_contains(it->set->named_pools, made->name);
    if (is_named || (!it->dry_run && dw_remove_set_entry(api, made, err) == DW_CONFLICT))
        g_ptr_array_add(
            it->result->warnings,
            g_strdup_printf("the pool \"%s\" is no longer in the set, but stays, as jobs use it",
                            made->name));
    else
        g_ptr_array_add(it->result->removed, dw_set_entry_id(made->section, made->name));
    return DW_OK;
}

static dw_status for_each_entry(change *it, const GArray *entries, dw_slice_item_fn apply,
                                dw_error *err)
{
    dw_status status = dw_slices_run(
        (dw_slice_work){ it->sets->loop, it->set ? DW_CALL_WRITE : DW_CALL_WIND_DOWN, apply, it,
                         entries->len, it->actor, .results = lists_of(it->result) },
        err);
    return it->faults && it->faults->count > 0 ? dw_faults_status_by_line(it->faults, status, err)
                                               : status;
}

/* Of the jobs, what goes is first, so that a crontab line with a new time never runs under both of
 * its ids. Pools come before all jobs, and go after them. */
static dw_status carry_out(change *it, dw_error *err)
{
    start_result(it->result);
    if (it->set)
        DW_TRY(for_each_entry(it, it->set->entries, put_entry, err));
    if (!it->set || !it->set->leaves_jobs)
        DW_TRY(drop_jobs(it, err));
    if (it->set)
        DW_TRY(put_jobs(it, err));
    return for_each_entry(it, it->made, remove_if_gone, err);
}

char *dw_set_result_tag(const dw_set_result *result)
{
    const GPtrArray *lists[] = { result->created, result->changed, result->differences,
                                 result->removed };
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint k = 0; k < lists[i]->len; k++)
            g_string_append_printf(all, "%zu %s\n", i, (const char *)lists[i]->pdata[k]);
    }
    return dw_digest(all->str);
}

static dw_status try_then_carry_out(change it, bool dry_run, dw_error *err)
{
    g_auto(survey) found = { .name = it.name };
    DW_TRY(take_survey(it.sets, &found, err));
    g_autoptr(dw_catalog) coming =
        it.set && it.set->pools->len ? dw_catalog_with(found.catalog, it.set->pools) : NULL;
    it.made = found.made;
    it.catalog = coming;
    it.dry_run = true;
    DW_TRY(carry_out(&it, err));
    if (dry_run)
        return DW_OK;
    it.dry_run = false;
    bool changes = it.result->created->len + it.result->changed->len + it.result->removed->len > 0;
    g_autofree char *tag = changes && it.wanted_tag ? dw_set_result_tag(it.result) : NULL;
    if (tag && !g_str_equal(tag, it.wanted_tag))
        return dw_fail(err, DW_STALE, "the set has changed since that dry run; make another");
    /* A refusal would promise that nothing has changed. */
    if ((changes && carry_out(&it, err) != DW_OK) ||
        dw_sources_note_file(it.sets->loop, it.name, it.set ? it.set->path : NULL, err) != DW_OK)
        return dw_fail(err, DW_UNAVAILABLE, "the set may be stored in part; apply it again: %s",
                       err->message);
    return DW_OK;
}

dw_status dw_sets_apply(dw_sets *sets, dw_actor *actor, const dw_set *set, bool dry_run,
                        dw_set_result *result, dw_faults *faults, dw_error *err)
{
    return dw_sets_apply_as_tried(sets, actor, set, dry_run, NULL, result, faults, err);
}

dw_status dw_sets_apply_as_tried(dw_sets *sets, dw_actor *actor, const dw_set *set, bool dry_run,
                                 const char *tag, dw_set_result *result, dw_faults *faults,
                                 dw_error *err)
{
    if (set->sections && !dw_grant_is_owner(actor->grant))
        return dw_fail(err, DW_FORBIDDEN,
                       "a set with pools, alerts or calendars needs an admin token without `pools` "
                       "or `prefix`");
    g_autoptr(turn) taken = take_turn(sets);
    change it = {
        taken, actor, set->name, set, .result = result, .faults = faults, .wanted_tag = tag
    };
    return try_then_carry_out(it, dry_run, err);
}

dw_status dw_sets_lose_file(dw_sets *sets, const char *name, const char *path, dw_file_loss *loss,
                            dw_error *err)
{
    g_autoptr(turn) taken = take_turn(sets);
    return dw_sources_lose_file(taken->loop, taken->query, name, path, loss, err);
}

static dw_status refuse_unknown(const char *name, dw_error *err)
{
    return dw_refuse(err, DW_NOT_FOUND, "set_not_found", "there is no set \"%s\"", name);
}

dw_status dw_sets_delete(dw_sets *sets, dw_actor *actor, const char *name, bool dry_run,
                         dw_set_result *result, dw_error *err)
{
    g_autoptr(turn) taken = take_turn(sets);
    DW_TRY(try_then_carry_out((change){ taken, actor, name, .result = result }, dry_run, err));
    return result->removed->len + result->warnings->len > 0 ? DW_OK : refuse_unknown(name, err);
}

typedef struct {
    GString *out;
    const dw_grant *viewer;
} export;

static bool export_job(const dw_job_report *report, void *context)
{
    const export *it = context;
    dw_view_job_definition(it->out, NULL, report->job, it->viewer);
    return true;
}

dw_status dw_sets_export(dw_sets *sets, const dw_grant *viewer, const char *name, GString *out,
                         dw_error *err)
{
    g_autoptr(turn) taken = take_turn(sets);
    dw_json_open_object(out, NULL);
    dw_json_open_array(out, "jobs");
    size_t length_if_empty = out->len;
    g_autofree char *cursor = NULL;
    do {
        dw_page page = { .limit = EXPORT_PAGE_JOBS, .cursor = cursor };
        DW_TRY(dw_query_jobs(taken->query, viewer, &(dw_job_filter){ .set_name = name },
                             DW_OLDEST_FIRST, &page, export_job, &(export){ out, viewer }, err));
        g_free(cursor);
        cursor = page.next;
    } while (cursor);
    bool has_jobs = out->len > length_if_empty;
    dw_json_close_array(out);
    g_auto(survey) found = { .name = name, .out = out };
    if (dw_grant_is_owner(viewer))
        DW_TRY(take_survey(taken, &found, err));
    if (!has_jobs && !(found.made && found.made->len))
        return refuse_unknown(name, err);
    dw_json_close_object(out);
    return DW_OK;
}
