#include "scheduler/model/messages/message.h"

#include "scheduler/model/names.h"
#include "scheduler/model/story.h"
#include "scheduler/model/view/view.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#define OUTPUT_TAIL_BYTES (4 * DW_KIB)

/* Nobody reads the milliseconds of a delay that is longer than a second. */
static dw_short_text tell_delay(const dw_run *run, int64_t at_ms)
{
    int64_t delay_ms = MAX(0, at_ms - dw_run_delay(run).since_ms);
    return dw_duration_format(delay_ms < DW_SECOND_MS ? delay_ms
                                                      : delay_ms - delay_ms % DW_SECOND_MS);
}

/* " at step 2 (upload)", or nothing in a job without steps. */
static char *tell_step(const dw_run *run)
{
    const char *name = dw_run_step(run)->name;
    if (!run->spec->has_steps)
        return g_strdup("");
    return name ? g_strdup_printf(" at step %d (%s)", run->step, name)
                : g_strdup_printf(" at step %d", run->step);
}

char *dw_tell_event(const dw_occurrence *occurrence, int64_t at_ms)
{
    const dw_run *run = occurrence->run;
    g_autofree char *step = tell_step(run);
    g_autofree char *cause =
        run->state == DW_RUN_SKIPPED ? dw_tell_skip(run) : dw_tell_failure(run);
    dw_short_text attempts = dw_tell_count(run->attempt, "attempt");
    switch (occurrence->event) {
    case DW_EVENT_FAILED:
        if (run->attempt == 0 || run->is_heartbeat)
            return g_strdup_printf("failed: %s", cause);
        return g_strdup_printf("failed%s after %s: %s", step, attempts.text, cause);
    case DW_EVENT_FAILING:
        return g_strdup_printf("has been failing%s for %s, with %s so far: %s", step,
                               tell_delay(run, at_ms).text, attempts.text, cause);
    case DW_EVENT_SLOW:
        return g_strdup_printf("is slow: it is still running%s after %s", step,
                               tell_delay(run, at_ms).text);
    case DW_EVENT_SILENT:
        return g_strdup_printf("may still be running%s, but its %s %s has been silent for %s", step,
                               run->agent ? "agent" : "node", run->agent ?: run->node,
                               tell_delay(run, at_ms).text);
    case DW_EVENT_LATE:
        return g_strdup_printf("is late: it had not started after %s%s%s",
                               tell_delay(run, at_ms).text, run->error ? ", as " : "",
                               run->error ?: "");
    case DW_EVENT_SKIPPED:
        return g_strdup_printf("skipped %s: %s", dw_tell_count(run->count, "due time").text, cause);
    case DW_EVENT_PAUSED:
        return g_strdup_printf("is paused after %s in a row: %s",
                               dw_tell_count(occurrence->job->failures_in_row, "failed run").text,
                               cause);
    case DW_EVENT_RECOVERED:
        return g_strdup("has recovered");
    case DW_EVENT_OUTPUT:
        return g_strdup(run->state == DW_RUN_FAILED ? "failed, with output" : "ran, with output");
    case DW_EVENT_SUCCEEDED:
    case DW_EVENTS:
        break;
    }
    return g_strdup("succeeded");
}

static void append_folded(GString *text, int64_t folded)
{
    if (folded > 0)
        g_string_append_printf(text, "; %s folded into this one",
                               dw_tell_count(folded, "earlier event").text);
}

static char *tell_occurrence(const dw_message_terms *terms, const dw_occurrence *occurrence)
{
    const dw_run *run = occurrence->run;
    const dw_zone *zone = run->spec->schedule.zone ?: terms->zone ?: dw_zone_utc();
    g_autofree char *event = dw_tell_event(occurrence, terms->at_ms);
    dw_short_text due = dw_instant_format_local(run->due_at_ms, zone);
    GString *text = g_string_new(NULL);
    /* The date, and the time to the second. */
    g_string_printf(text, "Job %s %s (due %.10s %.8s %s)", occurrence->job->name, event, due.text,
                    due.text + 11, dw_zone_name(zone));
    append_folded(text, occurrence->folded);
    return g_string_free(text, false);
}

