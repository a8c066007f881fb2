#include "scheduler/keeper/order.h"

#include "scheduler/model/json/scan.h"
#include "scheduler/model/json/write.h"

#define EXIT_CODES 256

static void write_input(GString *out, const dw_launch *launch)
{
    const char *own = launch->action->command.stdin_text ?: "";
    g_autoptr(GBytes) input =
        launch->input ? g_bytes_ref(launch->input) : g_bytes_new_static(own, strlen(own));
    dw_json_base64(out, "stdin", input);
}

static void write_command(GString *out, const dw_command_action *command)
{
    dw_json_strings(out, "run", command->argv);
    dw_json_string(out, "cwd", command->cwd);
    dw_json_string(out, "user", command->user);
    dw_json_open_object(out, "env");
    for (size_t i = 0; i < command->env_count; i++)
        dw_json_string(out, command->env[i].name, command->env[i].value);
    dw_json_close_object(out);
    dw_json_open_array(out, "ok");
    for (int code = 0; code < EXIT_CODES; code++) {
        if (command->ok_codes[code / 64] >> code % 64 & 1)
            dw_json_int(out, NULL, code);
    }
    dw_json_close_array(out);
}

void dw_write_order(GString *out, const dw_launch *launch)
{
    dw_json_open_object(out, NULL);
    dw_json_string(out, "lease", launch->lease_name);
    dw_json_string(out, "job", launch->job_name);
    dw_json_string(out, "run", launch->run_name);
    dw_json_int(out, "attempt", launch->attempt);
    dw_json_int(out, "due_at_ms", launch->due_at_ms);
    dw_json_int(out, "timeout_ms", launch->timeout_ms);
    dw_json_string(out, "timezone", launch->zone_name);
    dw_json_open_object(out, "command");
    write_command(out, &launch->action->command);
    dw_json_close_object(out);
    write_input(out, launch);
    dw_json_bool(out, "hands_over", launch->wants_handover);
    dw_json_int(out, "hands_over_up_to", (int64_t)launch->large_handover_max);
    dw_json_strings(out, "masked", launch->masked);
    dw_json_close_object(out);
}

void dw_order_clear(dw_order *order)
{
    g_clear_pointer(&order->launch.input, g_bytes_unref);
    json_decref(order->tree);
    g_free(order->argv);
    g_free(order->masked);
    g_free(order->env);
}

static const char **read_texts(const json_t *list)
{
    const char **texts = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = json_string_value(json_array_get(list, i));
    return texts;
}

static void read_command(json_t *object, dw_order *order)
{
    json_t *env = json_object_get(object, "env"), *ok = json_object_get(object, "ok");
    dw_command_action *command = &order->action.command;
    order->action.kind = DW_ACTION_COMMAND;
    command->argv = order->argv = read_texts(json_object_get(object, "run"));
    command->cwd = json_string_value(json_object_get(object, "cwd"));
    command->user = json_string_value(json_object_get(object, "user"));
    command->env = order->env = g_new(dw_pair, json_object_size(env));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (env, name, value)
        order->env[command->env_count++] = (dw_pair){ name, json_string_value(value) };
    for (size_t i = 0; i < json_array_size(ok); i++) {
        uint8_t code = (uint8_t)json_integer_value(json_array_get(ok, i));
        command->ok_codes[code / 64] |= UINT64_C(1) << code % 64;
    }
}

bool dw_read_order(const char *text, size_t length, dw_order *order)
{
    json_t *tree = order->tree = dw_json_load(text, length, NULL), *command = NULL;
    dw_launch *launch = &order->launch;
    const char *input = NULL;
    json_int_t due_at_ms = 0, timeout_ms = 0;
    if (json_unpack(tree, "{ss ss si sI sI so ss}", "job", &launch->job_name, "run",
                    &launch->run_name, "attempt", &launch->attempt, "due_at_ms", &due_at_ms,
                    "timeout_ms", &timeout_ms, "command", &command, "stdin", &input) != 0)
        return false;
    read_command(command, order);
    launch->action = &order->action;
    launch->input = dw_bytes_of_base64(input);
    launch->due_at_ms = due_at_ms;
    launch->timeout_ms = timeout_ms;
    launch->zone_name = json_string_value(json_object_get(tree, "timezone"));
    launch->wants_handover = json_is_true(json_object_get(tree, "hands_over"));
    launch->large_handover_max = json_integer_value(json_object_get(tree, "hands_over_up_to"));
    launch->masked = order->masked = read_texts(json_object_get(tree, "masked"));
    return order->argv[0] != NULL;
}
