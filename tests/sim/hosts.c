#include "tests/sim/hosts.h"

#include "scheduler/engine/api/agents.h"
#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/runs.h"
#include "tests/sim/checks.h"
#include "tests/sim/users.h"

#include <inttypes.h>

#define POOL "far"
#define SLOTS 2
#define HOST_COUNT 2

typedef struct {
    dw_held_attempt attempt;
    int64_t job_id, ends_at_mono_ms;
    dw_reason outcome;
    bool is_held;
} command;

typedef struct request request;

typedef struct {
    const char *name;
    int boots;
    GPtrArray *commands; /* All that it has ever started. */
    request *poll;       /* The one whose reply it would read. */
} host;

struct dw_sim_hosts {
    dw_sim *sim;
    host hosts[HOST_COUNT];
    bool loses_messages;
};

struct request {
    dw_call call;
    dw_sim_hosts *all;
    host *host;
    dw_agent_poll poll;
    dw_agent_orders orders;
    dw_agent_report report;
    bool is_closed; /* The server can tell that nobody waits for the reply. */
};

static const struct {
    const char *name, *json;
} jobs[] = {
    { "far-skip", "{'every':'3s','pool':'far','command':'true','timeout':'2m'}" },
    { "far-queue", "{'every':'7s','overlap':'queue_one','on_interrupt':'retry','pool':'far','"
                   "command':'true','timeout':'2m'}" },
    { "far-steps",
      "{'every':'9s','pool':'far','timeout':'2m','steps':[{'command':'true'},{'command':'cat'}]}" },
    { "far-boot", "{'on_start':true,'pool':'far','command':'true','timeout':'2m'}" },
};

dw_sim_hosts *dw_sim_hosts_new(dw_sim *sim)
{
    dw_sim_hosts *all = g_new0(dw_sim_hosts, 1);
    all->sim = sim;
    all->loses_messages = true;
    for (int i = 0; i < HOST_COUNT; i++)
        all->hosts[i] = (host){ g_intern_string(i ? "east" : "west"),
                                .commands = g_ptr_array_new_with_free_func(g_free) };
    dw_sim_put_pool(sim, POOL, "{'kind':'remote'}");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        dw_sim_put_job(sim, jobs[i].name, jobs[i].json);
    return all;
}

void dw_sim_hosts_free(dw_sim_hosts *all)
{
    for (int i = 0; i < HOST_COUNT; i++)
        g_ptr_array_unref(all->hosts[i].commands);
    g_free(all);
}

static bool is_lost(const dw_sim_hosts *all)
{
    return all->loses_messages && dw_sim_pick(all->sim, 4) == 0;
}

static bool is_running(const dw_sim *sim, const command *it)
{
    return it->ends_at_mono_ms > sim->mono_ms;
}

static command *find(const host *on, const char *lease)
{
    for (unsigned i = 0; i < on->commands->len; i++) {
        command *it = on->commands->pdata[i];
        if (g_str_equal(it->attempt.name.text, lease))
            return it;
    }
    return NULL;
}

/* Only a cancel frees a job of a command that is out of reach. */
static void check_company(dw_sim *sim, const host *on, const command *added)
{
    const char *lease = added->attempt.name.text;
    dw_sim_expect(sim, !find(on, lease), "%s starts twice", lease);
    for (unsigned i = 0; i < on->commands->len; i++) {
        const command *other = on->commands->pdata[i];
        dw_sim_expect(sim,
                      !is_running(sim, other) || other->job_id != added->job_id ||
                          dw_sim_ask(sim,
                                     "SELECT NOT in_order OR state = ?2 FROM run WHERE id = ?1",
                                     other->attempt.run.id, DW_RUN_CANCELLED),
                      "%s overlaps %s", lease, other->attempt.name.text);
    }
}

