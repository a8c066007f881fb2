#include "cli/agent/attempts.h"

#include "scheduler/base/log.h"
#include "scheduler/base/mono.h"
#include "scheduler/model/json/write.h"

#define KILL_AFTER_MS (5 * DW_SECOND_MS)
/* A process that cannot be killed must not hold up the agent for good. */
#define DROP_PATIENCE_MS (2 * KILL_AFTER_MS)
#define OUTPUT_LOOK_MS 200
/* Live output goes to every node, so a flood is reported at this rate. */
#define OUTPUT_BYTES_PER_MS 256
/* What is left of the output, for a proxy that refuses the whole. */
#define SHORT_OUTPUT_SIZE (64 * DW_KIB)

struct dw_attempts {
    dw_keeper *keeper;
    GPtrArray *list; /* The one that was reported last is at the end. */
    bool has_given_back;
};

typedef struct {
    dw_short_text lease;
    dw_kept kept;
    char *launch_error; /* If it could not start, and so has no spool. */
    bool is_over, is_stopping, is_too_large;
    int64_t drop_by_mono_ms; /* 0 unless it is dropped. */
    uint64_t offset;         /* Of the output that the server has. */
    int64_t report_after_mono_ms;
} attempt;

static void free_attempt(void *it)
{
    dw_kept_close(&((attempt *)it)->kept);
    g_free(((attempt *)it)->launch_error);
    g_free(it);
}

static attempt *add(dw_attempts *attempts, const char *lease, dw_kept kept)
{
    attempt *it = g_new0(attempt, 1);
    g_strlcpy(it->lease.text, lease, sizeof it->lease.text);
    it->kept = kept;
    it->report_after_mono_ms = dw_mono_ms() + OUTPUT_LOOK_MS;
    g_ptr_array_add(attempts->list, it);
    return it;
}

static attempt *at(const dw_attempts *attempts, unsigned position)
{
    return attempts->list->pdata[position];
}

static attempt *find(const dw_attempts *attempts, const char *lease)
{
    for (unsigned i = 0; i < attempts->list->len; i++) {
        if (g_str_equal(at(attempts, i)->lease.text, lease))
            return at(attempts, i);
    }
    return NULL;
}

static void forget(dw_attempts *attempts, attempt *it)
{
    dw_keeper_forget(attempts->keeper, it->lease.text);
    g_ptr_array_remove(attempts->list, it);
}

dw_status dw_attempts_open(dw_keeper *keeper, const char *folder, dw_attempts **attempts,
                           dw_error *err)
{
    *attempts = g_new(dw_attempts, 1);
    **attempts = (dw_attempts){ keeper, .list = g_ptr_array_new_with_free_func(free_attempt) };
    g_autoptr(GPtrArray) leases = g_ptr_array_new_with_free_func(g_free);
    DW_TRY(dw_keeper_use_folder(keeper, folder, leases, err));
    for (unsigned i = 0; i < leases->len; i++) {
        dw_kept kept;
        DW_TRY(dw_keeper_find(keeper, leases->pdata[i], &kept, err));
        add(*attempts, leases->pdata[i], kept);
    }
    return DW_OK;
}

void dw_attempts_free(dw_attempts *attempts)
{
    g_ptr_array_unref(attempts->list);
    g_free(attempts);
}

bool dw_attempts_start(dw_attempts *attempts, const char *order)
{
    json_auto_t *tree = dw_json_load(order, strlen(order), NULL);
    dw_log_subject subject = { 0 };
    const char *lease = NULL;
    if (json_unpack(tree, "{ss ss ss}", "lease", &lease, "job", &subject.job, "run",
                    &subject.run) != 0 ||
        !dw_lease_name_parse(lease, &(dw_run_ref){ 0 }, &(int){ 0 }) || find(attempts, lease))
        return false;
    g_autoptr(GString) text = g_string_new(order);
    dw_kept kept = { -1, -1, .deserted_at_mono_ms = DW_UNSET_MS };
    dw_error err;
    dw_status status = dw_keeper_start(attempts->keeper, lease, text, &kept, &err);
    dw_log_about(subject, status == DW_OK ? DW_LOG_INFO : DW_LOG_WARNING, "%s",
                 status == DW_OK ? "started" : err.message);
    if (status == DW_UNAVAILABLE)
        return false;
    attempt *it = add(attempts, lease, kept);
    it->is_over = status != DW_OK;
    it->launch_error = it->is_over ? g_strdup(err.message) : NULL;
    return true;
}

static void stop(attempt *it, int64_t kill_at_mono_ms)
{
    it->is_stopping = true;
    if (!it->is_over)
        dw_kept_interrupt(&it->kept, kill_at_mono_ms);
}

void dw_attempts_stop(dw_attempts *attempts, const char *lease, bool drops)
{
    attempt *it = find(attempts, lease);
    if (!it)
        return;
    stop(it, dw_mono_ms() + KILL_AFTER_MS);
    if (drops && !it->drop_by_mono_ms)
        it->drop_by_mono_ms = dw_mono_ms() + DROP_PATIENCE_MS;
}

void dw_attempts_stop_all(dw_attempts *attempts, int64_t kill_at_mono_ms)
{
    for (unsigned i = 0; i < attempts->list->len; i++)
        stop(at(attempts, i), kill_at_mono_ms);
}

