#pragma once

#include "server/http/route.h"

/* The API's routes, and one for each file of web/. It lives as long as the process. */
dw_routes dw_route_table(void);
