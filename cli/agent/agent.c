#include "cli/agent/agent.h"

#include "cli/agent/attempts.h"
#include "cli/agent/line.h"
#include "scheduler/base/log.h"
#include "scheduler/base/mono.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/job.h"
#include "server/credentials/hiding.h"
#include "server/process/process.h"
#include "server/storage/data_folder.h"

#include <signal.h>

/* The end of a stop's grace, in which commands that cannot go on are interrupted and reported. */
#define STOP_MARGIN_MS DW_SECOND_MS
#define IDLE_LOOK_MS DW_SECOND_MS

typedef struct {
    const dw_agent_options *options;
    const char *name;
    char *id, *boot;
    dw_fd signal_fd;
    dw_data_folder *folder;
    dw_keeper *keeper;
    dw_attempts *attempts;

    CURLM *multi;
    dw_line polls, reports;
    dw_agent_report report; /* The one under way, without its bytes. It has no lease for a leave. */
    bool is_in_touch, was_ever_in_touch;
    int64_t epoch;
    char *trouble; /* What the log has last told of. */

    int64_t stop_at_mono_ms; /* DW_NEVER_MS until a signal has come. */
    bool has_taken_leave;
} agent;

static void agent_clear(agent *it)
{
    dw_line_close(&it->polls);
    dw_line_close(&it->reports);
    g_clear_pointer(&it->multi, curl_multi_cleanup);
    g_clear_pointer(&it->attempts, dw_attempts_free);
    g_clear_pointer(&it->keeper, dw_keeper_free);
    g_clear_pointer(&it->folder, dw_data_folder_close);
    dw_fd_clear(&it->signal_fd);
    g_free(it->id);
    g_free(it->boot);
    g_free(it->trouble);
    dw_log_stop_thread();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(agent, agent_clear)

static dw_status read_word_from(const char *path, char **word, dw_error *err)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, word, NULL, &error))
        return dw_fail(err, DW_FAILED, "%s", error->message);
    g_strstrip(*word);
    return DW_OK;
}

static dw_status write_word_to(const char *path, const char *word, dw_error *err)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, word, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &error))
        return dw_fail(err, DW_FAILED, "%s", error->message);
    return DW_OK;
}

/* The server knows an attempt by its agent's name, so that stays until all have been reported. */
static dw_status settle_name(agent *it, dw_error *err)
{
    g_autofree char *path = dw_data_folder_file(it->folder, "name"), *earlier = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        DW_TRY(read_word_from(path, &earlier, err));
    if (g_strcmp0(earlier, it->name) == 0)
        return DW_OK;
    if (!earlier || dw_attempts_count(it->attempts) == 0)
        return write_word_to(path, it->name, err);
    dw_log(DW_LOG_WARNING, "it keeps the name \"%s\" this time, as it has commands from then",
           earlier);
    it->name = g_intern_string(earlier);
    return DW_OK;
}

static dw_status find_identity(agent *it, dw_error *err)
{
    g_autofree char *path = dw_data_folder_file(it->folder, "id");
    g_autofree char *new_id = g_uuid_string_random();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        DW_TRY(write_word_to(path, new_id, err));
    DW_TRY(read_word_from(path, &it->id, err));
    if (!it->options->is_in_container)
        return read_word_from("/proc/sys/kernel/random/boot_id", &it->boot, err);
    /* For a container, each start is a boot. */
    it->boot = g_uuid_string_random();
    return DW_OK;
}

static dw_status open_folder(agent *it, rlim_t descriptor_limit, dw_error *err)
{
    const dw_agent_options *options = it->options;
    g_autofree char *usual = g_build_filename(g_get_user_state_dir(), "duewheel-agent", NULL);
    g_autofree char *path = g_build_filename(options->data ?: usual, options->pool, NULL);
    DW_TRY(dw_data_folder_open(path, &it->folder, err));
    DW_TRY(find_identity(it, err));
    it->keeper = dw_keeper_new(
        &(dw_keeper_options){ options->pass_env, descriptor_limit, !options->stop_commands });
    g_autoptr(GPtrArray) credentials = dw_list_passed_credentials(options->pass_env);
    g_ptr_array_add(credentials, g_strdup(options->token));
    for (guint i = 0; i < credentials->len; i++)
        dw_keeper_hide(it->keeper, credentials->pdata[i]);
    g_autofree char *spools = dw_data_folder_file(it->folder, "commands");
    return dw_attempts_open(it->keeper, spools, &it->attempts, err);
}

static dw_status start(agent *it, dw_error *err)
{
    const dw_agent_options *options = it->options;
    DW_TRY(dw_check_name("a pool's name", options->pool, err));
    DW_TRY(dw_check_name("an agent's name", it->name, err));
    DW_TRY(dw_check_passed_variables(options->pass_env, false, err));
    rlim_t descriptor_limit = dw_process_prepare(0);
    DW_TRY(dw_process_watch_signals(&it->signal_fd, err));
    DW_TRY(dw_log_start_thread(err));
    DW_TRY(open_folder(it, descriptor_limit, err));
    DW_TRY(settle_name(it, err));
    it->multi = curl_multi_init();
    dw_line_open(&it->polls, it->multi, options, it->name);
    dw_line_open(&it->reports, it->multi, options, it->name);
    return DW_OK;
}

