/* The stored form of a message: a packed record. */
#include "base/pack.h"
#include "base/sparse.h"
#include "client/outbox.h"

static const struct member {
    const char *name;
    size_t offset;
} strings[] = {
    {"url", offsetof(struct lt_outgoing, url)},
    {"addressing", offsetof(struct lt_outgoing, addressing_ns)},
    {"action", offsetof(struct lt_outgoing, action)},
    {"id", offsetof(struct lt_outgoing, message_id)},
    {"caller", offsetof(struct lt_outgoing, caller)},
    {"owner", offsetof(struct lt_outgoing, owner)},
    {"service", offsetof(struct lt_outgoing, service)},
    {"sequence", offsetof(struct lt_outgoing, sequence)},
    {"operation", offsetof(struct lt_outgoing, operation)},
    {LT_TRACEPARENT, offsetof(struct lt_outgoing, trace.parent)},
    {LT_TRACESTATE, offsetof(struct lt_outgoing, trace.state)},
};

static const struct member texts[] = {
    {"blocks", offsetof(struct lt_outgoing, blocks)},       {"payload", offsetof(struct lt_outgoing, payload)},
    {"recipient", offsetof(struct lt_outgoing, recipient)}, {"confirmed", offsetof(struct lt_outgoing, confirmed)},
    {"envelope", offsetof(struct lt_outgoing, envelope)},
};

struct lt_text lt_outgoing_pack(struct lt_arena *arena, const struct lt_outgoing *message)
{
    struct lt_value *record = lt_record_new(arena);
    for (size_t i = 0; i < LT_COUNT(strings); i++) {
        const char *string = *(const char *const *)((const char *)message + strings[i].offset);
        lt_record_add_string(arena, record, strings[i].name, string);
    }
    for (size_t i = 0; i < LT_COUNT(texts); i++) {
        struct lt_text text = *(const struct lt_text *)((const char *)message + texts[i].offset);
        lt_sparse_add_bytes(arena, record, texts[i].name, text);
    }
    lt_record_add(arena, record, "soap", lt_value_string(arena, message->soap->name));
    lt_record_add(arena, record, "fault", message->is_fault ? lt_value_boolean(true) : NULL);
    lt_record_add(arena, record, "expires", lt_value_long(arena, message->expires_at));
    lt_record_add(arena, record, "number", lt_value_long(arena, message->number));
    return lt_pack(arena, record);
}

bool lt_outgoing_unpack(struct lt_arena *arena, struct lt_text packed, struct lt_outgoing *message)
{
    const struct lt_value *record = lt_unpack(arena, packed);
    *message = (struct lt_outgoing){
        .soap = lt_same(lt_record_string(record, "soap"), lt_soap_12.name) ? &lt_soap_12 : &lt_soap_11,
        .is_fault = lt_record_get(record, "fault") != NULL,
        .expires_at = lt_record_long(record, "expires"),
        .number = lt_record_long(record, "number"),
    };
    for (size_t i = 0; i < LT_COUNT(strings); i++)
        *(const char **)((char *)message + strings[i].offset) = lt_record_string(record, strings[i].name);
    for (size_t i = 0; i < LT_COUNT(texts); i++)
        *(struct lt_text *)((char *)message + texts[i].offset) = lt_sparse_bytes(record, texts[i].name);
    return message->url != NULL;
}
