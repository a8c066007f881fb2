#include "tests/unit/executor/rig.h"
#include "scheduler/keeper/vigil.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* This program's main() is shared with other rooms; glibc gives constructors its arguments. */
__attribute__((constructor)) static void serve_as_helper(int argc, char **argv)
{
    dw_run_if_keeper(argc, argv);
}

static void free_trial(void *data)
{
    trial *t = data;
    dw_result_clear(&t->launch.result);
    g_clear_pointer(&t->launch.input, g_bytes_unref);
    g_free(t);
}

rig *rig_new_with(dw_executor_options options)
{
    leave_descriptors(-1);
    rig *r = g_new0(rig, 1);
    dw_error err;
    ck_assert_int_eq(dw_executor_new(&options, &r->executor, &err), DW_OK);
    r->runner = dw_executor_runner(r->executor);
    r->trials = g_ptr_array_new_with_free_func(free_trial);
    r->memory = g_ptr_array_new_with_free_func(g_free);
    r->folder = g_dir_make_tmp("duewheel-test-XXXXXX", NULL);
    ck_assert_int_eq(chmod(r->folder, 0755), 0);
    ck_assert_int_eq(
        dw_executor_keep_commands_in(r->executor, rig_text(r, "%s/spools", r->folder), &err),
        DW_OK);
    rig_shape(r, (dw_pool_shape){ .name = "threads", .max = 8, .keep_alive_ms = DW_HOUR_MS });
    rig_shape(r, (dw_pool_shape){ .name = "loop", .shares_loop = true, .max = 2000 });
    return r;
}

rig *rig_new(void)
{
    return rig_new_with((dw_executor_options){ .max_workers = 64 });
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

void rig_remove_folder(const rig *r)
{
    nftw(r->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void rig_free(rig *r)
{
    g_clear_pointer(&r->executor, dw_executor_free);
    for (unsigned i = 0; i < r->trials->len; i++)
        ck_assert_int_eq(((trial *)r->trials->pdata[i])->report_count, 1);
    rig_remove_folder(r);
    g_ptr_array_unref(r->trials);
    g_ptr_array_unref(r->memory);
    g_free(r->folder);
    g_free(r);
}

static void *keep(rig *r, void *memory)
{
    g_ptr_array_add(r->memory, memory);
    return memory;
}

void rig_shape(rig *r, dw_pool_shape shape)
{
    r->runner->shape_pool(r->runner, &shape);
}

const char *rig_workers(rig *r, const char *pool)
{
    g_autoptr(GArray) numbers = dw_executor_list_workers(r->executor, pool);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < numbers->len; i++)
        g_string_append_printf(text, i ? " %d" : "%d", g_array_index(numbers, int, i));
    return keep(r, g_string_free(text, false));
}

const char *rig_text(rig *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(r, text);
}

const char *rig_script(rig *r, const char *name, const char *content)
{
    const char *path = rig_text(r, "%s/%s", r->folder, name);
    ck_assert(g_file_set_contents(path, content, -1, NULL));
    ck_assert_int_eq(chmod(path, 0755), 0);
    return path;
}

static void count_report(dw_launch *launch)
{
    ((trial *)launch)->report_count++;
}

static trial *add_trial(rig *r, const char *pool, dw_action action)
{
    trial *t = g_new0(trial, 1);
    g_ptr_array_add(r->trials, t);
    t->action = action;
    t->launch = (dw_launch){
        .run_id = r->trials->len,
        .attempt = 3,
        .pool = pool,
        .worker = 1,
        .action = &t->action,
        .timeout_ms = DW_HOUR_MS,
        .may_be_repeated = true,
        .job_name = "nightly",
        .run_name = "run_abc",
        .webhook_id = "run_abc_2",
        .lease_name = rig_text(r, "lse_%018u-3", r->trials->len),
        .zone_name = "Europe/Oslo",
        .due_at_ms = INT64_C(1806195600250),
        .report = count_report,
    };
    return t;
}

trial *rig_program(rig *r, const char *const *argv)
{
    size_t size = (g_strv_length((char **)argv) + 1) * sizeof *argv;
    dw_command_action command = { .argv = keep(r, g_memdup2(argv, size)), .ok_codes = { 1 } };
    return add_trial(r, "threads", (dw_action){ .kind = DW_ACTION_COMMAND, .command = command });
}

trial *rig_shell(rig *r, const char *line)
{
    return rig_program(r, (const char *[]){ "/bin/sh", "-c", line, NULL });
}

trial *rig_request(rig *r, const char *url)
{
    dw_http_action http = { .url = rig_text(r, "%s", url), .verify = true };
    return add_trial(r, "loop", (dw_action){ .kind = DW_ACTION_HTTP, .http = http });
}

trial *rig_start(rig *r, trial *t)
{
    r->runner->launch(r->runner, (dw_launch *[]){ &t->launch }, 1);
    return t;
}

const dw_result *rig_await(trial *t)
{
    WAIT_UNTIL(t->report_count > 0);
    return &t->launch.result;
}

const dw_result *rig_run(rig *r, trial *t)
{
    return rig_await(rig_start(r, t));
}

const char *rig_string(rig *r, GBytes *bytes)
{
    size_t length = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &length) : NULL;
    return data ? keep(r, g_strndup(data, length)) : "";
}

static const char *find_in_output(rig *r, const trial *t, const char *text)
{
    uint64_t offset = 0;
    g_autoptr(GBytes) output =
        dw_executor_read_output(r->executor, t->launch.run_id, t->launch.attempt, &offset);
    ck_assert_msg(output, "it ended before it put out \"%s\"", text);
    return strstr(rig_string(r, output), text);
}

const char *rig_await_output(rig *r, const trial *t, const char *text)
{
    const char *found = NULL;
    WAIT_UNTIL((found = find_in_output(r, t, text)));
    return found + strlen(text);
}

void assert_result(const dw_result *result, dw_reason outcome, int code)
{
    ck_assert_msg(result->outcome == outcome && result->code == code && !result->postponed,
                  "wanted outcome %d with code %d, got %d with %d%s (%s)", outcome, code,
                  result->outcome, result->code, result->postponed ? ", postponed" : "",
                  result->error ? result->error : "no error");
}

void assert_contains(const char *text, const char *part)
{
    ck_assert_ptr_nonnull(text);
    ck_assert_msg(strstr(text, part), "no \"%s\" in \"%.1000s\"", part, text);
}

static int count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(entries))
        count++;
    return count;
}

int count_threads(void)
{
    return count_entries("/proc/self/task");
}

int count_descriptors(void)
{
    return count_entries("/proc/self/fd");
}

/* The fields of /proc/PID/stat from the state on, or NULL if the process is gone. */
static char **read_stat(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_auto(dw_fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char stat[1024] = "";
    if (fd < 0 || read(fd, stat, sizeof stat - 1) <= 0)
        return NULL;
    return g_strsplit(strrchr(stat, ')') + 2, " ", -1);
}

GArray *list_children(void)
{
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_auto(GStrv) fields = read_stat(pid);
        if (fields && g_ascii_strtoll(fields[1], NULL, 10) == getpid())
            g_array_append_val(children, pid);
    }
    return children;
}

bool is_running(pid_t pid)
{
    ck_assert_int_gt(pid, 1);
    g_auto(GStrv) fields = read_stat(pid);
    return fields && !strchr("ZX", *fields[0]);
}

void leave_descriptors(int count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = count < 0 ? limit.rlim_max : 0;
    for (; count > 0; limit.rlim_cur++)
        count -= fcntl((int)limit.rlim_cur, F_GETFD) < 0;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}
