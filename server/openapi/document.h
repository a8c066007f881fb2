/* The OpenAPI document. Paths, query parameters and roles come from the route table, and the rest
 * from the JSON files beside this one. Each of those may have:
 *
 *   "tag", "about"   the heading over its operations
 *   "operations"     by method and path: a "name", a "summary", the "headers" that it reads, the
 *                    body that it "takes", "may_take" or "also_takes", and what it "lists", or
 *                    "gives" by status. A body is a schema's name, or a media type
 *   "parameters"     for its own operations; those of common.json are for all
 *   "schemas"        JSON Schema, where a "$ref" is a bare name, and "required" may be "all"
 */
#pragma once

#include "server/http/route.h"

#include <jansson.h>

/* Fails, naming it, if a route or a parameter is not described, or a description has no route. */
DW_CHECKED dw_status dw_openapi_document(dw_routes routes, json_t **document, dw_error *err);

/* The JSON Schema of a set, with all that it refers to as "definitions". The caller frees it. */
json_t *dw_set_schema(void);
