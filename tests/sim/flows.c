#include "tests/sim/flows.h"

#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/leases.h"
#include "scheduler/engine/api/runs.h"
#include "tests/sim/checks.h"
#include "tests/sim/inputs.h"
#include "tests/sim/users.h"

#include <inttypes.h>

#define ITEMS 5
#define DELAY_MS (5 * DW_SECOND_MS)
#define IS_OPEN "state NOT BETWEEN 3 AND 6"
#define ITEMS_OF(id) "FROM run AS item WHERE item.parent_id = " id

enum {
    LIST = 1,
    EACH,
    JOIN,
    TIDY
};

typedef struct dw_sim_flows {
    int concurrency, tolerate;
    int64_t fan_id, other_id, after_id, both_id; /* Of the jobs. */
    GPtrArray *leases;                           /* That receivers have been given. */
    GHashTable *answered;                        /* Those among them that have brought a success. */
    GHashTable *cancelled;                       /* The ids of runs. */
    int64_t endings, after_run_id, both_run_id;  /* As of the last commit. */
} dw_sim_flows;

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new(text, strlen(text));
}

static void decide_fate(dw_sim *sim, dw_sim_flight *flight)
{
    const dw_launch *launch = flight->launch;
    bool is_http = launch->action->kind == DW_ACTION_HTTP;
    int choice = dw_sim_pick(sim, 10);
    flight->ends_at_mono_ms += dw_sim_pick(sim, 2) * dw_sim_pick(sim, 900);
    if (launch->secret_lease)
        g_ptr_array_add(sim->flows->leases, g_strdup(launch->secret_lease));
    if (choice == 0) {
        flight->result = DW_RESULT(is_http ? DW_REASON_NETWORK : DW_REASON_EXIT_CODE);
        return;
    }
    flight->result.code = !is_http ? 0 : launch->secret_lease && choice < 4 ? 202 : 200;
    if (is_http && choice == 9)
        flight->result.code = 204;
    flight->result.handover = bytes_of(is_http ? "done" : "[1,2,3,4,5]");
}

void dw_sim_begin_flows(dw_sim *sim)
{
    dw_sim_flows *flows = sim->flows = g_new0(dw_sim_flows, 1);
    flows->concurrency = 1 + dw_sim_pick(sim, ITEMS);
    flows->tolerate = dw_sim_pick(sim, 3);
    flows->leases = g_ptr_array_new_with_free_func(g_free);
    flows->answered = g_hash_table_new(g_str_hash, g_str_equal);
    flows->cancelled = g_hash_table_new(NULL, NULL);
    sim->script = decide_fate;
    g_autofree char *fan = g_strdup_printf(
        "{'manual':true,'overlap':'%s','timeout':'8s','retry':{'attempts':%d,'backoff':'300ms'},"
        "'steps':[{'command':'list'},"
        "{'http':{'url':'http://a.test/','async':%s},'each':{'concurrency':%d,'tolerate':%d}},"
        "{'http':'http://b.test/','in':'5s','stop_on':[204]},{'command':'tidy','always':true}]}",
        DW_SIM_PICK(sim, "allow", "queue_all"), 1 + dw_sim_pick(sim, 2),
        DW_SIM_PICK(sim, "true", "false"), flows->concurrency, flows->tolerate);
    flows->fan_id = dw_sim_put_job(sim, "fan", fan);
    flows->other_id = dw_sim_put_job(sim, "other", "{'manual':true,'command':'true'}");
    flows->after_id = dw_sim_put_job(
        sim, "after", "{'follows':{'jobs':['fan'],'on':'finished'},'command':'true'}");
    flows->both_id = dw_sim_put_job(sim, "both", "{'follows':['fan','other'],'command':'true'}");
}

void dw_sim_flows_free(dw_sim_flows *flows)
{
    g_hash_table_unref(flows->answered);
    g_hash_table_unref(flows->cancelled);
    g_ptr_array_unref(flows->leases);
    g_free(flows);
}

typedef struct {
    dw_call call;
    dw_sim *sim;
    const char *answered_lease;
} request;

static dw_status call_back(dw_api *api, request *sent, dw_error *err)
{
    dw_sim *sim = sent->sim;
    const GPtrArray *leases = sim->flows->leases;
    const char *name = leases->pdata[leases->len - 1 - dw_sim_pick(sim, MIN((int)leases->len, 4))];
    const dw_run *run = NULL;
    DW_TRY(dw_find_lease(api, name, &run, err));
    dw_sim_expect(sim, !g_hash_table_contains(sim->flows->answered, name),
                  "a lease takes a second result");
    static const dw_lease_verb verbs[] = { DW_LEASE_COMPLETE, DW_LEASE_COMPLETE, DW_LEASE_FAIL,
                                           DW_LEASE_EXTEND };
    dw_lease_verb verb = verbs[dw_sim_pick(sim, G_N_ELEMENTS(verbs))];
    g_autoptr(GBytes) output = bytes_of("done");
    sent->answered_lease = verb == DW_LEASE_COMPLETE ? name : NULL;
    return dw_report_on_lease(
        api, run, verb, &(dw_lease_report){ output, .retry = true, .ttl_ms = DW_UNSET_MS }, err);
}

