/* The runner that does real work: pools of named threads, which send requests and run commands. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/keeper/keeper.h"
#include "scheduler/runner.h"

#include <sys/resource.h>

typedef struct dw_executor dw_executor;

typedef struct {
    int max_workers;              /* Threads in all pools together. */
    const char *proxy;            /* NULL for none; proxy variables are ignored. */
    GArray *net_rules;            /* dw_net_rule; may be NULL. */
    const char *ca_file;          /* May be NULL. */
    const char *smtp, *mail_from; /* A URL and an address. Each may be NULL. */
    dw_keeper_options keeper;
} dw_executor_options;

DW_CHECKED dw_status dw_executor_new(const dw_executor_options *options, dw_executor **executor,
                                     dw_error *err);
/* Has one of the server's own credentials masked in all output. Call it before the first launch. */
void dw_executor_hide(dw_executor *executor, const char *credential);
/* Names the folder for commands' spools. Call it before the engine starts. */
DW_CHECKED dw_status dw_executor_keep_commands_in(dw_executor *executor, const char *folder,
                                                  dw_error *err);
/* Once the engine has started: stops the commands of earlier servers that it has not adopted. */
void dw_executor_forget_unadopted(dw_executor *executor);
/* Starts the thread that the runner's `set_deadline` needs. */
DW_CHECKED dw_status dw_executor_keep_deadlines(dw_executor *executor, dw_error *err);
/* Kills what is still in flight, unless it outlives the server, reports it as interrupted, and
 * joins the threads. It waits for an abandoned worker too, however long that stays stuck. */
void dw_executor_free(dw_executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_executor, dw_executor_free)

/* Its `launch` and `abandon` may report a launch as postponed before they return. */
dw_runner *dw_executor_runner(dw_executor *executor);

/* Any thread may call the rest. */

/* What an attempt in flight has put out from byte `*offset` on, which it advances; where the middle
 * has been dropped, the note that stands for it. NULL if the attempt is not in flight here. */
GBytes *dw_executor_read_output(dw_executor *executor, int64_t run_id, int attempt,
                                uint64_t *offset);

/* The numbers of the pool's live threads, as ints in rising order. The caller frees the array. */
GArray *dw_executor_list_workers(dw_executor *executor, const char *pool);
