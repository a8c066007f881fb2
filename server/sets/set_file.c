#include "server/sets/set_file.h"
#include "server/sets/yaml.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void dw_set_file_clear(dw_set_file *file)
{
    g_clear_pointer(&file->set, dw_set_free);
    dw_faults_clear(&file->faults);
    g_free(file->text);
    g_free(file->path);
}

/* Not g_file_get_contents(), which has no limit, and a pipe has no size to check first. */
static dw_status read_up_to_limit(dw_set_file *file, GString *text, dw_error *err)
{
    g_autoptr(FILE) stream = fopen(file->path, "re");
    char part[16 * DW_KIB];
    while (stream && !feof(stream) && !ferror(stream) && text->len <= DW_SET_BYTES_MAX)
        g_string_append_len(text, part, (gssize)fread(part, 1, sizeof part, stream));
    struct stat link;
    if (!stream || ferror(stream) || fstat(fileno(stream), &file->status) != 0 ||
        lstat(file->path, &link) != 0)
        return dw_fail(err, DW_FAILED, "cannot read it: %s%s", g_strerror(errno),
                       errno == EISDIR ? "; name one of its files" : "");
    file->link_owner = link.st_uid;
    if (text->len > DW_SET_BYTES_MAX)
        return dw_fail(err, DW_TOO_LARGE, "a set is at most 64 MiB; split the file");
    return DW_OK;
}

dw_status dw_set_file_read(dw_set_file *file, const char *path, dw_error *err)
{
    GString *text = g_string_new(NULL);
    file->path = g_strdup(path);
    dw_status status = read_up_to_limit(file, text, err);
    file->body = dw_json_body(text->str, text->len);
    file->text = g_string_free(text, false);
    if (status == DW_OK && dw_json_is_blank(file->body))
        return dw_refuse(err, DW_INVALID, DW_SET_FILE_EMPTY,
                         "the file is empty; for a set without jobs, leave a comment in a crontab, "
                         "or {\"jobs\":[]} in a file of jobs");
    return status;
}

char *dw_set_name_of_file(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *extension = strrchr(base + 1, '.');
    if (extension)
        *extension = '\0';
    g_strcanon(base, NAME_CHARACTERS, '-');
    const char *name = base + strspn(base, "._-");
    return g_strndup(*name ? name : "jobs", DW_NAME_LENGTH_MAX);
}

dw_status dw_set_file_parse(dw_set_file *file, dw_set_terms terms, dw_error *err)
{
    g_autofree char *name = dw_set_name_of_file(file->path);
    dw_status status = dw_read_set(name, file->body, terms, &file->set, &file->faults, err);
    if (status == DW_MALFORMED && terms.format == DW_SET_JSON &&
        !dw_set_looks_like_json(file->body))
        return dw_fail(err, status, "%s; for a crontab, use --crontab", err->message);
    /* A pipe is never there a second time. */
    if (status == DW_OK && S_ISREG(file->status.st_mode))
        file->set->path = g_canonicalize_filename(file->path, NULL);
    return status;
}

static dw_status check_owner(uid_t owner, const char *what, dw_error *err)
{
    if (owner == 0 || owner == geteuid())
        return DW_OK;
    return dw_fail(err, DW_FORBIDDEN,
                   "wrong owner: the %s belongs to uid %u, who could have commands run as uid "
                   "%u; chown it to that user",
                   what, owner, geteuid());
}

dw_status dw_set_file_check_rights(const dw_set_file *file, dw_set_format format, dw_error *err)
{
    /* A server without root's rights may be given another's file, as a container often is. */
    bool is_system = format == DW_SET_SYSTEM_CRONTAB, is_strict = is_system || geteuid() == 0;
    if (is_strict) {
        DW_TRY(check_owner(file->status.st_uid, "file", err));
        DW_TRY(check_owner(file->link_owner, "link", err));
    }
    if (!S_ISREG(file->status.st_mode))
        return DW_OK;
    if (file->status.st_mode & (is_strict ? S_IWGRP | S_IWOTH : S_IWOTH))
        return dw_fail(err, DW_FORBIDDEN,
                       "insecure mode %03o: the file is writable by its group or by others, who "
                       "could have commands run; chmod go-w it",
                       file->status.st_mode & ACCESSPERMS);
    if (is_system && file->status.st_nlink > 1)
        return dw_fail(err, DW_FORBIDDEN,
                       "the file has other hard links, which cron refuses too; make it a copy");
    return DW_OK;
}

char *dw_set_file_tell_fault(const dw_set_file *file, size_t index)
{
    const dw_fault *fault = &g_array_index(file->faults.kept, dw_fault, index);
    GString *told = g_string_new(file->path);
    if (fault->line > 0)
        g_string_append_printf(told, ": line %d", fault->line);
    if (*fault->pointer)
        g_string_append_printf(told, ": %s", fault->pointer);
    g_string_append_printf(told, ": %s", fault->detail);
    return g_string_free(told, false);
}
