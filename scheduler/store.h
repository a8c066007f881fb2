/* The engine's way to its rows; db/ implements it. The store decides nothing. One thread at a time
 * may call. A failure is DW_UNAVAILABLE, and the caller then aborts. */
#pragma once

#include "scheduler/model/audit.h"
#include "scheduler/model/job.h"
#include "scheduler/model/run.h"
#include "scheduler/row_key.h"

typedef struct dw_store dw_store;

/* The code of a failure that lies in what was sent, such as a value that breaks a constraint. The
 * database works, and has stored nothing of the transaction. */
#define DW_STORE_REFUSED "store_refused"

static inline bool dw_is_refusal(const dw_error *err)
{
    return err->status == DW_UNAVAILABLE && g_strcmp0(err->code, DW_STORE_REFUSED) == 0;
}

/* The one row that each commit rewrites. */
typedef struct {
    int64_t next_job_id, next_run_id, next_spec_id; /* 1 in a new store. */
    int64_t seen_at_ms; /* The time of the last commit; DW_UNSET_MS in a new store. */
    bool is_test_time;
    bool is_rewinding; /* The clock stepped back, and not every series has followed yet. */
    int64_t next_audit_id;
    /* Each is DW_UNSET_MS unless it has happened since a server last started. */
    int64_t restored_at_ms;    /* The store was put back from a backup. */
    int64_t stopping_since_ms; /* The last node that ran jobs began to shut down. */
} dw_head;

/* Pools, key overrides and whatever else there are few of. The engine holds them all in memory. */
typedef struct {
    const char *kind; /* Static in a change. */
    char *name;
    char *body; /* In a change, NULL erases it. */
} dw_setting;

/* Stored: append, never renumber. */
typedef enum {
    DW_TALLY_JOBS,
    DW_TALLY_RUNS,
    DW_TALLY_LATER_STEPS, /* Of live jobs; the state is 0. */
} dw_tally_subject;

typedef struct {
    char *pool;
    dw_tally_subject subject;
    int state;
    int64_t count; /* In a change, the difference. */
} dw_tally;

/* What an Idempotency-Key led to. */
typedef struct {
    char *key;
    char *fingerprint;      /* Of the request. In a change, NULL erases the receipt. */
    int64_t job_id, run_id; /* The run's is 0 for a submitted job. */
    int64_t made_at_ms;
} dw_receipt;

/* The body, stdin or task input for one step of a run. */
typedef struct {
    int64_t run_id;
    int step;
    GBytes *bytes;  /* NULL if there is none. */
    bool is_sealed; /* Under the secret key, since it may repeat a secret. */
    bool is_cut;    /* The step before put out more than can be handed on. */
    /* The secrets that the bytes repeat, joined by commas and interned; else NULL. */
    const char *secret_names;
} dw_input;

