#include "scheduler/engine/api/leases.h"

#include "scheduler/base/mask/mask.h"
#include "scheduler/base/mask/parts.h"
#include "scheduler/engine/api/pools.h"
#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/work/claim.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/reported_output.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/words.h"

#include <sodium.h>
#include <string.h>

#define REPLY_BYTES_MAX (4 * DW_MIB)

static void extend(dw_api *api, dw_run *run, int64_t ttl_ms)
{
    if (ttl_ms != DW_UNSET_MS)
        run->lease_ttl_ms = MAX(1, ttl_ms);
    run->wake_at_ms = MIN(api->round->now_ms + run->lease_ttl_ms, dw_lease_timeout_at_ms(run));
    dw_txn_put_run(api->round->txn, run);
}

/* Says how many bytes the lease holds. */
static size_t grant(dw_api *api, dw_run *run, GBytes *input, int64_t ttl_ms, GPtrArray *leases)
{
    extend(api, run, ttl_ms == DW_UNSET_MS ? dw_run_step(run)->timeout_ms : ttl_ms);
    dw_lease lease = { dw_run_copy(run), input ? g_bytes_ref(input) : NULL };
    g_ptr_array_add(leases, g_memdup2(&lease, sizeof lease));
    return strlen(dw_lease_payload(&dw_run_step(run)->action)) +
           (lease.input ? g_bytes_get_size(lease.input) : 0);
}

dw_status dw_lease_tasks(dw_api *api, const dw_lease_request *request, GPtrArray *leases,
                         dw_error *err)
{
    const dw_pool *settings = NULL;
    DW_TRY(dw_find_pool(api, request->pool, &settings, err));
    if (settings->kind != DW_POOL_EXTERNAL)
        return dw_refuse(err, DW_INVALID, "pool_not_external",
                         "pool \"%s\" is of kind %s; outside workers lease from an external pool, "
                         "such as \"tasks\"",
                         settings->name, dw_pool_kind_words[settings->kind]);
    dw_pool_entry *pool = dw_index_find_pool(api->round->index, request->pool);
    size_t bytes = 0;
    int passed_over = 0; /* Such as runs that a sweep has cancelled. */
    while ((int)leases->len < request->max && bytes < REPLY_BYTES_MAX &&
           dw_can_lease(api->round, pool) && passed_over < DW_PHASE_SHARE &&
           !dw_txn_is_doomed(api->round->txn)) {
        g_auto(dw_input) input = { 0 };
        dw_run *run = dw_claim_for_lease(api->round, pool, request->worker, &input);
        if (run)
            bytes += grant(api, run, input.bytes, request->ttl_ms, leases);
        else
            passed_over++;
    }
    return DW_OK;
}

/* It also serves between attempts, in case the reply that took the work on was lost. */
static bool is_opened_by(const dw_run *run, const char *secret_lease)
{
    return run->lease_key && !run->has_answer &&
           sodium_memcmp(dw_secret_lease_name(run).text, secret_lease, strlen(secret_lease)) == 0;
}

dw_status dw_find_lease(dw_api *api, const char *name, const dw_run **run, dw_error *err)
{
    dw_run_ref ref;
    int attempt = 0;
    bool is_secret = dw_secret_lease_parse(name, &ref.id);
    if (!is_secret && !dw_lease_name_parse(name, &ref, &attempt))
        return dw_refuse(err, DW_NOT_FOUND, "lease_not_found", "there is no lease \"%s\"", name);
    const dw_run *found = *run = dw_txn_run(api->round->txn, ref.id);
    bool is_open = found && (is_secret ? is_opened_by(found, name)
                                       : found->nonce == ref.nonce && found->attempt == attempt &&
                                             found->lease_ttl_ms > 0 && !found->lease_key);
    if (!is_open || (found->lease_ttl_ms > 0 && found->wake_at_ms <= api->round->now_ms))
        return dw_refuse(err, DW_CONFLICT, "lease_ended",
                         "the lease has expired, or was interrupted or settled; drop the task");
    return DW_OK;
}

