#include "base/log.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/blob.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/log_format.h"
#include "base/secrets.h"

enum {
    LONGEST_LINE = 8 * 1024
};

static _Atomic enum lt_log_format insisted;
static _Atomic enum lt_log_format preferred;

void lt_log_insist_on(enum lt_log_format format)
{
    if (format)
        insisted = format;
}

void lt_log_prefer(enum lt_log_format format)
{
    if (format)
        preferred = format;
}

bool lt_log_is_json(void)
{
    return (insisted ? insisted : preferred) == LT_LOG_JSON;
}

LT_PRINTF(3, 0)
static void write_line(struct lt_trace trace, enum lt_level level, const char *format, va_list arguments)
{
    static const char *const names[] = {[LT_INFO] = "info", [LT_WARNING] = "warning", [LT_ERROR] = "error"};
    struct lt_arena *arena = lt_arena_new();
    struct lt_text said = lt_text_without_blobs(arena, lt_text_of(lt_arena_vformat(arena, format, arguments)));
    struct lt_buffer line = {0};
    lt_buffer_add_printable(&line, lt_text_of(lt_mask_settings(arena, said.data)), LONGEST_LINE);
    const char *message = lt_buffer_finish(&line, arena).data;
    const char *time = lt_date_time_at(arena, lt_clock_now(&lt_system_clock))->text.data;
    const char *id = trace.parent ? lt_text_copy(arena, lt_trace_id(trace)).data : NULL;
    if (lt_log_is_json()) {
        struct lt_value *record = lt_record_new(arena);
        lt_record_add_string(arena, record, "time", time);
        lt_record_add_string(arena, record, "level", names[level]);
        lt_record_add_string(arena, record, "message", message);
        lt_record_add_string(arena, record, "trace_id", id);
        lt_json_write(&line, record);
    } else {
        lt_buffer_format(&line, "%s %s %s", time, names[level], message);
        if (id)
            lt_buffer_format(&line, " (trace %s)", id);
    }
    lt_buffer_add_byte(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
    lt_buffer_free(&line);
    lt_arena_free(arena);
}

void lt_log(enum lt_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line((struct lt_trace){0}, level, format, arguments);
    va_end(arguments);
}

void lt_log_traced(struct lt_trace trace, enum lt_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(trace, level, format, arguments);
    va_end(arguments);
}