GString *dw_message_open(const dw_message_terms *terms, const char *text, const char *event,
                         int64_t folded, const char *page)
{
    g_autofree char *line = g_strdelimit(dw_without_mentions(text), "\r\n", ' ');
    g_autofree char *url =
        terms->public_url ? g_strconcat(terms->public_url, "/#/", page, NULL) : NULL;
    GString *out = g_string_new(NULL);
    dw_json_open_object(out, NULL);
    dw_json_string(out, "text", line);
    dw_json_string(out, "event", event);
    dw_json_string(out, "alert", terms->alert->name);
    dw_json_instant(out, "at", terms->at_ms);
    dw_json_int(out, "folded", folded);
    if (url)
        dw_json_string(out, "url", url);
    return out;
}

void dw_message_write_no_job(GString *out)
{
    dw_json_members(
        out, "{\"job\":null,\"description\":null,\"labels\":{},\"run\":null,\"output\":\"\"}");
}

GBytes *dw_message_close(GString *out)
{
    dw_json_close_object(out);
    return g_string_free_to_bytes(g_string_append_c(out, '\n'));
}

json_t *dw_message_load(GBytes *body)
{
    return body ? dw_json_load(g_bytes_get_data(body, NULL), g_bytes_get_size(body), NULL) : NULL;
}

GBytes *dw_message_save(const json_t *message)
{
    GString *out = g_string_new(NULL);
    dw_json_tree(out, NULL, message, NULL);
    return g_string_free_to_bytes(g_string_append_c(out, '\n'));
}

static void write_output_tail(GString *out, const dw_attempt *attempt)
{
    size_t size = 0;
    const char *output = attempt && attempt->output ? g_bytes_get_data(attempt->output, &size) : "";
    size_t start = size - MIN(size, OUTPUT_TAIL_BYTES);
    /* A cut may fall inside a character. */
    while (start > 0 && start < size && ((unsigned char)output[start] & 0xc0) == 0x80)
        start++;
    dw_json_text(out, "output", size ? output + start : "", size - start);
}

GBytes *dw_message_of(const dw_message_terms *terms, const dw_occurrence *occurrence)
{
    const dw_spec *spec = occurrence->job->spec;
    const dw_run *run = occurrence->run;
    g_autofree char *text = tell_occurrence(terms, occurrence);
    g_autofree char *page = g_strconcat("runs/", dw_run_name(run).text, NULL);
    GString *out =
        dw_message_open(terms, text, dw_event_words[occurrence->event], occurrence->folded, page);
    dw_json_string(out, "job", occurrence->job->name);
    dw_json_tree(out, "description", json_object_get(spec->document, "description"), NULL);
    dw_json_open_object(out, "labels");
    for (size_t i = 0; i < spec->label_count; i++)
        dw_json_string(out, spec->labels[i].name, spec->labels[i].value);
    dw_json_close_object(out);
    dw_view_run(out, "run", run, NULL);
    if (dw_run_step(run)->name)
        dw_json_string(out, "step", dw_run_step(run)->name);
    write_output_tail(out, occurrence->attempt);
    return dw_message_close(out);
}

GBytes *dw_test_message(const dw_message_terms *terms)
{
    g_autofree char *text = g_strdup_printf("This is a test of the alert %s", terms->alert->name);
    GString *out = dw_message_open(terms, text, "test", 0, "settings/alerts");
    dw_message_write_no_job(out);
    return dw_message_close(out);
}

GBytes *dw_message_less_one_event(GBytes *body, bool is_told)
{
    json_auto_t *message = dw_message_load(body);
    const char *event = NULL, *old_text = NULL;
    json_int_t folded = 0;
    if (json_unpack(message, "{ss ss sI}", "event", &event, "text", &old_text, "folded", &folded))
        return NULL;
    bool has_job = !is_told && json_is_string(json_object_get(message, "job"));
    folded = MAX(0, folded - !is_told);
    if (!has_job && folded == 0)
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    if (has_job) {
        g_string_append_len(text, old_text, strrchr(old_text, ')') + 1 - old_text);
        append_folded(text, folded);
    } else {
        g_string_printf(
            text, "%s of the kind \"%s\" got no message; the job of a later one has been purged",
            dw_tell_count(folded, "event").text, event);
        json_object_update_new(message, json_pack("{sn sn s{} sn ss}", "job", "description",
                                                  "labels", "run", "output", ""));
        json_object_del(message, "step");
        json_object_del(message, "url");
    }
    json_object_update_new(message, json_pack("{ss sI}", "text", text->str, "folded", folded));
    return dw_message_save(message);
}
