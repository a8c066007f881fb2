#include "cli/agent/line.h"

#include "scheduler/base/mono.h"
#include "scheduler/base/units.h"
#include "scheduler/model/json/scan.h"

#define CONNECT_TIMEOUT_S 5L
/* A connection that has been cut may give no other sign. */
#define STILL_TIMEOUT_S 5L
#define FIRST_REST_MS 50
#define LONGEST_REST_MS (3 * DW_SECOND_MS)

static size_t take_bytes(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *reply)
{
    g_string_append_len(reply, bytes, (gssize)length);
    return length;
}

void dw_line_open(dw_line *line, CURLM *multi, const dw_agent_options *options, const char *name)
{
    /* A proxy in front of the server may have its own use for Authorization. */
    g_autofree char *key = g_strconcat("X-Api-Key: ", options->token, NULL);
    *line = (dw_line){
        .multi = multi,
        .easy = curl_easy_init(),
        .url = g_strdup_printf("%s/v1/pools/%s/agents/%s/", options->url, options->pool, name),
        .headers =
            curl_slist_append(curl_slist_append(NULL, key), "Content-Type: application/json"),
        .body = g_string_new(NULL),
        .reply = g_string_new(NULL),
    };
    CURL *easy = line->easy;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, line->headers);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, line->cause);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, line->reply);
    if (options->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->ca_file);
}

void dw_line_close(dw_line *line)
{
    if (!line->easy)
        return;
    curl_multi_remove_handle(line->multi, line->easy);
    curl_easy_cleanup(line->easy);
    curl_slist_free_all(line->headers);
    g_string_free(line->body, true);
    g_string_free(line->reply, true);
    g_free(line->url);
}

bool dw_line_is_ready(const dw_line *line)
{
    return !line->is_busy && dw_mono_ms() >= line->rest_until_mono_ms;
}

void dw_line_send(dw_line *line, const char *verb, int64_t wait_ms)
{
    g_autofree char *url = g_strconcat(line->url, verb, NULL);
    curl_easy_setopt(line->easy, CURLOPT_URL, url);
    curl_easy_setopt(line->easy, CURLOPT_POSTFIELDS, line->body->str);
    curl_easy_setopt(line->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)line->body->len);
    curl_easy_setopt(line->easy, CURLOPT_LOW_SPEED_TIME,
                     (long)(wait_ms / DW_SECOND_MS) + STILL_TIMEOUT_S);
    g_string_truncate(line->reply, 0);
    *line->cause = '\0';
    line->is_busy = true;
    curl_multi_add_handle(line->multi, line->easy);
}

/* The rests are spread, so that a server that is back does not get all its agents at once. */
void dw_line_rest(dw_line *line)
{
    int64_t rest_ms = MIN(FIRST_REST_MS << MIN(line->failures, 10), LONGEST_REST_MS);
    line->failures++;
    line->rest_until_mono_ms =
        dw_mono_ms() + (int64_t)((double)rest_ms * g_random_double_range(0.5, 1));
}

static dw_status judge(const dw_line *line, CURLcode ending, dw_error *err)
{
    long status = 0;
    curl_easy_getinfo(line->easy, CURLINFO_RESPONSE_CODE, &status);
    if (ending != CURLE_OK)
        return dw_fail(err, DW_UNAVAILABLE, "%s",
                       *line->cause ? line->cause : curl_easy_strerror(ending));
    if (status / 100 == 2)
        return DW_OK;
    json_auto_t *problem = dw_json_load(line->reply->str, line->reply->len, NULL);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    if (!detail)
        return dw_fail(err, status == 413 ? DW_TOO_LARGE : DW_UNAVAILABLE,
                       "something other than duewheel has answered %ld", status);
    if (status == 401)
        return dw_fail(err, DW_FAILED,
                       "its token is not valid, has expired or has been revoked; `duewheel "
                       "add-agent` makes another");
    dw_status kind = status == 409                    ? DW_CONFLICT
                     : status == 429 || status >= 500 ? DW_UNAVAILABLE
                                                      : DW_FAILED;
    return dw_fail(err, kind, "%s", detail);
}

static void end_request(dw_line *line)
{
    curl_multi_remove_handle(line->multi, line->easy);
    line->is_busy = false;
    g_string_free(line->body, true);
    line->body = g_string_new(NULL);
}

void dw_line_hang_up(dw_line *line)
{
    if (line->is_busy)
        end_request(line);
    line->rest_until_mono_ms = dw_mono_ms() + DW_SECOND_MS;
}

dw_status dw_line_finish(dw_line *line, CURLcode ending, dw_error *err)
{
    end_request(line);
    dw_status status = judge(line, ending, err);
    if (status != DW_OK && status != DW_CONFLICT)
        dw_line_rest(line);
    return status;
}
