#include "server/serve.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/api/upkeep.h"
#include "scheduler/loop/clocks.h"
#include "scheduler/ops/cleanup.h"
#include "scheduler/ops/secret_grants.h"
#include "scheduler/ops/tzdata.h"
#include "scheduler/time/duration.h"
#include "server/credentials/hiding.h"
#include "server/credentials/key_file.h"
#include "server/feed/journal.h"
#include "server/http/daemon.h"
#include "server/listen/address_file.h"
#include "server/listen/greeting.h"
#include "server/process/process.h"
#include "server/process/readiness.h"
#include "server/process/watchdog.h"
#include "server/routes/table.h"
#include "server/sets/machine.h"
#include "server/sets/set_files.h"
#include "server/storage/data_folder.h"
#include "server/storage/stores.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    int signal_fd, listen_fd, address_file_fd;
    dw_address address;
    dw_data_folder *folder;
    dw_database *database;
    dw_token token;
    char *token_file; /* NULL if the token came from the variable. */
    dw_key_file key_file;
    dw_services services;
    dw_test_clock test_clock;
    dw_sets sets;
    dw_set_files *set_files;
    dw_periodic *cleanup, *tzdata, *activity_saver;
    dw_daemon *daemon;
    dw_watchdog *watchdog;
} server;

