/* Says where a text stops being JSON, and what its writer probably did. */
#include "scheduler/model/json/scanner.h"

#include <string.h>

dw_json_span dw_span_from(dw_json_span span, const char *at)
{
    span.length -= at - span.text;
    for (const char *end; (end = memchr(span.text, '\n', at - span.text)); span.text = end + 1) {
        span.line++;
        span.column = 1;
    }
    for (; span.text < at; span.text++)
        span.column += (*span.text & 0xC0) != 0x80;
    return span;
}

dw_status dw_malformed_at(dw_json_span where, const char *problem, dw_faults *faults, dw_error *err)
{
    dw_error_set(err, DW_MALFORMED, NULL, NULL, "invalid JSON at line %d, column %d: %s",
                 where.line, where.column, problem);
    dw_faults_add_error(faults, err, where.line, where.column);
    return DW_MALFORMED;
}

static char *describe_start(dw_json_span rest)
{
    if (rest.length == 0)
        return g_strdup("the end");
    if (*rest.text == '\n' || *rest.text == '\r')
        return g_strdup("the end of the line");
    gunichar c = g_utf8_get_char_validated(rest.text, (gssize)rest.length);
    if (!g_unichar_validate(c) || g_unichar_iscntrl(c))
        return g_strdup_printf("the byte 0x%02X", (unsigned char)*rest.text);
    if (!g_unichar_isgraph(c) && c != ' ')
        return g_strdup_printf("the invisible character U+%04X", c);
    return g_strdup_printf("'%.*s'", (int)(g_utf8_next_char(rest.text) - rest.text), rest.text);
}

static bool starts_with(dw_json_span span, const char *start)
{
    return span.length >= strlen(start) && memcmp(span.text, start, strlen(start)) == 0;
}

static bool follows_comma(const dw_scanner *scanner)
{
    const char *before = scanner->at;
    while (before > scanner->span.text && g_ascii_isspace(before[-1]))
        before--;
    return before > scanner->span.text && before[-1] == ',';
}

static const char *hint_for(const dw_scanner *scanner, dw_json_span rest)
{
    static const char *const hints[][2] = {
        { "'", "; JSON takes double quotes" },
        { "“", "; JSON takes straight double quotes" },
        { "”", "; JSON takes straight double quotes" },
        { "//", "; JSON has no comments" },
        { "/*", "; JSON has no comments" },
        { "#", "; JSON has no comments" },
        { "\xFF\xFE", "; this looks like UTF-16, so save it as UTF-8" },
        { "\xFE\xFF", "; this looks like UTF-16, so save it as UTF-8" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (starts_with(rest, hints[i][0]))
            return hints[i][1];
    if ((starts_with(rest, "}") || starts_with(rest, "]")) && follows_comma(scanner))
        return "; drop the comma before it";
    return "";
}

dw_status dw_scanner_failure(const dw_scanner *scanner, dw_faults *faults, dw_error *err)
{
    dw_json_span rest = dw_span_from(scanner->span, scanner->at);
    g_autofree char *found = describe_start(rest);
    g_autofree char *problem = g_strdup_printf("expected %s, found %s%s", scanner->expected, found,
                                               hint_for(scanner, rest));
    return dw_malformed_at(rest, problem, faults, err);
}
