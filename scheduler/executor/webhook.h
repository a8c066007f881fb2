/* What the request of an http action says, and what a reply asks for: pure functions. */
#pragma once

#include "scheduler/runner.h"

#include <curl/curl.h>

typedef struct {
    const char *method;
    const char *body; /* NULL: not even a length is sent. */
    size_t body_length;
    struct curl_slist *headers; /* The caller frees them; the rest is the launch's. */
} dw_webhook;

dw_webhook dw_webhook_make(const dw_launch *launch, int64_t now_ms);

/* Whether the text is one JSON object or array, as far as its tokens and brackets tell. */
bool dw_webhook_looks_like_json(const char *text, size_t length);

/* The wait that a Retry-After value asks for, in seconds or as a date; else DW_UNSET_MS. */
int64_t dw_webhook_retry_after_ms(const char *value, int64_t now_ms);
