#include "server/sets/yaml.h"

#include "server/sets/shape.h"
#include "server/sets/yaml_scalar.h"

/* How many values aliases and merges may make of a file: these, and so many for each of its own. */
#define VISITS_FREE 200000
#define VISITS_FOR_A_NODE 20
#define VISITS_MAX 16000000

typedef struct {
    GString *out;
    int line, depth;
    int64_t visits_left;
    bool is_own_map; /* Its members are being listed, and not those of one that it merges in. */
    dw_faults *faults;
} writer;

typedef struct {
    const dw_yaml_node *key, *value;
} member;

static const dw_yaml_node *resolve(const dw_yaml_node *node)
{
    return node->kind == DW_YAML_ALIAS ? node->first : node;
}

static dw_status visit(writer *it, dw_error *err)
{
    if (--it->visits_left < 0 || it->out->len > DW_SET_BYTES_MAX)
        return dw_yaml_refuse(it->faults, err, DW_TOO_LARGE, it->line,
                              "with its aliases written out, the set is too large; use `defaults`, "
                              "or split the file");
    if (it->depth > DW_JSON_DEPTH_MAX)
        return dw_yaml_refuse(it->faults, err, DW_TOO_LARGE, it->line,
                              "with its aliases written out, it nests deeper than %d",
                              DW_JSON_DEPTH_MAX);
    return DW_OK;
}

static bool is_merge(const dw_yaml_node *key)
{
    return key->is_plain && g_str_equal(key->text, "<<");
}

// NOLINTBEGIN(misc-no-recursion): visit() bounds the depth.
static dw_status list_members(writer *it, const dw_yaml_node *map, GArray *members,
                              GHashTable *seen, dw_error *err);

static dw_status list_merged(writer *it, const dw_yaml_node *value, GArray *members,
                             GHashTable *seen, dw_error *err)
{
    bool is_list = resolve(value)->kind == DW_YAML_LIST;
    it->depth++;
    for (const dw_yaml_node *each = is_list ? resolve(value)->first : value; each;
         each = is_list ? each->next : NULL) {
        if (resolve(each)->kind != DW_YAML_MAP)
            return dw_yaml_refuse(it->faults, err, DW_INVALID, value->line,
                                  "<< takes a map, as in `<<: *name`, or a list of them");
        DW_TRY(visit(it, err));
        DW_TRY(list_members(it, resolve(each), members, seen, err));
    }
    it->depth--;
    return DW_OK;
}

/* A map's own members go before those that it merges in. `seen` has the node of each key. */
static dw_status list_members(writer *it, const dw_yaml_node *map, GArray *members,
                              GHashTable *seen, dw_error *err)
{
    for (const dw_yaml_node *at = map->first; at; at = at->next->next) {
        const dw_yaml_node *key = resolve(at);
        DW_TRY(visit(it, err));
        if (key->kind != DW_YAML_SCALAR)
            return dw_yaml_refuse(
                it->faults, err, DW_INVALID, at->line,
                "a key must be text; put quotes around a value that starts with { or [");
        const dw_yaml_node *earlier = g_hash_table_lookup(seen, key->text);
        if (earlier && it->is_own_map)
            return dw_yaml_refuse(it->faults, err, DW_INVALID, at->line,
                                  "\"%.100s\" is also on line %d%s", key->text, earlier->line,
                                  it->depth > 1 ? "; is a dash missing before it?" : "");
        if (!earlier && !is_merge(key)) {
            g_hash_table_insert(seen, (char *)key->text, (void *)at);
            g_array_append_vals(members, &(member){ key, at->next }, 1);
        }
    }
    it->is_own_map = false;
    for (const dw_yaml_node *at = map->first; at; at = at->next->next) {
        if (is_merge(resolve(at)))
            DW_TRY(list_merged(it, at->next, members, seen, err));
    }
    return DW_OK;
}

static dw_status write_value(writer *it, const dw_yaml_node *node, const dw_shape *shape,
                             bool may_be_null, dw_error *err);

static dw_status write_member(writer *it, member pair, const dw_shape *map, dw_error *err)
{
    const dw_shape *field = map ? g_hash_table_lookup(map->fields, pair.key->text) : NULL;
    const dw_shape *shape = field ?: map ? map->others : NULL;
    const dw_yaml_node *value = resolve(pair.value);
    dw_yaml_write_scalar(it->out, pair.key, DW_TAKES_TEXT);
    g_string_append_c(it->out, ':');
    /* A section from which all has been commented out is empty, and not absent. */
    if (it->depth == 1 && field && dw_yaml_is_null(value)) {
        g_string_append(it->out, field->types & DW_TAKES_LIST ? "[]" : "{}");
        return DW_OK;
    }
    bool is_home = field && g_str_equal(pair.key->text, "cwd") && dw_yaml_is_null(value) &&
                   *value->text == '~';
    return write_value(it, pair.value, shape, field && !is_home, err);
}

static dw_status write_map(writer *it, const dw_yaml_node *map, const dw_shape *shape,
                           dw_error *err)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(member));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    it->is_own_map = true;
    DW_TRY(list_members(it, map, members, seen, err));
    g_string_append_c(it->out, '{');
    for (guint i = 0; i < members->len; i++) {
        g_string_append(it->out, i ? "," : "");
        DW_TRY(write_member(it, g_array_index(members, member, i), shape, err));
    }
    g_string_append_c(it->out, '}');
    return DW_OK;
}

