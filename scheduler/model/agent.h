/* An agent: a process on some host that runs the commands of a remote pool. What it says to the
 * server is here too. Statuses and faults are as json/faults.h says. */
#pragma once

#include "scheduler/model/json/faults.h"
#include "scheduler/model/json/scan.h"
#include "scheduler/model/names.h"
#include "scheduler/model/result.h"

#define DW_AGENT_SLOTS_MAX 1000
#define DW_AGENT_WAIT_MAX_MS (20 * DW_SECOND_MS)
/* A report with the largest output and the largest handover, in base64. */
#define DW_AGENT_REPORT_BYTES_MAX (96 * DW_MIB)

/* Its text is interned, so it is copied by value, and names compare by address. */
typedef struct {
    const char *pool, *name;
    const char *id;   /* Of its data folder, which has the spools of its commands. */
    const char *boot; /* Changes when its host starts again, and so its commands have ended. */
    const char *version;
    int slots;               /* How many commands it runs at once. */
    int64_t silent_since_ms; /* DW_UNSET_MS while it is in touch. */
    bool has_left;           /* It is silent because it was stopped. */

    /* Not stored. */
    int64_t heard_at_ms;         /* Or DW_UNSET_MS. */
    int64_t expected_by_mono_ms; /* It is silent after this. 0 until that has been set. */
} dw_agent;

static inline bool dw_agent_is_present(const dw_agent *agent)
{
    return agent && agent->silent_since_ms == DW_UNSET_MS;
}

/* The stored form. The caller frees it. */
char *dw_agent_save(const dw_agent *agent);
/* The key is POOL/NAME. False if either is damaged. */
bool dw_agent_load(const char *key, const char *text, dw_agent *agent);

/* An attempt that an agent has. */
typedef struct {
    dw_short_text name;
    dw_run_ref run;
    int attempt;
    bool is_stopping;
} dw_held_attempt;

/* An agent says who it is and all that it has, and asks what to do. */
typedef struct {
    dw_agent agent;
    GArray *held; /* dw_held_attempt */
    int64_t wait_ms;
} dw_agent_poll;

void dw_agent_poll_clear(dw_agent_poll *poll);
DW_CHECKED dw_status dw_parse_agent_poll(const char *pool, const char *name, dw_json_span body,
                                         dw_agent_poll *poll, dw_faults *faults, dw_error *err);

/* More of an attempt's output, or its result with all of that. */
typedef struct {
    dw_held_attempt attempt;
    dw_short_text agent_id;
    /* In one that has no outcome, the output is what dw_capture_read() gave between these two. */
    int64_t from, to;
    dw_result result;
} dw_agent_report;

/* The caller clears the report's result. */
DW_CHECKED dw_status dw_parse_agent_report(dw_json_span body, dw_agent_report *report,
                                           dw_faults *faults, dw_error *err);
void dw_write_agent_report(GString *out, const dw_agent_report *report);

/* {id} */
DW_CHECKED dw_status dw_parse_agent_leave(dw_json_span body, dw_short_text *id, dw_faults *faults,
                                          dw_error *err);
