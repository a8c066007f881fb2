/* The scanner and the writer against jansson, on random and on damaged JSON. */
#include "tests/unit/model/json_support.h"

#include "scheduler/model/json/split.h"

#define SEEDS 8
#define FLAGS (JSON_DECODE_ANY | JSON_ALLOW_NUL)
#define PICK(random, list) ((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

/* One value, with and without white space. */
typedef struct {
    GRand *random;
    GString *loose, *compact;
} sample;

static void emit(sample *s, const char *token)
{
    static const char *const spaces[] = { "", "", "", " ", "\t", "\r\n", "\n  " };
    g_string_append(g_string_append(s->loose, PICK(s->random, spaces)), token);
    g_string_append(s->compact, token);
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` counts down. */
static void emit_value(sample *s, int depth)
{
    static const char *const scalars[] = {
        "null",
        "true",
        "false",
        "0",
        "-0",
        "17",
        "-4.50",
        "1e2",
        "2E-3",
        "0.1e+1",
        "\"\"",
        "\" a b \"",
        "\"\\\\\"",
        "\"\\\" }\"",
        "\"\\u00e9\\n\\/\"",
        "\"é😀\"",
        "\"\\ud83d\\ude00\"",
        "\"\\u0000\"",
    };
    static const char *const names[] = { "\"a\"", "\"task\"", "\"http\"", "\"json\"", "\" \\\"\"" };
    int kind = depth > 0 ? g_rand_int_range(s->random, 0, 3) : 0;
    if (kind == 0) {
        emit(s, PICK(s->random, scalars));
        return;
    }
    int first = g_rand_int_range(s->random, 0, G_N_ELEMENTS(names) + 1);
    emit(s, kind == 1 ? "[" : "{");
    for (int i = first; i < (int)G_N_ELEMENTS(names); i++) {
        emit(s, i > first ? "," : "");
        emit(s, kind == 1 ? "" : names[i]);
        emit(s, kind == 1 ? "" : ":");
        emit_value(s, depth - 1);
    }
    emit(s, kind == 1 ? "]" : "}");
}

static void damage(GRand *random, GString *text)
{
    static const char bytes[] = "{}[]\",:\\ \n0123-+.eEutn\x01\x7F\x80\xC3\xED\xF4\xFF";
    for (int n = g_rand_int_range(random, 1, 4); n > 0 && text->len > 0; n--) {
        int at = g_rand_int_range(random, 0, (int)text->len);
        char byte = bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];
        int how = g_rand_int_range(random, 0, 10);
        if (how == 0)
            g_string_truncate(text, at);
        else if (how < 4)
            g_string_erase(text, at, 1);
        else if (how < 7)
            g_string_insert_c(text, at, byte);
        else
            text->str[at] = byte;
    }
}

TEST_EACH(a_payload_loses_only_its_white_space, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int round = dw_test_size(300, 30000); round > 0; round--) {
        g_autoptr(GString) loose = g_string_new("{\"task\":[");
        g_autoptr(GString) compact = g_string_new(loose->str);
        sample s = { random, loose, compact };
        emit_value(&s, 3);
        emit(&s, "]");
        emit(&s, "}");

        json_auto_t *tree = dw_json_load(loose->str, loose->len, dw_job_verbatim);
        g_autoptr(GString) written = g_string_new(NULL);
        dw_json_tree(written, NULL, tree, dw_job_verbatim);
        ck_assert_str_eq(written->str, compact->str);
    }
}
END_TEST

/* jansson also refuses some of what the grammar allows. */
static bool is_beyond_grammar(const json_error_t *error)
{
    return json_error_code(error) == json_error_numeric_overflow ||
           json_error_code(error) == json_error_null_byte_in_key ||
           strstr(error->text, "invalid Unicode");
}

/* True if the text is JSON. */
static bool compare_with_jansson(const GString *text)
{
    json_error_t error;
    json_auto_t *reference = json_loadb(text->str, text->len, FLAGS, &error);

    /* The splitter is the scanner alone; the copy lets a sanitizer see a read past the end. */
    g_autofree char *copy = g_memdup2(text->str, text->len);
    dw_json_span body = dw_json_body(copy, text->len);
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GArray) spans = NULL;
    dw_error err;
    bool is_valid = dw_json_split_batch(body, &spans, &faults, &err) == DW_OK;
    if (reference || !is_beyond_grammar(&error))
        ck_assert_msg(is_valid == (reference != NULL), "%s", text->str);

    json_auto_t *tree = NULL;
    if (dw_json_parse(body, NULL, &tree, &faults, &err) == DW_OK)
        ck_assert_msg(json_equal(tree, reference), "%s", text->str);
    else
        ck_assert_msg(!reference || strstr(err.message, "duplicate"), "%s", text->str);
    return is_valid;
}

TEST_EACH(the_scanner_agrees_with_jansson_on_damaged_text, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int rounds = dw_test_size(1500, 150000), valid = 0;
    for (int round = 0; round < rounds; round++) {
        g_autoptr(GString) loose = g_string_new(NULL);
        g_autoptr(GString) compact = g_string_new(NULL);
        emit_value(&(sample){ random, loose, compact }, 2);
        damage(random, loose);
        valid += compare_with_jansson(g_string_append_c(g_string_prepend_c(loose, '['), ']'));
    }
    ck_assert(valid > rounds / 20 && valid < rounds / 2);
}
END_TEST

TEST_EACH(any_bytes_are_written_as_a_valid_string, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int round = dw_test_size(1000, 100000); round > 0; round--) {
        size_t length = g_rand_int_range(random, 1, 6);
        g_autofree char *bytes = g_malloc(length);
        for (size_t i = 0; i < length; i++)
            bytes[i] = (char)g_rand_int_range(random, 0, g_rand_boolean(random) ? 128 : 256);
        g_autoptr(GString) out = g_string_new(NULL);
        dw_json_text(out, NULL, bytes, length);

        json_auto_t *read = json_loadb(out->str, out->len, FLAGS, NULL);
        json_auto_t *original = json_stringn(bytes, length);
        ck_assert_msg(original ? json_equal(read, original) : read && strstr(out->str, "\uFFFD"),
                      "%s", out->str);
    }
}
END_TEST

/* Whatever is accepted must load again as the same job; the rest must be refused with a fault. */
TEST_EACH(damaged_jobs_are_refused_or_stored_faithfully, SEEDS)
{
    static const char *const jobs[] = {
        "{'id':'a','cron':'0 9 * * 1-5','except':['2027-12-25'],'until':1900000000,'labels':{'a':"
        "'b'},'http':{'url':'http://h:81/p','headers':{'A':'b'},'json':{'n':1.50}}}",
        "{'every':'90s','in':'1h','retry':{'attempts':3,'factor':1.5,'statuses':[404]},'steps':[{"
        "'command':{'run':['a','b'],'env':{'A':'b'},'ok':[0,3]}},{'task':[1],'pool':'p'}]}",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    dw_job_context context = server_context();
    for (int round = dw_test_size(1000, 100000); round > 0; round--) {
        g_autoptr(GString) text = g_string_new(quoted(PICK(random, jobs)));
        damage(random, text);
        g_auto(dw_faults) faults = { 0 };
        g_auto(dw_submission) job = { 0 };
        dw_error err;
        if (dw_parse_job(dw_json_body(text->str, text->len), &context, &job, &faults, &err)) {
            g_autoptr(dw_spec) salvaged = dw_spec_load(1, text->str, text->len);
            ck_assert(faults.count > 0 && salvaged->step_count > 0);
            continue;
        }
        g_autoptr(dw_spec) loaded = dw_spec_load(1, job.spec->text, strlen(job.spec->text));
        ck_assert_msg(!loaded->fault && dw_spec_equal(loaded, job.spec), "%s", text->str);
    }
}
END_TEST
