/* An alert: which events of which jobs it is for, and the action that tells someone. */
#pragma once

#include "scheduler/model/alert_state.h"
#include "scheduler/model/job.h"
#include "scheduler/model/json/scan.h"
#include "scheduler/model/messages/chat.h"
#include "scheduler/model/run.h"

/* A finished run raises the first of these that applies and that an alert is for. */
typedef enum {
    DW_EVENT_FAILED,
    DW_EVENT_RECOVERED,
    DW_EVENT_OUTPUT,
    DW_EVENT_SUCCEEDED,
    DW_EVENT_SKIPPED,
    DW_EVENT_LATE,
    DW_EVENT_PAUSED,
    DW_EVENT_FAILING,
    DW_EVENT_SLOW,
    DW_EVENT_SILENT,
    DW_EVENTS,
} dw_event;

#define DW_TROUBLE_EVENTS                                                                          \
    (1U << DW_EVENT_FAILED | 1U << DW_EVENT_SKIPPED | 1U << DW_EVENT_LATE |                        \
     1U << DW_EVENT_PAUSED | 1U << DW_EVENT_FAILING | 1U << DW_EVENT_SLOW | 1U << DW_EVENT_SILENT)

extern const char *const dw_event_words[];
/* The event that each kind of delay raises. */
extern const dw_event dw_delay_events[DW_NO_DELAY];

typedef enum {
    DW_FOLD_ALL,     /* A job's repeats share a message, and a storm goes into digests. */
    DW_FOLD_REPEATS, /* There are no digests, but one-shots with one pool and key count as one job.
                      */
    DW_FOLD_NOTHING,
} dw_folding;

typedef struct {
    char *name;
    char *text;      /* As sent, in compact JSON; also its stored form. */
    unsigned events; /* A bit for each dw_event. */
    int64_t after_ms[DW_NO_DELAY];
    int after_failures;
    dw_folding folding;
    dw_message_format format;

    /* Which jobs it is for. Each may be NULL. */
    GHashTable *job_names;
    char *prefix, *set_name, *pool;

    dw_spec *spec; /* Of the job that carries its runs. Its labels are those that must match. */
} dw_alert;

/* Statuses and faults are as json/faults.h says. The caller frees the alert. */
DW_CHECKED dw_status dw_parse_alert(const char *name, dw_json_span body, dw_alert **alert,
                                    dw_faults *faults, dw_error *err);
void dw_alert_free(dw_alert *alert);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_alert, dw_alert_free)

bool dw_alert_watches(const dw_alert *alert, const dw_job *job);
/* Whether it has told of trouble since the job's last success. */
bool dw_alert_has_reported(const dw_alert *alert, const dw_job *job);
/* Of the events that describe one thing that has become of a run, the one that the alert tells;
 * DW_EVENTS if none. The job has not counted that run yet. */
dw_event dw_alert_pick_event(const dw_alert *alert, const dw_job *job, unsigned events);
/* Notes that the alert has told of the job's trouble. False if that was known. */
bool dw_job_note_report(dw_job *job, const dw_alert *alert);

/* The id of the job that carries an alert's runs; no user's job can have it. The caller frees it.
 */
char *dw_alert_job_name(const char *alert_name);
/* The reverse. It borrows from the id. */
const char *dw_alert_name_in(const char *job_name);

/* As it was sent, plus `name`, the id of its `job` and its `last_delivery`. */
void dw_view_alert(GString *out, const char *name, const dw_alert *alert,
                   const dw_alert_state *state);
