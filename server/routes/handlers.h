/* The first stage of each route, by the file that holds it. */
#pragma once

#include "server/http/request.h"

typedef dw_status dw_handler(dw_request *request, dw_error *err);

/* jobs.c */
dw_handler dw_route_list_jobs, dw_route_get_job, dw_route_delete_job;
dw_handler dw_route_search, dw_route_pause_job, dw_route_resume_job, dw_route_renew_ping;
/* submissions.c */
dw_handler dw_route_post_job, dw_route_put_job, dw_route_patch_job, dw_route_post_batch;
/* runs.c */
dw_handler dw_route_list_items;
dw_handler dw_route_list_runs, dw_route_list_job_runs, dw_route_get_run, dw_route_get_last_run;
dw_handler dw_route_run_job, dw_route_cancel_run, dw_route_retry_run;
/* output.c */
dw_handler dw_route_get_output, dw_route_get_last_output;
/* pools.c */
dw_handler dw_route_list_pools, dw_route_get_pool, dw_route_put_pool, dw_route_patch_pool;
dw_handler dw_route_delete_pool, dw_route_pause_pool, dw_route_resume_pool, dw_route_shut_pool;
dw_handler dw_route_get_backlog;
/* keys.c */
dw_handler dw_route_get_key, dw_route_put_key, dw_route_delete_key, dw_route_lift_hold;
/* leases.c */
dw_handler dw_route_lease, dw_route_complete_lease, dw_route_fail_lease;
dw_handler dw_route_release_lease, dw_route_extend_lease;
/* agents.c */
dw_handler dw_route_agent_poll, dw_route_agent_report, dw_route_agent_leave;

/* bulk.c */
dw_handler dw_route_bulk_cancel, dw_route_bulk_pause, dw_route_bulk_resume, dw_route_bulk_purge;
dw_handler dw_route_bulk_retry;
/* sets.c */
dw_handler dw_route_list_sets, dw_route_get_set, dw_route_put_set, dw_route_delete_set;
/* calendars.c */
dw_handler dw_route_list_calendars, dw_route_get_calendar, dw_route_put_calendar;
dw_handler dw_route_delete_calendar;
/* pings.c */
dw_handler dw_route_ping, dw_route_ping_with_signal;
/* alerts.c */
dw_handler dw_route_list_alerts, dw_route_get_alert, dw_route_put_alert, dw_route_delete_alert;
/* alert_tests.c */
dw_handler dw_route_test_alert;
/* secrets.c */
dw_handler dw_route_list_secrets, dw_route_put_secret, dw_route_delete_secret;
/* tokens.c */
dw_handler dw_route_list_tokens, dw_route_post_token, dw_route_delete_token;
/* audit.c */
dw_handler dw_route_audit;
/* due_times.c */
dw_handler dw_route_get_neighbours;
dw_handler dw_route_preview, dw_route_explain, dw_route_backfill, dw_route_advance_clock;
/* feeds.c */
dw_handler dw_route_events, dw_route_activity;
/* timeline.c */
dw_handler dw_route_timeline;
/* backup.c */
dw_handler dw_route_backup;
/* status.c */
dw_handler dw_route_status, dw_route_healthz, dw_route_readyz;
/* metrics.c */
dw_handler dw_route_metrics;
/* openapi.c */
dw_handler dw_route_openapi, dw_route_set_schema;
/* web.c */
dw_handler dw_route_web_file;
