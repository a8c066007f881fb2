/* A fixed number of named threads that take work in the order in which it comes. */
#pragma once

#include "scheduler/base/error.h"

typedef struct dw_crew dw_crew;

DW_CHECKED dw_status dw_crew_start(const char *name, int size, void (*work)(void *item),
                                   dw_crew **crew, dw_error *err);
/* Finishes the work that it was given, joins the threads and frees it. */
void dw_crew_stop(dw_crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_crew, dw_crew_stop)

/* The link's data is the item; the link is the crew's until work on the item begins. */
void dw_crew_give(dw_crew *crew, GList *link);
