#include "scheduler/engine/api/agents.h"

#include "scheduler/engine/api/pools.h"
#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/calls/waiting.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/claim.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/reported_output.h"
#include "scheduler/engine/work/silence.h"
#include "scheduler/engine/work/startup.h"
#include "scheduler/engine/workers/launches.h"
#include "scheduler/model/words.h"

/* A reply takes no further order past this. */
#define REPLY_BYTES_MAX (4 * DW_MIB)

static void free_launch(void *launch)
{
    dw_own_launch_clear(launch);
    g_free(launch);
}

void dw_agent_orders_clear(dw_agent_orders *orders)
{
    g_clear_pointer(&orders->start, g_ptr_array_unref);
    g_clear_pointer(&orders->stop, g_ptr_array_unref);
    g_clear_pointer(&orders->drop, g_ptr_array_unref);
}

static const dw_held_attempt *held_at(const dw_agent_poll *poll, unsigned position)
{
    return &g_array_index(poll->held, dw_held_attempt, position);
}

/* NULL unless the attempt is in flight on that agent. */
static dw_run *find_run(dw_round *round, const dw_agent *agent, const dw_held_attempt *held)
{
    const dw_run_entry *entry = dw_index_run(round->index, held->run.id);
    dw_run *run = dw_is_on_agent(entry, agent) && entry->attempt == held->attempt
                      ? dw_txn_run(round->txn, entry->id)
                      : NULL;
    return run && run->nonce == held->run.nonce ? run : NULL;
}

/* The attempts that are on the agent for the server, and that it does not have. */
static GPtrArray *list_missing(dw_round *round, const dw_agent_poll *poll)
{
    g_autoptr(GArray) ids = dw_list_running_on_agent(round, &poll->agent);
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < poll->held->len; i++)
        g_hash_table_add(held, find_run(round, &poll->agent, held_at(poll, i)));
    GPtrArray *missing = g_ptr_array_new();
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run && !g_hash_table_contains(held, run))
            g_ptr_array_add(missing, run);
    }
    return missing;
}

/* Says how many bytes the order holds. */
static size_t order_start(dw_round *round, dw_run *run, dw_input *input, dw_agent_orders *orders)
{
    g_autoptr(dw_revealed) revealed = NULL;
    if (!dw_equip_attempt(round, run, input, &revealed))
        return 0;
    if (revealed)
        dw_mask_only_what_is_given(revealed, input->bytes);
    dw_own_launch *own = g_new0(dw_own_launch, 1);
    dw_own_launch_init(own, run, input, g_steal_pointer(&revealed));
    own->launch.timeout_ms =
        MIN(own->launch.timeout_ms, dw_lease_timeout_at_ms(run) - round->now_ms);
    g_ptr_array_add(orders->start, own);
    return run->spec->length + (input->bytes ? g_bytes_get_size(input->bytes) : 0);
}

/* The reply with its order was lost: an agent makes the spool before it starts a command, and keeps
 * that until the result is stored. */
static size_t order_again(dw_round *round, dw_run *run, dw_agent_orders *orders)
{
    g_auto(dw_input) input = { 0 };
    dw_error err;
    if (run->stop == DW_STOP_NOW)
        dw_settle_as(round, run, DW_REASON_INTERRUPTED, NULL);
    else if (dw_lease_timeout_at_ms(run) <= round->now_ms)
        dw_settle_as(round, run, DW_REASON_TIMEOUT, "it did not reach its agent in time");
    else if (dw_read_input(round, run, &input, &err) != DW_OK)
        dw_settle_as(round, run, DW_REASON_LAUNCH, err.message);
    else
        return order_start(round, run, &input, orders);
    return 0;
}