static bool is_stopping(const agent *it)
{
    return it->stop_at_mono_ms != DW_NEVER_MS;
}

static void send_poll(agent *it)
{
    /* A first answer should come at once, so that the log can say so. */
    int64_t wait_ms = it->is_in_touch ? DW_AGENT_WAIT_MAX_MS : 0;
    GString *out = it->polls.body;
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", it->id);
    dw_json_string(out, "boot", it->boot);
    dw_json_string(out, "version", DW_VERSION);
    dw_json_int(out, "slots", it->options->max_commands);
    dw_attempts_write_leases(it->attempts, out);
    dw_json_duration(out, "wait", wait_ms);
    dw_json_close_object(out);
    dw_line_send(&it->polls, "poll", wait_ms);
}

static void send_leave(agent *it)
{
    it->has_taken_leave = true;
    it->report = (dw_agent_report){ 0 };
    dw_json_open_object(it->reports.body, NULL);
    dw_json_string(it->reports.body, "id", it->id);
    dw_json_close_object(it->reports.body);
    dw_line_send(&it->reports, "leave", 0);
}

static void send_report(agent *it)
{
    it->report = (dw_agent_report){ 0 };
    if (!dw_attempts_next_report(it->attempts, &it->report))
        return;
    g_strlcpy(it->report.agent_id.text, it->id, sizeof it->report.agent_id.text);
    dw_write_agent_report(it->reports.body, &it->report);
    dw_result_clear(&it->report.result);
    dw_line_send(&it->reports, "report", DW_AGENT_WAIT_MAX_MS);
}

static void send_what_is_due(agent *it)
{
    if (dw_line_is_ready(&it->polls) && !is_stopping(it) && !dw_attempts_are_dropping(it->attempts))
        send_poll(it);
    if (dw_line_is_ready(&it->reports) && is_stopping(it) && !it->has_taken_leave)
        send_leave(it);
    else if (dw_line_is_ready(&it->reports))
        send_report(it);
    /* The poll under way lists that attempt as running. */
    if (dw_attempts_take_given_back(it->attempts))
        dw_line_hang_up(&it->polls);
}

static void tell_of_trouble(agent *it, const dw_error *err)
{
    /* What libcurl says has times in it, which differ. */
    size_t length = strcspn(err->message, "0123456789");
    if (!it->trouble || strncmp(it->trouble, err->message, length) != 0)
        dw_log(DW_LOG_WARNING, "%s, so this goes on trying: %s",
               err->status == DW_UNAVAILABLE ? "no answer from the server"
                                             : "the server has refused",
               err->message);
    g_free(it->trouble);
    it->trouble = g_strdup(err->message);
}

static void stop_each(agent *it, const json_t *leases, bool drops)
{
    for (size_t i = 0; i < json_array_size(leases); i++)
        dw_attempts_stop(it->attempts, json_string_value(json_array_get(leases, i)) ?: "", drops);
}

static void carry_out(agent *it, const json_t *orders)
{
    int64_t epoch = json_integer_value(json_object_get(orders, "epoch"));
    if (!it->is_in_touch)
        dw_log(DW_LOG_INFO, "serving the pool \"%s\" as \"%s\"", it->options->pool, it->name);
    if (!it->is_in_touch || epoch != it->epoch)
        dw_attempts_report_afresh(it->attempts);
    it->is_in_touch = it->was_ever_in_touch = true;
    it->epoch = epoch;
    g_clear_pointer(&it->trouble, g_free);
    stop_each(it, json_object_get(orders, "stop"), false);
    stop_each(it, json_object_get(orders, "drop"), true);
    const json_t *starts = json_object_get(orders, "start");
    bool has_all = true;
    for (size_t i = 0; i < json_array_size(starts); i++)
        has_all &=
            dw_attempts_start(it->attempts, json_string_value(json_array_get(starts, i)) ?: "");
    if (has_all)
        it->polls.failures = 0;
    else
        dw_line_rest(&it->polls);
}

/* A refusal at the start is a mistake in the setup. Later, an admin may be about to mend it. */
static dw_status take_orders(agent *it, CURLcode ending, dw_error *err)
{
    static const dw_verbatim each[] = { { DW_EACH_ITEM, NULL }, { 0 } };
    static const dw_verbatim verbatim[] = { { "start", each }, { 0 } };
    dw_status status = dw_line_finish(&it->polls, ending, err);
    const GString *reply = it->polls.reply;
    json_auto_t *orders = status == DW_OK ? dw_json_load(reply->str, reply->len, verbatim) : NULL;
    if (json_object_get(orders, "epoch")) {
        carry_out(it, orders);
        return DW_OK;
    }
    if (status == DW_FAILED && !it->was_ever_in_touch)
        return status;
    if (status == DW_OK || status == DW_CONFLICT)
        dw_line_rest(&it->polls);
    if (status == DW_OK)
        dw_error_set(err, DW_UNAVAILABLE, NULL, NULL, "something other than duewheel has answered");
    it->is_in_touch = false;
    tell_of_trouble(it, err);
    return DW_OK;
}

