#include "scheduler/model/names.h"

#include <string.h>

/* Crockford's base 32: it sorts as its numbers do, and has no letters that look alike. */
static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";

enum {
    PREFIX_LENGTH = 4,
    ID_DIGITS = 8,
    NONCE_DIGITS = DW_NONCE_BITS / 5
};
enum {
    NAME_LENGTH = PREFIX_LENGTH + ID_DIGITS + NONCE_DIGITS
};

static void write_digits(char *text, int count, int64_t number)
{
    for (int i = count - 1; i >= 0; i--, number /= 32)
        text[i] = digits[number % 32];
}

static bool read_digits(const char *text, int count, int64_t *number)
{
    *number = 0;
    for (int i = 0; i < count; i++) {
        const char *digit = text[i] ? strchr(digits, text[i]) : NULL;
        if (!digit)
            return false;
        *number = *number * 32 + (digit - digits);
    }
    return true;
}

static dw_short_text make_name(const char *prefix, int64_t id, int64_t nonce)
{
    dw_short_text name = { 0 };
    memcpy(name.text, prefix, PREFIX_LENGTH);
    write_digits(name.text + PREFIX_LENGTH, ID_DIGITS, id);
    write_digits(name.text + PREFIX_LENGTH + ID_DIGITS, NONCE_DIGITS, nonce);
    return name;
}

/* What follows the name, or NULL if the text does not start with one. */
static const char *read_name(const char *text, const char *prefix, dw_run_ref *ref)
{
    bool is_name = strncmp(text, prefix, PREFIX_LENGTH) == 0 &&
                   read_digits(text + PREFIX_LENGTH, ID_DIGITS, &ref->id) &&
                   read_digits(text + PREFIX_LENGTH + ID_DIGITS, NONCE_DIGITS, &ref->nonce);
    return is_name ? text + NAME_LENGTH : NULL;
}

static void append_number(dw_short_text *name, const char *separator, int number)
{
    size_t length = strlen(name->text);
    g_snprintf(name->text + length, sizeof name->text - length, "%s%d", separator, number);
}

dw_short_text dw_generated_job_name(int64_t id, int64_t nonce)
{
    return make_name("job_", id, nonce);
}

dw_short_text dw_run_name(const dw_run *run)
{
    return make_name("run_", run->id, run->nonce);
}

bool dw_run_name_parse(const char *name, dw_run_ref *ref)
{
    const char *rest = read_name(name, "run_", ref);
    return rest && !*rest;
}

dw_short_text dw_webhook_id(const dw_run *run)
{
    dw_short_text id = dw_run_name(run);
    if (run->edition > 0)
        append_number(&id, "-", run->edition + 1);
    if (run->spec->has_steps)
        append_number(&id, "_", run->step);
    const dw_step *step = dw_run_step(run);
    if (run->passes > 0 && (step->always || step->action.finishes_later))
        append_number(&id, "_r", run->passes);
    return id;
}

dw_short_text dw_lease_name(const dw_run *run)
{
    dw_short_text name = make_name("lse_", run->id, run->nonce);
    append_number(&name, "-", run->attempt);
    return name;
}

bool dw_lease_name_parse(const char *name, dw_run_ref *ref, int *attempt)
{
    const char *rest = read_name(name, "lse_", ref);
    guint64 number = 0;
    if (!rest || *rest != '-' ||
        !g_ascii_string_to_unsigned(rest + 1, 10, 1, G_MAXINT, &number, NULL))
        return false;
    *attempt = (int)number;
    return true;
}

dw_short_text dw_parent_name(const dw_run *item)
{
    return make_name("run_", item->parent_id, item->nonce);
}

dw_short_text dw_secret_lease_name(const dw_run *run)
{
    dw_short_text name = make_name("lsa_", run->id, 0);
    g_strlcpy(name.text + PREFIX_LENGTH + ID_DIGITS, run->lease_key, DW_LEASE_KEY_LENGTH + 1);
    return name;
}

bool dw_secret_lease_parse(const char *name, int64_t *run_id)
{
    return g_str_has_prefix(name, "lsa_") &&
           strlen(name) == PREFIX_LENGTH + ID_DIGITS + DW_LEASE_KEY_LENGTH &&
           read_digits(name + PREFIX_LENGTH, ID_DIGITS, run_id);
}