static dw_status write_list(writer *it, const dw_yaml_node *list, const dw_shape *shape,
                            dw_error *err)
{
    g_string_append_c(it->out, '[');
    for (const dw_yaml_node *item = list->first; item; item = item->next) {
        DW_TRY(write_value(it, item, shape ? shape->others : NULL, false, err));
        g_string_append(it->out, item->next ? "," : "");
    }
    g_string_append_c(it->out, ']');
    return DW_OK;
}

/* Among arguments, variables and labels, `null` and `~` are text like any other. */
static dw_status write_value(writer *it, const dw_yaml_node *node, const dw_shape *shape,
                             bool may_be_null, dw_error *err)
{
    DW_TRY(visit(it, err));
    for (; it->line < node->line; it->line++)
        g_string_append_c(it->out, '\n');
    node = resolve(node);
    unsigned types = shape ? shape->types : 0;
    if (dw_yaml_is_null(node) && (may_be_null || !(types & DW_TAKES_TEXT))) {
        g_string_append(it->out, "null");
        return DW_OK;
    }
    if (node->kind == DW_YAML_SCALAR)
        return dw_yaml_write_scalar(it->out, node, types)
                   ? DW_OK
                   : dw_yaml_refuse(it->faults, err, DW_INVALID, node->line,
                                    "JSON has no number %s; put quotes around it", node->text);
    it->depth++;
    DW_TRY((node->kind == DW_YAML_MAP ? write_map : write_list)(it, node, shape, err));
    it->depth--;
    return DW_OK;
}
// NOLINTEND(misc-no-recursion)

/* NULL if there is none. `line` becomes that of its key, or of the item. */
static const dw_yaml_node *find_inside(const dw_yaml_node *node, const char *step, int *line)
{
    guint64 index = 0;
    bool is_map = node->kind == DW_YAML_MAP;
    if (!is_map && (node->kind != DW_YAML_LIST ||
                    !g_ascii_string_to_unsigned(step, 10, 0, G_MAXINT, &index, NULL)))
        return NULL;
    for (const dw_yaml_node *at = node->first; at; at = is_map ? at->next->next : at->next) {
        if (is_map ? at->kind == DW_YAML_SCALAR && g_str_equal(at->text, step) : index-- == 0) {
            *line = at->line;
            return is_map ? at->next : at;
        }
    }
    return NULL;
}

/* A fault has the line of its job so far, and gets that of its field. */
static void find_lines(const dw_yaml_tree *tree, dw_faults *faults, dw_error *err)
{
    for (guint i = 0; faults->kept && i < faults->kept->len; i++) {
        dw_fault *fault = &g_array_index(faults->kept, dw_fault, i);
        g_auto(GStrv) steps = g_strsplit(fault->pointer, "/", -1);
        const dw_yaml_node *node = tree->root;
        g_assert(node);
        fault->line = fault->line ?: node->line;
        fault->column = 0;
        for (guint k = 1; node && k < g_strv_length(steps); k++)
            node = find_inside(node, steps[k], &fault->line);
    }
    if (err->status == DW_INVALID && faults->count > 0)
        err->status = dw_faults_status_by_line(faults, DW_INVALID, err);
}

static dw_status write_json(const dw_yaml_tree *tree, GString *out, dw_faults *faults,
                            dw_error *err)
{
    if (!tree->root || tree->root->kind != DW_YAML_MAP)
        return dw_yaml_refuse(
            faults, err, DW_INVALID, tree->root ? tree->root->line : 1,
            "a set starts with a section, such as `jobs:`, and the list of jobs below that");
    writer it = { out, 1,
                  .visits_left =
                      MIN(VISITS_FREE + (int64_t)tree->nodes->len * VISITS_FOR_A_NODE, VISITS_MAX),
                  .faults = faults };
    return write_value(&it, tree->root, dw_shape_of_set(), false, err);
}

dw_status dw_read_set(const char *name, dw_json_span body, dw_set_terms terms, dw_set **set,
                      dw_faults *faults, dw_error *err)
{
    if (terms.format != DW_SET_YAML)
        return dw_parse_set(name, body, terms, set, faults, err);
    g_auto(dw_yaml_tree) tree = { 0 };
    g_autoptr(GString) json = g_string_new(NULL);
    DW_TRY(dw_yaml_read(body, &tree, faults, err));
    DW_TRY(write_json(&tree, json, faults, err));
    if (dw_parse_set(name, dw_json_body(json->str, json->len), terms, set, faults, err) != DW_OK) {
        find_lines(&tree, faults, err);
        return err->status;
    }
    g_ptr_array_add((*set)->texts, g_string_free(g_steal_pointer(&json), false));
    return DW_OK;
}

bool dw_set_looks_like_yaml(dw_json_span body)
{
    g_autoptr(GRegex) section = g_regex_new("(^|\r) *(jobs|defaults|pools|alerts|calendars) *:",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return body.length > 0 &&
           g_regex_match_full(section, body.text, (gssize)body.length, 0, 0, NULL, NULL);
}