static dw_status change_a_run(dw_api *api, dw_sim *sim, bool cancels, dw_error *err)
{
    int64_t id = dw_sim_ask(sim,
                            "SELECT id FROM run WHERE job_id = ?1 AND parent_id = 0 AND (" IS_OPEN
                            ") = ?2 AND state <> 3 ORDER BY id DESC",
                            sim->flows->fan_id, cancels);
    const dw_run *run = NULL;
    DW_TRY(dw_find_run_by_id(api, id, &run, err));
    if (cancels)
        g_hash_table_add(sim->flows->cancelled, GSIZE_TO_POINTER(id));
    return (cancels ? dw_cancel_run : dw_retry_run)(api, run, err);
}

static dw_status act(dw_api *api, dw_call *call)
{
    request *sent = DW_OWNER(call, request, call);
    dw_sim *sim = sent->sim;
    dw_error *err = &call->error;
    int choice = dw_sim_pick(sim, 20);
    if (choice < 8 && sim->flows->leases->len > 0)
        return call_back(api, sent, err);
    if (choice < 11)
        return change_a_run(api, sim, choice == 8, err);
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, DW_SIM_PICK(sim, "fan", "fan", "other"), &job, err));
    if (job->state == DW_JOB_PAUSED)
        return dw_resume_job(api, job, err);
    return choice < 13 ? dw_pause_job(api, job, DW_NEVER_MS, err)
                       : dw_run_now(api, job, NULL, &(const dw_run *){ NULL }, err);
}

static void note_answer(dw_call *call)
{
    g_autofree request *sent = DW_OWNER(call, request, call);
    if (call->error.status == DW_OK && sent->answered_lease)
        g_hash_table_add(sent->sim->flows->answered, (char *)sent->answered_lease);
}

void dw_sim_send_flow_request(dw_sim *sim)
{
    request *sent = g_new(request, 1);
    *sent = (request){ { .apply = act, .done = note_answer }, sim, NULL };
    dw_sim_submit(sim, &sent->call);
}

static dw_status resume(dw_api *api, void *name, dw_error *err)
{
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, name, &job, err));
    return dw_resume_job(api, job, err);
}

void dw_sim_release_flows(dw_sim *sim)
{
    dw_sim_expect(sim,
                  dw_sim_call(sim, resume, (char *)"fan") == DW_OK &&
                      dw_sim_call(sim, resume, (char *)"other") == DW_OK,
                  "a resume was refused");
}

static void expect_input(dw_sim *sim, const dw_launch *launch, const char *text)
{
    g_autoptr(GBytes) wanted = bytes_of(text);
    dw_sim_expect(sim, launch->input && g_bytes_equal(launch->input, wanted), "%s is not handed %s",
                  launch->run_name, text);
}

static void check_item(dw_sim *sim, const dw_launch *launch, int64_t parent_id)
{
    dw_sim_expect(sim,
                  dw_sim_ask(sim,
                             "SELECT 1 FROM run WHERE id = ?1 AND state = 7 AND step = ?2 AND "
                             "stop = 0 AND NOT held",
                             parent_id, EACH),
                  "%s starts though its run is not waiting for it", launch->run_name);
    dw_sim_expect(sim,
                  dw_sim_ask(sim, "SELECT count(*) " ITEMS_OF("?1") " AND " IS_OPEN, parent_id) <=
                      sim->flows->concurrency,
                  "%s is past its step's concurrency", launch->run_name);
    g_autofree char *number = g_strdup_printf(
        "%" PRId64, dw_sim_ask(sim, "SELECT item FROM run WHERE id = ?1", launch->run_id));
    expect_input(sim, launch, number);
}

static void check_join(dw_sim *sim, const dw_launch *launch)
{
    g_autoptr(GString) join = g_string_new(NULL);
    int failed = 0;
    for (int item = 1; item <= ITEMS; item++) {
        int64_t state =
            dw_sim_ask(sim, "SELECT state " ITEMS_OF("?1") " AND item = ?2", launch->run_id, item);
        dw_sim_expect(sim, state == DW_RUN_SUCCEEDED || state == DW_RUN_FAILED,
                      "the join of %s starts before item %d has ended", launch->run_name, item);
        failed += state == DW_RUN_FAILED;
        g_string_append_printf(join, "%c{\"state\":%s}", item > 1 ? ',' : '[',
                               state == DW_RUN_FAILED ? "\"failed\",\"output\":null"
                                                      : "\"succeeded\",\"output\":\"done\"");
    }
    dw_sim_expect(sim, failed <= sim->flows->tolerate, "%s joins past its `tolerate`",
                  launch->run_name);
    expect_input(sim, launch, g_string_append_c(join, ']')->str);
    int64_t ended_ms = dw_sim_ask(
        sim, "SELECT finished_at_ms FROM attempt WHERE run_id = ?1 AND step = ?2 AND outcome = 1",
        launch->run_id, EACH);
    dw_sim_expect(sim, sim->now_ms >= ended_ms + DELAY_MS || sim->ledger->has_stepped_back,
                  "%s has not slept out its delay", launch->run_name);
}

