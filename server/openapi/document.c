#include "server/openapi/document.h"

#include "server/embedded.h"
#include "server/http/auth.h"

typedef struct {
    json_t *parts; /* By their files' paths. */
    json_t *document;
} builder;

static json_t *common_part(const builder *b)
{
    return json_object_get(b->parts, "/common.json");
}

static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static json_t *content_of(const char *body)
{
    if (!strchr(body, '/'))
        return json_pack("{s{s{ss}}}", "application/json", "schema", "$ref", body);
    const char *type = g_str_has_suffix(body, "json") ? "object" : "string";
    return json_pack("{s{s{ss}}}", body, "schema", "type", type);
}

static json_t *request_body_of(const json_t *about)
{
    const char *needed = text_of(about, "takes"), *other = text_of(about, "also_takes");
    const char *body = needed ?: text_of(about, "may_take");
    if (!body)
        return NULL;
    json_t *content = content_of(body);
    if (other)
        json_object_update_new(content, content_of(other));
    return json_pack("{sb so}", "required", needed != NULL, "content", content);
}

static json_t *page_of(const char *item)
{
    return json_pack("{ss s{s{s{ss s[ss] s{s{ss s{ss}} s{s[ss]} s{ss}}}}}}", "description",
                     "A page", "content", "application/json", "schema", "type", "object",
                     "required", "items", "next", "properties", "items", "type", "array", "items",
                     "$ref", item, "next", "type", "string", "null", "total", "type", "integer");
}

static json_t *responses_of(const json_t *about)
{
    json_t *responses = json_object(), *body = NULL;
    const char *status = NULL;
    json_object_foreach (json_object_get(about, "gives"), status, body) {
        const char *description = g_str_equal(status, "201") ? "Created" : "OK";
        json_object_set_new(responses, status,
                            json_pack("{ss so}", "description", description, "content",
                                      content_of(json_string_value(body))));
    }
    if (text_of(about, "lists"))
        json_object_set_new(responses, "200", page_of(text_of(about, "lists")));
    json_object_set_new(responses, "default",
                        json_pack("{ss}", "$ref", "#/components/responses/Problem"));
    return responses;
}

static void add_path_parameters(json_t *parameters, const char *path)
{
    for (const char *brace = strchr(path, '{'); brace; brace = strchr(brace + 1, '{'))
        json_array_append_new(parameters, json_pack("{ss% ss sb s{ss}}", "name", brace + 1,
                                                    strcspn(brace + 1, "}"), "in", "path",
                                                    "required", true, "schema", "type", "string"));
}

static dw_status add_parameter(const builder *b, const json_t *part, const char *name,
                               json_t *parameters, dw_error *err)
{
    json_t *about = json_object_get(json_object_get(part, "parameters"), name)
                        ?: json_object_get(json_object_get(common_part(b), "parameters"), name);
    if (!about)
        return dw_fail(err, DW_FAILED, "the parameter %s is missing from server/openapi", name);
    json_t *parameter = json_pack("{ss ss}", "name", name, "in", "query");
    json_object_update(parameter, about);
    json_array_append_new(parameters, parameter);
    return DW_OK;
}

static dw_status list_parameters(const builder *b, const json_t *part, const json_t *about,
                                 const dw_route *route, json_t *parameters, dw_error *err)
{
    add_path_parameters(parameters, route->path);
    for (const char *const *name = route->params; name && *name; name++)
        DW_TRY(add_parameter(b, part, *name, parameters, err));
    size_t i = 0;
    json_t *header = NULL;
    json_array_foreach (json_object_get(about, "headers"), i, header) {
        DW_TRY(add_parameter(b, part, json_string_value(header), parameters, err));
    }
    return DW_OK;
}

static json_t *security_of(const dw_route *route)
{
    if (route->access == DW_ACCESS_PUBLIC)
        return json_array();
    const char *role = dw_role_words[dw_least_role(route->access)];
    return json_pack("[{s[s]} {s[s]}]", "bearer", role, "apiKey", role);
}

static dw_status add_operation(const builder *b, const json_t *part, const json_t *about,
                               const dw_route *route, dw_error *err)
{
    json_auto_t *parameters = json_array();
    DW_TRY(list_parameters(b, part, about, route, parameters, err));
    g_autofree char *method = g_ascii_strdown(route->method, -1);
    json_t *operation =
        json_pack("{ss ss s[s] so sO so* so}", "operationId", text_of(about, "name"), "summary",
                  text_of(about, "summary"), "tags", text_of(part, "tag"), "security",
                  security_of(route), "parameters", parameters, "requestBody",
                  request_body_of(about), "responses", responses_of(about));
    json_auto_t *addition = json_pack("{s{s{so}}}", "paths", route->path, method, operation);
    json_object_update_recursive(b->document, addition);
    return DW_OK;
}

/* Takes the route's description out of its part, so that those without a route are left. */
static dw_status add_route(const builder *b, const dw_route *route, dw_error *err)
{
    g_autofree char *name = g_strjoin(" ", route->method, route->path, NULL);
    const char *path = NULL;
    json_t *part = NULL;
    json_object_foreach (b->parts, path, part) {
        json_t *operations = json_object_get(part, "operations");
        json_auto_t *about = json_incref(json_object_get(operations, name));
        if (json_object_del(operations, name) == 0)
            return add_operation(b, part, about, route, err);
    }
    return dw_fail(err, DW_FAILED, "the route %s is missing from server/openapi", name);
}

