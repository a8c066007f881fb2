/* Hands a request's reply, or its error as a problem, to the HTTP library. */
#pragma once

#include "server/http/request.h"

/* False if the library refuses it; the connection is then to be closed. */
bool dw_send_reply(dw_request *request, const char *method);
