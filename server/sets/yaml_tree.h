/* A YAML document as a tree of text, before any scalar has a type. */
#pragma once

#include "scheduler/model/json/faults.h"
#include "scheduler/model/json/scan.h"

typedef enum {
    DW_YAML_SCALAR,
    DW_YAML_LIST,
    DW_YAML_MAP,
    DW_YAML_ALIAS,
} dw_yaml_kind;

typedef struct dw_yaml_node dw_yaml_node;
struct dw_yaml_node {
    union {
        const char *text;    /* It may hold NUL. */
        dw_yaml_node *first; /* A map's keys and values take turns. An alias has what it names. */
    };
    dw_yaml_node *next;
    unsigned length; /* Of the text. */
    int line;
    dw_yaml_kind kind;
    bool is_plain; /* It has no quotes, and is no block and not tagged as text. */
};

/* Starts as { 0 }; the caller clears it whatever the status. */
typedef struct {
    dw_yaml_node *root; /* NULL if there is nothing but comments. */
    GPtrArray *nodes;
    GStringChunk *texts;
} dw_yaml_tree;

void dw_yaml_tree_clear(dw_yaml_tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_yaml_tree, dw_yaml_tree_clear)

/* Statuses and faults are as model/json/faults.h says. */
DW_CHECKED dw_status dw_yaml_read(dw_json_span body, dw_yaml_tree *tree, dw_faults *faults,
                                  dw_error *err);

/* Fills the error, lists it as the one fault, and is the status. */
dw_status dw_yaml_refuse(dw_faults *faults, dw_error *err, dw_status status, int line,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);
