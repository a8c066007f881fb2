/* A set as a user sends it: a file of jobs, or a crontab. Any thread may call. */
#pragma once

#include "scheduler/model/actions/command.h"
#include "scheduler/model/alert.h"
#include "scheduler/model/calendars.h"
#include "scheduler/model/catalog.h"
#include "scheduler/model/json/split.h"
#include "scheduler/model/parse/job.h"

#define DW_SET_BYTES_MAX (64 * DW_MIB)

typedef enum {
    DW_SET_JSON,
    DW_SET_CRONTAB,
    DW_SET_SYSTEM_CRONTAB,
    DW_SET_YAML, /* This folder gets it as JSON: see server/sets/yaml.h. */
} dw_set_format;

static inline bool dw_is_crontab(dw_set_format format)
{
    return format == DW_SET_CRONTAB || format == DW_SET_SYSTEM_CRONTAB;
}

extern const char *const dw_set_format_words[];

/* How many different users, or programs, one set may have looked up. Each can be slow. */
#define DW_LOOK_UPS_MAX 1000

/* Where the commands will run. It is asked only for warnings, but for `passed_variables`. */
typedef struct {
    const char *user; /* The server's own. */
    bool can_change_user, sends_mail;
    bool (*has_user)(const char *name);
    /* `path` is as PATH has it, or NULL for the server's. */
    bool (*has_program)(const char *name, const char *path);
    const GPtrArray *passed_variables; /* The names of --pass-env; may be NULL. */
} dw_machine;

typedef struct {
    dw_set_format format;
    const dw_zone *zone; /* For jobs that need one and name none; may be NULL. */
    int64_t now_ms;
    dw_paused paused;          /* For jobs that do not say. */
    dw_machine machine;        /* All zero if there is none to ask. */
    const char *pool;          /* For jobs that name none; may be NULL. */
    const dw_catalog *catalog; /* The server's, or NULL. It has to last while the set is parsed. */
    int cpus;
} dw_set_terms;

/* Its jobs stay text: parsed, they would take many times the memory. */
typedef struct {
    char *name;
    dw_set_terms terms;
    char *path;        /* Of its file on this server, absolute; else NULL. The caller sets it. */
    GArray *jobs;      /* dw_json_span; each parses in dw_set_context(). May be empty. */
    GArray *places;    /* guint: where each job was written, if they have been moved; else NULL. */
    GHashTable *lines; /* The line of each job, as an int, by its id. */
    GPtrArray *warnings; /* Sentences that start with their line, in that order. */
    GPtrArray *texts;    /* What its jobs point into, if that is not the body. */
    bool leaves_jobs;    /* It has no list of jobs, and so changes none. */
    GArray *entries;     /* dw_set_entry; each parses. */
    unsigned sections;   /* A bit for each dw_section that it has. */
    GPtrArray
        *pools; /* dw_pool: those of its entries, and any that the caller adds for a dry run. */
    GHashTable *named_pools; /* The names of those that its jobs name. */
    bool has_command;
} dw_set;

/* Checks all that can be checked without a server. Statuses and faults are as json/faults.h says,
 * and each fault has its line. The set borrows from the body; the caller frees it. */
DW_CHECKED dw_status dw_parse_set(const char *name, dw_json_span body, dw_set_terms terms,
                                  dw_set **set, dw_faults *faults, dw_error *err);
void dw_set_free(dw_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_set, dw_set_free)

dw_job_context dw_set_context(const dw_set *set);

/* Parses one of its jobs again. The caller clears it. */
dw_submission dw_set_job(const dw_set *set, size_t index);

/* The line for the shell, in a job that came from a crontab. */
static inline const char *dw_crontab_job_command(const dw_submission *job)
{
    return dw_action_as_command(&job->spec->steps[0].action)->argv[2];
}

/* The job's schedule as it would be if the job were created now. It borrows from the job. */
dw_schedule dw_set_schedule_of(const dw_set *set, const dw_submission *job);

bool dw_machine_passes(const dw_machine *machine, const char *variable);

void dw_set_warn(dw_set *set, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Has the faults that follow name that job. `prefix` has to last until the list's is reset. */
void dw_set_aim_faults(const dw_set *set, size_t index, dw_short_text *prefix, dw_faults *faults);

/* One of these is filled. Starts as { 0 }. */
typedef struct {
    dw_pool *pool;
    dw_calendar *calendar;
    dw_alert *alert;
} dw_parsed_entry;

void dw_parsed_entry_clear(dw_parsed_entry *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_parsed_entry, dw_parsed_entry_clear)
DW_CHECKED dw_status dw_parse_set_entry(const dw_set *set, const dw_set_entry *entry,
                                        dw_parsed_entry *parsed, dw_faults *faults, dw_error *err);
/* As "pools/web", which no job's id can be. The caller frees it. */
char *dw_set_entry_id(dw_section section, const char *name);
/* As dw_set_aim_faults(). The caller frees the prefix, once the list's has been reset. */
char *dw_set_aim_faults_at_entry(const dw_set_entry *entry, dw_faults *faults);

/* Whether it starts as JSON does, and as no crontab can. */
bool dw_set_looks_like_json(dw_json_span body);
