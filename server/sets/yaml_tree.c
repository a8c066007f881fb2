/* libyaml's own loader has no limits, drops tags, and searches for each alias among all anchors. */
#include "server/sets/yaml_tree.h"

#include <yaml.h>

#define NODES_MAX 4000000
#define QUOTE_IT "; if this is meant as text, put quotes around it"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* A list or a map that has not ended. */
typedef struct {
    dw_yaml_node *node, **end;
    const char *anchor;
} open_node;

typedef struct {
    dw_yaml_tree *tree;
    GHashTable *anchors;
    open_node open[DW_JSON_DEPTH_MAX];
    int depth;
    dw_faults *faults;
} reader;

void dw_yaml_tree_clear(dw_yaml_tree *tree)
{
    g_clear_pointer(&tree->nodes, g_ptr_array_unref);
    g_clear_pointer(&tree->texts, g_string_chunk_free);
}

dw_status dw_yaml_refuse(dw_faults *faults, dw_error *err, dw_status status, int line,
                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    dw_error_set(err, status, NULL, NULL, "%s", cause);
    dw_faults_add_error(faults, err, line, 0);
    return dw_fail(err, status, "line %d: %s", line, cause);
}

static int line_of(const yaml_event_t *event)
{
    return (int)event->start_mark.line + 1;
}

static dw_status check_tag(const reader *it, const yaml_event_t *event, const yaml_char_t *tag,
                           dw_error *err)
{
    static const char *const known[] = { YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                         YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG,   NULL };
    if (!tag || g_strv_contains(known, (const char *)tag))
        return DW_OK;
    return dw_yaml_refuse(it->faults, err, DW_MALFORMED, line_of(event),
                          "what starts with ! is a tag, and this one is unknown" QUOTE_IT);
}

static dw_yaml_node *add(reader *it, const yaml_event_t *event, dw_yaml_kind kind)
{
    dw_yaml_node *node = g_new(dw_yaml_node, 1);
    *node = (dw_yaml_node){ .line = line_of(event), .kind = kind };
    g_ptr_array_add(it->tree->nodes, node);
    if (it->depth == 0) {
        it->tree->root = it->tree->root ?: node;
    } else {
        g_assert(it->open[it->depth - 1].end);
        *it->open[it->depth - 1].end = node;
        it->open[it->depth - 1].end = &node->next;
    }
    return node;
}

static const char *keep_anchor(const reader *it, const yaml_char_t *anchor)
{
    return anchor ? g_string_chunk_insert(it->tree->texts, (const char *)anchor) : NULL;
}

/* Only once it is whole, so that nothing can hold itself. */
static void name(const reader *it, const char *anchor, dw_yaml_node *node)
{
    if (anchor)
        g_hash_table_insert(it->anchors, (char *)anchor, node);
}

static dw_status take_scalar(reader *it, const yaml_event_t *event, dw_error *err)
{
    const char *tag = (const char *)event->data.scalar.tag;
    bool is_plain =
        tag ? !g_str_equal(tag, YAML_STR_TAG) : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    DW_TRY(check_tag(it, event, event->data.scalar.tag, err));
    bool is_second_document = it->depth == 0 && it->tree->root;
    if (it->depth == 0 && is_plain && event->data.scalar.length == 0)
        return DW_OK;
    if (is_second_document)
        return dw_yaml_refuse(it->faults, err, DW_MALFORMED, line_of(event),
                              "a second document starts here, and a set is one");
    dw_yaml_node *node = add(it, event, DW_YAML_SCALAR);
    node->length = (unsigned)event->data.scalar.length;
    node->text = g_string_chunk_insert_len(it->tree->texts, (const char *)event->data.scalar.value,
                                           node->length);
    node->is_plain = is_plain;
    name(it, keep_anchor(it, event->data.scalar.anchor), node);
    return DW_OK;
}

static dw_status take_alias(reader *it, const yaml_event_t *event, dw_error *err)
{
    dw_yaml_node *named = g_hash_table_lookup(it->anchors, event->data.alias.anchor);
    if (!named || it->depth == 0)
        return dw_yaml_refuse(
            it->faults, err, DW_MALFORMED, line_of(event),
            "*%.60s is an alias, and no anchor of that name comes before it" QUOTE_IT,
            event->data.alias.anchor);
    add(it, event, DW_YAML_ALIAS)->first = named;
    return DW_OK;
}

