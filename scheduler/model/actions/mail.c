/* The action that mails an alert's message. See type.h for what each piece means. */
#include "scheduler/model/messages/mail.h"
#include "scheduler/model/actions/without_secrets.h"
#include "scheduler/model/parse/parts.h"

#define RECIPIENTS_MAX 100

static const char *const main_member = NULL;
static const char *const exclusive_members[] = { NULL };
static const int64_t default_timeout_ms = DW_MINUTE_MS;
static const int default_attempts = 16;
static const bool default_retry_on_interrupt = true;
static const char default_pool[] = "alerts";
static const char fitting_pools[] = "an immediate pool or one with threads";
static const unsigned serves = DW_FOR_ALERTS;
static const bool code_is_http_status = true;

static const char *const nobody[] = { NULL };
static const dw_action inert = { .kind = DW_ACTION_MAIL, .mail_to = nobody };

const dw_verbatim dw_mail_verbatim[] = { { 0 } };

static const char *const *read_recipients(const dw_place *at, const json_t *list, dw_spec *spec)
{
    size_t count = json_array_size(list);
    if (count == 0 || count > RECIPIENTS_MAX) {
        dw_fault_at(at, "must list 1 to %d addresses, as in [\"ops@example.com\"]", RECIPIENTS_MAX);
        return nobody;
    }
    const char **to = dw_spec_own(spec, g_new0(const char *, count + 1));
    for (size_t i = 0; i < count; i++) {
        to[i] = dw_expect_text(DW_ITEM(at, i), json_array_get(list, i));
        if (to[i] && !dw_is_mail_address(to[i]))
            dw_fault_at(DW_ITEM(at, i),
                        "must be one address in ASCII, without a name, such as ops@example.com");
    }
    return to;
}

static dw_action parse(const dw_place *at, json_t *value, dw_spec *spec,
                       const char **key G_GNUC_UNUSED)
{
    static const dw_field fields[] = { { "to", dw_read_any, .required = true }, { 0 } };
    json_t *list = NULL;
    dw_read_fields(at, value, fields, &list);
    dw_action action = inert;
    if (list)
        action.mail_to = read_recipients(DW_MEMBER(at, "to"), list, spec);
    return action;
}

static bool fits_pool(const dw_pool *pool)
{
    return !dw_pool_is_leased_from(pool);
}

static const char *lease_payload(const dw_action *action G_GNUC_UNUSED)
{
    return NULL;
}

static bool takes_input(const dw_action *action G_GNUC_UNUSED)
{
    return true;
}

static bool can_do_without_input(const dw_action *action G_GNUC_UNUSED)
{
    return false;
}

DW_DEFINE_ACTION_TYPE(mail);
