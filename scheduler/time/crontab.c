#include "scheduler/time/crontab.h"

#include "scheduler/time/cron_fields.h"
#include "scheduler/time/crontab_foreign.h"
#include "scheduler/time/crontab_line.h"
#include "scheduler/time/scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    dw_crontab *crontab;
    dw_crontab_format format;
    int line;
    GPtrArray *settings; /* NAME=value, as they stand at this line. */
    char **env;          /* A copy that entries share, or NULL since the last setting. */
    GString *comment;    /* The last comment line, and its number. */
    int comment_line;
    bool only_counts;
    int job_lines;
} crontab_reader;

static char *keep(const crontab_reader *reader, const char *text)
{
    return text ? g_string_chunk_insert(reader->crontab->texts, text) : NULL;
}

static void add_note(const crontab_reader *reader, GArray *notes, const char *message)
{
    dw_crontab_note note = { reader->line,
                             g_string_chunk_insert_const(reader->crontab->texts, message) };
    g_array_append_val(notes, note);
}

static void warn(const crontab_reader *reader, const char *message)
{
    add_note(reader, reader->crontab->warnings, message);
}

static gboolean has_same_name(gconstpointer one, gconstpointer other)
{
    return strncmp(one, other, strcspn(other, "=") + 1) == 0;
}

static void warn_of_setting(const crontab_reader *reader, const char *setting)
{
    const char *cursor = setting;
    if (dw_scan_word(&cursor, "CRON_TZ=") && !g_str_has_prefix(setting, "CRON_TZ="))
        warn(reader, "only CRON_TZ in capitals sets the time zone; this is a plain variable");
    if (strstr(setting, " * "))
        warn(reader, "the whole line is read as a setting; if it holds a job, move that to a "
                     "line of its own");
}

static dw_status read_setting(crontab_reader *reader, const char *line, dw_error *err)
{
    g_autoptr(GString) setting = g_string_new(NULL);
    DW_TRY(dw_crontab_read_setting(line, setting, err));
    DW_TRY(dw_crontab_check_setting(setting->str, err));
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(reader->settings, setting->str, has_same_name, &index))
        g_ptr_array_remove_index(reader->settings, index);
    if (reader->settings->len == DW_CRONTAB_MOST_VARIABLES)
        return dw_fail(err, DW_INVALID, "a crontab may set at most %d variables",
                       DW_CRONTAB_MOST_VARIABLES);
    g_ptr_array_add(reader->settings, keep(reader, setting->str));
    reader->env = NULL;
    warn_of_setting(reader, setting->str);
    return DW_OK;
}

static char **current_env(crontab_reader *reader)
{
    if (!reader->env) {
        reader->env = g_new0(char *, reader->settings->len + 1);
        for (guint index = 0; index < reader->settings->len; index++)
            reader->env[index] = reader->settings->pdata[index];
        g_ptr_array_add(reader->crontab->envs, reader->env);
    }
    return reader->env;
}

static dw_status check_is_job(const char *line, dw_error *err)
{
    const char *cursor = line;
    if (dw_scan_word(&cursor, "export") && strchr(DW_BLANKS, *cursor))
        return dw_fail(err, DW_INVALID, "export is for shells; write only NAME=value");
    DW_TRY(dw_crontab_check_line_start(line, err));
    bool is_jenkins_hash = line[0] == 'H' && strchr(DW_BLANKS "/(,", line[1]);
    if ((g_ascii_isalpha(*line) && !is_jenkins_hash) || strchr("-/|&>", *line))
        return dw_fail(err, DW_INVALID,
                       "the line is no job, setting or comment; start it with five time fields or "
                       "#, or join it to the line above, as a backslash does not");
    return DW_OK;
}

