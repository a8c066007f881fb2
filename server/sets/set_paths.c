#include "server/sets/set_paths.h"

#include "scheduler/base/log.h"
#include "server/sets/yaml.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define CRON_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

static bool lies_in(const char *path, const char *folder_name)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    return g_str_equal(strrchr(folder, '/') + 1, folder_name);
}

dw_set_format dw_crontab_format_at(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    bool has_users =
        lies_in(path, "cron.d") || (lies_in(path, "etc") && g_str_equal(base, "crontab"));
    return has_users ? DW_SET_SYSTEM_CRONTAB : DW_SET_CRONTAB;
}

bool dw_path_is_missing(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool has_yaml_name(const char *path)
{
    return g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
}

/* Why a file of a folder is not read, or NULL. Editors and package managers leave copies there. */
static const char *cause_to_pass_over(const char *path, dw_set_format format)
{
    g_autofree char *base = g_path_get_basename(path);
    const char *extension = base + strspn(base, CRON_NAME_CHARACTERS);
    if (format == DW_SET_JSON && !g_str_has_suffix(base, ".json") && !has_yaml_name(base))
        return "its name does not end in .json, .yaml or .yml";
    if (format != DW_SET_JSON && *extension &&
        (lies_in(path, "cron.d") || !g_str_equal(extension, ".cron")))
        return "cron ignores such a name";
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? NULL : "it is missing, or no regular file";
}

static void add_file(GArray *paths, const char *path, dw_set_format format, bool stands_alone)
{
    const char *cause = stands_alone ? cause_to_pass_over(path, format) : NULL;
    if (cause) {
        dw_log(DW_LOG_WARNING, "%s: passed over, as %s", path, cause);
        return;
    }
    dw_set_path added = { g_strdup(path),
                          format == DW_SET_CRONTAB ? dw_crontab_format_at(path) : format,
                          stands_alone, dw_path_is_missing(path) };
    g_array_append_val(paths, added);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static dw_status add_folder(GArray *paths, const char *folder, dw_set_format format, dw_error *err)
{
    g_autofree struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return dw_fail(err, DW_FAILED, "%s: cannot read it: %s", folder, g_strerror(errno));
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        add_file(paths, path, format, true);
        free(entries[i]);
    }
    return DW_OK;
}

static dw_status add_each(GArray *paths, const GPtrArray *given, dw_set_format format,
                          dw_error *err)
{
    for (guint i = 0; given && i < given->len; i++) {
        const char *path = given->pdata[i];
        bool is_in_cron_d = format != DW_SET_JSON && lies_in(path, "cron.d");
        if (!is_in_cron_d && g_file_test(path, G_FILE_TEST_IS_DIR))
            DW_TRY(add_folder(paths, path, format, err));
        else
            add_file(paths, path, format, is_in_cron_d);
    }
    return DW_OK;
}

static void clear_path(void *item)
{
    g_free(((dw_set_path *)item)->path);
}

dw_status dw_list_set_paths(const dw_set_sources *sources, GArray **paths, dw_error *err)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(dw_set_path));
    g_array_set_clear_func(found, clear_path);
    DW_TRY(add_each(found, sources->job_files, DW_SET_JSON, err));
    DW_TRY(add_each(found, sources->crontabs, DW_SET_CRONTAB, err));
    DW_TRY(add_each(found, sources->system_crontabs, DW_SET_SYSTEM_CRONTAB, err));
    *paths = g_steal_pointer(&found);
    return DW_OK;
}

dw_set_format dw_guess_set_format(const char *path, dw_json_span body)
{
    if (has_yaml_name(path))
        return DW_SET_YAML;
    if (g_str_has_suffix(path, ".json") || dw_set_looks_like_json(body))
        return DW_SET_JSON;
    return dw_set_looks_like_yaml(body) ? DW_SET_YAML : dw_crontab_format_at(path);
}
