/* A keeper is the process that runs the commands of a server or an agent, and can outlast it. This
 * is the starter's side. Each command has a spool in a folder, named after its lease, until its
 * result is safe elsewhere. Any thread may call. */
#pragma once

#include "scheduler/keeper/spool.h"

#include <sys/resource.h>

typedef struct dw_keeper dw_keeper;

typedef struct {
    const GPtrArray *passed_variables; /* The names of those that commands get; may be NULL. */
    rlim_t descriptor_limit;           /* The soft limit for commands; 0 for this process's own. */
    bool commands_outlive;             /* Else they are killed when this process ends. */
} dw_keeper_options;

/* The process is started with the first command, and again if it has died. */
dw_keeper *dw_keeper_new(const dw_keeper_options *options);
void dw_keeper_free(dw_keeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_keeper, dw_keeper_free)

/* Whether this program is what its container was started for, so that nothing can outlive it. */
bool dw_is_main_program_of_container(void);

/* These two come before the first command. */

/* Has a credential of this process masked in all output. */
void dw_keeper_hide(dw_keeper *keeper, const char *credential);
/* Makes the folder if need be, and appends the lease of each spool in it, for the array to free.
 * No other living process may use the folder. */
DW_CHECKED dw_status dw_keeper_use_folder(dw_keeper *keeper, const char *path, GPtrArray *leases,
                                          dw_error *err);

/* Unless they outlive this process, all commands are killed at that time, in case it is frozen. A
 * later call may put that off. */
void dw_keeper_set_deadline(dw_keeper *keeper, int64_t at_mono_ms);

/* One command, as it is watched. */
typedef struct {
    dw_fd spool;
    dw_fd line; /* Readable once the command may be over; -1 if there is no such sign. */
    int64_t deserted_at_mono_ms;
    bool is_own; /* This process has started it. */
} dw_kept;

/* Without a `line`, ask dw_kept_is_over() this often. */
#define DW_KEPT_LOOK_MS 50

/* DW_UNAVAILABLE for a lack that may pass. After a failure there is no spool. */
DW_CHECKED dw_status dw_keeper_start(dw_keeper *keeper, const char *lease, const GString *order,
                                     dw_kept *kept, dw_error *err);
/* For one that an earlier process has started. */
DW_CHECKED dw_status dw_keeper_find(const dw_keeper *keeper, const char *lease, dw_kept *kept,
                                    dw_error *err);
/* Removes its spool, and has the command stopped if it is still running. */
void dw_keeper_forget(const dw_keeper *keeper, const char *lease);

/* It gets TERM now, and KILL at that time. */
void dw_kept_interrupt(const dw_kept *kept, int64_t kill_at_mono_ms);
/* Whether none of its processes is left to wait for. */
bool dw_kept_is_over(dw_kept *kept);
/* Of one that is over. The caller clears it. */
dw_result dw_kept_result(const dw_kept *kept);
/* The command goes on. */
void dw_kept_close(dw_kept *kept);
