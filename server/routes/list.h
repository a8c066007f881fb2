/* A page of a list: {"items":[...],"next":CURSOR}. */
#pragma once

#include "scheduler/model/parse/job.h"
#include "server/http/request.h"

/* Reads `limit`, `cursor` and `total`. The search for the page ends if the client hangs up. */
DW_CHECKED dw_status dw_list_read_page(dw_request *request, dw_page *page, dw_error *err);

/* Starts the reply; items are then appended to its body. */
void dw_list_open(dw_request *request);
/* False once the page is so large that it should end. */
bool dw_list_has_room(const dw_request *request);
/* Ends the reply, and frees the page's `next`. */
void dw_list_close(dw_request *request, dw_page *page);

/* A page of a list that is short enough to be walked whole, in order of name. */
typedef struct {
    dw_request *request;
    dw_page page;
    int count;
    char last_cursor[2 * DW_NAME_LENGTH_MAX + 1];
    bool has_more;
} dw_named_list;

DW_CHECKED dw_status dw_named_list_open(dw_request *request, dw_named_list *list, dw_error *err);
/* Whether the item is on this page; the caller then appends it to the reply's body. */
bool dw_named_list_takes(dw_named_list *list, const char *name);
void dw_named_list_close(dw_named_list *list);
