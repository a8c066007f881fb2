#include "scheduler/model/view/crontab_line.h"

#include "scheduler/model/json/write.h"
#include "scheduler/time/describe.h"

static void write_line(GString *out, const dw_set *set, size_t index)
{
    g_auto(dw_submission) job = dw_set_job(set, index);
    const dw_schedule *schedule = &job.spec->schedule;
    const dw_command_action *command = dw_action_as_command(&job.spec->steps[0].action);
    g_autofree char *summary = dw_schedule_describe(schedule);
    dw_json_open_object(out, NULL);
    dw_json_int(out, "line", g_array_index(set->jobs, dw_json_span, index).line);
    dw_json_string(out, "id", job.name);
    dw_json_string(out, "summary", summary);
    dw_json_string(out, "timezone", schedule->zone ? dw_zone_name(schedule->zone) : NULL);
    dw_json_duration(out, "jitter", job.spec->jitter_ms ?: DW_UNSET_MS);
    dw_json_string(out, "user", command->user ?: set->terms.machine.user);
    dw_json_string(out, "command", dw_crontab_job_command(&job));
    dw_json_string(out, "stdin", command->stdin_text);
    dw_json_close_object(out);
}

/* A line is shorter than its job. To grow by doubling would hold a large text twice. */
static void make_room(GString *out, const dw_set *set)
{
    size_t length = out->len, room = 0;
    for (guint i = 0; i < set->jobs->len; i++)
        room += g_array_index(set->jobs, dw_json_span, i).length;
    g_string_truncate(g_string_set_size(out, length + room), length);
}

void dw_view_crontab_lines(GString *out, const char *name, const dw_set *set)
{
    make_room(out, set);
    dw_json_open_array(out, name);
    for (guint i = 0; i < set->jobs->len; i++)
        write_line(out, set, i);
    dw_json_close_array(out);
}
