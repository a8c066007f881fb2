#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/view/crontab_line.h"
#include "scheduler/time/crontab.h"
#include "server/http/params.h"
#include "server/routes/conditions.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"
#include "server/sets/yaml.h"
#include "server/values.h"

static void write_texts(GString *out, const char *name, const GPtrArray *texts)
{
    dw_json_open_array(out, name);
    for (guint i = 0; texts && i < texts->len; i++)
        dw_json_string(out, NULL, texts->pdata[i]);
    dw_json_close_array(out);
}

/* `set` is NULL for one that was deleted. */
static void reply_with_result(dw_request *request, const dw_set_result *result, const dw_set *set)
{
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    write_texts(out, "created", result->created);
    dw_json_open_array(out, "changed");
    for (guint i = 0; i < result->changed->len; i++) {
        dw_json_open_object(out, NULL);
        dw_json_string(out, "id", result->changed->pdata[i]);
        dw_json_raw(out, "fields", result->differences->pdata[i]);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
    write_texts(out, "removed", result->removed);
    write_texts(out, "unchanged", result->unchanged);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    if (set)
        g_ptr_array_extend(warnings, set->warnings, NULL, NULL);
    g_ptr_array_extend(warnings, result->warnings, NULL, NULL);
    write_texts(out, "warnings", warnings);
    if (set && dw_is_crontab(set->terms.format))
        dw_view_crontab_lines(out, "lines", set);
    dw_json_close_object(out);
}

static dw_status read_terms(const dw_request *request, dw_set_terms *terms, dw_error *err)
{
    const dw_services *services = request->services;
    int format = DW_SET_JSON;
    bool paused = false;
    DW_TRY(dw_param_word(request, "format", dw_set_format_words, &format, err));
    DW_TRY(dw_param_bool(request, "paused", &paused, err));
    *terms = (dw_set_terms){ .format = format,
                             .zone = services->zone,
                             .now_ms = services->clock->now_ms(services->clock),
                             .machine = services->machine,
                             .pool = dw_param(request, "pool"),
                             .cpus = services->cpus };
    if (terms->pool)
        DW_TRY(dw_check_name("a pool's name", terms->pool, err));
    if (dw_param(request, "paused"))
        terms->paused = paused ? DW_PAUSED_YES : DW_PAUSED_NO;
    const char *zone = dw_param(request, "timezone");
    return zone ? dw_value_named("timezone", dw_zone_find(zone, &terms->zone, err), err) : DW_OK;
}

static bool has_lost_its_newlines(dw_json_span body)
{
    return body.length > 0 && !memchr(body.text, '\n', body.length) &&
           !memchr(body.text, '\r', body.length) && !dw_set_looks_like_json(body) &&
           dw_crontab_looks_joined(body.text, body.length);
}

static dw_status read_set(dw_request *request, dw_set **set, dw_error *err)
{
    dw_set_terms terms;
    DW_TRY(read_terms(request, &terms, err));
    dw_json_span body = dw_request_body(request);
    g_autoptr(dw_catalog) catalog = NULL;
    DW_TRY(dw_sets_catalog(request->services->sets, &catalog, err));
    terms.catalog = catalog;
    if (dw_is_crontab(terms.format) && has_lost_its_newlines(body))
        return dw_refuse(err, DW_INVALID, "no_newline",
                         "the crontab looks like several lines with no newline, as when curl -d "
                         "has removed them; send it with --data-binary, and end its last line");
    dw_status status = dw_read_set(request->args[0], body, terms, set, &request->faults, err);
    if (status == DW_MALFORMED && terms.format == DW_SET_JSON && !dw_set_looks_like_json(body))
        return dw_fail(err, DW_MALFORMED, "%s; %s", err->message,
                       dw_set_looks_like_yaml(body) ? "for YAML, add ?format=yaml"
                                                    : "for a crontab, add ?format=crontab");
    if (status != DW_OK && terms.format == DW_SET_YAML && body.length > 0 &&
        !memchr(body.text, '\n', body.length))
        return dw_fail(err, status, "%s; if curl -d has removed its newlines, use --data-binary",
                       err->message);
    return status;
}

static dw_status put_set(dw_request *request, dw_error *err)
{
    g_autoptr(dw_set) set = NULL;
    DW_TRY(read_set(request, &set, err));
    if (set->jobs->len == 0 && !set->sections)
        return dw_refuse(err, DW_INVALID, "empty_set",
                         "the set has no jobs; to cancel all of its jobs, use `duewheel cancel "
                         "--set` or DELETE /v1/sets/%s",
                         set->name);
    g_auto(dw_set_result) result = { 0 };
    g_autofree char *wanted = dw_read_wanted_tag(request);
    DW_TRY(dw_sets_apply_as_tried(request->services->sets, &request->actor, set,
                                  request->actor.is_dry_run, wanted, &result, &request->faults,
                                  err));
    /* A crontab's reply repeats its commands, and its jobs do not borrow from the body. */
    if (dw_is_crontab(set->terms.format))
        dw_request_drop_body(request);
    reply_with_result(request, &result, set);
    if (request->actor.is_dry_run) {
        g_autofree char *tag = dw_set_result_tag(&result);
        dw_reply_header(&request->reply, "ETag", g_strdup_printf("\"%s\"", tag));
    }
    return DW_OK;
}

dw_status dw_route_put_set(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_load(request, put_set);
}

static dw_status delete_set(dw_request *request, dw_error *err)
{
    g_auto(dw_set_result) result = { 0 };
    DW_TRY(dw_sets_delete(request->services->sets, &request->actor, request->args[0],
                          request->actor.is_dry_run, &result, err));
    reply_with_result(request, &result, NULL);
    return DW_OK;
}

dw_status dw_route_delete_set(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_work(request, delete_set);
}

static dw_status export_set(dw_request *request, dw_error *err)
{
    return dw_sets_export(request->services->sets, request->actor.grant, request->args[0],
                          dw_reply_json(&request->reply, 200), err);
}

dw_status dw_route_get_set(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_work(request, export_set);
}

static bool add_set(const char *name, int64_t job_count, void *context)
{
    dw_named_list *list = context;
    GString *out = list->request->reply.body;
    if (dw_named_list_takes(list, name)) {
        dw_json_open_object(out, NULL);
        dw_json_string(out, "name", name);
        dw_json_int(out, "job_count", job_count);
        dw_json_close_object(out);
    }
    return !list->has_more;
}

static dw_status read_sets(dw_request *request, dw_error *err)
{
    dw_named_list list;
    DW_TRY(dw_named_list_open(request, &list, err));
    DW_TRY(dw_query_sets(request->services->query, request->actor.grant, add_set, &list, err));
    dw_named_list_close(&list);
    return DW_OK;
}

dw_status dw_route_list_sets(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_sets);
}