static void start(dw_sim_hosts *all, host *on, const dw_launch *launch)
{
    static const int durations_ms[] = { 0, 40, 900, 7000, 25000 };
    dw_sim *sim = all->sim;
    command added = {
        .job_id = dw_sim_ask(sim, "SELECT job_id FROM run WHERE id = ?1", launch->run_id),
        .ends_at_mono_ms =
            sim->mono_ms +
            MIN(launch->timeout_ms, durations_ms[dw_sim_pick(sim, G_N_ELEMENTS(durations_ms))]),
        .outcome = dw_sim_pick(sim, 4) ? DW_REASON_SUCCEEDED : DW_REASON_EXIT_CODE,
        .is_held = true,
    };
    g_strlcpy(added.attempt.name.text, launch->lease_name, sizeof added.attempt.name.text);
    ck_assert(dw_lease_name_parse(launch->lease_name, &added.attempt.run, &added.attempt.attempt));
    dw_sim_expect(sim,
                  dw_sim_ask(sim, "SELECT attempt FROM run WHERE id = ?1", launch->run_id) >=
                      launch->attempt,
                  "%s was ordered before its claim was stored", launch->lease_name);
    for (int i = 0; i < HOST_COUNT; i++)
        check_company(sim, &all->hosts[i], &added);
    g_ptr_array_add(on->commands, g_memdup2(&added, sizeof added));
}

static void interrupt(const dw_sim *sim, command *it)
{
    if (is_running(sim, it)) {
        it->ends_at_mono_ms = sim->mono_ms;
        it->outcome = DW_REASON_INTERRUPTED;
    }
}

static void carry_out(dw_sim_hosts *all, host *on, const dw_agent_orders *orders)
{
    for (unsigned i = 0; i < orders->stop->len; i++) {
        command *it = find(on, orders->stop->pdata[i]);
        interrupt(all->sim, it);
        it->attempt.is_stopping = true;
    }
    for (unsigned i = 0; i < orders->drop->len; i++) {
        command *it = find(on, orders->drop->pdata[i]);
        interrupt(all->sim, it);
        it->is_held = false;
    }
    for (unsigned i = 0; i < orders->start->len; i++)
        start(all, on, orders->start->pdata[i]);
}

static void take_orders(dw_call *call)
{
    g_autofree request *sent = (request *)call;
    if (sent->host->poll == sent) {
        sent->host->poll = NULL;
        if (call->error.status == DW_OK && !is_lost(sent->all))
            carry_out(sent->all, sent->host, &sent->orders);
    }
    dw_agent_orders_clear(&sent->orders);
    dw_agent_poll_clear(&sent->poll);
}

static dw_status give_orders(dw_api *api, dw_call *call)
{
    dw_give_agent_orders(api, &((request *)call)->poll, &((request *)call)->orders);
    return DW_OK;
}

static dw_status take_poll(dw_api *api, dw_call *call)
{
    request *sent = (request *)call;
    return dw_take_agent_poll(api, (dw_waiter){ call, sent->poll.wait_ms, give_orders },
                              &sent->poll, &sent->orders, &call->error);
}

static bool is_closed(dw_call *call)
{
    return ((request *)call)->is_closed;
}

static request *new_request(dw_sim_hosts *all, host *from, dw_call call)
{
    return g_memdup2(&(request){ call, all, from, .is_closed = false }, sizeof(request));
}

static void send_poll(dw_sim_hosts *all, host *from, int64_t wait_ms)
{
    request *sent = from->poll = new_request(
        all, from, (dw_call){ .apply = take_poll, .done = take_orders, .is_abandoned = is_closed });
    g_autofree char *boot = g_strdup_printf("%d", from->boots);
    sent->poll =
        (dw_agent_poll){ { g_intern_string(POOL), from->name, from->name, g_intern_string(boot),
                           from->name, SLOTS, .silent_since_ms = DW_UNSET_MS },
                         g_array_new(false, false, sizeof(dw_held_attempt)),
                         wait_ms };
    for (unsigned i = 0; i < from->commands->len; i++) {
        const command *it = from->commands->pdata[i];
        g_array_append_vals(sent->poll.held, &it->attempt, it->is_held);
    }
    dw_sim_submit(all->sim, &sent->call);
}

static dw_status take_report(dw_api *api, dw_call *call)
{
    const request *sent = (request *)call;
    return dw_take_agent_report(api, POOL, sent->host->name, &sent->report, &(int64_t){ 0 },
                                &call->error);
}

static void take_receipt(dw_call *call)
{
    g_autofree request *sent = (request *)call;
    if ((call->error.status == DW_OK || call->error.status == DW_CONFLICT) && !is_lost(sent->all))
        find(sent->host, sent->report.attempt.name.text)->is_held = false;
}

static void send_reports(dw_sim_hosts *all, host *from)
{
    for (unsigned i = 0; i < from->commands->len; i++) {
        const command *it = from->commands->pdata[i];
        if (!it->is_held || is_running(all->sim, it))
            continue;
        request *sent = new_request(
            all, from, (dw_call){ DW_CALL_WIND_DOWN, take_report, .done = take_receipt });
        sent->report = (dw_agent_report){ it->attempt, .result = DW_RESULT(it->outcome) };
        g_strlcpy(sent->report.agent_id.text, from->name, sizeof sent->report.agent_id.text);
        dw_sim_submit(all->sim, &sent->call);
    }
}