static dw_status add_part(const builder *b, const json_t *part, dw_error *err)
{
    void *left = json_object_iter(json_object_get(part, "operations"));
    if (left)
        return dw_fail(err, DW_FAILED, "%s is described, but no route", json_object_iter_key(left));
    if (text_of(part, "tag"))
        json_array_append_new(json_object_get(b->document, "tags"),
                              json_pack("{ss ss}", "name", text_of(part, "tag"), "description",
                                        text_of(part, "about")));
    json_auto_t *addition =
        json_pack("{s{sO}}", "components", "schemas", json_object_get(part, "schemas"));
    json_object_update_recursive(b->document, addition);
    return DW_OK;
}

static json_t *names_of(json_t *object)
{
    json_t *names = json_array(), *value = NULL;
    const char *name = NULL;
    json_object_foreach (object, name, value) {
        json_array_append_new(names, json_string(name));
    }
    return names;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of our own files.
static void expand_shorthands(json_t *value, const char *home)
{
    const char *name = text_of(value, "$ref");
    if (name && name[0] != '#')
        json_object_set_new(value, "$ref", json_sprintf("#/%s/%s", home, name));
    if (text_of(value, "required"))
        json_object_set_new(value, "required", names_of(json_object_get(value, "properties")));

    size_t i = 0;
    json_t *inner = NULL;
    json_array_foreach (value, i, inner) {
        expand_shorthands(inner, home);
    }
    json_object_foreach (value, name, inner) {
        expand_shorthands(inner, home);
    }
}

static dw_status read_parts(json_t *parts, dw_error *err)
{
    for (const dw_embedded_file *file = dw_openapi_files; file->path; file++) {
        json_error_t error;
        json_t *part = json_loadb(file->text, file->size, JSON_REJECT_DUPLICATES, &error);
        if (json_object_set_new(parts, file->path, part) != 0)
            return dw_fail(err, DW_FAILED, "%s, line %d: %s", file->path, error.line, error.text);
    }
    return DW_OK;
}

dw_status dw_openapi_document(dw_routes routes, json_t **document, dw_error *err)
{
    json_auto_t *parts = json_object();
    DW_TRY(read_parts(parts, err));
    builder b = { .parts = parts };
    b.document = json_object_get(common_part(&b), "document");
    json_auto_t *addition = json_pack("{s{ss} s[]}", "info", "version", DW_VERSION, "tags");
    json_object_update_recursive(b.document, addition);

    for (const dw_route *route = routes.rows; route < routes.rows + routes.count; route++) {
        if (!route->ignores_query) /* The dashboard's files are no part of the API. */
            DW_TRY(add_route(&b, route, err));
    }
    const char *path = NULL;
    json_t *part = NULL;
    json_object_foreach (parts, path, part) {
        DW_TRY(add_part(&b, part, err));
    }
    expand_shorthands(b.document, "components/schemas");
    *document = json_incref(b.document);
    return DW_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of our own files.
static void gather_named(json_t *value, const json_t *all, json_t *gathered)
{
    const char *name = text_of(value, "$ref");
    if (name && !json_object_get(gathered, name)) {
        json_object_set(gathered, name, json_object_get(all, name));
        gather_named(json_object_get(all, name), all, gathered);
    }
    size_t i = 0;
    json_t *inner = NULL;
    json_array_foreach (value, i, inner)
        gather_named(inner, all, gathered);
    json_object_foreach (value, name, inner)
        gather_named(inner, all, gathered);
}

/* Lists the fields of an object, with those of its parts. `parts` gets the names of the parts. */
static json_t *list_fields(json_t *object, const json_t *definitions, json_t *parts)
{
    json_t *fields = names_of(json_object_get(object, "properties")), *part = NULL;
    size_t i = 0;
    json_array_foreach (json_object_get(object, "allOf"), i, part) {
        const char *name = text_of(part, "$ref");
        json_t *whole = name ? json_object_get(definitions, name) : part;
        json_auto_t *more = names_of(json_object_get(whole, "properties"));
        json_array_extend(fields, more);
        if (name)
            json_object_set(parts, name, whole);
    }
    return fields;
}

/* The API's description leaves room for new fields, but an editor should point at a typo. */
static void refuse_unknown_fields(json_t *schema, json_t *definitions)
{
    json_auto_t *parts = json_object();
    const char *name = NULL;
    json_t *each = NULL;
    json_object_foreach (definitions, name, each) {
        json_auto_t *fields = list_fields(each, definitions, parts);
        if (json_array_size(fields) > 0)
            json_object_set_new(each, "propertyNames", json_pack("{sO}", "enum", fields));
    }
    json_object_foreach (parts, name, each)
        json_object_del(each, "propertyNames");
    json_object_set_new(schema, "propertyNames",
                        json_pack("{s[{so} {ss}]}", "anyOf", "enum",
                                  list_fields(schema, definitions, parts), "pattern",
                                  "^(x-|\\$schema$|name$)"));
}

json_t *dw_set_schema(void)
{
    json_auto_t *parts = json_object(), *all = json_object();
    dw_error err;
    dw_status status = read_parts(parts, &err);
    g_assert(status == DW_OK);
    const char *path = NULL;
    json_t *part = NULL;
    json_object_foreach (parts, path, part)
        json_object_update(all, json_object_get(part, "schemas"));
    json_t *schema = json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "A set of duewheel jobs");
    json_t *definitions = json_object();
    json_object_update(schema, json_object_get(all, "Set"));
    gather_named(schema, all, definitions);
    refuse_unknown_fields(schema, definitions);
    json_object_set_new(schema, "definitions", definitions);
    expand_shorthands(schema, "definitions");
    return schema;
}