static dw_status read_schedule(const crontab_reader *reader, const char **cursor,
                               dw_crontab_entry *entry, dw_error *err)
{
    g_autofree char *fields = dw_crontab_scan_schedule(cursor);
    if (*fields == '@')
        DW_TRY(dw_crontab_check_after_macro(*cursor, err));
    if (g_ascii_strcasecmp(fields, "@reboot") == 0) {
        entry->kind = DW_SCHEDULE_ON_START;
        warn(reader, "@reboot runs each time the server starts, or an agent's host does, and its "
                     "timeout is 30 days; run a "
                     "daemon under a service manager instead");
        return DW_OK;
    }
    g_autoptr(dw_cron) cron = NULL;
    dw_status status = dw_cron_parse(fields, DW_DIALECT_STANDARD, NULL, &cron, err);
    if (status != DW_OK && g_strcmp0(err->code, DW_CRON_SPLIT_FIELD) == 0)
        return status;
    /* A sixth field moves the others out of place, so it is the cause of any fault in them. */
    if (*fields != '@')
        DW_TRY(dw_crontab_check_no_sixth_field(*cursor, reader->format, err));
    if (status == DW_OK) {
        entry->kind = DW_SCHEDULE_CRON;
        entry->cron = keep(reader, fields);
        if (cron->has_backward_range)
            warn(reader, "a range runs backwards; it wraps round here, but matched nothing under "
                         "Debian's cron");
        return DW_OK;
    }
    if (g_strcmp0(err->code, DW_CRON_NEVER_FIRES) != 0)
        return dw_fail(err, DW_INVALID, "%s (a job is five time fields or a macro, then %s)",
                       err->message,
                       reader->format == DW_CRONTAB_SYSTEM ? "a user and a command" : "a command");
    entry->kind = DW_SCHEDULE_MANUAL;
    warn(reader, "the date never comes, so the job is manual: it runs only when triggered");
    return DW_OK;
}

static dw_status read_user(const crontab_reader *reader, const char **cursor,
                           dw_crontab_entry *entry, dw_error *err)
{
    DW_TRY(dw_crontab_check_user(*cursor, err));
    size_t length = strcspn(*cursor, DW_BLANKS);
    entry->user = g_string_chunk_insert_len(reader->crontab->texts, *cursor, (gssize)length);
    *cursor += length + strspn(*cursor + length, DW_BLANKS);
    if (**cursor == '\0' || strchr(entry->user, '/'))
        return dw_fail(err, DW_INVALID,
                       "a system crontab needs a user name and then a command after the time "
                       "fields; add what is missing, or read the file as a user's crontab");
    return DW_OK;
}

static dw_status read_command(const crontab_reader *reader, const char *text,
                              dw_crontab_entry *entry, dw_error *err)
{
    DW_TRY(dw_crontab_check_command(text, err));
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) input = g_string_new(NULL);
    const char *percent = dw_crontab_split_command(text, command, input);
    if (command->len == 0)
        return dw_fail(err, DW_INVALID, "the job has no command; add one after the time fields");
    if (percent)
        warn(reader, "the % ends the command, as under cron, and what follows it is standard "
                     "input; for a plain %, write \\%");
    entry->command = keep(reader, command->str);
    entry->input = input->len > 0 ? keep(reader, input->str) : NULL;
    return DW_OK;
}

static dw_status find_zone(dw_crontab_entry *entry, dw_error *err)
{
    const char *name = g_environ_getenv(entry->env, "CRON_TZ");
    if (name && *name && dw_zone_find(name, &entry->zone, err) != DW_OK)
        return dw_fail(err, DW_INVALID, "in the CRON_TZ above, %s", err->message);
    return DW_OK;
}

/* 0 if the variable is not set. dw_crontab_check_setting() has seen that it is a number. */
static int64_t number_in(char **env, const char *name)
{
    return g_ascii_strtoll(g_environ_getenv(env, name) ?: "", NULL, 10);
}

static dw_status read_job(crontab_reader *reader, const char *line, dw_error *err)
{
    DW_TRY(check_is_job(line, err));
    dw_crontab_entry entry = { .line = reader->line, .env = current_env(reader) };
    DW_TRY(read_schedule(reader, &line, &entry, err));
    if (reader->format == DW_CRONTAB_SYSTEM)
        DW_TRY(read_user(reader, &line, &entry, err));
    DW_TRY(read_command(reader, line, &entry, err));
    DW_TRY(find_zone(&entry, err));
    entry.jitter_ms = number_in(entry.env, "RANDOM_DELAY") * DW_MINUTE_MS;
    entry.expires_ms = number_in(entry.env, "CRON_WITHIN") * DW_SECOND_MS;
    if (reader->comment_line == reader->line - 1) {
        g_autofree char *description = dw_crontab_read_comment(reader->comment->str);
        entry.description = keep(reader, description);
    }
    g_array_append_val(reader->crontab->entries, entry);
    return DW_OK;
}

