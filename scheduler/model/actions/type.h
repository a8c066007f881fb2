/* The table of action types. It answers every question whose answer depends on the kind of an
 * action, so that other code neither tests `kind` nor reads the action's union.
 *
 * Each kind in DW_ACTION_KINDS has a file in this folder that fills its row: see define.h. */
#pragma once

#include "scheduler/model/json/scan.h"
#include "scheduler/model/pool.h"
#include "scheduler/model/reveal.h"

/* Where an action's JSON holds credentials as plain text, besides its main member. See hidden.h. */
typedef struct {
    const char *pairs; /* The member that holds the headers or the variables. */
    /* What decides who receives the credentials, besides the main member: other members, ending in
     * NULL, and the name of one pair, or NULL. */
    const char *routing_members[3];
    const char *routing_pair;
    /* A copy of the main member's text without its credentials. The caller frees it. */
    char *(*strip)(const char *text);
} dw_credential_places;

/* What an action may be the action of. */
enum {
    DW_FOR_JOBS = 1,
    DW_FOR_STEPS = 2,
    DW_FOR_ALERTS = 4,
};

typedef struct {
    /* JSON */

    /* Lists what is wrong as faults. It may set `key` to the step's default key. */
    dw_action (*parse)(const dw_place *at, json_t *value, dw_spec *spec, const char **key);
    /* Replaces an action that has a fault. It keeps the pool, but cannot start anything. */
    const dw_action *inert;
    /* "http":URL is short for "http":{"url":URL}. NULL if the kind has no such short form. */
    const char *main_member;
    /* A patch that brings one of these members removes the others. The list ends in NULL. */
    const char *const *exclusive_members;

    /* Defaults */

    int64_t default_timeout_ms;
    int default_attempts;
    bool default_retry_on_interrupt;
    const char *default_pool;

    /* Where it runs, and who may ask for it */

    bool (*fits_pool)(const dw_pool *pool);
    const char *fitting_pools; /* For messages: "an external pool". */
    bool runs_commands;        /* It needs --allow-commands, and a token that may touch commands. */
    unsigned serves;           /* DW_FOR_JOBS and the like. */
    /* The system account that it asks to run as, or NULL. */
    const char *(*system_user)(const dw_action *action);
    /* The JSON that a lease hands to an outside worker. NULL if the server runs the action. */
    const char *(*lease_payload)(const dw_action *action);

    /* Input: the output of the step before, an alert's event, or what a manual run was given */

    bool (*takes_input)(const dw_action *action);
    /* If not, the run fails when the step before has more output than can be handed on. */
    bool (*can_do_without_input)(const dw_action *action);
    bool takes_large_input; /* See DW_COMMAND_INPUT_MAX. */

    /* Secrets and credentials */

    /* Puts the secrets' values into work->revealed, and refuses those that may not go there. */
    dw_status (*reveal)(dw_revealing *work, dw_error *err);
    /* Whether the action, once revealed, may be given an input that repeats the secret. */
    dw_status (*check_secret_in_input)(const dw_action *action, const char *pool,
                                       const dw_secret *secret, dw_error *err);
    /* Whether it would hand a secret to a receiver whose identity it does not check. */
    bool (*sends_secret_unverified)(const dw_action *action);
    /* A URL of the action whose user and password are masked like secrets, or NULL. */
    const char *(*login_url)(const dw_action *action);
    /* What is hidden from a token that may only read, or NULL. It needs a `main_member`. */
    const dw_credential_places *credential_places;
    /* Each adds the credentials that an attempt's output, or its error, may repeat. */
    void (*list_output_echoes)(const dw_action *action, GPtrArray *echoes);
    void (*list_error_echoes)(const dw_action *action, GPtrArray *echoes);

    /* Results */

    bool code_is_http_status; /* If not, it is an exit code or a signal. */
    /* For an action that has an origin: where it goes there, perhaps with a query. Else NULL. */
    const char *(*path_of)(const dw_action *action);
} dw_action_type;

/* Each kind's file defines both. The second lists the values that are kept as they were written,
 * starting from the step that holds the action. */
#define DW_DECLARE_ACTION_TYPE(KIND, word)                                                         \
    extern const dw_action_type dw_##word##_type;                                                  \
    extern const dw_verbatim dw_##word##_verbatim[];
DW_ACTION_KINDS(DW_DECLARE_ACTION_TYPE)

extern const dw_action_type *const dw_action_types[DW_ACTION_KIND_COUNT];

static inline const dw_action_type *dw_type_of(const dw_action *action)
{
    return dw_action_types[action->kind];
}

/* The JSON that a lease hands to an outside worker. NULL if the server runs the action. */
static inline const char *dw_lease_payload(const dw_action *action)
{
    return dw_type_of(action)->lease_payload(action);
}