static void order_starts(dw_round *round, dw_pool_entry *pool, const dw_agent_poll *poll,
                         dw_agent_orders *orders)
{
    size_t bytes = 0;
    g_autoptr(GPtrArray) missing = list_missing(round, poll);
    for (unsigned i = 0; i < missing->len && bytes < REPLY_BYTES_MAX; i++)
        bytes += order_again(round, missing->pdata[i], orders);
    /* The other agents get their share of the queue. */
    int64_t share = dw_fair_queue_length(pool->queue);
    share = share > 1 ? share / dw_count_present_agents(round, pool->name) + 1 : 1;
    for (int64_t left = MIN(share, DW_PHASE_SHARE); left > 0 && bytes < REPLY_BYTES_MAX; left--) {
        if (!dw_agent_can_claim(round, pool, &poll->agent) || dw_txn_is_doomed(round->txn))
            break;
        g_auto(dw_input) input = { 0 };
        dw_run *run = dw_claim_for_agent(round, pool, &poll->agent, &input);
        bytes += run ? order_start(round, run, &input, orders) : 0;
    }
}

/* Whether the poll is of the agent as it is known now. Else it is left over from an earlier life.
 */
static bool is_current(const dw_round *round, const dw_agent *agent)
{
    const dw_agent *known = dw_settings_agent(round->settings, agent->pool, agent->name);
    return dw_agent_is_present(known) && known->id == agent->id && known->boot == agent->boot;
}

static int64_t read_epoch(const dw_api *api)
{
    g_autoptr(GArray) nodes = api->cluster ? dw_cluster_nodes(api->cluster) : NULL;
    int64_t epoch = api->round->started_at_ms;
    for (unsigned i = 0; nodes && i < nodes->len; i++)
        epoch = MAX(epoch, g_array_index(nodes, dw_node, i).started_at_ms);
    return epoch;
}

static void give_orders(dw_api *api, const dw_agent_poll *poll, dw_agent_orders *orders)
{
    dw_round *round = api->round;
    dw_agent_orders_clear(orders);
    *orders = (dw_agent_orders){ g_ptr_array_new_with_free_func(free_launch), g_ptr_array_new(),
                                 g_ptr_array_new(), read_epoch(api) };
    if (!is_current(round, &poll->agent))
        return;
    for (unsigned i = 0; i < poll->held->len; i++) {
        const dw_held_attempt *held = held_at(poll, i);
        const dw_run *run = find_run(round, &poll->agent, held);
        if (!run || (run->stop == DW_STOP_NOW && !held->is_stopping))
            g_ptr_array_add(run ? orders->stop : orders->drop, (char *)held->name.text);
    }
    /* What is to be dropped may still run, and must not overlap its own retry. */
    if (orders->drop->len == 0)
        order_starts(round, dw_index_find_pool(round->index, poll->agent.pool), poll, orders);
}

void dw_give_agent_orders(dw_api *api, const dw_agent_poll *poll, dw_agent_orders *orders)
{
    give_orders(api, poll, orders);
    if (is_current(api->round, &poll->agent))
        dw_expect_agent(api->round, &poll->agent, 0);
}

static bool has_orders(dw_api *api, dw_wait *wait)
{
    const dw_agent_poll *poll = wait->subject;
    const dw_round *round = api->round;
    if (!is_current(round, &poll->agent))
        return true;
    for (unsigned i = 0; i < poll->held->len; i++) {
        const dw_held_attempt *held = held_at(poll, i);
        const dw_run_entry *entry = dw_index_run(round->index, held->run.id);
        if (!dw_is_on_agent(entry, &poll->agent) || entry->attempt != held->attempt ||
            (entry->stop == DW_STOP_NOW && !held->is_stopping))
            return true;
    }
    const dw_pool_entry *pool = dw_index_find_pool(round->index, poll->agent.pool);
    return dw_count_running_on_agent(pool, &poll->agent) > (int)poll->held->len ||
           dw_agent_can_claim(round, pool, &poll->agent);
}

static void note_hang_up(dw_api *api, const dw_wait *wait)
{
    const dw_agent *agent = &((const dw_agent_poll *)wait->subject)->agent;
    const dw_agent *known = dw_settings_agent(api->round->settings, agent->pool, agent->name);
    /* Unless it has polled again since. */
    if (is_current(api->round, agent) &&
        known->expected_by_mono_ms <= wait->deadline_mono_ms + DW_AGENT_PATIENCE_MS)
        dw_expect_agent(api->round, agent, 0);
}

