/* An order is the launch of a command as JSON, on its way to a keeper, and before that perhaps to
 * an agent. */
#pragma once

#include "scheduler/runner.h"

#include <jansson.h>

void dw_write_order(GString *out, const dw_launch *launch);

/* Starts as { 0 }. */
typedef struct {
    dw_launch launch;

    /* What the launch points into. */
    json_t *tree;
    dw_action action;
    const char **argv, **masked;
    dw_pair *env;
} dw_order;

void dw_order_clear(dw_order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_order, dw_order_clear)

/* False if the text is no order. */
bool dw_read_order(const char *text, size_t length, dw_order *order);