static dw_status begin(reader *it, const yaml_event_t *event, dw_error *err)
{
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    DW_TRY(check_tag(it, event,
                     is_map ? event->data.mapping_start.tag : event->data.sequence_start.tag, err));
    if (it->depth == 0 && it->tree->root)
        return dw_yaml_refuse(it->faults, err, DW_MALFORMED, line_of(event),
                              "a second document starts here, and a set is one");
    if (it->depth == DW_JSON_DEPTH_MAX)
        return dw_yaml_refuse(it->faults, err, DW_TOO_LARGE, line_of(event),
                              "it nests deeper than %d", DW_JSON_DEPTH_MAX);
    dw_yaml_node *node = add(it, event, is_map ? DW_YAML_MAP : DW_YAML_LIST);
    const yaml_char_t *anchor =
        is_map ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
    it->open[it->depth++] = (open_node){ node, &node->first, keep_anchor(it, anchor) };
    return DW_OK;
}

static dw_status take(reader *it, const yaml_event_t *event, dw_error *err)
{
    if (it->tree->nodes->len == NODES_MAX)
        return dw_yaml_refuse(it->faults, err, DW_TOO_LARGE, line_of(event),
                              "a set in YAML holds at most %d keys and values; split the file",
                              NODES_MAX);
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return take_scalar(it, event, err);
    case YAML_ALIAS_EVENT:
        return take_alias(it, event, err);
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        return begin(it, event, err);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        it->depth--;
        name(it, it->open[it->depth].anchor, it->open[it->depth].node);
        return DW_OK;
    default:
        return DW_OK;
    }
}

/* For the mistakes that people make most. */
static const char *hint_for(const yaml_parser_t *parser)
{
    if (parser->error == YAML_READER_ERROR)
        return "; save the file as UTF-8, without control characters";
    if (strstr(parser->problem, "tab character") ||
        (parser->buffer.pointer && *parser->buffer.pointer == '\t'))
        return "; indent with spaces, as YAML allows no tabs there";
    if (strstr(parser->problem, "expected key") || strstr(parser->problem, "expected '-'"))
        return "; check the indentation, and put quotes around text that starts with a quote or a "
               "bracket";
    return "; put quotes around text that starts with one of * @ & ! % | > [ { or holds \": \", "
           "and check the indentation";
}

static dw_status refuse_syntax(const yaml_parser_t *parser, dw_json_span body, dw_faults *faults,
                               dw_error *err)
{
    int line = (int)parser->problem_mark.line + 1;
    for (size_t i = 0;
         parser->error == YAML_READER_ERROR && i < MIN(parser->problem_offset, body.length); i++)
        line += body.text[i] == '\n';
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(", %s from line %zu", parser->context, parser->context_mark.line + 1)
            : NULL;
    const char *hint = hint_for(parser);
    if (g_strstr_len(body.text, (gssize)body.length, "\u00a0"))
        hint = "; the file has a no-break space (U+00A0), which YAML does not take for a space";
    else if (g_strstr_len(body.text, (gssize)body.length, "```"))
        hint = "; take out the ``` of Markdown";
    return dw_yaml_refuse(faults, err, DW_MALFORMED, line, "this is not YAML: %s%s%s",
                          parser->problem, context ?: "", hint);
}

dw_status dw_yaml_read(dw_json_span body, dw_yaml_tree *tree, dw_faults *faults, dw_error *err)
{
    *tree =
        (dw_yaml_tree){ NULL, g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(4096) };
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    reader it = { tree, anchors, .faults = faults };
    g_auto(yaml_parser_t) parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(
        &parser, (const unsigned char *)body.text ?: (const unsigned char *)"", body.length);
    for (;;) {
        g_auto(yaml_event_t) event = { 0 };
        if (!yaml_parser_parse(&parser, &event))
            return refuse_syntax(&parser, body, faults, err);
        if (event.type == YAML_STREAM_END_EVENT)
            return DW_OK;
        DW_TRY(take(&it, &event, err));
    }
}
