#include "cli/client/follow.h"

#include "cli/client/screen.h"
#include "cli/client/times.h"

#include <inttypes.h>

#define RETRY_WAIT_US (G_USEC_PER_SEC / 2)
#define RETRIES_MAX 240
#define LOOKS_BEFORE_TELLING 10
#define LOOK_WAIT_US (G_USEC_PER_SEC / 50UL)

void dw_print_output(const char *bytes, size_t length, void *context G_GNUC_UNUSED)
{
    (void)fwrite(bytes, 1, length, stdout);
    (void)fflush(stdout);
}

typedef struct {
    const char *id;
    int64_t attempt;
    /* Places in all that the attempt has put out. A new connection starts at its top. */
    int64_t received, printed;
    char line[64]; /* The start of the line that is arriving. */
    size_t line_length;
} place;

/* A stream has a note in place of what has been dropped, and another stream may have it elsewhere.
 */
static void count_dropped_bytes(place *at, bool was_printed)
{
    const char *lead = "[duewheel dropped ";
    char *rest = NULL;
    int64_t dropped =
        g_str_has_prefix(at->line, lead) ? g_ascii_strtoll(at->line + strlen(lead), &rest, 10) : 0;
    if (dropped <= 0 || dropped > INT64_MAX / 2 - at->received ||
        !g_str_equal(rest, " bytes of output here]\n"))
        return;
    at->received += dropped - (int64_t)at->line_length - 1;
    if (!was_printed && at->received > at->printed)
        printf("\n%s%" PRId64 "%s", lead, at->received - at->printed, rest);
    at->printed = was_printed ? at->received : MAX(at->printed, at->received);
}

static void print_what_is_new(const char *bytes, size_t length, void *context)
{
    place *at = context;
    for (const char *byte = bytes; byte < bytes + length; byte++) {
        bool is_new = ++at->received > at->printed;
        if (is_new) {
            putchar_unlocked(*byte);
            at->printed = at->received;
        }
        if (at->line_length < sizeof at->line - 1)
            at->line[at->line_length++] = *byte;
        if (*byte != '\n')
            continue;
        at->line[at->line_length] = '\0';
        count_dropped_bytes(at, is_new);
        at->line_length = 0;
    }
    (void)fflush(stdout);
}

static dw_status follow_attempt(dw_client *client, place *at, dw_answer *run, dw_error *err)
{
    json_auto_t *query = json_pack("{sI sb}", "attempt", (json_int_t)at->attempt, "follow", true);
    at->received = 0;
    at->line_length = 0;
    dw_question output = {
        .list = "runs", at->id, "output", query, .take = print_what_is_new, .context = at
    };
    dw_status status = dw_ask(client, output, run, err);
    /* The run may have been cancelled before it made this attempt. */
    if (status != DW_OK && status != DW_NOT_FOUND)
        return status;
    return dw_ask(client, (dw_question){ .list = "runs", at->id }, run, err);
}

const json_t *dw_last_attempt(const json_t *run)
{
    const json_t *attempts = json_object_get(run, "attempts");
    return json_array_get(attempts, json_array_size(attempts) - 1);
}

static bool has_ended(const json_t *run, int64_t attempt)
{
    int64_t latest = dw_number_at(dw_last_attempt(run), "number");
    return latest > attempt ||
           (latest == attempt && dw_text_at(dw_last_attempt(run), "finished_at"));
}

/* Else a run that cannot start would look like one that prints nothing. */
static void tell_if_held_up(dw_client *client, const char *id)
{
    g_auto(dw_answer) run = { 0 }, why = { 0 };
    dw_error err;
    for (int looks = 0; looks < LOOKS_BEFORE_TELLING; looks++) {
        g_usleep(looks * LOOK_WAIT_US);
        if (dw_ask(client, (dw_question){ .list = "runs", id }, &run, &err) != DW_OK ||
            !(dw_text_is(run.json, "state", "queued") || dw_text_is(run.json, "state", "waiting")))
            return;
    }
    json_auto_t *query = json_pack("{ss}", "at", dw_text_at(run.json, "due_at"));
    if (dw_ask(client,
               (dw_question){ .list = "jobs", dw_text_at(run.json, "job"), "explain", query }, &why,
               &err) == DW_OK &&
        dw_text_is(why.json, "verdict", "waiting")) {
        g_autofree char *detail = dw_with_local_times(dw_text_at(why.json, "detail"));
        dw_say(stderr, "duewheel: %s", detail);
    }
}

dw_status dw_follow_run(dw_client *client, const char *id, int64_t attempt, dw_answer *run,
                        dw_error *err)
{
    place at = { id, .attempt = attempt };
    tell_if_held_up(client, id);
    for (int retries = 0;;) {
        dw_status status = follow_attempt(client, &at, run, err);
        if (status == DW_UNAVAILABLE && retries < RETRIES_MAX) {
            if (retries++ == 0)
                dw_say(stderr, "duewheel: %s; trying again", err->message);
            g_usleep(RETRY_WAIT_US);
            continue;
        }
        DW_TRY(status);
        retries = 0;
        if (dw_text_at(run->json, "finished_at") &&
            dw_number_at(dw_last_attempt(run->json), "number") <= at.attempt)
            break;
        /* A server that stops ends its streams early. */
        if (!has_ended(run->json, at.attempt)) {
            g_usleep(RETRY_WAIT_US);
            continue;
        }
        if (dw_text_is(run->json, "state", "retrying"))
            dw_say(stderr, "duewheel: %s; the next attempt is at %s",
                   dw_text_at(run->json, "error") ?: "it was interrupted",
                   dw_local_time_at(run->json, "next_attempt_at").text);
        at = (place){ id, .attempt = at.attempt + 1 };
    }
    if (!dw_text_is(run->json, "state", "succeeded"))
        dw_say(stderr, "duewheel: %s %s: %s", id, dw_text_at(run->json, "state"),
               dw_text_at(run->json, "error") ?: dw_text_at(run->json, "reason") ?: "by request");
    return DW_OK;
}
