/* Shapes of value that several parts of a job have. */
#include "scheduler/model/parse/parts.h"

#include <string.h>

void *dw_spec_own(dw_spec *spec, void *memory)
{
    g_ptr_array_add(spec->allocations, memory);
    return memory;
}

bool dw_refuse_secret(const dw_place *at, const json_t *value)
{
    if (!json_object_get(value, "secret"))
        return false;
    dw_fault_at(at, "{\"secret\":...} is not built yet in this version; give the value as text");
    return true;
}

const dw_pair *dw_read_pairs(const dw_place *at, json_t *map, dw_pair_check *check, dw_spec *spec,
                             size_t *count)
{
    *count = 0;
    if (!map || !dw_expect_type(at, map, JSON_OBJECT))
        return NULL;
    dw_pair *pairs = dw_spec_own(spec, g_new(dw_pair, json_object_size(map)));
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (map, next, name, value) {
        const dw_place *member = DW_MEMBER(at, name);
        if (json_is_null(value)) {
            json_object_del(map, name);
        } else if (!dw_refuse_secret(member, value) && dw_expect_text(member, value)) {
            check(member, name, json_string_value(value));
            pairs[(*count)++] = (dw_pair){ name, json_string_value(value) };
        }
    }
    return pairs;
}

int dw_pick_one(const dw_place *at, const json_t *object, const char *const *names,
                const char *advice)
{
    int first = -1;
    for (int i = 0; names[i]; i++) {
        if (!dw_states(object, names[i]))
            continue;
        if (first < 0)
            first = i;
        else
            dw_fault_at(DW_MEMBER(at, names[i]), "cannot stand beside \"%s\"; %s", names[first],
                        advice);
    }
    return first;
}

dw_status dw_check_name(const char *noun, const char *name, dw_error *err)
{
    size_t length = 0;
    while (g_ascii_isalnum(name[length]) ||
           (length > 0 && name[length] && strchr("._:@+=-", name[length])))
        length++;
    if (length > 0 && length <= DW_NAME_LENGTH_MAX && !name[length])
        return DW_OK;
    return dw_fail(err, DW_INVALID,
                   "%s must be 1 to %d of A-Z, a-z, 0-9 and ._:@+=-, starting with a letter or a "
                   "digit; got \"%.64s\"",
                   noun, DW_NAME_LENGTH_MAX, name);
}