/* Its holder may repeat its input, in which an earlier step has put a secret. NULL if none can be.
 */
static dw_masker *new_masker(const dw_api *api, const dw_run *run)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(dw_revealed) revealed = NULL;
    dw_error err;
    if (dw_spec_uses_secrets(run->spec, run->step) &&
        dw_reveal(run->spec, run->step, dw_settings_secrets(api->round->settings),
                  api->round->now_ms, &revealed, &err) == DW_OK) {
        for (char **secret = revealed->masked; *secret; secret++)
            dw_list_with_parts(*secret, secrets);
    }
    if (run->lease_key) {
        g_ptr_array_add(secrets, g_strdup(dw_secret_lease_name(run).text));
        g_ptr_array_add(secrets, g_strdup(run->lease_key));
    }
    g_ptr_array_add(secrets, NULL);
    return secrets->len > 1 ? dw_masker_new(NULL, (const char *const *)secrets->pdata) : NULL;
}

/* The attempt keeps what has been reported of it, unless the result has an output of its own. */
static void take_output(dw_api *api, const dw_run *run, GBytes *output, bool is_last,
                        dw_result *result)
{
    g_autoptr(dw_masker) masker = new_masker(api, run);
    g_autoptr(GBytes) masked = masker ? dw_mask_bytes(masker, output) : g_bytes_ref(output);
    g_autoptr(GBytes) earlier =
        dw_read_reported_output(api->round, run->id, run->attempt, &(uint64_t){ 0 });
    if (is_last && g_bytes_get_size(earlier) == 0)
        result->output = g_steal_pointer(&masked);
    else
        dw_append_reported_output(api->round, run, masked);
    result->handover = g_bytes_ref(output);
    result->handover_has_secret = masker && dw_masker_has_masked(masker);
}

static void release(dw_api *api, dw_run *run, int64_t in_ms)
{
    dw_result result = DW_RESULT(DW_REASON_INTERRUPTED);
    result.error = (char *)"its worker released it";
    int step = run->step;
    dw_txn_add_attempt(api->round->txn, dw_run_record_attempt(run, &result, api->round->now_ms));
    dw_run_release(run, api->round->now_ms + in_ms, api->round->now_ms);
    if (run->step > step)
        dw_hand_over_nothing(api->round, run);
    dw_conclude_attempt(api->round, run, NULL);
}

dw_status dw_report_on_lease(dw_api *api, const dw_run *seen, dw_lease_verb verb,
                             const dw_lease_report *report, dw_error *err)
{
    bool has_output = report->output && g_bytes_get_size(report->output) > 0;
    bool hands_on = has_output && verb == DW_LEASE_COMPLETE;
    dw_run *run = NULL;
    DW_TRY(dw_open_run(api, seen, hands_on ? DW_VERB_GIVE_OUTPUT : DW_VERB_REPORT, &run, err));
    if (run->lease_key && verb == DW_LEASE_RELEASE)
        return dw_fail(err, DW_INVALID, "a webhook's lease takes complete, fail and extend");
    if (run->lease_key)
        dw_send_away(api->round, run);

    g_auto(dw_result) result =
        DW_RESULT(verb == DW_LEASE_FAIL ? DW_REASON_REPORTED : DW_REASON_SUCCEEDED);
    if (has_output)
        take_output(api, run, report->output, verb != DW_LEASE_EXTEND, &result);
    g_autoptr(dw_masker) masker = report->error ? new_masker(api, run) : NULL;
    result.error = masker ? dw_mask_text(masker, report->error) : g_strdup(report->error);
    if (run->lease_key && verb == DW_LEASE_FAIL && !result.error)
        result.error = g_strdup("its receiver reported a failure");
    result.is_final = !report->retry;

    if (verb == DW_LEASE_EXTEND)
        extend(api, run, report->ttl_ms);
    else if (verb == DW_LEASE_RELEASE)
        release(api, run, report->in_ms);
    else
        dw_settle_run(api->round, run, &result);
    return DW_OK;
}
