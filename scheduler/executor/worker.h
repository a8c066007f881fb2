/* A worker is a thread that drives flights through one non-blocking loop, however many they are. */
#pragma once

#include "scheduler/executor/process.h"
#include "scheduler/executor/thread_pool.h"
#include "scheduler/executor/transfer.h"

/* What all workers share. None of it changes while they run. */
typedef struct {
    dw_egress egress;
    dw_process_host host;
} dw_workplace;

/* A dw_thread_main whose tasks are flights and whose context is a dw_workplace. */
void dw_worker_run(dw_thread *thread, void *workplace);
