/* The swap is decided when the draft gets the name SUCCESSOR. Each later step may be repeated. */
#include "server/storage/store_swap.h"

#include "db/sqlite/disk.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUCCESSOR DW_STORE_FILE "-restored"
#define HALF_FILLED "replaced-unfinished"

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static dw_status move_old_files(const dw_data_folder *folder, const char *target, dw_error *err)
{
    static const char *const names[] = { DW_STORE_FILE, DW_STORE_FILE "-wal", DW_STORE_FILE "-shm",
                                         DW_STORE_FILE "-journal" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = dw_data_folder_file(folder, names[i]);
        g_autofree char *to = g_build_filename(target, names[i], NULL);
        if (!exists(from))
            continue;
        if (mkdir(target, 0700) != 0 && errno != EEXIST)
            return dw_fail(err, DW_FAILED, "cannot make %s: %s", target, g_strerror(errno));
        DW_TRY(dw_rename_durably(from, to, err));
    }
    g_autofree char *parent = g_path_get_dirname(target);
    return dw_sync_path(parent, err);
}

static char *unused_name(const dw_data_folder *folder)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "replaced-%Y%m%dT%H%M%SZ");
    g_autofree char *first = dw_data_folder_file(folder, name);
    char *path = g_strdup(first);
    for (int number = 2; exists(path); number++) {
        g_free(path);
        path = g_strdup_printf("%s-%d", first, number);
    }
    return path;
}

bool dw_swap_is_unfinished(const dw_data_folder *folder)
{
    g_autofree char *successor = dw_data_folder_file(folder, SUCCESSOR);
    g_autofree char *half_filled = dw_data_folder_file(folder, HALF_FILLED);
    return exists(successor) || exists(half_filled);
}

dw_status dw_finish_swap(const dw_data_folder *folder, char **aside, dw_error *err)
{
    g_autofree char *store = dw_data_folder_file(folder, DW_STORE_FILE);
    g_autofree char *successor = dw_data_folder_file(folder, SUCCESSOR);
    g_autofree char *half_filled = dw_data_folder_file(folder, HALF_FILLED);
    if (exists(successor)) {
        DW_TRY(move_old_files(folder, half_filled, err));
        DW_TRY(dw_rename_durably(successor, store, err));
    }
    if (!exists(half_filled))
        return DW_OK;
    *aside = unused_name(folder);
    return dw_rename_durably(half_filled, *aside, err);
}

dw_status dw_swap_store(const dw_data_folder *folder, const char *draft, char **aside,
                        dw_error *err)
{
    g_autofree char *successor = dw_data_folder_file(folder, SUCCESSOR);
    /* Its counts are of the old store's runs. */
    g_autofree char *activity = dw_data_folder_file(folder, DW_ACTIVITY_FILE);
    unlink(activity);
    DW_TRY(dw_rename_durably(draft, successor, err));
    return dw_finish_swap(folder, aside, err);
}
