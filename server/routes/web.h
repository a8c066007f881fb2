/* The files of web/, which cmake/embed_web.cmake compiles in. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* Where it is served; an index.html is at its folder's. */
    const char *content_type;
    const char *etag;
    const char *text;
    size_t size;
} dw_web_file;

/* Ends in { 0 }. */
extern const dw_web_file dw_web_files[];