/* A spool may have been lost with the host, so what the agent lacks may have started. */
static void take_new_boot(dw_round *round, const dw_agent_poll *poll)
{
    g_autoptr(GPtrArray) missing = list_missing(round, poll);
    for (unsigned i = 0; i < missing->len; i++)
        dw_settle_as(round, missing->pdata[i], DW_REASON_INTERRUPTED,
                     "its agent's machine went down during the attempt");
    dw_run_boot_jobs(round, &poll->agent);
}

static void end_silences(dw_round *round, const dw_agent *agent)
{
    g_autoptr(GArray) ids = dw_list_running_on_agent(round, agent);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run && dw_run_is_silent(run))
            dw_end_silence(round, run);
    }
}

static dw_status check_pool(dw_api *api, const char *name, dw_error *err)
{
    const dw_pool *pool = NULL;
    DW_TRY(dw_find_pool(api, name, &pool, err));
    if (pool->kind == DW_POOL_REMOTE)
        return DW_OK;
    return dw_refuse(err, DW_INVALID, "pool_not_remote",
                     "pool \"%s\" is of kind %s; agents serve a pool of the kind remote",
                     pool->name, dw_pool_kind_words[pool->kind]);
}

dw_status dw_take_agent_poll(dw_api *api, dw_waiter waiter, const dw_agent_poll *poll,
                             dw_agent_orders *orders, dw_error *err)
{
    dw_round *round = api->round;
    const dw_agent *agent = &poll->agent;
    DW_TRY(check_pool(api, agent->pool, err));
    const dw_agent *known = dw_settings_agent(round->settings, agent->pool, agent->name);
    bool has_booted = !known || known->boot != agent->boot;
    DW_TRY(dw_welcome_agent(round, agent, err));
    end_silences(round, agent);
    if (has_booted)
        take_new_boot(round, poll);
    give_orders(api, poll, orders);
    bool waits =
        orders->start->len + orders->stop->len + orders->drop->len == 0 && waiter.wait_ms > 0;
    dw_expect_agent(round, agent, waits ? waiter.wait_ms : 0);
    if (waits)
        dw_begin_wait(api, waiter.call, waiter.wait_ms,
                      (dw_wait){ .is_over = has_orders,
                                 .pool = g_strdup(agent->pool),
                                 .subject = poll,
                                 .then = waiter.then,
                                 .on_abandoned = note_hang_up });
    return DW_OK;
}

dw_status dw_take_agent_report(dw_api *api, const char *pool, const char *name,
                               const dw_agent_report *report, int64_t *offset, dw_error *err)
{
    dw_round *round = api->round;
    /* A name that has never been interned is no agent's. */
    dw_agent agent = { pool, g_quark_to_string(g_quark_try_string(name)),
                       g_quark_to_string(g_quark_try_string(report->agent_id.text)), .slots = 0 };
    dw_run *run = agent.name && agent.id ? find_run(round, &agent, &report->attempt) : NULL;
    if (!run)
        return dw_refuse(err, DW_CONFLICT, "lease_ended",
                         "the attempt has ended, or is not this agent's");
    DW_TRY(dw_open_run(api, run, DW_VERB_REPORT, &run, err));
    dw_output_piece piece = { run->id, run->attempt, report->from, report->to,
                              report->result.output };
    *offset = 0;
    if (report->result.outcome != DW_REASON_NONE)
        dw_settle_run(round, run, &report->result);
    else if (dw_take_reported_output(round, piece))
        *offset = report->to;
    return DW_OK;
}

void dw_take_agent_leave(dw_api *api, const char *pool, const char *name, const char *id)
{
    const dw_agent *known = dw_settings_agent(api->round->settings, pool, name);
    if (dw_agent_is_present(known) && g_str_equal(known->id, id))
        dw_lose_agent(api->round, known, true);
}

GBytes *dw_reported_output_so_far(dw_api *api, int64_t run_id, int attempt, uint64_t *offset)
{
    return dw_read_reported_output(api->round, run_id, attempt, offset);
}
