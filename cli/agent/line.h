/* One of an agent's connections to the server, with at most one request under way. */
#pragma once

#include "cli/agent/agent.h"

#include <curl/curl.h>
#include <jansson.h>

typedef struct {
    CURLM *multi;
    CURL *easy;
    char *url; /* Of the agent; the verb follows. */
    struct curl_slist *headers;
    GString *body, *reply;
    char cause[CURL_ERROR_SIZE];
    bool is_busy;
    int failures;               /* In a row. */
    int64_t rest_until_mono_ms; /* After a failure. */
} dw_line;

/* The line must not move afterwards. */
void dw_line_open(dw_line *line, CURLM *multi, const dw_agent_options *options, const char *name);
void dw_line_close(dw_line *line);

bool dw_line_is_ready(const dw_line *line);
/* Sends what the caller has put in `body`. The server may take wait_ms to begin its reply. */
void dw_line_send(dw_line *line, const char *verb, int64_t wait_ms);

/* For a request that has ended so. DW_OK means a 2xx reply, in `reply`. Otherwise the line rests
 * for a while, unless it is DW_CONFLICT; it is DW_UNAVAILABLE if nothing is wrong with the request.
 */
DW_CHECKED dw_status dw_line_finish(dw_line *line, CURLcode ending, dw_error *err);
void dw_line_rest(dw_line *line);
/* Gives up the request that is under way, if there is one, and rests for a second. */
void dw_line_hang_up(dw_line *line);
