/* Whatever can fail returns a status and fills an error whose message the reader can act on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    DW_OK,
    DW_MALFORMED,    /* The text cannot be parsed. */
    DW_INVALID,      /* It can be parsed, but asks for something that makes no sense. */
    DW_TOO_LARGE,    /* It is past a stated limit of size. */
    DW_UNAUTHORIZED, /* No valid token. */
    DW_FORBIDDEN,
    DW_NOT_FOUND,
    DW_CONFLICT,    /* The thing is in a state that does not allow this. */
    DW_STALE,       /* A precondition does not hold. */
    DW_OVERLOADED,  /* A queue is full; try again. */
    DW_UNAVAILABLE, /* The store or the server cannot do it now; try again. */
    DW_FAILED,      /* The system refused, and trying again will not help. */
} dw_status;

typedef struct {
    dw_status status;
    const char *code;    /* A static, stable name for the cause; NULL if the status says it all. */
    const char *pointer; /* A static JSON pointer to the field at fault, or NULL. */
    char message[512];   /* Valid UTF-8, without a full stop. */
} dw_error;

#define DW_CHECKED __attribute__((warn_unused_result))

#define DW_TRY(call)                                                                               \
    do {                                                                                           \
        dw_status tried_status = (call);                                                           \
        if (tried_status != DW_OK)                                                                 \
            return tried_status;                                                                   \
    } while (0)

/* Fills the error. The arguments may include its own earlier message. */
void dw_error_set(dw_error *err, dw_status status, const char *code, const char *pointer,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Each fills the error and is its status. Macros, so that analysers see that it is not DW_OK. */
#define dw_fail(err, status, ...) (dw_error_set(err, status, NULL, NULL, __VA_ARGS__), status)
#define dw_refuse(err, status, code, ...)                                                          \
    (dw_error_set(err, status, code, NULL, __VA_ARGS__), status)
#define dw_fail_at(err, pointer, ...)                                                              \
    (dw_error_set(err, DW_INVALID, NULL, pointer, __VA_ARGS__), DW_INVALID)
