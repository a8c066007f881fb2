/* The folder that holds the store and the token. One server at a time may use it. */
#pragma once

#include "scheduler/base/error.h"

#define DW_STORE_FILE "duewheel.db"
#define DW_ACTIVITY_FILE "activity"

typedef struct dw_data_folder dw_data_folder;

/* Makes the folder if it is missing, locks it, and finishes a restore that was cut short. NULL is
 * the default path. */
DW_CHECKED dw_status dw_data_folder_open(const char *path, dw_data_folder **folder, dw_error *err);
/* Keeps servers out of the folder, but makes and changes nothing. */
DW_CHECKED dw_status dw_data_folder_inspect(const char *path, dw_data_folder **folder,
                                            dw_error *err);
void dw_data_folder_close(dw_data_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_data_folder, dw_data_folder_close)

/* The absolute path of a file in it. The caller frees it. */
char *dw_data_folder_file(const dw_data_folder *folder, const char *name);

/* Interned text that names this folder on this machine since its boot. While the folder is locked,
 * an earlier server with the same seat is dead. */
const char *dw_data_folder_seat(const dw_data_folder *folder);
