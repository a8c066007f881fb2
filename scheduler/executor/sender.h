/* The http action: one worker's transfers and the connections that they share. */
#pragma once

#include "scheduler/executor/flight.h"
#include "scheduler/executor/poller.h"

typedef struct dw_sender dw_sender;

/* `proxy` may be NULL; it and the poller outlive the sender. NULL if libcurl lacks resources. */
dw_sender *dw_sender_new(dw_poller *poller, const char *proxy);
/* Every flight has landed by then. */
void dw_sender_free(dw_sender *sender);

/* Sends the flight's request, and lands it in a later turn of the poller. */
void dw_sender_start(dw_sender *sender, dw_flight *flight);
