/* W3C Trace Context. lather starts no trace and records no span: it passes on the context that it was given, with a
 * new parent id at each hop. Each function takes a trace that is all zero, which is none, and then does nothing. */
#ifndef LT_BASE_TRACE_H
#define LT_BASE_TRACE_H

#include "base/value.h"

/* The names of its two fields, and of its members in a record. */
#define LT_TRACEPARENT "traceparent"
#define LT_TRACESTATE "tracestate"

struct lt_trace {
    const char *parent; /* valid, and of version 00; or NULL */
    const char *state;  /* valid; or NULL */
};

/* From a peer's values, each of which may be NULL, into `arena`. A parent that is invalid gives no trace, and a state
 * that is invalid is left out. */
struct lt_trace lt_trace_read(struct lt_arena *arena, const char *parent, const char *state);

struct lt_trace lt_trace_copy(struct lt_arena *arena, struct lt_trace trace);

/* A copy with a new parent id, for something that leaves. */
struct lt_trace lt_trace_next(struct lt_arena *arena, struct lt_trace trace);

/* Empty for none. It points into the trace. */
struct lt_text lt_trace_id(struct lt_trace trace);

void lt_trace_add_to_record(struct lt_arena *arena, struct lt_value *record, struct lt_trace trace);

/* As lt_trace_read(). Takes NULL. */
struct lt_trace lt_trace_of_record(struct lt_arena *arena, const struct lt_value *record);

#endif
