#include "scheduler/engine/work/broadcast.h"

static const char *const words[] = {
    [DW_BROADCAST_REPLY] = "reply",
    [DW_BROADCAST_HOLD_LIFTED] = "hold lifted",
    [DW_BROADCAST_FOLD] = "fold",
    [DW_BROADCAST_OUTPUT_WANTED] = "output wanted",
    [DW_BROADCAST_OUTPUT] = "output",
    [DW_BROADCAST_AGENT] = "agent",
    [DW_BROADCAST_REPORTED_OUTPUT] = "agent output",
};

void dw_broadcast(dw_round *round, dw_broadcast_kind kind, const char *name,
                  const char *body_format, ...)
{
    if (!round->peers || round->peers->count(round->peers) == 0)
        return;
    va_list arguments;
    va_start(arguments, body_format);
    g_autofree char *body = g_strdup_vprintf(body_format, arguments);
    va_end(arguments);
    dw_txn_put_broadcast(round->txn, words[kind], name, body);
}

dw_broadcast_kind dw_broadcast_kind_of(const dw_setting *broadcast)
{
    dw_broadcast_kind kind = 0;
    while (kind < DW_BROADCAST_UNKNOWN && !g_str_equal(words[kind], broadcast->kind))
        kind++;
    return kind;
}

int64_t dw_broadcast_number(const char **body)
{
    return g_ascii_strtoll(*body, (char **)body, 10);
}
