#include "scheduler/model/json/faults.h"

#include <stdarg.h>

static void clear_fault(void *data)
{
    dw_fault *fault = data;
    g_free(fault->pointer);
    g_free(fault->detail);
}

void dw_faults_clear(dw_faults *faults)
{
    g_clear_pointer(&faults->kept, g_array_unref);
    faults->count = 0;
}

/* Counts a fault, and gives the room for it unless the list is full. */
static dw_fault *add_fault(dw_faults *faults)
{
    if (++faults->count > DW_FAULTS_MAX)
        return NULL;
    if (!faults->kept) {
        faults->kept = g_array_new(false, false, sizeof(dw_fault));
        g_array_set_clear_func(faults->kept, clear_fault);
    }
    g_array_append_vals(faults->kept, &(dw_fault){ .line = faults->line }, 1);
    return &g_array_index(faults->kept, dw_fault, faults->kept->len - 1);
}

static char *pointer_step(const dw_place *at)
{
    if (!at->name)
        return g_strdup_printf("/%zu", at->index);
    GString *step = g_string_new("/");
    for (const char *c = at->name; *c; c++) {
        if (*c == '~' || *c == '/')
            g_string_append(step, *c == '~' ? "~0" : "~1");
        else
            g_string_append_c(step, *c);
    }
    return g_string_free(step, false);
}

static char *pointer_to(const dw_place *at)
{
    GString *pointer = g_string_new(NULL);
    for (; at->parent; at = at->parent) {
        g_autofree char *step = pointer_step(at);
        g_string_prepend(pointer, step);
    }
    if (at->faults->prefix)
        g_string_prepend(pointer, at->faults->prefix);
    return g_string_free(pointer, false);
}

void dw_fault_at(const dw_place *at, const char *format, ...)
{
    dw_fault *fault = add_fault(at->faults);
    if (!fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A quoted value may have been cut inside a character. */
    fault->detail = g_utf8_make_valid(detail, -1);
    fault->pointer = pointer_to(at);
}

void dw_faults_add_error(dw_faults *faults, const dw_error *err, int line, int column)
{
    dw_fault *fault = add_fault(faults);
    if (!fault)
        return;
    fault->pointer = g_strconcat(faults->prefix ? faults->prefix : "", err->pointer, NULL);
    fault->detail = g_strdup(err->message);
    fault->column = column;
    if (line > 0)
        fault->line = line;
}

dw_status dw_faults_status(const dw_faults *faults, int64_t since, dw_error *err)
{
    if (faults->count == since)
        return DW_OK;
    if (since >= DW_FAULTS_MAX)
        return dw_fail(err, DW_INVALID, "there are more than %d faults", DW_FAULTS_MAX);

    const dw_fault *first = &g_array_index(faults->kept, dw_fault, since);
    dw_error_set(err, DW_INVALID, NULL, NULL, "%.100s%s%s", first->pointer,
                 *first->pointer ? ": " : "", first->detail);
    int64_t more = faults->count - since - 1;
    if (more > 0)
        return dw_fail(err, DW_INVALID, "%s (and %" G_GINT64_FORMAT " more)", err->message, more);
    return DW_INVALID;
}

dw_status dw_faults_status_by_line(const dw_faults *faults, dw_status last, dw_error *err)
{
    bool stands_alone = last != DW_OK && last != DW_INVALID && faults->count == 1;
    dw_status status = stands_alone ? last : dw_faults_status(faults, 0, err);
    /* What is not JSON has its place in its message already. */
    if (status != DW_OK && status != DW_MALFORMED)
        dw_error_set(err, status, err->code, NULL, "line %d: %s",
                     g_array_index(faults->kept, dw_fault, 0).line, err->message);
    return status;
}
