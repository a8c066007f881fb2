/* A fixed number of named threads that take work in the order in which it comes. */
#pragma once

#include "scheduler/base/error.h"

typedef struct dw_lane dw_lane;

DW_CHECKED dw_status dw_lane_start(const char *name, int size, void (*work)(void *item),
                                   dw_lane **lane, dw_error *err);
/* Finishes the work that it was given, joins the threads and frees it. */
void dw_lane_stop(dw_lane *lane);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_lane, dw_lane_stop)

/* The link's data is the item; the link is the lane's until work on the item begins. */
void dw_lane_give(dw_lane *lane, GList *link);
