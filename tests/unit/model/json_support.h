/* What the tests of the JSON side share. JSON is written here with ' for ", to stay readable. */
#pragma once

#include "scheduler/model/parse/job.h"
#include "scheduler/model/view/view.h"
#include "tests/unit/suite.h"

/* 2027-01-01T00:00:00Z */
#define NOW_MS INT64_C(1798761600000)
#define SERVER_ZONE "Europe/Berlin"

/* The text with " for each '. It is interned, so nobody frees it. */
const char *quoted(const char *text);
dw_json_span body_of(const char *text);

dw_job_context server_context(void);

/* The job must be sound. */
dw_submission sound_job(const char *text);
/* The row that the submission would make at NOW_MS. */
dw_job *job_of(const dw_submission *submission);

/* A body, and the one fault that it has. */
typedef struct {
    const char *text, *pointer, *gist;
} bad_body;

void assert_only_fault(dw_status status, const dw_faults *faults, const bad_body *expected);
void assert_mentions(const char *message, const char *gist);

/* Compares as JSON, so the order of members is free. `expected` is written with '. */
void assert_json(const char *actual, const char *expected);
/* The same for one member of `actual`. */
void assert_member(const char *actual, const char *name, const char *expected);
