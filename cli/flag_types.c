#include "cli/flag_types.h"

#include "cli/urls.h"
#include "scheduler/executor/guard.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"
#include "scheduler/time/zone.h"
#include "server/listen/address.h"
#include "server/values.h"

#include <curl/curl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static dw_status read_text(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                           dw_error *err G_GNUC_UNUSED)
{
    *(char **)member = g_strdup(text);
    return DW_OK;
}

static dw_status read_item(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                           dw_error *err G_GNUC_UNUSED)
{
    GPtrArray **items = member;
    *items = *items ?: g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(*items, g_strdup(text));
    return DW_OK;
}

static dw_status read_instant(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                              dw_error *err)
{
    return dw_instant_parse(text, NULL, member, err);
}

static dw_status read_switch(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                             dw_error *err)
{
    return dw_value_bool(text, member, err);
}

static dw_status read_optional_switch(const dw_flag *flag, const char *text, void *member,
                                      dw_error *err)
{
    bool is_on = false;
    DW_TRY(read_switch(flag, text, &is_on, err));
    *(dw_optional_switch *)member = is_on ? DW_SWITCH_ON : DW_SWITCH_OFF;
    return DW_OK;
}

static dw_status read_word(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    return dw_value_word(text, flag->words, member, err);
}

static dw_status read_count(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    return dw_value_int(text, 1, (int)flag->max, member, err);
}

static dw_status read_duration(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    DW_TRY(dw_value_duration(text, flag->max, member, err));
    if (*(int64_t *)member < flag->min)
        return dw_fail(err, DW_INVALID, "must be at least %s", dw_duration_format(flag->min).text);
    return DW_OK;
}

static dw_status read_address(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                              dw_error *err)
{
    return dw_address_parse(text, member, err);
}

static dw_status read_zone(const dw_flag *flag G_GNUC_UNUSED, const char *text, void *member,
                           dw_error *err)
{
    return dw_zone_find(text, member, err);
}

/* The message leaves the URL out, since it may hold a password. */
static dw_status read_url(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    g_autoptr(CURLU) url = curl_url();
    CURLUcode fault = curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (fault != CURLUE_OK)
        return dw_fail(err, DW_INVALID, "must be a URL such as http://proxy.example:3128 (%s)",
                       curl_url_strerror(fault));
    return read_text(flag, text, member, err);
}

/* It is copied into messages, whose length is limited, and no chat service may find markup in it.
 */
static dw_status read_public_url(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    if (!g_regex_match_simple("^https?://[A-Za-z0-9._~:%\\[\\]-][A-Za-z0-9._~:%\\[\\]/-]{0,250}\\z",
                              text, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return dw_fail(err, DW_INVALID,
                       "must be a short URL such as https://jobs.example.com, without a login, "
                       "query or fragment");
    g_autofree char *bare = g_strndup(text, strlen(text) - g_str_has_suffix(text, "/"));
    return read_text(flag, bare, member, err);
}

static dw_status read_postgres_url(const dw_flag *flag, const char *text, void *member,
                                   dw_error *err)
{
    if (!dw_is_postgres_url(text))
        return dw_fail(err, DW_INVALID,
                       "must start with postgresql://; for SQLite, leave it out and use --data");
    return read_text(flag, text, member, err);
}

static dw_status read_folder(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    if (dw_may_be_url(text))
        return dw_fail(err, DW_INVALID, "must be a folder; PostgreSQL's URL goes in --store");
    return read_text(flag, text, member, err);
}

static dw_status read_store(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    if (dw_may_be_url(text) && !dw_is_postgres_url(text))
        return dw_fail(err, DW_INVALID, "must be a folder, or start with postgresql://");
    return read_text(flag, text, member, err);
}

static dw_status read_node(const dw_flag *flag, const char *text, void *member, dw_error *err)
{
    if (!g_regex_match_simple("^[A-Za-z0-9_.:-]{1,200}\\z", text, G_REGEX_RAW, 0))
        return dw_fail(err, DW_INVALID, "must be up to 200 letters, digits and signs of _.:-");
    return read_text(flag, text, member, err);
}

static dw_status read_variable_names(const dw_flag *flag, const char *text, void *member,
                                     dw_error *err)
{
    g_auto(GStrv) names = g_strsplit_set(text, flag->separators, -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", *name, G_REGEX_RAW, 0))
            return dw_fail(err, DW_INVALID, "takes the names of variables, without values");
        DW_TRY(read_item(flag, *name, member, err));
    }
    return DW_OK;
}

static dw_status read_net_rules(const dw_flag *flag, const char *text, bool allows, GArray **rules,
                                dw_error *err)
{
    *rules = *rules ?: g_array_new(false, false, sizeof(dw_net_rule));
    g_auto(GStrv) ranges = g_strsplit_set(text, flag->separators, -1);
    for (char **range = ranges; *range; range++) {
        dw_net_rule rule;
        if (!**range)
            continue;
        DW_TRY(dw_net_rule_parse(*range, allows, &rule, err));
        g_array_append_val(*rules, rule);
    }
    return DW_OK;
}

static dw_status read_allowed_nets(const dw_flag *flag, const char *text, void *member,
                                   dw_error *err)
{
    return read_net_rules(flag, text, true, member, err);
}

static dw_status read_denied_nets(const dw_flag *flag, const char *text, void *member,
                                  dw_error *err)
{
    return read_net_rules(flag, text, false, member, err);
}

const dw_flag_type dw_text_flag = { read_text, g_free };
const dw_flag_type dw_folder_flag = { read_folder, g_free };
const dw_flag_type dw_url_flag = { read_url, g_free };
const dw_flag_type dw_public_url_flag = { read_public_url, g_free };
const dw_flag_type dw_postgres_url_flag = { read_postgres_url, g_free };
const dw_flag_type dw_store_flag = { read_store, g_free };
const dw_flag_type dw_node_name_flag = { read_node, g_free };
const dw_flag_type dw_switch_flag = { read_switch, NULL };
const dw_flag_type dw_optional_switch_flag = { read_optional_switch, NULL };
const dw_flag_type dw_word_flag = { read_word, NULL };
const dw_flag_type dw_count_flag = { read_count, NULL };
const dw_flag_type dw_duration_flag = { read_duration, NULL };
const dw_flag_type dw_instant_flag = { read_instant, NULL };
const dw_flag_type dw_address_flag = { read_address, NULL };
const dw_flag_type dw_zone_flag = { read_zone, NULL };
const dw_flag_type dw_text_list_flag = { read_item, (GDestroyNotify)g_ptr_array_unref };
const dw_flag_type dw_variable_names_flag = { read_variable_names,
                                              (GDestroyNotify)g_ptr_array_unref };
const dw_flag_type dw_allowed_nets_flag = { read_allowed_nets, (GDestroyNotify)g_array_unref };
const dw_flag_type dw_denied_nets_flag = { read_denied_nets, (GDestroyNotify)g_array_unref };
