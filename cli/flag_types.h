/* The kinds of value that a flag can take. Beside each is the type of the member that it fills.
 * A pointer stays NULL if the flag is not set. */
#pragma once

#include "cli/flags.h"

extern const dw_flag_type dw_text_flag;           /* char * */
extern const dw_flag_type dw_folder_flag;         /* char *; refuses a URL */
extern const dw_flag_type dw_url_flag;            /* char * */
extern const dw_flag_type dw_public_url_flag;     /* char *, without a slash at its end */
extern const dw_flag_type dw_postgres_url_flag;   /* char * */
extern const dw_flag_type dw_store_flag;          /* char *: a folder or a PostgreSQL URL */
extern const dw_flag_type dw_node_name_flag;      /* char * */
extern const dw_flag_type dw_switch_flag;         /* bool */
extern const dw_flag_type dw_word_flag;           /* int: an index in `words` */
extern const dw_flag_type dw_count_flag;          /* int, from 1 to `max` */
extern const dw_flag_type dw_duration_flag;       /* int64_t, up to `max` */
extern const dw_flag_type dw_instant_flag;        /* int64_t */
extern const dw_flag_type dw_address_flag;        /* dw_address */
extern const dw_flag_type dw_zone_flag;           /* const dw_zone * */
extern const dw_flag_type dw_text_list_flag;      /* GPtrArray * of text */
extern const dw_flag_type dw_variable_names_flag; /* GPtrArray * of text */
extern const dw_flag_type dw_allowed_nets_flag;   /* GArray * of dw_net_rule */
extern const dw_flag_type dw_denied_nets_flag;    /* GArray * of dw_net_rule */

/* A switch whose default depends on where the program runs. */
typedef enum {
    DW_SWITCH_UNSET,
    DW_SWITCH_OFF,
    DW_SWITCH_ON,
} dw_optional_switch;
extern const dw_flag_type dw_optional_switch_flag;

/* The `separators` of a list whose items hold no commas or spaces. */
#define DW_COMMAS_OR_SPACES ", \t\r\n"
