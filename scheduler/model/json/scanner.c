#include "scheduler/model/json/scanner.h"

#include <string.h>

dw_scanner dw_scanner_start(dw_json_span span)
{
    return (dw_scanner){ .span = span, .at = span.text, .end = span.text + span.length };
}

static bool expect(dw_scanner *scanner, const char *what)
{
    scanner->expected = what;
    return false;
}

static int current(const dw_scanner *scanner)
{
    return scanner->at < scanner->end ? (unsigned char)*scanner->at : -1;
}

static bool take(dw_scanner *scanner, char c)
{
    bool found = current(scanner) == c;
    scanner->at += found;
    return found;
}

int dw_scanner_peek(dw_scanner *scanner)
{
    int c = current(scanner);
    for (; c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = current(scanner)) {
        scanner->at++;
        scanner->spaces++;
    }
    return c;
}

static bool take_token(dw_scanner *scanner, char c)
{
    dw_scanner_peek(scanner);
    return take(scanner, c);
}

static bool scan_digits(dw_scanner *scanner)
{
    const char *start = scanner->at;
    while (scanner->at < scanner->end && g_ascii_isdigit(*scanner->at))
        scanner->at++;
    return scanner->at > start || expect(scanner, "a digit");
}

static bool scan_number(dw_scanner *scanner)
{
    take(scanner, '-');
    if (!take(scanner, '0') && !scan_digits(scanner))
        return false;
    if (g_ascii_isdigit(current(scanner)))
        return expect(scanner, "a number without a leading zero");
    if (take(scanner, '.') && !scan_digits(scanner))
        return false;
    if (!take(scanner, 'e') && !take(scanner, 'E'))
        return true;
    if (!take(scanner, '+'))
        take(scanner, '-');
    return scan_digits(scanner);
}

static bool scan_escape(dw_scanner *scanner)
{
    if (take(scanner, 'u')) {
        for (int i = 0; i < 4; i++, scanner->at++)
            if (!g_ascii_isxdigit(current(scanner)))
                return expect(scanner, "four hex digits after \\u");
        return true;
    }
    if (current(scanner) <= 0 || !strchr("\"\\/bfnrt", *scanner->at))
        return expect(scanner, "an escape such as \\n (a backslash itself is \\\\)");
    scanner->at++;
    return true;
}

static bool scan_wide_character(dw_scanner *scanner)
{
    if (!g_unichar_validate(g_utf8_get_char_validated(scanner->at, scanner->end - scanner->at)))
        return expect(scanner, "text in UTF-8");
    scanner->at = g_utf8_next_char(scanner->at);
    return true;
}

static bool scan_string(dw_scanner *scanner)
{
    scanner->at++;
    while (true) {
        scanner->at = dw_skip_plain_characters(scanner->at, scanner->end);
        if (take(scanner, '"'))
            return true;
        if (current(scanner) < ' ')
            return expect(scanner,
                          "a closing quote (in text, write line ends and tabs as \\n, \\t)");
        if (!(take(scanner, '\\') ? scan_escape(scanner) : scan_wide_character(scanner)))
            return false;
    }
}

static bool scan_word(dw_scanner *scanner, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, word, length) != 0)
        return expect(scanner, "a value");
    scanner->at += length;
    return true;
}

bool dw_scanner_members(dw_scanner *scanner, dw_scanner_step *step, void *context)
{
    scanner->at++;
    if (take_token(scanner, '}'))
        return true;
    do {
        if (dw_scanner_peek(scanner) != '"')
            return expect(scanner, "a name in double quotes");
        dw_extent name = { .start = scanner->at };
        if (!scan_string(scanner))
            return false;
        name.end = scanner->at;
        if (!take_token(scanner, ':'))
            return expect(scanner, "':'");
        if (!step(scanner, name, context))
            return false;
    } while (take_token(scanner, ','));
    return take(scanner, '}') || expect(scanner, "',' or '}'");
}

bool dw_scanner_items(dw_scanner *scanner, dw_scanner_step *step, void *context)
{
    scanner->at++;
    if (take_token(scanner, ']'))
        return true;
    do {
        if (!step(scanner, (dw_extent){ 0 }, context))
            return false;
    } while (take_token(scanner, ','));
    return take(scanner, ']') || expect(scanner, "',' or ']'");
}

json_t *dw_scanner_decode_name(dw_extent name)
{
    return json_loadb(name.start, name.end - name.start, JSON_DECODE_ANY, NULL);
}

bool dw_scanner_container(dw_scanner *scanner, dw_scanner_step *step, void *context)
{
    if (scanner->depth == DW_JSON_DEPTH_MAX)
        return expect(scanner, "nesting of at most " G_STRINGIFY(DW_JSON_DEPTH_MAX) " levels");
    scanner->depth++;
    bool is_valid = *scanner->at == '{' ? dw_scanner_members(scanner, step, context)
                                        : dw_scanner_items(scanner, step, context);
    scanner->depth--;
    return is_valid;
}

static bool skip_child(dw_scanner *scanner, dw_extent name G_GNUC_UNUSED,
                       void *context G_GNUC_UNUSED)
{
    return dw_scanner_value(scanner);
}

bool dw_scanner_value(dw_scanner *scanner)
{
    int c = dw_scanner_peek(scanner);
    switch (c) {
    case '{':
    case '[':
        return dw_scanner_container(scanner, skip_child, NULL);
    case '"':
        return scan_string(scanner);
    case 't':
        return scan_word(scanner, "true");
    case 'f':
        return scan_word(scanner, "false");
    case 'n':
        return scan_word(scanner, "null");
    default:
        return c == '-' || g_ascii_isdigit(c) ? scan_number(scanner) : expect(scanner, "a value");
    }
}

bool dw_scanner_end(dw_scanner *scanner)
{
    return dw_scanner_peek(scanner) == -1 || expect(scanner, "nothing more");
}