void dw_check_flow_launch(dw_sim *sim, const dw_sim_flight *flight)
{
    const dw_launch *launch = flight->launch;
    int64_t id = launch->run_id;
    int64_t step =
        dw_sim_ask(sim, "SELECT step FROM run WHERE id = ?1 AND state = 1 AND attempt = ?2", id,
                   launch->attempt);
    dw_sim_expect(sim, step, "%s was launched before its claim was stored", launch->run_name);
    dw_sim_expect(sim,
                  step == TIDY ||
                      !dw_sim_ask(sim,
                                  "SELECT 1 FROM attempt WHERE run_id = ?1 AND step = ?2 AND "
                                  "outcome = 1",
                                  id, step),
                  "step %d of %s starts again after it has succeeded", (int)step, launch->run_name);
    if (step == EACH)
        check_item(sim, launch, dw_sim_ask(sim, "SELECT parent_id FROM run WHERE id = ?1", id));
    else if (step == JOIN)
        check_join(sim, launch);
}

static int64_t last_run_of(dw_sim *sim, int64_t job_id)
{
    return dw_sim_ask(sim, "SELECT last_run_id FROM job WHERE id = ?1", job_id);
}

static void check_followers(dw_sim *sim)
{
    dw_sim_flows *flows = sim->flows;
    /* A run that is retried counts again, as its attempts differ. */
    int64_t endings = dw_sim_ask(sim,
                                 "SELECT sum(1 + passes) FROM run WHERE job_id = ?1 AND "
                                 "parent_id = 0 AND state IN (3, 4)",
                                 flows->fan_id);
    int64_t after_run_id = last_run_of(sim, flows->after_id);
    dw_sim_expect(sim, endings <= flows->endings || after_run_id > flows->after_run_id,
                  "a leader's run has ended, and its follower has no run");
    int64_t both_run_id = last_run_of(sim, flows->both_id);
    int64_t leaders =
        dw_sim_ask(sim,
                   "SELECT count(*) FROM job WHERE id IN (?1, ?2) AND last_success_ms >= "
                   "coalesce((SELECT due_at_ms FROM run WHERE id = ?3), 0)",
                   flows->fan_id, flows->other_id, flows->both_run_id);
    dw_sim_expect(
        sim, both_run_id == flows->both_run_id || leaders == 2 || sim->ledger->has_stepped_back,
        "a follower runs before each of its leaders has succeeded");
    flows->endings = endings;
    flows->after_run_id = after_run_id;
    flows->both_run_id = both_run_id;
}

void dw_check_flow_commit(dw_sim *sim)
{
    check_followers(sim);
    int64_t id = dw_sim_ask(sim,
                            "SELECT run.id FROM run JOIN run AS item ON item.parent_id = run.id "
                            "GROUP BY run.id HAVING count(*) > ?1 OR count(*) > count(DISTINCT "
                            "item.item) OR (run.state <> 7 AND total(item." IS_OPEN ") > 0)",
                            ITEMS);
    dw_sim_expect(sim, id == 0, "run %" PRId64 " has too many items, or has left some behind", id);
    while (
        (id = dw_sim_ask(sim,
                         "SELECT id FROM run WHERE id > ?1 AND job_id = ?2 AND parent_id = 0 AND "
                         "state IN (3, 4) AND NOT EXISTS (SELECT 1 FROM attempt WHERE "
                         "run_id = run.id AND number = run.attempt AND step = ?3) ORDER BY id",
                         id, sim->flows->fan_id, TIDY)))
        dw_sim_expect(sim, g_hash_table_contains(sim->flows->cancelled, GSIZE_TO_POINTER(id)),
                      "run %" PRId64 " has ended without its `always` step", id);
}

void dw_check_flows_at_rest(dw_sim *sim)
{
    if (dw_round_is_stopping(&sim->engine->round))
        return;
    const char *stuck =
        "SELECT id FROM run WHERE state = 7 AND (wake_at_ms <= ?1 OR wake_at_ms IS NULL AND NOT "
        "held AND NOT EXISTS (SELECT 1 FROM run AS other WHERE other." IS_OPEN
        " AND (other.parent_id "
        "= run.id OR run.in_order AND other.job_id = run.job_id AND other.id <> run.id)))";
    int64_t id = dw_sim_ask(sim, stuck, sim->now_ms);
    dw_sim_expect(sim, id == 0, "run %" PRId64 " waits for nothing", id);
}
