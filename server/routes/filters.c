#include "server/routes/filters.h"

#include "scheduler/model/words.h"
#include "server/http/params.h"

static dw_status read_labels(const dw_request *request, dw_label_room *room,
                             const char *const **labels, dw_error *err)
{
    dw_param_list(request, "label", room->pairs);
    for (const char **pair = room->pairs; *pair; pair++) {
        if (!strchr(*pair, '=') || **pair == '=')
            return dw_fail(err, DW_INVALID,
                           "label: must be NAME=VALUE, as in label=user=42, not \"%s\"", *pair);
    }
    *labels = room->pairs[0] ? room->pairs : NULL;
    return DW_OK;
}

dw_status dw_read_job_filter(dw_request *request, dw_label_room *room, dw_job_filter *filter,
                             dw_error *err)
{
    static const char *const kind_words[] = { "once", "repeating", NULL };
    static const dw_kind_filter kinds[] = { DW_ONCE_KIND, DW_REPEATING_KIND };
    int kind = -1;
    DW_TRY(dw_param_word(request, "kind", kind_words, &kind, err));
    *filter = (dw_job_filter){ .pool = dw_param_id(request, "pool"),
                               .key = dw_param(request, "key"),
                               .prefix = dw_param_id(request, "prefix"),
                               .set_name = dw_param_id(request, "set"),
                               .kind = kind < 0 ? DW_ANY_KIND : kinds[kind] };
    DW_TRY(dw_param_words(request, "state", dw_job_state_words, &filter->states, err));
    return read_labels(request, room, &filter->labels, err);
}

dw_status dw_read_run_filter(dw_request *request, dw_label_room *room, dw_run_filter *filter,
                             dw_error *err)
{
    *filter = (dw_run_filter){ .job_name = dw_param_id(request, "job"),
                               .pool = dw_param_id(request, "pool"),
                               .key = dw_param(request, "key"),
                               .since_ms = DW_UNSET_MS,
                               .until_ms = DW_NEVER_MS };
    DW_TRY(dw_param_words(request, "state", dw_run_state_words, &filter->states, err));
    DW_TRY(dw_param_bool(request, "latest", &filter->latest_only, err));
    DW_TRY(dw_param_instant(request, "since", &filter->since_ms, err));
    DW_TRY(dw_param_instant(request, "until", &filter->until_ms, err));
    return read_labels(request, room, &filter->labels, err);
}