static void notice_end(attempt *it)
{
    if (it->is_over)
        return;
    it->is_over = dw_kept_is_over(&it->kept);
    /* Its line would be readable all the time. */
    if (it->is_over || it->kept.deserted_at_mono_ms != DW_UNSET_MS)
        dw_fd_clear(&it->kept.line);
}

int64_t dw_attempts_look(dw_attempts *attempts, GArray *waits)
{
    int64_t next_mono_ms = DW_NEVER_MS, now_mono_ms = dw_mono_ms();
    for (unsigned i = attempts->list->len; i-- > 0;) {
        attempt *it = at(attempts, i);
        notice_end(it);
        if (it->drop_by_mono_ms && (it->is_over || now_mono_ms >= it->drop_by_mono_ms)) {
            forget(attempts, it);
        } else if (!it->is_over) {
            bool has_line = it->kept.line >= 0;
            next_mono_ms =
                MIN(next_mono_ms, now_mono_ms + (has_line ? OUTPUT_LOOK_MS : DW_KEPT_LOOK_MS));
            g_array_append_vals(waits, &(struct curl_waitfd){ it->kept.line, CURL_WAIT_POLLIN, 0 },
                                has_line);
        }
    }
    return next_mono_ms;
}

unsigned dw_attempts_count(const dw_attempts *attempts)
{
    return attempts->list->len;
}

bool dw_attempts_take_given_back(dw_attempts *attempts)
{
    bool has_given_back = attempts->has_given_back;
    attempts->has_given_back = false;
    return has_given_back;
}

bool dw_attempts_are_dropping(const dw_attempts *attempts)
{
    for (unsigned i = 0; i < attempts->list->len; i++) {
        if (at(attempts, i)->drop_by_mono_ms)
            return true;
    }
    return false;
}

void dw_attempts_write_leases(const dw_attempts *attempts, GString *out)
{
    for (int stopping = 0; stopping < 2; stopping++) {
        dw_json_open_array(out, stopping ? "stopping" : "running");
        for (unsigned i = 0; i < attempts->list->len; i++) {
            if (at(attempts, i)->is_stopping == stopping)
                dw_json_string(out, NULL, at(attempts, i)->lease.text);
        }
        dw_json_close_array(out);
    }
}

static void shorten(dw_result *result)
{
    g_autoptr(GBytes) whole = g_steal_pointer(&result->output);
    size_t size = whole ? g_bytes_get_size(whole) : 0, kept = MIN(size, SHORT_OUTPUT_SIZE);
    result->output = whole ? g_bytes_new_from_bytes(whole, size - kept, kept) : NULL;
    if (result->handover && g_bytes_get_size(result->handover) > SHORT_OUTPUT_SIZE) {
        g_clear_pointer(&result->handover, g_bytes_unref);
        result->handover_was_cut = true;
    }
    result->error = result->error ?: g_strdup("a proxy has refused its whole output as too large");
}

static dw_result read_result(const attempt *it)
{
    dw_result result = it->launch_error ? DW_RESULT(DW_REASON_LAUNCH) : dw_kept_result(&it->kept);
    result.error = result.error ?: g_strdup(it->launch_error);
    if (it->is_too_large)
        shorten(&result);
    return result;
}

static bool read_output(attempt *it, dw_agent_report *report)
{
    if (it->is_too_large || dw_mono_ms() < it->report_after_mono_ms ||
        dw_spool_output_length(it->kept.spool) <= it->offset)
        return false;
    uint64_t to = it->offset;
    report->result = DW_RESULT(DW_REASON_NONE);
    report->result.output = dw_spool_read_output(it->kept.spool, &to);
    report->from = (int64_t)it->offset;
    report->to = (int64_t)to;
    it->report_after_mono_ms =
        dw_mono_ms() +
        MAX(OUTPUT_LOOK_MS, (int64_t)g_bytes_get_size(report->result.output) / OUTPUT_BYTES_PER_MS);
    return true;
}

bool dw_attempts_next_report(dw_attempts *attempts, dw_agent_report *report)
{
    /* Results go first. */
    for (int is_over = 1; is_over >= 0; is_over--) {
        for (unsigned i = 0; i < attempts->list->len; i++) {
            attempt *it = at(attempts, i);
            if (it->drop_by_mono_ms || it->is_over != is_over ||
                !(is_over || read_output(it, report)))
                continue;
            if (is_over)
                report->result = read_result(it);
            /* It never began, so the server may order it again. */
            if (report->result.postponed) {
                dw_log(DW_LOG_WARNING, "%s has not started, and is tried again: %s", it->lease.text,
                       report->result.error);
                attempts->has_given_back = true;
                dw_result_clear(&report->result);
                forget(attempts, it);
                return false;
            }
            report->attempt.name = it->lease;
            g_ptr_array_add(attempts->list, g_ptr_array_steal_index(attempts->list, i));
            return true;
        }
    }
    return false;
}

void dw_attempts_note_taken(dw_attempts *attempts, const dw_agent_report *report, int64_t offset)
{
    attempt *it = find(attempts, report->attempt.name.text);
    if (it && report->result.outcome != DW_REASON_NONE)
        forget(attempts, it);
    else if (it && it->offset == (uint64_t)report->from)
        it->offset = (uint64_t)offset;
}

void dw_attempts_note_too_large(dw_attempts *attempts, const char *lease)
{
    attempt *it = find(attempts, lease);
    if (it)
        it->is_too_large = true;
}

void dw_attempts_report_afresh(dw_attempts *attempts)
{
    for (unsigned i = 0; i < attempts->list->len; i++)
        at(attempts, i)->offset = 0;
}
