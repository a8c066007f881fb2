/* A driver in front of another, which watches its statements and makes them fail. */
#pragma once

#include "db/driver.h"

typedef enum {
    COMMIT_WORKS,
    COMMIT_IS_LOST,
    COMMIT_LANDS_UNSEEN,
} commit_fate;

typedef struct {
    dw_driver base;
    dw_driver *real;
    dw_connection *writer;

    commit_fate next_commit;
    int failing_statement; /* Counts down; the statement that takes it to 0 fails. */
    /* Optional. Sees each statement before it runs, with the real connection. */
    void (*watch)(dw_connection *real, const dw_statement *statement, void *context);
    void *context;
} spy;

/* It takes over the real driver. */
spy *spy_new(dw_driver *real);
