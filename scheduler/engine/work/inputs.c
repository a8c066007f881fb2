#include "scheduler/engine/work/inputs.h"

#include "scheduler/engine/settings/settings.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/rules/attempts.h"

void dw_give_input(dw_round *round, const dw_run *run, GBytes *bytes)
{
    dw_txn_put_input(round->txn, (dw_input){ .run_id = run->id, .step = 1, .bytes = bytes });
}

static bool has_name(const char *joined, const char *name)
{
    g_auto(GStrv) names = g_strsplit(joined ?: "", ",", -1);
    return g_strv_contains((const char *const *)names, name);
}

static bool has_changed_since(const dw_secret *secret, int64_t at_ms)
{
    return !secret || !secret->value || secret->updated_at_ms > at_ms;
}

/* A secret's old value cannot be searched for. So after a change, the output is taken to repeat the
 * secret if the step's own input did, or if the attempt masked anything. */
static bool hands_on_secret(dw_round *round, const dw_run *run, const dw_attempt *attempt,
                            const dw_result *result, const char *name)
{
    const dw_secret *secret = g_tree_lookup(dw_settings_secrets(round->settings), name);
    if (result->handover_has_secret && (has_changed_since(secret, attempt->started_at_ms) ||
                                        dw_repeats_secret(result->handover, secret)))
        return true;
    if (!has_changed_since(secret, run->started_at_ms))
        return false;
    g_auto(dw_input) earlier = dw_txn_input(round->txn, run->id, attempt->step);
    return has_name(earlier.secret_names, name);
}

static const char *name_handed_secrets(dw_round *round, const dw_run *run,
                                       const dw_attempt *attempt, const dw_result *result)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int step = 0; step < attempt->step; step++) {
        const dw_secret_uses *named = &run->spec->steps[step].action.secrets;
        for (size_t i = 0; i < named->count; i++) {
            const dw_secret_use *use = &named->uses[i];
            /* A signing key never leaves the server. */
            if (use->place != DW_SECRET_TO_SIGN && !has_name(names->str, use->name) &&
                hands_on_secret(round, run, attempt, result, use->name))
                g_string_append_printf(names, "%s%s", names->len ? "," : "", use->name);
        }
    }
    return names->len ? g_intern_string(names->str) : NULL;
}

void dw_put_input(dw_round *round, dw_input input)
{
    g_autoptr(GBytes) sealed =
        input.is_sealed ? dw_seal_bytes(input.bytes, &round->options->secret_key) : NULL;
    input.bytes = sealed ?: input.bytes;
    dw_txn_put_input(round->txn, input);
}

/* Only what may repeat a secret is sealed, so that a store without secrets needs no key. */
void dw_hand_over(dw_round *round, const dw_run *run, const dw_attempt *attempt,
                  const dw_result *result)
{
    if (run->parent_id && !result->handover)
        return;
    bool seals = result->handover &&
                 (result->handover_has_secret || dw_spec_uses_secrets(run->spec, attempt->step));
    dw_put_input(round,
                 (dw_input){ run->id, attempt->step + 1, result->handover, seals,
                             result->handover_was_cut,
                             seals ? name_handed_secrets(round, run, attempt, result) : NULL });
}

void dw_hand_over_nothing(dw_round *round, const dw_run *run)
{
    dw_txn_put_input(round->txn, (dw_input){ run->id, run->step, .is_cut = true });
}

dw_status dw_read_input(dw_round *round, const dw_run *run, dw_input *input, dw_error *err)
{
    const dw_step *step = dw_run_step(run);
    bool may_have_one = run->step > 1 || run->parent_id
                            ? dw_step_takes_handover(step)
                            : run->trigger == DW_TRIGGER_MANUAL || run->trigger == DW_TRIGGER_ALERT;
    *input = may_have_one ? dw_txn_input(round->txn, run->id, run->step) : (dw_input){ 0 };
    if (input->is_cut) {
        dw_input_clear(input);
        *input = (dw_input){ 0 };
    }
    return dw_unseal_input(round, input, err);
}

dw_status dw_unseal_input(dw_round *round, dw_input *input, dw_error *err)
{
    if (!input->is_sealed)
        return DW_OK;
    g_autoptr(GBytes) sealed = input->bytes;
    input->bytes = dw_open_bytes(sealed, &round->options->secret_key);
    if (!input->bytes)
        return dw_fail(err, DW_FAILED,
                       "what the step before handed on is sealed under another secret key; put "
                       "that key back, or run the job anew");
    return DW_OK;
}

dw_status dw_check_input_secrets(dw_round *round, const dw_run *run, const dw_action *action,
                                 const dw_input *input, dw_error *err)
{
    if (!input->secret_names)
        return DW_OK;
    g_auto(GStrv) names = g_strsplit(input->secret_names, ",", -1);
    for (char **name = names; *name; name++) {
        const dw_secret *secret = g_tree_lookup(dw_settings_secrets(round->settings), *name);
        /* An agent is held to the same rule as an outside worker. */
        const dw_action_type *type = run->agent ? &dw_task_type : dw_type_of(action);
        if (!secret || !secret->value ||
            type->check_secret_in_input(action, run->pool, secret, err) != DW_OK)
            return dw_fail(err, DW_FORBIDDEN,
                           "the output of step %d repeats the secret \"%s\", and %s", run->step - 1,
                           *name, secret && secret->value ? err->message : "that is missing now");
    }
    return DW_OK;
}
