#include "scheduler/model/agent.h"

#include "scheduler/model/json/write.h"
#include "scheduler/model/words.h"

#define FORMAT "{ss ss ss si sI sb}"

char *dw_agent_save(const dw_agent *agent)
{
    json_auto_t *fields =
        json_pack(FORMAT, "id", agent->id, "boot", agent->boot, "version", agent->version, "slots",
                  agent->slots, "silent_since", (json_int_t)agent->silent_since_ms, "has_left",
                  agent->has_left);
    return json_dumps(fields, JSON_COMPACT);
}

bool dw_agent_load(const char *key, const char *text, dw_agent *agent)
{
    json_auto_t *fields = json_loads(text, 0, NULL);
    g_auto(GStrv) names = g_strsplit(key, "/", 2);
    const char *id = NULL, *boot = NULL, *version = NULL;
    json_int_t silent_since_ms = 0;
    int slots = 0, has_left = 0;
    if (g_strv_length(names) != 2 ||
        json_unpack(fields, FORMAT, "id", &id, "boot", &boot, "version", &version, "slots", &slots,
                    "silent_since", &silent_since_ms, "has_left", &has_left) != 0)
        return false;
    *agent = (dw_agent){ g_intern_string(names[0]), g_intern_string(names[1]),
                         g_intern_string(id),       g_intern_string(boot),
                         g_intern_string(version),  slots,
                         silent_since_ms,           has_left,
                         .heard_at_ms = DW_UNSET_MS };
    return true;
}

void dw_agent_poll_clear(dw_agent_poll *poll)
{
    g_clear_pointer(&poll->held, g_array_unref);
}

static void write_result(GString *out, const dw_result *result)
{
    dw_json_string(out, "outcome", dw_reason_words[result->outcome]);
    dw_json_int_if(out, "code", result->code != DW_NO_CODE, result->code);
    dw_json_string(out, "error", result->error);
    dw_json_base64(out, "handover", result->handover);
    dw_json_bool(out, "handover_was_cut", result->handover_was_cut);
    dw_json_bool(out, "handover_has_secret", result->handover_has_secret);
    dw_json_int(out, "age_ms", result->age_ms);
}

void dw_write_agent_report(GString *out, const dw_agent_report *report)
{
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", report->agent_id.text);
    dw_json_string(out, "lease", report->attempt.name.text);
    dw_json_base64(out, "output", report->result.output);
    if (report->result.outcome == DW_REASON_NONE) {
        dw_json_int(out, "from", report->from);
        dw_json_int(out, "to", report->to);
    } else {
        write_result(out, &report->result);
    }
    dw_json_close_object(out);
}
