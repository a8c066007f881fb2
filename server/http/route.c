#include "server/http/route.h"

#include "scheduler/model/json/nearest.h"
#include "scheduler/model/names.h"

static const char *const repeatable_params[] = { "label", "state", NULL };

static bool path_fits(const char *path, const dw_target *target, const char **args)
{
    for (int i = 0; i < target->segment_count; i++) {
        if (*path++ != '/')
            return false;
        const char *segment = target->segments[i];
        size_t length = strcspn(path, "/");
        if (*path == '{' && *segment)
            *args++ = segment;
        else if (strncmp(path, segment, length) != 0 || segment[length])
            return false;
        path += length;
    }
    return *path == '\0';
}

const dw_route *dw_route_find(dw_routes routes, const char *method, const dw_target *target,
                              const char *args[DW_ROUTE_ARGS_MAX])
{
    if (g_strcmp0(method, "HEAD") == 0)
        method = "GET";
    for (const dw_route *route = routes.rows; route < routes.rows + routes.count; route++) {
        if ((!method || strcmp(method, route->method) == 0) && path_fits(route->path, target, args))
            return route;
    }
    return NULL;
}

char *dw_route_methods(dw_routes routes, const dw_target *target)
{
    static const char *const methods[] = { "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE" };
    const char *args[DW_ROUTE_ARGS_MAX];
    GString *allowed = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (dw_route_find(routes, methods[i], target, args))
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", methods[i]);
    }
    return g_string_free(allowed, false);
}

static dw_status refuse_unknown(const dw_route *route, const char *name, dw_error *err)
{
    if (!route->params)
        return dw_refuse(err, DW_INVALID, "unknown_parameter",
                         "unknown query parameter \"%s\"; %s %s takes none", name, route->method,
                         route->path);
    g_autofree char *message = dw_unknown_name_message("query parameter", name, route->params);
    return dw_refuse(err, DW_INVALID, "unknown_parameter", "%s", message);
}

static bool repeats_an_earlier(const dw_target *target, int index)
{
    for (int i = 0; i < index; i++) {
        if (g_str_equal(target->params[i].name, target->params[index].name))
            return true;
    }
    return false;
}

dw_status dw_route_check_params(const dw_route *route, const dw_target *target, dw_error *err)
{
    for (int i = 0; i < target->param_count && !route->ignores_query; i++) {
        const char *name = target->params[i].name;
        if (!route->params || !g_strv_contains(route->params, name))
            return refuse_unknown(route, name, err);
        if (!*target->params[i].value)
            return dw_refuse(err, DW_INVALID, "empty_parameter",
                             "the query parameter \"%s\" is empty; give it a value or leave it out",
                             name);
        if (repeats_an_earlier(target, i) && !g_strv_contains(repeatable_params, name))
            return dw_refuse(err, DW_INVALID, "repeated_parameter",
                             "the query parameter \"%s\" is given twice; give it once", name);
    }
    return DW_OK;
}

bool dw_route_is_public(const dw_route *route, const char *const args[DW_ROUTE_ARGS_MAX])
{
    return route->access == DW_ACCESS_PUBLIC ||
           (route->takes_secret_lease && dw_secret_lease_parse(args[0], &(int64_t){ 0 }));
}
