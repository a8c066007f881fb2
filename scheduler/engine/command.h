/* A piece of work for the engine's thread. Its owner embeds it in whatever else it needs. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/queues/wheel.h"

typedef struct dw_engine dw_engine;
typedef struct dw_command dw_command;

/* Runs inside a step, and may call the engine's operations. Rows that those give are borrowed until
 * it returns. An operation that refuses has changed nothing, and has filled command->error. */
typedef dw_status (*dw_command_fn)(dw_engine *engine, dw_command *command);

typedef enum {
    DW_COMMAND_WRITE,     /* Refused while the server stops. */
    DW_COMMAND_WIND_DOWN, /* Also served while it stops: cancels, lease results, reads of rows. */
    DW_COMMAND_LOOK,      /* Reads only reports, so it is served even while the store is away. */
} dw_command_kind;

struct dw_command {
    dw_command_kind kind;
    dw_command_fn apply;
    /* Called exactly once, on the engine's thread, after the commit; it must not block. It gives
     * the command back, with error.status DW_OK only if all that it did is stored. */
    void (*done)(dw_command *command);
    /* Optional. Asked during a wait, and before an outside worker is given anything. */
    bool (*is_abandoned)(dw_command *command);
    dw_error error;

    /* The engine's own; zero at first. */
    GList link;
    struct dw_wait *wait;
    void *caller; /* What dw_loop_call() waits on. */
};
