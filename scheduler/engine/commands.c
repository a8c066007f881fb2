#include "scheduler/engine/commands.h"

#include "scheduler/engine/access.h"
#include "scheduler/engine/leisure.h"
#include "scheduler/engine/state.h"

void dw_engine_submit(dw_engine *engine, dw_command *command)
{
    command->link = (GList){ .data = command };
    command->error.status = DW_OK;
    g_queue_push_tail_link(&engine->commands, &command->link);
}

int dw_engine_room(const dw_engine *engine)
{
    int end_work = engine->slice_end_work;
    return dw_engine_is_within(engine, end_work) ? end_work - dw_txn_work(engine->txn) : 0;
}

static dw_status apply(dw_engine *engine, dw_command *command)
{
    if (engine->store.is_away && command->kind != DW_COMMAND_LOOK) {
        command->error = engine->store.error;
        return command->error.status;
    }
    if (engine->stop.is_stopping && command->kind == DW_COMMAND_WRITE)
        return dw_refuse(&command->error, DW_UNAVAILABLE, "shutting_down",
                         "the server is shutting down; try again soon");
    dw_error *err = &command->error;
    if (dw_check_actor(engine, command->actor, err) == DW_OK)
        return dw_act(engine, command, command->apply);
    /* A refusal would promise that nothing has changed. */
    if (command->actor->has_changed)
        return dw_fail(err, DW_UNAVAILABLE, "the request broke off: %s", err->message);
    return err->status;
}

void dw_apply_commands(dw_engine *engine)
{
    int end_work = dw_engine_share_end(engine, 2);
    while (engine->commands.head && dw_engine_is_within(engine, end_work)) {
        dw_command *command = g_queue_pop_head_link(&engine->commands)->data;
        if (command->is_slice)
            engine->slice_end_work = dw_begin_slice(engine);
        command->error.status = apply(engine, command);
        g_queue_push_tail_link(command->wait ? &engine->waiting : &engine->answered,
                               &command->link);
    }
}

void dw_answer_commands(dw_engine *engine, const dw_error *failure)
{
    while (engine->answered.head) {
        dw_command *command = g_queue_pop_head_link(&engine->answered)->data;
        if (failure)
            command->error = *failure;
        command->done(command);
    }
}
