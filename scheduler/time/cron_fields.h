/* What a cron expression is once parsed, and the grammar of one field. Private to this room. */
#pragma once

#include "scheduler/time/calendar.h"
#include "scheduler/time/cron.h"

enum {
    DW_CRON_FIRST_YEAR = 1970,
    DW_CRON_LAST_YEAR = 2199,
    DW_CRON_END_DAY = 84006, /* 2200-01-01. */
};

typedef enum {
    DW_CRON_SECOND,
    DW_CRON_MINUTE,
    DW_CRON_HOUR,
    DW_CRON_DAY,
    DW_CRON_MONTH,
    DW_CRON_WEEKDAY,
    DW_CRON_YEAR,
    DW_CRON_FIELD_COUNT,
} dw_cron_field;

typedef struct {
    const char *name;
    const char *cycle; /* What the field starts again with: "hour" for minutes. */
    int first;         /* The value of bit 0. */
    int size;
} dw_cron_field_kind;

extern const dw_cron_field_kind dw_cron_field_kinds[DW_CRON_FIELD_COUNT];

/* A step that leaves another distance where its field starts again. */
typedef struct {
    dw_cron_field field;
    int step; /* 0 if there is none. */
} dw_cron_uneven_step;

/* Each set has bit 0 for the first value of its field: second 0, the 1st, January, Sunday, 1970. */
struct dw_cron {
    uint64_t sets[DW_CRON_FIELD_COUNT + 3]; /* By field; the years, being last, fill four. */
    uint32_t days_before_last;              /* L-n, as bit n. */
    uint32_t days_nearest;                  /* nW */
    uint8_t nth_weekdays[5];                /* n#k, by k. */
    uint8_t last_weekdays;                  /* nL */
    bool on_last_workday;                   /* LW */
    bool needs_both_days;                   /* Else either day field will do. */
    bool is_wildcard;                       /* Else fixed; they differ at clock changes. */
    bool has_second_field;
    bool has_weekday_number;
    bool has_backward_range;
    dw_cron_uneven_step uneven;
    const dw_zone *prefix_zone;
};

#define DW_BIT(index) (UINT64_C(1) << (index))

/* The bits below `index`, which is less than 64. */
#define DW_BITS_BELOW(index) (DW_BIT(index) - 1)

static inline bool dw_cron_has(const dw_cron *cron, dw_cron_field field, int value)
{
    int index = value - dw_cron_field_kinds[field].first;
    return cron->sets[field + index / 64] & DW_BIT(index % 64);
}

/* Whether the field holds each of its values. */
bool dw_cron_has_all(const dw_cron *cron, dw_cron_field field);

/* Adds the comma list in `text`, which it cuts up, to the field. */
DW_CHECKED dw_status dw_cron_parse_field(dw_cron *cron, dw_cron_field field, char *text,
                                         dw_dialect dialect, dw_error *err);

/* Appends a sentence on `cron->uneven`. */
void dw_cron_explain_uneven_step(GString *text, const dw_cron *cron);

/* Whether that step is longer than its whole field. */
bool dw_cron_has_overlong_step(const dw_cron *cron);
