/* Logs what becomes of attempts and due times. It writes on a thread of its own, so that a slow
 * reader of the log cannot hold up the engine; past a backlog, lines are counted and left out. */
#pragma once

#include "scheduler/store.h"

typedef struct dw_journal dw_journal;

DW_CHECKED dw_status dw_journal_start(dw_journal **journal, dw_error *err);
/* Once the engine has stopped. Writes what is left, as far as the log takes it within a moment. */
void dw_journal_stop(dw_journal *journal);

/* On the engine's thread. */
void dw_journal_observe(dw_journal *journal, const dw_changes *changes);