static void server_clear(server *s)
{
    g_clear_pointer(&s->cleanup, dw_periodic_stop);
    g_clear_pointer(&s->activity_saver, dw_periodic_stop);
    if (s->services.loop)
        dw_loop_join(s->services.loop);
    g_clear_pointer(&s->tzdata, dw_periodic_stop);
    g_clear_pointer(&s->set_files, dw_set_files_free);
    g_clear_pointer(&s->daemon, dw_daemon_free);
    g_clear_pointer(&s->services.executor, dw_executor_free);
    g_clear_pointer(&s->services.loop, dw_loop_free);
    g_clear_pointer(&s->services.keyring, dw_keyring_free);
    g_clear_pointer(&s->services.calendars, dw_current_calendars_free);
    g_clear_pointer(&s->services.ping_limit, dw_ping_limit_free);
    g_clear_pointer(&s->services.events, dw_events_free);
    g_clear_pointer(&s->services.activity, dw_activity_free);
    g_clear_pointer(&s->services.meters, dw_meters_free);
    g_clear_pointer(&s->database, dw_database_close);
    g_clear_pointer(&s->folder, dw_data_folder_close);
    g_free(s->token_file);
    g_free(s->key_file.path);
    if (s->listen_fd >= 0)
        close(s->listen_fd);
    if (s->signal_fd >= 0)
        close(s->signal_fd);
    /* Before the watchdog goes, so that a slow reader cannot outlast the grace. */
    dw_log_stop_thread();
    g_clear_pointer(&s->watchdog, dw_watchdog_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(server, server_clear)

static dw_status start_executor(server *s, const dw_server_options *options,
                                rlim_t descriptor_limit, dw_error *err)
{
    dw_executor_options executor = { .max_workers = options->max_workers,
                                     .proxy = options->proxy,
                                     .net_rules = options->net_rules,
                                     .ca_file = options->ca_file,
                                     .smtp = options->smtp,
                                     .mail_from = options->mail_from,
                                     .keeper = { options->pass_env, descriptor_limit,
                                                 !options->stop_commands } };
    return dw_executor_new(&executor, &s->services.executor, err);
}

static dw_status open_store(server *s, const dw_server_options *options, dw_error *err)
{
    DW_TRY(dw_data_folder_open(options->data, &s->folder, err));
    g_autofree char *spools = dw_data_folder_file(s->folder, "commands");
    DW_TRY(dw_executor_keep_commands_in(s->services.executor, spools, err));
    dw_driver *driver = NULL;
    DW_TRY(dw_await_driver(options, s->folder, s->signal_fd, &driver, err));
    s->database = dw_database_new(driver);
    return DW_OK;
}

static dw_status load_token(server *s, const dw_server_options *options, dw_error *err)
{
    if (options->token)
        return dw_token_parse(options->token, strlen(options->token), "DUEWHEEL_TOKEN", &s->token,
                              err);
    if (options->token_file) {
        s->token_file = g_canonicalize_filename(options->token_file, NULL);
    } else {
        s->token_file = dw_data_folder_file(s->folder, "token");
        DW_TRY(dw_token_make_file(s->token_file, err));
    }
    return dw_token_read(s->token_file, &s->token, err);
}

static dw_status make_daemon(server *s, const dw_server_options *options, dw_error *err)
{
    s->address.has_tls = options->tls_key != NULL;
    dw_daemon_options daemon = { .listen_fd = s->listen_fd,
                                 .tls_cert = options->tls_cert,
                                 .tls_key = options->tls_key,
                                 .routes = dw_route_table(),
                                 .token = s->token,
                                 .max_connections = options->max_connections,
                                 .services = &s->services };
    return dw_daemon_new(&daemon, &s->daemon, err);
}

static void observe(const dw_changes *changes, void *context)
{
    const server *s = context;
    const dw_services *services = &s->services;
    dw_events_observe(services->events, changes);
    dw_activity_observe(services->activity, changes);
    dw_journal_observe(changes);
    dw_meters_observe(services->meters, changes);
    dw_meters_time_commit(services->meters, dw_store_take_commit_us(s->database->store));
}

/* The log and the metrics are each node's own. */
static void observe_peer(const dw_changes *changes, void *context)
{
    const dw_services *services = &((const server *)context)->services;
    dw_events_observe(services->events, changes);
    dw_activity_observe(services->activity, changes);
}

static dw_status start_engine(server *s, const dw_server_options *options, dw_error *err)
{
    dw_services *services = &s->services;
    services->query = s->database->query;
    services->keyring = dw_keyring_new();
    services->calendars = dw_current_calendars_new();
    services->ping_limit = dw_ping_limit_new();
    services->events = dw_events_new();
    g_autofree char *activity_file = dw_data_folder_file(s->folder, DW_ACTIVITY_FILE);
    services->activity = dw_activity_new(services->clock, services->query,
                                         dw_store_is_shared(s->database->store), activity_file);
    services->meters = dw_meters_new();
    if (dw_store_is_shared(s->database->store))
        DW_TRY(dw_executor_keep_deadlines(services->executor, err));
    dw_engine_options engine = { .store = s->database->store,
                                 .runner = dw_executor_runner(services->executor),
                                 .clock = services->clock,
                                 .node = services->node,
                                 .seat = dw_data_folder_seat(s->folder),
                                 .zone = services->zone,
                                 .keyring = services->keyring,
                                 .calendars = services->calendars,
                                 .public_url = options->public_url,
                                 .sends_mail = options->smtp != NULL,
                                 .starts_closed = true,
                                 .allow_commands = options->allow_commands,
                                 .commands_outlive = !options->stop_commands,
                                 .keep_ms = options->keep_ms,
                                 .node_timeout_ms = options->node_timeout_ms,
                                 .max_workers = options->max_workers,
                                 .cpus = services->cpus,
                                 .observe = observe,
                                 .observe_peer = observe_peer,
                                 .observe_context = s };
    s->key_file.path = options->secret_key_file ? g_strdup(options->secret_key_file)
                                                : dw_data_folder_file(s->folder, "secret.key");
    DW_TRY(dw_key_file_load(&s->key_file, &engine.secret_key, err));
    dw_hide_credentials(services->executor, options, s->token_file, s->key_file.path);
    return dw_key_file_judge(&s->key_file, dw_loop_start(engine, &services->loop, err), err);
}

static dw_status apply_set_files(server *s, const dw_server_options *options, dw_error *err)
{
    s->sets = (dw_sets){ s->services.loop, s->services.query, PTHREAD_MUTEX_INITIALIZER };
    s->services.sets = &s->sets;
    s->services.machine = dw_this_machine(options->pass_env);
    s->services.machine.sends_mail = options->smtp != NULL;
    s->set_files = dw_set_files_new(&options->set_sources, &s->services);
    return dw_set_files_apply(s->set_files, err);
}

static dw_status open_engine(dw_api *api, dw_call *call G_GNUC_UNUSED)
{
    dw_begin_running_jobs(api);
    return DW_OK;
}

static dw_status start_work(server *s, const dw_server_options *options, dw_error *err)
{
    const dw_services *services = &s->services;
    DW_TRY(dw_loop_call(services->loop,
                        &(dw_call){ .apply = open_engine, .actor = dw_server_actor() }, err));
    dw_cleanup_options cleanup = { .loop = services->loop,
                                   .query = services->query,
                                   .clock = services->clock,
                                   .keep_ms = options->keep_ms };
    DW_TRY(dw_activity_start_saving(services->activity, &s->activity_saver, err));
    return dw_cleanup_start(cleanup, &s->cleanup, err);
}

/* No job runs until all else is in order. */
static dw_status start(server *s, const dw_server_options *options, dw_error *err)
{
    if (options->test_clock_ms != DW_UNSET_MS) {
        dw_test_clock_init(&s->test_clock, options->test_clock_ms);
        s->services.clock = &s->test_clock.clock;
    }
    rlim_t descriptor_limit = dw_process_prepare(options->max_connections);
    DW_TRY(dw_process_watch_signals(&s->signal_fd, err));
    DW_TRY(start_executor(s, options, descriptor_limit, err));
    /* With the signals blocked. */
    DW_TRY(dw_log_start_thread(err));
    DW_TRY(dw_check_passed_variables(options->pass_env, options->store != NULL, err));
    g_autoptr(dw_starting) starting G_GNUC_UNUSED = dw_notify_starting();
    DW_TRY(dw_watchdog_start(&s->watchdog, err));
    DW_TRY(dw_address_listen(&s->address, &s->listen_fd, err));
    DW_TRY(open_store(s, options, err));
    DW_TRY(load_token(s, options, err));
    DW_TRY(dw_token_check_strength(&s->token, s->address.host, err));
    DW_TRY(make_daemon(s, options, err));
    DW_TRY(start_engine(s, options, err));
    dw_executor_forget_unadopted(s->services.executor);
    DW_TRY(dw_tzdata_watch(s->services.loop, s->services.query, &s->tzdata, err));
    DW_TRY(dw_infer_secret_grants(s->services.loop, s->services.query, err));
    DW_TRY(apply_set_files(s, options, err));
    return start_work(s, options, err);
}

static void log_zone(const dw_zone *zone)
{
    if (zone)
        dw_log(DW_LOG_INFO, "the time zone is %s", dw_zone_name(zone));
    else
        dw_log(DW_LOG_WARNING, "this machine's time zone has no IANA name, so cron jobs have to "
                               "state theirs; or give --timezone");
}

static void serve_until_stopped(server *s, int64_t grace_ms)
{
    int stopped_fd = dw_loop_stopped_fd(s->services.loop);
    while (dw_daemon_serve(s->daemon, stopped_fd, s->signal_fd) != stopped_fd) {
        int number = dw_process_take_signal(s->signal_fd);
        if (number == SIGHUP) {
            dw_periodic_wake(s->tzdata);
            dw_daemon_reload_tls(s->daemon);
            dw_set_files_reload(s->set_files);
            continue;
        }
        dw_watchdog_arm(s->watchdog, grace_ms);
        dw_log(DW_LOG_INFO, "SIG%s: shutting down, with a grace of %s", sigabbrev_np(number),
               dw_duration_format(grace_ms).text);
        dw_notify_stopping(grace_ms);
        dw_loop_stop(s->services.loop, grace_ms);
        grace_ms = 0;
    }
    if (s->address_file_fd >= 0)
        close(s->address_file_fd);
    dw_daemon_finish(s->daemon);
}

dw_status dw_serve(const dw_server_options *options, dw_error *err)
{
    g_auto(server) s = { .signal_fd = -1,
                         .listen_fd = -1,
                         .address_file_fd = -1,
                         .address = options->listen,
                         .services = { .clock = dw_system_clock(),
                                       .node = options->node ?: g_get_host_name(),
                                       .zone = options->zone,
                                       .keep_ms = options->keep_ms,
                                       .cpus = dw_process_cpus() } };
    if (start(&s, options, err) != DW_OK)
        return g_strcmp0(err->code, DW_STOPPED_WAITING) == 0 ? DW_OK : err->status;
    log_zone(s.services.zone);
    g_autofree char *address_file = dw_data_folder_file(s.folder, DW_ADDRESS_FILE);
    s.address_file_fd = dw_address_file_write(address_file, s.address, s.token_file);
    /* On a terminal, the greeting comes after the start's lines. */
    dw_log_flush(DW_SECOND_MS);
    dw_greet(s.address, s.token_file, &s.token);
    dw_notify_ready();
    serve_until_stopped(&s, options->shutdown_grace_ms);
    return DW_OK;
}