static void give_up_poll(dw_sim *sim, host *from)
{
    if (from->poll)
        from->poll->is_closed = dw_sim_pick(sim, 2);
    from->poll = NULL;
}

/* Spools are not synced, so any of them may be gone. */
static void boot(dw_sim *sim, host *it)
{
    give_up_poll(sim, it);
    it->boots++;
    for (unsigned i = 0; i < it->commands->len; i++) {
        command *each = it->commands->pdata[i];
        interrupt(sim, each);
        if (each->is_held && dw_sim_pick(sim, 2)) {
            each->is_held = false;
            each->outcome = DW_REASON_NONE;
        }
    }
}

static dw_status leave(dw_api *api, void *name, dw_error *err G_GNUC_UNUSED)
{
    dw_take_agent_leave(api, POOL, name, name);
    return DW_OK;
}

static dw_status cancel_run(dw_api *api, void *id, dw_error *err)
{
    const dw_run *run = NULL;
    DW_TRY(dw_find_run_by_id(api, *(int64_t *)id, &run, err));
    return dw_cancel_run(api, run, err);
}

void dw_sim_hosts_act(dw_sim_hosts *all)
{
    dw_sim *sim = all->sim;
    host *it = &all->hosts[dw_sim_pick(sim, HOST_COUNT)];
    int choice = dw_sim_pick(sim, 100);
    if (choice < 10) {
        give_up_poll(sim, it);
    } else if (choice < 14) {
        boot(sim, it);
    } else if (choice < 18) {
        dw_sim_call(sim, leave, (void *)it->name);
    } else if (choice < 23) {
        int64_t id =
            dw_sim_ask(sim, "SELECT id FROM run WHERE state = ?1 AND pool = 'far'", DW_RUN_RUNNING);
        dw_sim_call(sim, cancel_run, &id);
    }
    if (choice % 2)
        send_reports(all, it);
    if (!it->poll && choice % 5)
        send_poll(all, it, dw_sim_pick(sim, 4) ? DW_AGENT_WAIT_MAX_MS : 0);
    dw_sim_settle(sim);
}

static dw_status cancel_job(dw_api *api, void *name, dw_error *err)
{
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, name, &job, err));
    return dw_cancel_job(api, job, false, err);
}

static void check_results(dw_sim *sim, const host *on)
{
    for (unsigned i = 0; i < on->commands->len; i++) {
        const command *it = on->commands->pdata[i];
        if (it->outcome != DW_REASON_NONE)
            dw_check_own_result(sim, it->attempt.run.id, it->attempt.attempt, it->outcome);
    }
    const char *boot_runs = on->name[0] == 'e'
                                ? "SELECT count(*) FROM attempt JOIN run ON run_id = id WHERE "
                                  "trigger = ?1 AND attempt.worker = 'east'"
                                : "SELECT count(*) FROM attempt JOIN run ON run_id = id WHERE "
                                  "trigger = ?1 AND attempt.worker = 'west'";
    dw_sim_expect(sim, dw_sim_ask(sim, boot_runs, DW_TRIGGER_START) <= on->boots + 1,
                  "%s has more runs than boots", on->name);
}

void dw_sim_hosts_finish(dw_sim_hosts *all)
{
    dw_sim *sim = all->sim;
    all->loses_messages = false;
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        dw_sim_expect(sim, dw_sim_call(sim, cancel_job, (void *)jobs[i].name) == DW_OK,
                      "a cancel was refused");
    const char *is_open = "SELECT 1 FROM run WHERE pool = 'far' AND state <= ?1";
    for (int round = 0; dw_sim_ask(sim, is_open, DW_RUN_RETRYING); round++) {
        dw_sim_expect(sim, round < 15, "an agent's attempt never ends");
        for (host *it = all->hosts; it < all->hosts + HOST_COUNT; it++) {
            give_up_poll(sim, it);
            send_reports(all, it);
            send_poll(all, it, 0);
            dw_sim_settle(sim);
        }
        dw_sim_advance_ms(sim, 4 * DW_SECOND_MS);
    }
    for (int i = 0; i < HOST_COUNT; i++)
        check_results(sim, &all->hosts[i]);
}
