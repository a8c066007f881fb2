/* What an attempt does. Every pointer is borrowed from the spec that holds the action. */
#pragma once

#include "scheduler/model/statuses.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every kind of action: its constant, and its word in the API. A new kind needs a line here, a
 * member in dw_action, a file in actions/ and its function in executor/actions.c. */
#define DW_ACTION_KINDS(X)                                                                         \
    X(HTTP, http)                                                                                  \
    X(COMMAND, command)                                                                            \
    X(TASK, task)                                                                                  \
    X(HEARTBEAT, heartbeat)                                                                        \
    X(MAIL, mail)

#define DW_ACTION_CONSTANT(KIND, word) DW_ACTION_##KIND,
typedef enum {
    DW_ACTION_KINDS(DW_ACTION_CONSTANT) DW_ACTION_KIND_COUNT
} dw_action_kind;

/* All the words, each followed by a comma, for use in a list. */
#define DW_ACTION_WORD(KIND, word) #word,
#define DW_ACTION_WORDS DW_ACTION_KINDS(DW_ACTION_WORD)

typedef struct {
    const char *name, *value;
} dw_pair;

typedef struct {
    const char *url;    /* Its host is in ASCII. */
    const char *method; /* NULL: POST with a body, GET without. */
    const dw_pair *headers;
    size_t header_count;
    const char *body; /* NULL if the action brings none. */
    size_t body_length;
    bool body_is_json;
    bool verify;
    dw_statuses ok; /* Those that succeed. Empty: 2xx. */
} dw_http_action;

typedef struct {
    const char *const *argv; /* NULL-terminated; a shell line is already { shell, "-c", line }. */
    const dw_pair *env;
    size_t env_count;
    const char *cwd;        /* NULL: the server's. "~" is the home folder of the command's user. */
    const char *stdin_text; /* NULL if the action brings none. */
    const char *user;       /* NULL: the server's. */
    uint64_t ok_codes[4];   /* One bit for each exit code that succeeds. */
} dw_command_action;

typedef enum {
    DW_SECRET_AS_URL,
    DW_SECRET_AS_VALUE, /* Of a header or a variable. */
    DW_SECRET_TO_SIGN,
} dw_secret_place;

/* Where an action says {"secret":NAME}. That URL or value is empty until dw_reveal(). */
typedef struct {
    const char *name;
    dw_secret_place place;
    unsigned index; /* Among the headers or variables. */
} dw_secret_use;

typedef struct {
    dw_secret_use *uses;
    size_t count;
} dw_secret_uses;

/* Only the code of one kind reads the union. Other code asks actions/type.h. */
typedef struct {
    dw_action_kind kind;
    dw_secret_uses secrets;
    bool finishes_later; /* Whoever takes it on may call back with the result. */
    union {
        dw_http_action http;
        dw_command_action command;
        const char *task_json;
        const char *const *mail_to; /* Ends in NULL. */
    };
} dw_action;
