/* A page of a list: {"items":[...],"next":CURSOR}. */
#pragma once

#include "server/http/request.h"

/* Reads `limit` and `cursor`. */
DW_CHECKED dw_status dw_list_read_page(const dw_request *request, dw_page *page, dw_error *err);

/* Starts the reply; items are then appended to its body. */
void dw_list_open(dw_request *request);
/* False once the page is so large that it should end. */
bool dw_list_has_room(const dw_request *request);
/* Ends the reply, and frees the page's `next`. */
void dw_list_close(dw_request *request, dw_page *page);
