#include "tests/sim/workers.h"

#include "scheduler/engine/api/leases.h"
#include "scheduler/engine/api/waits.h"
#include "tests/sim/checks.h"
#include "tests/sim/users.h"

#define LEASES_REMEMBERED 4

typedef struct {
    dw_call call;
    dw_sim *sim;
    GPtrArray *leases;  /* dw_lease, given in answer. */
    int64_t pool_edits; /* The ledger's, when they were given. */
    unsigned position;  /* Of the ledger's lease that it reports on. */
    bool settles, is_polling;
} request;

static dw_status lease(dw_api *api, GPtrArray *leases, int max, dw_error *err)
{
    g_ptr_array_set_free_func(leases, (GDestroyNotify)dw_lease_free);
    dw_lease_request wanted = { "tasks", "worker", max, 3 * DW_SECOND_MS };
    return dw_lease_tasks(api, &wanted, leases, err);
}

static dw_status ask_for_leases(dw_api *api, dw_call *call)
{
    request *sent = DW_OWNER(call, request, call);
    sent->pool_edits = sent->sim->ledger->pool_edits;
    return lease(api, sent->leases, 2, &call->error);
}

static dw_status poll_for_leases(dw_api *api, dw_call *call)
{
    request *sent = DW_OWNER(call, request, call);
    sent->is_polling = true;
    sent->sim->node->polling_workers++;
    dw_wait_for_task(api, (dw_waiter){ call, 2 * DW_SECOND_MS, ask_for_leases }, "tasks");
    return DW_OK;
}

static void take_leases(dw_call *call)
{
    g_autofree request *sent = DW_OWNER(call, request, call);
    g_autoptr(GPtrArray) leases = sent->leases;
    dw_ledger *ledger = sent->sim->ledger;
    sent->sim->node->polling_workers -= sent->is_polling;
    for (unsigned i = 0; call->error.status == DW_OK && i < leases->len; i++) {
        const dw_run *run = ((const dw_lease *)g_ptr_array_index(leases, i))->run;
        dw_check_lease(sent->sim, run, sent->pool_edits == ledger->pool_edits);
        dw_held_lease held = { dw_lease_name(run), run->id, run->attempt, run->wake_at_ms, false };
        g_array_append_val(ledger->leases, held);
    }
}

static dw_held_lease *lease_of(const request *sent)
{
    return &g_array_index(sent->sim->ledger->leases, dw_held_lease, sent->position);
}

static dw_status report(dw_api *api, dw_call *call)
{
    request *sent = DW_OWNER(call, request, call);
    dw_sim *sim = sent->sim;
    dw_held_lease *held = lease_of(sent);
    const dw_run *run = NULL;
    DW_TRY(dw_find_lease(api, held->name.text, &run, &call->error));
    /* After an outage, a lease that has run out meanwhile gets its time again. A step back of
     * the clock may make that time longer. */
    if (held->expires_at_ms < run->wake_at_ms &&
        (sim->ledger->has_stepped_back ||
         sim->mono_ms < sim->ledger->back_at_mono_ms + 3 * DW_SECOND_MS))
        held->expires_at_ms = run->wake_at_ms;
    dw_sim_expect(sim,
                  !held->is_settled && sim->now_ms < held->expires_at_ms &&
                      run->attempt == held->attempt,
                  "a report on the stale lease %s is taken", held->name.text);
    static const dw_lease_verb verbs[] = {
        DW_LEASE_EXTEND,   DW_LEASE_RELEASE,  DW_LEASE_FAIL,
        DW_LEASE_COMPLETE, DW_LEASE_COMPLETE, DW_LEASE_COMPLETE
    };
    dw_lease_verb verb = verbs[dw_sim_pick(sim, G_N_ELEMENTS(verbs))];
    dw_lease_report said = { .retry = verb != DW_LEASE_FAIL || dw_sim_pick(sim, 2),
                             .ttl_ms = DW_UNSET_MS,
                             .in_ms = DW_SECOND_MS };
    sent->settles = verb != DW_LEASE_EXTEND;
    if (!sent->settles)
        held->expires_at_ms = MAX(held->expires_at_ms, sim->now_ms + 3 * DW_SECOND_MS);
    return dw_report_on_lease(api, run, verb, &said, &call->error);
}

static void check_reported(dw_call *call)
{
    g_autofree request *sent = DW_OWNER(call, request, call);
    dw_sim *sim = sent->sim;
    dw_held_lease *held = lease_of(sent);
    bool has_settled = call->error.status == DW_OK && sent->settles;
    held->is_settled |= has_settled;
    if (has_settled || call->error.status == DW_CONFLICT)
        dw_sim_expect(sim,
                      !dw_sim_ask(sim,
                                  "SELECT 1 FROM run WHERE id = ?1 AND state = 1 AND "
                                  "attempt = ?2 AND wake_at_ms > ?3",
                                  held->run_id, held->attempt, sim->now_ms),
                      "lease %s was said to have ended, and goes on", held->name.text);
}

void dw_sim_send_worker_request(dw_sim *sim)
{
    request *sent = g_new0(request, 1);
    sent->sim = sim;
    int known = (int)sim->ledger->leases->len;
    if (known == 0 || dw_sim_pick(sim, 2)) {
        sent->call = (dw_call){ .apply = dw_sim_pick(sim, 3) ? ask_for_leases : poll_for_leases,
                                .done = take_leases };
        sent->leases = g_ptr_array_new();
    } else {
        sent->call = (dw_call){ DW_CALL_WIND_DOWN, report, .done = check_reported };
        int age = dw_sim_pick(sim, 2) ? 0 : dw_sim_pick(sim, MIN(known, LEASES_REMEMBERED));
        sent->position = known - 1 - age;
    }
    dw_sim_submit(sim, &sent->call);
}

static dw_status complete_tasks(dw_api *api, void *found_any, dw_error *err)
{
    g_autoptr(GPtrArray) leases = g_ptr_array_new();
    DW_TRY(lease(api, leases, 100, err));
    *(bool *)found_any = leases->len > 0;
    for (unsigned i = 0; i < leases->len; i++) {
        const dw_run *run = NULL;
        const dw_lease *given = g_ptr_array_index(leases, i);
        DW_TRY(dw_find_lease(api, dw_lease_name(given->run).text, &run, err));
        DW_TRY(dw_report_on_lease(api, run, DW_LEASE_COMPLETE, &(dw_lease_report){ 0 }, err));
    }
    return DW_OK;
}

void dw_sim_work_off_tasks(dw_sim *sim)
{
    for (bool found_any = true; found_any;)
        dw_sim_expect(sim, dw_sim_call(sim, complete_tasks, &found_any) == DW_OK,
                      "a worker was refused");
}