static void take_receipt(agent *it, CURLcode ending)
{
    dw_error err;
    dw_status status = dw_line_finish(&it->reports, ending, &err);
    const char *lease = it->report.attempt.name.text;
    json_auto_t *receipt = dw_json_load(it->reports.reply->str, it->reports.reply->len, NULL);
    const json_t *offset = json_object_get(receipt, "offset");
    if (status == DW_OK && offset) {
        it->reports.failures = 0;
        dw_attempts_note_taken(it->attempts, &it->report, json_integer_value(offset));
    } else if (status == DW_CONFLICT) {
        dw_attempts_stop(it->attempts, lease, true);
    } else if (status == DW_TOO_LARGE) {
        dw_attempts_note_too_large(it->attempts, lease);
    } else if (status != DW_OK) {
        tell_of_trouble(it, &err);
    } else if (*lease) {
        dw_line_rest(&it->reports);
    }
}

static dw_status take_replies(agent *it, dw_error *err)
{
    curl_multi_perform(it->multi, &(int){ 0 });
    for (const CURLMsg *message; (message = curl_multi_info_read(it->multi, &(int){ 0 }));) {
        if (message->easy_handle == it->polls.easy)
            DW_TRY(take_orders(it, message->data.result, err));
        else
            take_receipt(it, message->data.result);
    }
    return DW_OK;
}

static void take_signal(agent *it)
{
    int number = dw_process_take_signal(it->signal_fd);
    if (number == SIGHUP)
        return;
    int64_t grace_ms = MAX(is_stopping(it) ? 0 : it->options->shutdown_grace_ms, STOP_MARGIN_MS);
    it->stop_at_mono_ms = MIN(it->stop_at_mono_ms, dw_mono_ms() + grace_ms);
    it->reports.rest_until_mono_ms = 0;
    dw_log(DW_LOG_INFO, "SIG%s: shutting down", sigabbrev_np(number));
}

/* The last poll may still bring orders, and ends once the server has taken the leave. */
static bool has_stopped(const agent *it)
{
    bool is_done = it->has_taken_leave && !it->polls.is_busy && !it->reports.is_busy &&
                   dw_attempts_count(it->attempts) == 0;
    return is_done || dw_mono_ms() >= it->stop_at_mono_ms;
}

static int64_t carry_on_stopping(agent *it)
{
    int64_t interrupt_at_mono_ms = it->stop_at_mono_ms - STOP_MARGIN_MS;
    if (dw_mono_ms() < interrupt_at_mono_ms)
        return interrupt_at_mono_ms;
    if (it->options->stop_commands)
        dw_attempts_stop_all(it->attempts, interrupt_at_mono_ms + STOP_MARGIN_MS / 2);
    return it->stop_at_mono_ms;
}

static void send_and_wait(agent *it)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct curl_waitfd));
    g_array_append_vals(waits, &(struct curl_waitfd){ it->signal_fd, CURL_WAIT_POLLIN, 0 }, 1);
    int64_t until_mono_ms = carry_on_stopping(it),
            look_mono_ms = dw_attempts_look(it->attempts, waits);
    send_what_is_due(it);
    int64_t now_mono_ms = dw_mono_ms();
    until_mono_ms = MIN(MIN(until_mono_ms, look_mono_ms), now_mono_ms + IDLE_LOOK_MS);
    const dw_line *lines[] = { &it->polls, &it->reports };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (lines[i]->rest_until_mono_ms > now_mono_ms)
            until_mono_ms = MIN(until_mono_ms, lines[i]->rest_until_mono_ms);
    }
    struct curl_waitfd *fds = (struct curl_waitfd *)waits->data;
    curl_multi_poll(it->multi, fds, waits->len, (int)MAX(0, until_mono_ms - now_mono_ms), NULL);
    if (fds[0].revents)
        take_signal(it);
}

dw_status dw_run_agent(const dw_agent_options *options, dw_error *err)
{
    g_auto(agent) it = { options, options->name ?: g_get_host_name(), .signal_fd = -1,
                         .stop_at_mono_ms = DW_NEVER_MS };
    DW_TRY(start(&it, err));
    while (!has_stopped(&it)) {
        send_and_wait(&it);
        DW_TRY(take_replies(&it, err));
    }
    if (dw_attempts_count(it.attempts) > 0)
        dw_log(DW_LOG_INFO, "attempts left for the next agent on this folder: %u",
               dw_attempts_count(it.attempts));
    return DW_OK;
}
