#include "scheduler/model/reveal.h"

#include "scheduler/base/mask/mask.h"
#include "scheduler/base/mask/parts.h"
#include "scheduler/model/actions/command.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/origin.h"

#include <string.h>

static void revealing_clear(dw_revealing *work)
{
    g_clear_pointer(&work->revealed, dw_revealed_free);
    g_ptr_array_unref(work->masked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_revealing, revealing_clear)

void dw_revealed_free(dw_revealed *revealed)
{
    for (GBytes **key = revealed->signing_keys; *key; key++)
        g_bytes_unref(*key);
    g_strfreev(revealed->masked);
    g_ptr_array_unref(revealed->allocations);
    g_free(revealed);
}

void *dw_revealing_own(const dw_revealing *work, void *memory)
{
    g_ptr_array_add(work->revealed->allocations, memory);
    return memory;
}

static void mask(const dw_revealing *work, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(work->masked, text, g_str_equal, NULL))
        g_ptr_array_add(work->masked, g_strdup(text));
}

void dw_revealing_mask_part(const dw_revealing *work, const char *part)
{
    if (strlen(part) >= DW_TELLING_LENGTH_MIN)
        mask(work, part);
}

const char *dw_revealing_take(const dw_revealing *work, const char *value)
{
    const char *bare = dw_revealing_own(work, g_strstrip(g_strdup(value)));
    mask(work, bare);
    return bare;
}

dw_status dw_check_secrets_exist(const dw_action *action, GTree *secrets, dw_error *err)
{
    for (size_t i = 0; i < action->secrets.count; i++) {
        const char *name = action->secrets.uses[i].name;
        const dw_secret *secret = g_tree_lookup(secrets, name);
        if (!secret)
            return dw_fail(err, DW_UNAVAILABLE, "there is no secret \"%s\"", name);
        if (!secret->value)
            return dw_fail(err, DW_UNAVAILABLE,
                           "a node's --secret-key-file does not open the secret \"%s\"", name);
    }
    return DW_OK;
}

/* Masks it both as a URL and as a header, since its value may have changed since that step. */
static void mask_earlier_secret(const dw_revealing *work, const dw_secret *secret)
{
    if (!secret || !secret->value)
        return;
    const char *bare = dw_revealing_take(work, secret->value);
    g_autofree char *origin = NULL;
    dw_error err;
    if (dw_origin_of_url(bare, &origin, &err) == DW_OK)
        dw_revealing_mask_part(work, dw_url_after_origin(bare));
    if (strchr(bare, ' '))
        dw_revealing_mask_part(work, strrchr(bare, ' ') + 1);
}

bool dw_repeats_secret(GBytes *bytes, const dw_secret *secret)
{
    g_auto(dw_revealing)
        work = { g_new0(dw_revealed, 1), .masked = g_ptr_array_new_with_free_func(g_free) };
    work.revealed->allocations = g_ptr_array_new_with_free_func(g_free);
    mask_earlier_secret(&work, secret);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < work.masked->len; i++) {
        if (strlen(work.masked->pdata[i]) >= DW_TELLING_LENGTH_MIN)
            dw_list_with_parts(work.masked->pdata[i], texts);
    }
    g_ptr_array_add(texts, NULL);
    g_autoptr(dw_masker) masker = dw_masker_new(NULL, (const char *const *)texts->pdata);
    g_bytes_unref(dw_mask_bytes(masker, bytes));
    return dw_masker_has_masked(masker);
}

dw_status dw_reveal(const dw_spec *spec, int step, GTree *secrets, int64_t now_ms,
                    dw_revealed **revealed, dw_error *err)
{
    const dw_action *action = &spec->steps[step - 1].action;
    DW_TRY(dw_check_secrets_exist(action, secrets, err));
    dw_revealed *made = g_new(dw_revealed, 1);
    *made = (dw_revealed){ *action, .allocations = g_ptr_array_new_with_free_func(g_free) };
    g_auto(dw_revealing)
        work = { made, secrets, now_ms, .masked = g_ptr_array_new_with_free_func(g_free) };
    DW_TRY(dw_type_of(action)->reveal(&work, err));
    for (const dw_step *earlier = spec->steps; &earlier->action != action; earlier++) {
        dw_list_url_login(dw_type_of(&earlier->action)->login_url(&earlier->action), work.masked);
        for (size_t i = 0; i < earlier->action.secrets.count; i++)
            mask_earlier_secret(&work,
                                g_tree_lookup(secrets, earlier->action.secrets.uses[i].name));
    }

    g_ptr_array_add(work.masked, NULL);
    made->masked = (char **)g_ptr_array_steal(work.masked, NULL);
    *revealed = g_steal_pointer(&work.revealed);
    return DW_OK;
}

static bool is_given(const char *text, const dw_command_action *command, GBytes *input)
{
    for (size_t i = 0; i < command->env_count; i++) {
        if (strstr(command->env[i].value, text))
            return true;
    }
    g_autoptr(dw_masker) masker = dw_masker_new(NULL, (const char *[]){ text, NULL });
    return input && dw_masker_finds_any(masker, input);
}

void dw_mask_only_what_is_given(dw_revealed *revealed, GBytes *input)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (char **secret = revealed->masked; *secret; secret++)
        dw_list_with_parts(*secret, texts);
    g_autoptr(GStrvBuilder) given = g_strv_builder_new();
    for (guint i = 0; i < texts->len; i++) {
        if (is_given(texts->pdata[i], dw_action_as_command(&revealed->action), input))
            g_strv_builder_add(given, texts->pdata[i]);
    }
    g_strfreev(revealed->masked);
    revealed->masked = g_strv_builder_end(given);
}
