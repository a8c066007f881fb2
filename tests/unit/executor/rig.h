/* A real executor, with the test in the engine's place. */
#pragma once

#include "scheduler/base/system.h"
#include "scheduler/executor/executor.h"
#include "tests/unit/suite.h"

#include <stdatomic.h>

/* Longer than any test takes, even on a loaded machine. */
#define PATIENCE_MS (60 * DW_SECOND_MS)

#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t give_up_mono_ms = dw_mono_ms() + PATIENCE_MS; !(condition); g_usleep(1000))       \
    ck_assert_msg(dw_mono_ms() < give_up_mono_ms, "never came true: %s", #condition)

typedef struct {
    dw_launch launch; /* First, so that a launch is its trial. */
    dw_action action;
    _Atomic int report_count;
} trial;

typedef struct {
    dw_executor *executor;
    dw_runner *runner;
    GPtrArray *trials;
    GPtrArray *memory; /* Freed with the rig. */
    char *folder;      /* Temporary, and open to all users. */
} rig;

/* It has the pools "threads" (0 to 8 threads) and "loop" (shared, 2,000 in flight). */
rig *rig_new(void);
rig *rig_new_with(dw_executor_options options);
/* Checks that each trial that was started has been reported exactly once. */
void rig_free(rig *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig, rig_free)

/* For a rig that will not be freed. */
void rig_remove_folder(const rig *r);
void rig_shape(rig *r, dw_pool_shape shape);
/* The pool's thread numbers, as "1 2 3". */
const char *rig_workers(rig *r, const char *pool);
/* Text that lives as long as the rig. */
const char *rig_text(rig *r, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes an executable file in the rig's folder, and returns its path. */
const char *rig_script(rig *r, const char *name, const char *content);

/* Each is for worker 1: commands in "threads", requests in "loop". */
trial *rig_program(rig *r, const char *const *argv);
trial *rig_shell(rig *r, const char *line);
trial *rig_request(rig *r, const char *url);

trial *rig_start(rig *r, trial *t);
const dw_result *rig_await(trial *t);
const dw_result *rig_run(rig *r, trial *t);
/* Waits until the running attempt has put out `text`, and returns what follows it. */
const char *rig_await_output(rig *r, const trial *t, const char *text);
/* The bytes, or NULL, as text. */
const char *rig_string(rig *r, GBytes *bytes);

void assert_result(const dw_result *result, dw_reason outcome, int code);
void assert_contains(const char *text, const char *part);

int count_threads(void);
int count_descriptors(void);
/* The children of this process, zombies too. The caller frees the array of pid_t. */
GArray *list_children(void);
/* False for a zombie. */
bool is_running(pid_t pid);
/* Lowers the limit so that only so many more descriptors can be opened; -1 lifts it. */
void leave_descriptors(int count);