static inline void dw_input_clear(dw_input *input)
{
    g_clear_pointer(&input->bytes, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_input, dw_input_clear)

/* The latest start under a rate, which a restart must not forget. */
typedef struct {
    const char *pool, *key;  /* The key is a dw_rate_digest(), or empty for the pool's own rate. */
    int64_t at_ms, until_ms; /* After until_ms it holds nothing back, and may be erased. */
} dw_last_start;

typedef struct {
    char *pair; /* name=value; a name holds no `=`. */
    int64_t job_id;
    bool is_added; /* Else removed. */
} dw_label_change;

typedef struct {
    int64_t job_id, spec_id;
} dw_spec_release;

/* What a run has done in one commit. */
typedef struct {
    const dw_run *run;
    bool has_started;
    int64_t ended; /* How many due times: more than one only in a skip record. */
} dw_run_progress;

/* One round's writes. The store applies them in this order, and each array from its start. */
typedef struct {
    dw_head head;
    GArray *erased_job_ids;             /* int64_t. Only the job's own row, which frees its name. */
    GPtrArray *new_specs;               /* dw_spec */
    GPtrArray *new_jobs, *changed_jobs; /* dw_job. Its name and created_at_ms never change. */
    GPtrArray *new_runs, *changed_runs; /* dw_run. Its nonce, job and due_at_ms never change. */
    GPtrArray *attempts;                /* dw_attempt */
    GArray *inputs;                     /* dw_input; replaces one for the same step. */
    GArray *erased_run_ids;             /* int64_t. With their attempts and inputs. */
    GArray
        *spec_releases;  /* dw_spec_release. Erased unless the job or a run of it still uses it. */
    GArray *labels;      /* dw_label_change */
    GArray *tallies;     /* dw_tally */
    GArray *last_starts; /* dw_last_start; replaces one for the same pool and key. */
    GArray *settings;    /* dw_setting; replaces one of the same kind and name. */
    GPtrArray *receipts; /* dw_receipt; replaces one with the same key. */
    GPtrArray *audit_entries; /* dw_audit_entry */
    GArray *erased_audit_ids; /* int64_t */

    /* Each changed row as it is stored, in the same order, so that less is written. May be empty.
     */
    GPtrArray *jobs_before, *runs_before;

    /* On a shared store. A node that is alone spares itself the feed. */
    bool is_for_peers;
    GArray *broadcasts; /* dw_setting. Peers hear them, but no table keeps them. */

    /* For the engine's observer. No table keeps these. */
    GPtrArray *erased_jobs; /* dw_job */
    GArray *progress;       /* dw_run_progress */
} dw_changes;

/* Rows are borrowed for the call. They come in this order. */
typedef struct {
    void (*setting)(const dw_setting *setting, void *context);
    void (*tally)(const dw_tally *tally, void *context);
    void (*last_start)(const dw_last_start *start, void *context);
    /* Live jobs, with only id, state, kind, pool, next_due_ms, jitter_ms and resume_at_ms filled.
     */
    void (*job)(const dw_job *job, void *context);
    /* Open runs, by rising id, without `spec` and `job_name`. */
    void (*run)(const dw_run *run, void *context);
    void *context;
} dw_loader;

/* Outside a transaction. On a shared store it needs no turn, so the other nodes go on meanwhile;
 * it has to follow a turn that was DW_BEFORE_LOAD, and the news then lead on from what it read. */
DW_CHECKED dw_status dw_store_load(dw_store *store, const dw_loader *loader, dw_head *head,
                                   dw_error *err);

/* With less room than this, the store takes on nothing new. */
#define DW_ROOM_FOR_NEW_WORK ((int64_t)(64 * DW_MIB))
/* Outside a transaction: how much more the store can hold; INT64_MAX if it cannot tell. */
int64_t dw_store_room_bytes(dw_store *store);
/* Outside a transaction: does a few milliseconds of the work that takes deleted rows off the disk,
 * if any is due. Says in how many milliseconds to call again, at the latest. */
int64_t dw_store_tidy(dw_store *store);

/* Several nodes may use it. Each transaction then begins with dw_store_take_turn(). */
bool dw_store_is_shared(const dw_store *store);

typedef struct {
    int64_t now_ms;    /* On the database's clock. */
    bool has_all_news; /* Else there are none, and the caller has to load. */
    bool has_more;     /* After a look: there may be many more. */
} dw_turn;

typedef enum {
    DW_WITH_NEWS,
    DW_BEFORE_LOAD, /* It brings no news, and has the others keep theirs until this node commits. */
    DW_JUST_LOOKING, /* It waits for nobody, may not write, and brings only the oldest news. */
} dw_turn_kind;

/* Begins a transaction, once no other node has one. The news are the commits that others have made
 * since this node's last turn; the caller reads them all, or loads. */
DW_CHECKED dw_status dw_store_take_turn(dw_store *store, dw_turn_kind kind, dw_turn *turn,
                                        dw_error *err);
bool dw_store_has_news(const dw_store *store);
/* Fills empty changes with the oldest: its head, jobs and runs without `spec`, progress, tallies,
 * settings and broadcasts. The rows last until the next call. */
DW_CHECKED dw_status dw_store_read_news(dw_store *store, dw_changes *changes, dw_error *err);
/* Between turns: whether news have been announced since the last call. That is only a hint, and
 * may be missed. `fd` becomes readable when it is worth asking again; it may be -1. */
bool dw_store_hears_of_news(dw_store *store, int *fd);

/* Does nothing in a turn. */
DW_CHECKED dw_status dw_store_begin(dw_store *store, dw_error *err);
/* Once this returns DW_OK the changes survive a power cut. After a failure they may have landed. */
DW_CHECKED dw_status dw_store_commit(dw_store *store, const dw_changes *changes, dw_error *err);
/* How long the last commit took, once; then -1 until the next. */
int64_t dw_store_take_commit_us(dw_store *store);
/* Ends the transaction, if there is one, without writing or syncing. */
void dw_store_abort(dw_store *store);

/* Whether each read costs a round trip. Only then may the next two be called. */
bool dw_store_reads_ahead(const dw_store *store);
/* Says that the row is likely to be read before the end of the transaction, which need not have
 * begun. It is then fetched along with the next read, and no result changes. */
void dw_store_expect(dw_store *store, dw_row_key key);
bool dw_store_expects(const dw_store *store, dw_row_key key);

/* The rest read inside a transaction. Where there is no such row they give DW_OK and NULL or 0.
 * The caller frees what it gets. Jobs and runs come without their `spec`. */

DW_CHECKED dw_status dw_store_job(dw_store *store, int64_t id, dw_job **job, dw_error *err);
DW_CHECKED dw_status dw_store_job_named(dw_store *store, const char *name, dw_job **job,
                                        dw_error *err);
DW_CHECKED dw_status dw_store_run(dw_store *store, int64_t id, dw_run **run, dw_error *err);
DW_CHECKED dw_status dw_store_spec(dw_store *store, int64_t id, dw_spec **spec, dw_error *err);
DW_CHECKED dw_status dw_store_input(dw_store *store, int64_t run_id, int step, dw_input *input,
                                    dw_error *err);
DW_CHECKED dw_status dw_store_receipt(dw_store *store, const char *key, dw_receipt **receipt,
                                      dw_error *err);

/* Appends, as int64_t, the ids of the job's runs and skip records that cover any time from from_ms
 * through through_ms, by rising due time. With `runs_only` it leaves out skip records, and then
 * costs only by what lies in the range. */
DW_CHECKED dw_status dw_store_records(dw_store *store, int64_t job_id, int64_t from_ms,
                                      int64_t through_ms, bool runs_only, GArray *ids,
                                      dw_error *err);

/* The same for the job's earliest records, up to `limit` of them. */
DW_CHECKED dw_status dw_store_first_records(dw_store *store, int64_t job_id, int limit, GArray *ids,
                                            dw_error *err);

/* Appends, as int64_t, the ids of the alerts' runs that tell of the job. */
DW_CHECKED dw_status dw_store_messages(dw_store *store, int64_t job_id, GArray *ids, dw_error *err);

/* A run's items with ids above after_id, by rising id, which is the order of their list. */
typedef struct {
    int64_t parent_id;
    int step; /* 0 for all. */
    int64_t after_id;
    int limit;
} dw_item_range;

typedef struct {
    int64_t id;
    dw_run_state state;
    dw_input output; /* What it hands on. */
} dw_item_result;

/* These append int64_t and dw_item_result. A cancelled item counts as failed. */
DW_CHECKED dw_status dw_store_item_ids(dw_store *store, dw_item_range range, bool failed_only,
                                       GArray *ids, dw_error *err);
DW_CHECKED dw_status dw_store_item_results(dw_store *store, dw_item_range range, GArray *results,
                                           dw_error *err);

static inline void dw_receipt_free(dw_receipt *receipt)
{
    g_free(receipt->key);
    g_free(receipt->fingerprint);
    g_free(receipt);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_receipt, dw_receipt_free)
