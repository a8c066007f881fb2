/* Files that cmake/embed.cmake compiles in. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* Below its folder, from a slash on; an index.html is at its folder's. */
    const char *content_type;
    const char *etag;
    const char *text;
    size_t size;
} dw_embedded_file;

/* Those of web/ and of server/openapi/. Each list ends in { 0 }. */
extern const dw_embedded_file dw_web_files[], dw_openapi_files[];
