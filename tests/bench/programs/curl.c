/* Posts BODY to URL COUNT times, CLIENTS at once, as webhooks that are all due when it starts: what
 * libcurl alone can do. */
#include "tests/bench/programs/tool.h"

#include <curl/curl.h>
#include <err.h>
#include <stdio.h>

typedef struct {
    CURL *easy;
    struct curl_slist *headers;
} client;

typedef struct {
    CURLM *multi;
    const char *due_header;
    int count, sent, answered;
} workload;

static void open_client(client *self, const char *url, const char *body)
{
    self->easy = curl_easy_init();
    curl_easy_setopt(self->easy, CURLOPT_PRIVATE, self);
    curl_easy_setopt(self->easy, CURLOPT_URL, url);
    curl_easy_setopt(self->easy, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(self->easy, CURLOPT_PROXY, "");
    curl_easy_setopt(self->easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(self->easy, CURLOPT_SSL_VERIFYHOST, 0L);
}

static void send_next(workload *work, client *sender)
{
    g_clear_pointer(&sender->headers, curl_slist_free_all);
    if (work->sent == work->count)
        return;
    g_autofree char *job_header = g_strdup_printf("Duewheel-Job: %d", work->sent++);
    sender->headers = curl_slist_append(curl_slist_append(NULL, job_header), work->due_header);
    curl_easy_setopt(sender->easy, CURLOPT_HTTPHEADER, sender->headers);
    curl_multi_add_handle(work->multi, sender->easy);
}

static void take_turn(workload *work)
{
    int left = 0;
    curl_multi_poll(work->multi, NULL, 0, 1000, NULL);
    curl_multi_perform(work->multi, &left);
    for (const CURLMsg *done; (done = curl_multi_info_read(work->multi, &left));) {
        if (done->data.result != CURLE_OK)
            errx(1, "a request failed: %s", curl_easy_strerror(done->data.result));
        client *sender = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &sender);
        curl_multi_remove_handle(work->multi, sender->easy);
        work->answered++;
        send_next(work, sender);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(1, "usage: bench_curl URL COUNT CLIENTS BODY");
    int client_count = bench_number(argv[3], 1000);
    g_autofree client *clients = g_new0(client, client_count);
    for (int i = 0; i < client_count; i++)
        open_client(&clients[i], argv[1], argv[4]);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *due_header = g_date_time_format(now, "Duewheel-Due: %FT%T.%fZ");
    workload work = { curl_multi_init(), due_header, .count = bench_number(argv[2], INT_MAX) };
    for (int i = 0; i < client_count; i++)
        send_next(&work, &clients[i]);
    while (work.answered < work.count)
        take_turn(&work);

    for (int i = 0; i < client_count; i++)
        curl_easy_cleanup(clients[i].easy);
    curl_multi_cleanup(work.multi);
    return 0;
}
