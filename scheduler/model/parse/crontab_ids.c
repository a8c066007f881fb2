#include "scheduler/model/parse/crontab_ids.h"

#include <string.h>

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define WORDS_MAX 3

/* Options, settings, URLs and quoted text may hold a secret, and an id is shown everywhere. */
static bool is_readable(const char *word)
{
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    return *word != '-' && word[strspn(word, PLAIN "/~")] == '\0' && g_ascii_isalpha(*name) &&
           !strchr(name, '~');
}

/* The first programs and files that the command names, up to any redirection. */
static char *name_command(const char *command)
{
    g_autofree char *head = g_strndup(command, MIN(strcspn(command, "<>#\"'"), DW_KIB));
    g_auto(GStrv) words = g_strsplit_set(head, " \t;", -1);
    GString *name = g_string_new(NULL);
    for (int i = 0, taken = 0; words[i] && taken < WORDS_MAX; i++) {
        bool follows_option = i > 0 && words[i - 1][0] == '-';
        if (!is_readable(words[i]) || (follows_option && !strchr(words[i], '/')))
            continue;
        g_autofree char *file = g_path_get_basename(words[i]);
        g_string_append_printf(name, "%.20s-", file);
        taken++;
    }
    return g_string_free(name, false);
}

/* Ids are stored, so this has to stay the same in every release. */
static char *fingerprint(const char *set_name, const dw_crontab_entry *entry)
{
    const char *without_cron = entry->kind == DW_SCHEDULE_ON_START ? "@reboot" : "";
    g_autofree char *when = g_ascii_strdown(entry->cron ?: without_cron, -1);
    g_autofree char *identity =
        g_strjoin("\n", set_name, when, entry->zone ? dw_zone_name(entry->zone) : "",
                  entry->user ?: "", entry->command, entry->input, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, g_strchomp(identity), -1);
}

char *dw_crontab_job_id(const char *set_name, const dw_crontab_entry *entry)
{
    g_autofree char *name = name_command(entry->command);
    g_autofree char *hash = fingerprint(set_name, entry);
    return g_strdup_printf("%.100s:%s%.8s", set_name, name, hash);
}

char *dw_crontab_alert_name(const char *address)
{
    return g_strcanon(g_strdup_printf("mailto-%.100s", address), PLAIN "@+", '-');
}
