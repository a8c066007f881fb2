#include "server/sets/shape.h"

#include "server/openapi/document.h"

#include <pthread.h>

static dw_shape *new_shape(void)
{
    return g_memdup2(&(dw_shape){ .fields = g_hash_table_new(g_str_hash, g_str_equal) },
                     sizeof(dw_shape));
}

static unsigned type_named(const json_t *name)
{
    static const struct {
        const char *name;
        unsigned type;
    } types[] = {
        { "string", DW_TAKES_TEXT },  { "integer", DW_TAKES_NUMBER }, { "number", DW_TAKES_NUMBER },
        { "boolean", DW_TAKES_BOOL }, { "array", DW_TAKES_LIST },     { "object", DW_TAKES_MAP },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_strcmp0(json_string_value(name), types[i].name) == 0)
            return types[i].type;
    }
    return 0;
}

static dw_shape *field_of(const dw_shape *shape, const char *name)
{
    if (!g_hash_table_contains(shape->fields, name))
        g_hash_table_insert(shape->fields, g_strdup(name), new_shape());
    return g_hash_table_lookup(shape->fields, name);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own schemas.
static void allow(dw_shape *shape, const json_t *schema, const json_t *named)
{
    const char *name = json_string_value(json_object_get(schema, "$ref"));
    if (name)
        allow(shape, json_object_get(named, strrchr(name, '/') + 1), named);
    json_t *type = json_object_get(schema, "type"), *each = NULL;
    size_t i = 0;
    shape->types |= type_named(type);
    json_array_foreach (type, i, each)
        shape->types |= type_named(each);
    json_array_foreach (json_object_get(schema, "allOf") ?: json_object_get(schema, "anyOf"), i,
                        each)
        allow(shape, each, named);
    json_object_foreach (json_object_get(schema, "properties"), name, each)
        allow(field_of(shape, name), each, named);
    each = json_object_get(schema, "items") ?: json_object_get(schema, "additionalProperties");
    if (each) {
        shape->others = shape->others ?: new_shape();
        allow(shape->others, each, named);
    }
}

static dw_shape *of_set;

static void draw(void)
{
    json_auto_t *schema = dw_set_schema();
    of_set = new_shape();
    allow(of_set, schema, json_object_get(schema, "definitions"));
}

const dw_shape *dw_shape_of_set(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, draw);
    return of_set;
}
