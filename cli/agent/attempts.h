/* The attempts that an agent has: each from its order until the server has stored its result. */
#pragma once

#include "scheduler/keeper/keeper.h"
#include "scheduler/model/agent.h"

#include <curl/curl.h>

typedef struct dw_attempts dw_attempts;

/* Takes up those whose spools an earlier agent has left in the folder. It keeps the keeper. */
DW_CHECKED dw_status dw_attempts_open(dw_keeper *keeper, const char *folder, dw_attempts **attempts,
                                      dw_error *err);
/* Their commands go on. */
void dw_attempts_free(dw_attempts *attempts);

/* False if it has to be ordered again, after a while. */
bool dw_attempts_start(dw_attempts *attempts, const char *order);
/* With `drops`, its result is not wanted. */
void dw_attempts_stop(dw_attempts *attempts, const char *lease, bool drops);
void dw_attempts_stop_all(dw_attempts *attempts, int64_t kill_at_mono_ms);

/* Notices those that have ended. Appends what to wait for, as struct curl_waitfd, and says when to
 * look again at the latest. */
int64_t dw_attempts_look(dw_attempts *attempts, GArray *waits);

unsigned dw_attempts_count(const dw_attempts *attempts);
/* Whether one that is dropped may still be running. */
bool dw_attempts_are_dropping(const dw_attempts *attempts);
/* Adds "running" and "stopping" to the object that is open. */
void dw_attempts_write_leases(const dw_attempts *attempts, GString *out);

/* Fills in what is to be reported next, but for the agent's id. False if there is nothing. The
 * caller clears the result. */
bool dw_attempts_next_report(dw_attempts *attempts, dw_agent_report *report);
/* Whether, since the last call, one that could not begin was left for the server to order again. */
bool dw_attempts_take_given_back(dw_attempts *attempts);
/* The server has taken that report, and wants output from this offset on. */
void dw_attempts_note_taken(dw_attempts *attempts, const dw_agent_report *report, int64_t offset);
/* A proxy has refused that report for its size, so the next ones hold less. */
void dw_attempts_note_too_large(dw_attempts *attempts, const char *lease);
/* The server may have lost the output that it has taken. */
void dw_attempts_report_afresh(dw_attempts *attempts);
