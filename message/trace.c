#include "message/trace.h"

#include <strings.h>

#include "base/xml_writer.h"

static void adopt(struct lt_exchange *exchange, const char *parent, const char *state)
{
    struct lt_trace trace = lt_trace_read(exchange->arena, parent, state);
    exchange->traceparent = trace.parent;
    exchange->tracestate = trace.state;
}

/* Several parents are none, and several states are one list. */
void lt_trace_read_fields(struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    const char *parent = lt_wire_get(wire, LT_TRACEPARENT);
    if (!parent)
        return;
    struct lt_buffer state = {0};
    size_t parents = 0;
    for (size_t i = 0; i < wire->field_count; i++) {
        parents += strcasecmp(wire->fields[i].name, LT_TRACEPARENT) == 0;
        if (strcasecmp(wire->fields[i].name, LT_TRACESTATE) == 0)
            lt_buffer_format(&state, "%s,", wire->fields[i].value);
    }
    if (parents == 1)
        adopt(exchange, parent, lt_buffer_string(&state));
    lt_buffer_free(&state);
}

/* A relay's own block follows one that it has passed on, so the last counts. */
void lt_trace_read_block(struct lt_exchange *exchange)
{
    const struct lt_envelope *envelope = &exchange->in.envelope;
    for (size_t i = envelope->block_count; i-- > 0 && !exchange->traceparent;) {
        const xmlNode *block = envelope->blocks[i].element;
        if (lt_xml_is(block, LT_NS_TRACE, "Trace"))
            adopt(exchange, lt_xml_attribute(block, NULL, LT_TRACEPARENT),
                  lt_xml_attribute(block, NULL, LT_TRACESTATE));
    }
}

void lt_trace_write_fields(struct lt_arena *arena, struct lt_wire *wire, struct lt_trace trace)
{
    if (!trace.parent)
        return;
    struct lt_trace next = lt_trace_next(arena, trace);
    lt_wire_add(arena, wire, LT_TRACEPARENT, next.parent);
    if (next.state)
        lt_wire_add(arena, wire, LT_TRACESTATE, next.state);
}

/* The state stays behind, as it could take half of a datagram. Of several fields the last counts, as in HTTP's client.
 */
void lt_trace_write_block(struct lt_outbound *out)
{
    const char *parent = NULL;
    for (size_t i = 0; i < out->wire.field_count; i++)
        if (strcasecmp(out->wire.fields[i].name, LT_TRACEPARENT) == 0)
            parent = out->wire.fields[i].value;
    if (!parent)
        return;
    struct lt_xml_writer writer = {.out = &out->blocks};
    lt_xml_start(&writer, "Trace");
    lt_xml_set(&writer, "xmlns", LT_NS_TRACE);
    lt_xml_set(&writer, LT_TRACEPARENT, parent);
    lt_xml_end(&writer, "Trace");
}
