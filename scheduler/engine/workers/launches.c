#include "scheduler/engine/workers/launches.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/names.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/next_step.h"

/* The job's timeout is for the work, and the request only has to hand that over. */
#define ASYNC_REQUEST_MS (30 * DW_SECOND_MS)

static void add_secret_lease(dw_own_launch *own, const dw_run *run)
{
    dw_launch *launch = &own->launch;
    own->secret_lease = dw_secret_lease_name(run);
    launch->secret_lease = own->secret_lease.text;
    launch->timeout_ms = MIN(launch->timeout_ms, ASYNC_REQUEST_MS);
    own->masked = g_ptr_array_new();
    for (const char *const *secret = launch->masked; secret && *secret; secret++)
        g_ptr_array_add(own->masked, (char *)*secret);
    g_ptr_array_add(own->masked, own->secret_lease.text);
    g_ptr_array_add(own->masked, strchr(own->secret_lease.text, '\0') - DW_LEASE_KEY_LENGTH);
    g_ptr_array_add(own->masked, NULL);
    launch->masked = (const char *const *)own->masked->pdata;
}

void dw_own_launch_init(dw_own_launch *own, const dw_run *run, const dw_input *input,
                        dw_revealed *revealed)
{
    const dw_step *step = dw_run_step(run);
    const dw_zone *zone = run->spec->schedule.zone;
    own->spec = dw_spec_ref(run->spec);
    own->revealed = revealed;
    own->pool = g_strdup(run->pool);
    own->job_name = g_strdup(run->job_name);
    own->run_name = dw_run_name(run);
    own->webhook_id = dw_webhook_id(run);
    if (dw_type_of(&step->action)->runs_commands)
        own->lease_name = dw_lease_name(run);
    own->launch = (dw_launch){
        .run_id = run->id,
        .attempt = run->attempt,
        .pool = own->pool,
        .action = revealed ? &revealed->action : &step->action,
        .input = input->bytes ? g_bytes_ref(input->bytes) : NULL,
        .timeout_ms = step->timeout_ms,
        .at_most_once = dw_step_is_at_most_once(step),
        .may_be_repeated = dw_run_may_be_repeated(run) && !run->outlives_node,
        .wants_handover = dw_run_hands_over(run),
        .needs_whole_handover = dw_next_step_needs_input(run),
        .large_handover_max = dw_large_handover_max(run),
        .outlives_server = run->outlives_node,
        .masked = revealed ? (const char *const *)revealed->masked : NULL,
        .signing_keys = revealed ? revealed->signing_keys : NULL,
        .job_name = own->job_name,
        .run_name = own->run_name.text,
        .webhook_id = own->webhook_id.text,
        .lease_name = own->lease_name.text,
        .zone_name = zone ? dw_zone_file_name(zone) : NULL,
        .due_at_ms = run->due_at_ms,
        .result = DW_RESULT(DW_REASON_NONE),
    };
    if (run->lease_key)
        add_secret_lease(own, run);
}

void dw_own_launch_clear(dw_own_launch *own)
{
    dw_result_clear(&own->launch.result);
    g_clear_pointer(&own->launch.input, g_bytes_unref);
    dw_spec_unref(own->spec);
    g_clear_pointer(&own->revealed, dw_revealed_free);
    g_clear_pointer(&own->masked, g_ptr_array_unref);
    g_free(own->pool);
    g_free(own->job_name);
}
