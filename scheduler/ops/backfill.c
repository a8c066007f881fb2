#include "scheduler/ops/backfill.h"

#include "scheduler/engine/backfill.h"
#include "scheduler/engine/jobs.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/ops/slices.h"

typedef struct {
    dw_command command;
    const char *job_name;
    dw_json_span body;
    dw_faults *faults;
    int64_t job_id;
    GArray *due_times;
    dw_backfill_result *result;
} backfill;

/* The body is read here, since its times may be in the job's zone. */
static dw_status plan(dw_engine *engine, dw_command *command)
{
    backfill *it = (backfill *)command;
    dw_error *err = &command->error;
    dw_job *job = NULL;
    int64_t from_ms = 0, to_ms = 0;
    DW_TRY(dw_find_job(engine, it->job_name, &job, err));
    DW_TRY(
        dw_parse_backfill(it->body, job->spec->schedule.zone, &from_ms, &to_ms, it->faults, err));
    it->job_id = job->id;
    return dw_plan_backfill(engine, job, from_ms, to_ms, it->due_times, err);
}

static dw_status fill(dw_engine *engine, size_t index, void *context, dw_error *err)
{
    const backfill *it = context;
    dw_job *job = NULL;
    dw_backfill_outcome outcome;
    DW_TRY(dw_find_job_by_id(engine, it->job_id, &job, err));
    DW_TRY(dw_backfill(engine, job, g_array_index(it->due_times, int64_t, index), &outcome, err));
    it->result->created += outcome == DW_BACKFILL_CREATED;
    it->result->retried += outcome == DW_BACKFILL_RETRIED;
    it->result->unchanged += outcome == DW_BACKFILL_UNCHANGED;
    return DW_OK;
}

dw_status dw_backfill_job(dw_loop *loop, dw_actor *actor, const char *job_name, dw_json_span body,
                          dw_backfill_result *result, dw_faults *faults, dw_error *err)
{
    g_autoptr(GArray) due_times = g_array_new(false, false, sizeof(int64_t));
    backfill it = { .command = { .kind = DW_COMMAND_WRITE, .apply = plan, .actor = actor },
                    .job_name = job_name,
                    .body = body,
                    .faults = faults,
                    .due_times = due_times,
                    .result = result };
    DW_TRY(dw_loop_call(loop, &it.command, err));
    dw_status status = dw_slices_run(
        (dw_slice_work){ loop, DW_COMMAND_WRITE, fill, &it, due_times->len, .actor = actor }, err);
    /* A refusal would promise that nothing has changed. */
    if (status != DW_OK && result->created + result->retried > 0)
        return dw_fail(err, DW_UNAVAILABLE, "the backfill broke off: %s", err->message);
    return status;
}
