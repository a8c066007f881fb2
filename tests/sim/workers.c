#include "tests/sim/workers.h"

#include "scheduler/engine/leases.h"
#include "scheduler/engine/waits.h"
#include "tests/sim/checks.h"
#include "tests/sim/users.h"

#define LEASES_REMEMBERED 4

typedef struct {
    dw_command command;
    dw_sim *sim;
    GPtrArray *leases;  /* dw_lease, given in answer. */
    int64_t pool_edits; /* The ledger's, when they were given. */
    unsigned position;  /* Of the ledger's lease that it reports on. */
    bool settles, is_polling;
} request;

static dw_status lease(dw_engine *engine, GPtrArray *leases, int max, dw_error *err)
{
    g_ptr_array_set_free_func(leases, (GDestroyNotify)dw_lease_free);
    dw_lease_request wanted = { "tasks", "worker", max, 3 * DW_SECOND_MS };
    return dw_lease_tasks(engine, &wanted, leases, err);
}

static dw_status ask_for_leases(dw_engine *engine, dw_command *command)
{
    request *sent = DW_OWNER(command, request, command);
    sent->pool_edits = sent->sim->ledger->pool_edits;
    return lease(engine, sent->leases, 2, &command->error);
}

static dw_status poll_for_leases(dw_engine *engine, dw_command *command)
{
    request *sent = DW_OWNER(command, request, command);
    sent->is_polling = true;
    sent->sim->node->polling_workers++;
    dw_wait_for_task(engine, (dw_waiter){ command, 2 * DW_SECOND_MS, ask_for_leases }, "tasks");
    return DW_OK;
}

static void take_leases(dw_command *command)
{
    g_autofree request *sent = DW_OWNER(command, request, command);
    g_autoptr(GPtrArray) leases = sent->leases;
    dw_ledger *ledger = sent->sim->ledger;
    sent->sim->node->polling_workers -= sent->is_polling;
    for (unsigned i = 0; command->error.status == DW_OK && i < leases->len; i++) {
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

static dw_status report(dw_engine *engine, dw_command *command)
{
    request *sent = DW_OWNER(command, request, command);
    dw_sim *sim = sent->sim;
    dw_held_lease *held = lease_of(sent);
    dw_run *run = NULL;
    DW_TRY(dw_find_lease(engine, held->name.text, &run, &command->error));
    dw_sim_expect(sim,
                  !held->is_settled && sim->now_ms < held->expires_at_ms &&
                      run->attempt == held->attempt,
                  "a report on the stale lease %s is taken", held->name.text);
    int choice = dw_sim_pick(sim, 6);
    sent->settles = choice > 0;
    if (choice == 0) {
        dw_extend_lease(engine, run, DW_UNSET_MS);
        held->expires_at_ms = MAX(held->expires_at_ms, sim->now_ms + 3 * DW_SECOND_MS);
    } else if (choice == 1) {
        dw_release_lease(engine, run, DW_SECOND_MS);
    } else if (choice == 2) {
        dw_fail_lease(engine, run, "no", dw_sim_pick(sim, 2));
    } else {
        dw_complete_lease(engine, run, NULL);
    }
    return DW_OK;
}

static void check_reported(dw_command *command)
{
    g_autofree request *sent = DW_OWNER(command, request, command);
    dw_sim *sim = sent->sim;
    dw_held_lease *held = lease_of(sent);
    bool has_settled = command->error.status == DW_OK && sent->settles;
    held->is_settled |= has_settled;
    if (has_settled || command->error.status == DW_CONFLICT)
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
        sent->command =
            (dw_command){ .apply = dw_sim_pick(sim, 3) ? ask_for_leases : poll_for_leases,
                          .done = take_leases };
        sent->leases = g_ptr_array_new();
    } else {
        sent->command = (dw_command){ DW_COMMAND_WIND_DOWN, report, .done = check_reported };
        int age = dw_sim_pick(sim, 2) ? 0 : dw_sim_pick(sim, MIN(known, LEASES_REMEMBERED));
        sent->position = known - 1 - age;
    }
    dw_engine_submit(sim->engine, &sent->command);
}

static dw_status complete_tasks(dw_engine *engine, void *found_any, dw_error *err)
{
    g_autoptr(GPtrArray) leases = g_ptr_array_new();
    DW_TRY(lease(engine, leases, 100, err));
    *(bool *)found_any = leases->len > 0;
    for (unsigned i = 0; i < leases->len; i++) {
        dw_run *run = NULL;
        const dw_lease *given = g_ptr_array_index(leases, i);
        DW_TRY(dw_find_lease(engine, dw_lease_name(given->run).text, &run, err));
        dw_complete_lease(engine, run, NULL);
    }
    return DW_OK;
}

void dw_sim_work_off_tasks(dw_sim *sim)
{
    for (bool found_any = true; found_any;)
        dw_sim_expect(sim, dw_sim_call(sim, complete_tasks, &found_any) == DW_OK,
                      "a worker was refused");
}
