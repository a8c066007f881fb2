#include "scheduler/model/json/elements.h"

#include "scheduler/model/json/scanner.h"

typedef struct {
    const char *start;
    unsigned limit;
    GArray *elements;
} finder;

static bool add(const finder *it, const char *start, const char *end)
{
    dw_element element = { (uint32_t)(start - it->start), (uint32_t)(end - start) };
    return g_array_append_val(it->elements, element)->len <= it->limit;
}

static bool take_element(dw_scanner *scanner, dw_extent name G_GNUC_UNUSED, void *context)
{
    dw_scanner_peek(scanner);
    const char *start = scanner->at;
    return dw_scanner_value(scanner) && add(context, start, scanner->at);
}

static void take_lines(const finder *it, const char *at, const char *end)
{
    for (bool has_room = true; has_room && at < end;) {
        const char *line_end = memchr(at, '\n', end - at) ?: end, *first = at;
        while (first < line_end && g_ascii_isspace(*first))
            first++;
        if (first < line_end)
            has_room = add(it, at, line_end - (line_end[-1] == '\r'));
        at = line_end + (line_end < end);
    }
}

dw_status dw_find_elements(GBytes *list, bool by_lines, unsigned limit, GArray *elements,
                           dw_error *err)
{
    finder it = { g_bytes_get_data(list, NULL) ?: "", limit, elements };
    dw_scanner scanner = dw_scanner_start(dw_json_body(it.start, g_bytes_get_size(list)));
    bool is_valid = true;
    if (by_lines)
        take_lines(&it, scanner.at, scanner.end);
    else if (dw_scanner_peek(&scanner) == '[')
        is_valid = dw_scanner_items(&scanner, take_element, &it) && dw_scanner_end(&scanner);
    else if (dw_scanner_peek(&scanner) != -1)
        return dw_fail(err, DW_MALFORMED,
                       "\"each\" was handed no JSON array; for a list with one item on each line, "
                       "say \"each\":{\"lines\":true}");
    if (elements->len > limit)
        return dw_fail(err, DW_TOO_LARGE, "\"each\" was handed more than %u items", limit);
    if (!is_valid)
        return dw_fail(err, DW_MALFORMED, "the array for \"each\" is no valid JSON at byte %td",
                       scanner.at - it.start + 1);
    return DW_OK;
}
