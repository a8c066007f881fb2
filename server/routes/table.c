#include "server/routes/table.h"

#include "server/embedded.h"
#include "server/routes/filters.h"
#include "server/routes/handlers.h"

#define PUBLIC DW_ACCESS_PUBLIC
#define READ DW_ACCESS_READ
#define METRICS DW_ACCESS_METRICS
#define WORKER DW_ACCESS_WORKER
#define AGENT DW_ACCESS_AGENT
#define WRITE DW_ACCESS_WRITE
#define ADMIN DW_ACCESS_ADMIN
#define OWNER DW_ACCESS_OWNER

#define BODY .body = DW_SMALL_BODY
#define EDIT .body = DW_EDIT_BODY
#define BARE .body = DW_NO_BODY
#define PARAMS(...) .params = ((const char *const[]){ __VA_ARGS__, NULL })
#define PAGING "limit", "cursor"
#define BULK "all", "dry_run"
#define PING .body = DW_PING_BODY, PARAMS("rid")

// clang-format off
static const dw_route api[] = {
    { "POST",   "/v1/jobs",                       WRITE,  dw_route_post_job,        BODY, PARAMS("wait") },
    { "GET",    "/v1/jobs",                       READ,   dw_route_list_jobs,       BARE, PARAMS(DW_JOB_FILTERS, "sort", "recent", "total", PAGING) },
    { "GET",    "/v1/search",                     READ,   dw_route_search,          BARE, PARAMS("q", "secret", PAGING) },
    { "GET",    "/v1/timeline",                   READ,   dw_route_timeline,        BARE, PARAMS("pool", "label", "prefix", "set", "total", PAGING) },
    { "GET",    "/v1/jobs/{id}",                  READ,   dw_route_get_job,         BARE },
    { "PUT",    "/v1/jobs/{id}",                  WRITE,  dw_route_put_job,         EDIT },
    { "PATCH",  "/v1/jobs/{id}",                  WRITE,  dw_route_patch_job,       EDIT },
    { "DELETE", "/v1/jobs/{id}",                  WRITE,  dw_route_delete_job,      BARE, PARAMS("interrupt", "purge") },
    { "POST",   "/v1/jobs/{id}/pause",            WRITE,  dw_route_pause_job,       BARE, PARAMS("until") },
    { "POST",   "/v1/jobs/{id}/resume",           WRITE,  dw_route_resume_job,      BARE },
    { "POST",   "/v1/jobs/{id}/run",              WRITE,  dw_route_run_job,         BODY, PARAMS("wait") },
    { "GET",    "/v1/jobs/{id}/runs",             READ,   dw_route_list_job_runs,   BARE, PARAMS(DW_RUN_FILTERS, "total", PAGING) },
    { "GET",    "/v1/jobs/{id}/runs/last",        READ,   dw_route_get_last_run,    BARE, PARAMS("wait") },
    { "GET",    "/v1/jobs/{id}/runs/last/output", READ,   dw_route_get_last_output, BARE, PARAMS("attempt", "follow") },
    { "GET",    "/v1/jobs/{id}/neighbours",       READ,   dw_route_get_neighbours,  BARE },
    { "GET",    "/v1/jobs/{id}/explain",          READ,   dw_route_explain,         BARE, PARAMS("at") },
    { "POST",   "/v1/jobs/{id}/backfill",         WRITE,  dw_route_backfill,        BODY, .audit = "job.backfill" },
    { "POST",   "/v1/jobs/{id}/ping/renew",       WRITE,  dw_route_renew_ping,      BARE },
    { "POST",   "/v1/preview",                    READ,   dw_route_preview,         BODY },
    { "POST",   "/v1/batch",                      WRITE,  dw_route_post_batch,      .body = DW_BATCH_BODY, .audit = "batch.put" },

    { "GET",    "/v1/sets",                       READ,   dw_route_list_sets,       BARE, PARAMS(PAGING) },
    { "GET",    "/v1/sets/{name}",                READ,   dw_route_get_set,         BARE },
    { "PUT",    "/v1/sets/{name}",                WRITE,  dw_route_put_set,         .body = DW_BATCH_BODY, PARAMS("format", "timezone", "pool", "paused", "dry_run"), .audit = "set.put" },
    { "DELETE", "/v1/sets/{name}",                WRITE,  dw_route_delete_set,      BARE, PARAMS("dry_run"), .audit = "set.delete" },

    { "GET",    "/v1/runs",                       READ,   dw_route_list_runs,       BARE, PARAMS("job", DW_RUN_FILTERS, "sort", "total", PAGING) },
    { "GET",    "/v1/runs/{id}",                  READ,   dw_route_get_run,         BARE, PARAMS("wait") },
    { "GET",    "/v1/runs/{id}/output",           READ,   dw_route_get_output,      BARE, PARAMS("attempt", "follow") },
    { "GET",    "/v1/runs/{id}/items",            READ,   dw_route_list_items,      BARE, PARAMS("step", "state", PAGING) },
    { "POST",   "/v1/runs/{id}/cancel",           WRITE,  dw_route_cancel_run,      BARE },
    { "POST",   "/v1/runs/{id}/retry",            WRITE,  dw_route_retry_run,       BARE, PARAMS("now") },

    { "POST",   "/v1/bulk/cancel",                WRITE,  dw_route_bulk_cancel,     BARE, PARAMS(DW_JOB_FILTERS, BULK), .audit = "bulk.cancel" },
    { "POST",   "/v1/bulk/pause",                 WRITE,  dw_route_bulk_pause,      BARE, PARAMS(DW_JOB_FILTERS, BULK, "until"), .audit = "bulk.pause" },
    { "POST",   "/v1/bulk/resume",                WRITE,  dw_route_bulk_resume,     BARE, PARAMS(DW_JOB_FILTERS, BULK), .audit = "bulk.resume" },
    { "POST",   "/v1/bulk/purge",                 WRITE,  dw_route_bulk_purge,      BARE, PARAMS(DW_JOB_FILTERS, BULK), .audit = "bulk.purge" },
    { "POST",   "/v1/bulk/retry",                 WRITE,  dw_route_bulk_retry,      BARE, PARAMS("job", DW_RUN_FILTERS, BULK), .audit = "bulk.retry" },

    { "GET",    "/v1/pools",                      READ,   dw_route_list_pools,      BARE, PARAMS(PAGING) },
    { "GET",    "/v1/pools/{name}",               READ,   dw_route_get_pool,        BARE },
    { "PUT",    "/v1/pools/{name}",               ADMIN,  dw_route_put_pool,        EDIT, .audit = "pool.put" },
    { "PATCH",  "/v1/pools/{name}",               ADMIN,  dw_route_patch_pool,      EDIT, .audit = "pool.patch" },
    { "DELETE", "/v1/pools/{name}",               ADMIN,  dw_route_delete_pool,     BARE, .audit = "pool.delete" },
    { "POST",   "/v1/pools/{name}/pause",         ADMIN,  dw_route_pause_pool,      BARE, PARAMS("until"), .audit = "pool.pause" },
    { "POST",   "/v1/pools/{name}/resume",        ADMIN,  dw_route_resume_pool,     BARE, .audit = "pool.resume" },
    { "POST",   "/v1/pools/{name}/shutdown",      ADMIN,  dw_route_shut_pool,       BODY, PARAMS("wait"), .audit = "pool.shutdown" },
    { "GET",    "/v1/pools/{name}/backlog",       READ,   dw_route_get_backlog,     BARE },
    { "GET",    "/v1/pools/{name}/keys/{key}",    READ,   dw_route_get_key,         BARE },
    { "PUT",    "/v1/pools/{name}/keys/{key}",    ADMIN,  dw_route_put_key,         BODY, .audit = "key.put" },
    { "DELETE", "/v1/pools/{name}/keys/{key}",    ADMIN,  dw_route_delete_key,      BARE, .audit = "key.delete" },
    { "DELETE", "/v1/pools/{name}/keys/{key}/hold", ADMIN, dw_route_lift_hold,      BARE, .audit = "key.lift" },

    { "POST",   "/v1/pools/{name}/lease",         WORKER, dw_route_lease,           BODY },
    { "POST",   "/v1/leases/{lease}/complete",    WORKER, dw_route_complete_lease,  BODY, .takes_secret_lease = true },
    { "POST",   "/v1/leases/{lease}/fail",        WORKER, dw_route_fail_lease,      BODY, .takes_secret_lease = true },
    { "POST",   "/v1/leases/{lease}/release",     WORKER, dw_route_release_lease,   BODY },
    { "POST",   "/v1/leases/{lease}/extend",      WORKER, dw_route_extend_lease,    BODY, .takes_secret_lease = true },

    { "POST",   "/v1/pools/{name}/agents/{agent}/poll",   AGENT, dw_route_agent_poll,   BODY },
    { "POST",   "/v1/pools/{name}/agents/{agent}/report", AGENT, dw_route_agent_report, .body = DW_REPORT_BODY },
    { "POST",   "/v1/pools/{name}/agents/{agent}/leave",  AGENT, dw_route_agent_leave,  BODY },

    { "GET",    "/v1/alerts",                     OWNER,  dw_route_list_alerts,     BARE, PARAMS(PAGING) },
    { "GET",    "/v1/alerts/{name}",              OWNER,  dw_route_get_alert,       BARE },
    { "PUT",    "/v1/alerts/{name}",              OWNER,  dw_route_put_alert,       EDIT, .audit = "alert.put" },
    { "DELETE", "/v1/alerts/{name}",              OWNER,  dw_route_delete_alert,    BARE, .audit = "alert.delete" },
    { "POST",   "/v1/alerts/{name}/test",         OWNER,  dw_route_test_alert,      BARE, .audit = "alert.test" },

    { "GET",    "/v1/calendars",                  READ,   dw_route_list_calendars,  BARE, PARAMS(PAGING) },
    { "GET",    "/v1/calendars/{name}",           READ,   dw_route_get_calendar,    BARE },
    { "PUT",    "/v1/calendars/{name}",           OWNER,  dw_route_put_calendar,    BODY, .audit = "calendar.put" },
    { "DELETE", "/v1/calendars/{name}",           OWNER,  dw_route_delete_calendar, BARE, .audit = "calendar.delete" },

    { "GET",    "/ping/{key}",                    PUBLIC, dw_route_ping,             PING },
    { "POST",   "/ping/{key}",                    PUBLIC, dw_route_ping,             PING },
    { "GET",    "/ping/{key}/{signal}",           PUBLIC, dw_route_ping_with_signal, PING },
    { "POST",   "/ping/{key}/{signal}",           PUBLIC, dw_route_ping_with_signal, PING },

    { "GET",    "/v1/secrets",                    OWNER,  dw_route_list_secrets,    BARE, PARAMS(PAGING) },
    { "PUT",    "/v1/secrets/{name}",             OWNER,  dw_route_put_secret,      BODY, .audit = "secret.put" },
    { "DELETE", "/v1/secrets/{name}",             OWNER,  dw_route_delete_secret,   BARE, .audit = "secret.delete" },

    { "GET",    "/v1/tokens",                     OWNER,  dw_route_list_tokens,     BARE, PARAMS(PAGING) },
    { "POST",   "/v1/tokens",                     OWNER,  dw_route_post_token,      BODY, .audit = "token.create" },
    { "DELETE", "/v1/tokens/{name}",              OWNER,  dw_route_delete_token,    BARE, .audit = "token.revoke" },
    { "GET",    "/v1/audit",                      OWNER,  dw_route_audit,           BARE, PARAMS("token", "action", "target", "q", "total", PAGING) },

    { "POST",   "/v1/clock",                      OWNER,  dw_route_advance_clock,   BODY, PARAMS("wait") },
    { "GET",    "/v1/events",                     READ,   dw_route_events,          BARE, PARAMS("job", "sample") },
    { "GET",    "/v1/activity",                   READ,   dw_route_activity,        BARE, PARAMS("span") },
    { "GET",    "/v1/backup",                     OWNER,  dw_route_backup,          BARE },
    { "GET",    "/v1/status",                     READ,   dw_route_status,          BARE },
    { "GET",    "/metrics",                       METRICS, dw_route_metrics,        BARE },
    { "GET",    "/healthz",                       PUBLIC, dw_route_healthz,         BARE },
    { "GET",    "/readyz",                        PUBLIC, dw_route_readyz,          BARE },
    { "GET",    "/openapi.json",                  PUBLIC, dw_route_openapi,         BARE },
    { "GET",    "/set.schema.json",               PUBLIC, dw_route_set_schema,      BARE },
};
// clang-format on

dw_routes dw_route_table(void)
{
    static GArray *rows;
    if (!rows) {
        rows = g_array_new(false, false, sizeof(dw_route));
        g_array_append_vals(rows, api, G_N_ELEMENTS(api));
        for (const dw_embedded_file *file = dw_web_files; file->path; file++) {
            dw_route row = { "GET", file->path, PUBLIC, dw_route_web_file, .ignores_query = true };
            g_array_append_val(rows, row);
        }
    }
    return (dw_routes){ &g_array_index(rows, dw_route, 0), rows->len };
}