static dw_status check_bytes(const GString *line, dw_error *err)
{
    if (strlen(line->str) < line->len)
        return dw_fail(err, DW_INVALID, "the line has a NUL byte; save the file as UTF-8 text");
    if (!g_utf8_validate(line->str, -1, NULL))
        return dw_fail(err, DW_INVALID, "the line is not UTF-8; save the file in that encoding");
    if (strchr(line->str, '\r'))
        return dw_fail(err, DW_INVALID,
                       "a carriage return stands within the line; save the file with LF or CRLF "
                       "line ends");
    return DW_OK;
}

/* Files that were joined together may have a byte order mark on any line. */
static dw_status read_line(crontab_reader *reader, GString *line, dw_error *err)
{
    while (line->len > 0 && line->str[line->len - 1] == '\r')
        g_string_truncate(line, line->len - 1);
    DW_TRY(check_bytes(line, err));
    const char *text = line->str;
    dw_scan_word(&text, BYTE_ORDER_MARK);
    text += strspn(text, DW_BLANKS);
    if (*text == '#') {
        g_string_assign(reader->comment, text);
        reader->comment_line = reader->line;
        return DW_OK;
    }
    if (*text == '\0')
        return DW_OK;
    bool is_setting = dw_crontab_is_setting(text);
    if (reader->only_counts) {
        reader->job_lines += !is_setting;
        return DW_OK;
    }
    return is_setting ? read_setting(reader, text, err) : read_job(reader, text, err);
}

static dw_status check_limits(const crontab_reader *reader, dw_error *err)
{
    if (reader->job_lines > DW_CRONTAB_MOST_ENTRIES)
        return dw_fail(err, DW_INVALID, "a crontab may hold at most %d jobs; split the file",
                       DW_CRONTAB_MOST_ENTRIES);
    if (reader->crontab->problems->len == DW_CRONTAB_MOST_PROBLEMS)
        return dw_fail(err, DW_INVALID, "reading stops after %d problems; is this a crontab?",
                       DW_CRONTAB_MOST_PROBLEMS);
    return DW_OK;
}

/* With a byte order mark, or with the NUL that is half of a first ASCII character. */
static bool is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
                           memchr(text, '\0', 2));
}

/* Fails for what stops the reading; a bad line does not. */
static dw_status read_lines(crontab_reader *reader, const char *text, size_t length, dw_error *err)
{
    if (is_utf16(text, length))
        return dw_fail(err, DW_INVALID, "the file looks like UTF-16; save it as UTF-8");
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t start = 0; start < length; reader->line++) {
        if (reader->line > DW_CRONTAB_MOST_LINES)
            return dw_fail(err, DW_INVALID, "a crontab may have at most %d lines; split the file",
                           DW_CRONTAB_MOST_LINES);
        const char *newline = memchr(text + start, '\n', length - start);
        size_t end = newline ? (size_t)(newline - text) : length;
        g_string_append_len(g_string_truncate(line, 0), text + start, (gssize)(end - start));
        if (read_line(reader, line, err) != DW_OK && !reader->only_counts)
            add_note(reader, reader->crontab->problems, err->message);
        DW_TRY(check_limits(reader, err));
        start = end + 1;
    }
    return DW_OK;
}

dw_crontab *dw_crontab_parse(const char *text, size_t length, dw_crontab_format format)
{
    dw_crontab *crontab = g_new(dw_crontab, 1);
    *crontab = (dw_crontab){
        .entries = g_array_new(false, false, sizeof(dw_crontab_entry)),
        .warnings = g_array_new(false, false, sizeof(dw_crontab_note)),
        .problems = g_array_new(false, false, sizeof(dw_crontab_note)),
        .texts = g_string_chunk_new(4 * DW_KIB),
        .envs = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    g_autoptr(GString) comment = g_string_new(NULL);
    crontab_reader reader = { crontab, format, .line = 1, .settings = settings,
                              .comment = comment };
    dw_error err;
    /* Reading 100,000 schedules takes seconds, and counting them does not. */
    crontab_reader counter = { crontab, .line = 1, .comment = comment, .only_counts = true };
    if (read_lines(&counter, text, length, &err) != DW_OK)
        add_note(&counter, crontab->problems, err.message);
    else if (read_lines(&reader, text, length, &err) != DW_OK)
        add_note(&reader, crontab->problems, err.message);
    return crontab;
}

void dw_crontab_free(dw_crontab *crontab)
{
    if (!crontab)
        return;
    g_array_unref(crontab->entries);
    g_array_unref(crontab->warnings);
    g_array_unref(crontab->problems);
    g_string_chunk_free(crontab->texts);
    g_ptr_array_unref(crontab->envs);
    g_free(crontab);
}
