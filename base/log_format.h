/* The form of the log's lines, and lines that belong to a trace. */
#ifndef LT_BASE_LOG_FORMAT_H
#define LT_BASE_LOG_FORMAT_H

#include "base/log.h"
#include "base/trace.h"

enum lt_log_format {
    LT_LOG_UNSAID,
    LT_LOG_TEXT,
    LT_LOG_JSON,
};

/* For the whole process. The first is the command line's, which outranks the app's. Neither heeds LT_LOG_UNSAID. */
void lt_log_insist_on(enum lt_log_format format);
void lt_log_prefer(enum lt_log_format format);

bool lt_log_is_json(void);

/* The trace may be none. */
void lt_log_traced(struct lt_trace trace, enum lt_level level, const char *format, ...) LT_PRINTF(3, 4);

#endif
