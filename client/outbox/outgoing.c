/* The stored form of a message: a packed record. */
#include "base/members.h"
#include "base/pack.h"
#include "client/outbox.h"

static const struct lt_member_place members[] = {
    {"url", offsetof(struct lt_outgoing, url), LT_STRING_MEMBER},
    {"addressing", offsetof(struct lt_outgoing, addressing_ns), LT_STRING_MEMBER},
    {"action", offsetof(struct lt_outgoing, action), LT_STRING_MEMBER},
    {"id", offsetof(struct lt_outgoing, message_id), LT_STRING_MEMBER},
    {"caller", offsetof(struct lt_outgoing, caller), LT_STRING_MEMBER},
    {"owner", offsetof(struct lt_outgoing, owner), LT_STRING_MEMBER},
    {"service", offsetof(struct lt_outgoing, service), LT_STRING_MEMBER},
    {"sequence", offsetof(struct lt_outgoing, sequence), LT_STRING_MEMBER},
    {"operation", offsetof(struct lt_outgoing, operation), LT_STRING_MEMBER},
    {LT_TRACEPARENT, offsetof(struct lt_outgoing, trace.parent), LT_STRING_MEMBER},
    {LT_TRACESTATE, offsetof(struct lt_outgoing, trace.state), LT_STRING_MEMBER},
    {"blocks", offsetof(struct lt_outgoing, blocks), LT_BYTES_MEMBER},
    {"payload", offsetof(struct lt_outgoing, payload), LT_BYTES_MEMBER},
    {"recipient", offsetof(struct lt_outgoing, recipient), LT_BYTES_MEMBER},
    {"confirmed", offsetof(struct lt_outgoing, confirmed), LT_BYTES_MEMBER},
    {"envelope", offsetof(struct lt_outgoing, envelope), LT_BYTES_MEMBER},
    {"fault", offsetof(struct lt_outgoing, is_fault), LT_FLAG_MEMBER},
    {"expires", offsetof(struct lt_outgoing, expires_at), LT_NUMBER_MEMBER},
    {"number", offsetof(struct lt_outgoing, number), LT_NUMBER_MEMBER},
};

struct lt_text lt_outgoing_pack(struct lt_arena *arena, const struct lt_outgoing *message)
{
    struct lt_value *record = lt_members_describe(arena, message, members, LT_COUNT(members));
    lt_record_add_string(arena, record, "soap", message->soap->name);
    return lt_pack(arena, record);
}

bool lt_outgoing_unpack(struct lt_arena *arena, struct lt_text packed, struct lt_outgoing *message)
{
    const struct lt_value *record = lt_unpack(arena, packed);
    bool is_soap_12 = lt_same(lt_record_string(record, "soap"), lt_soap_12.name);
    *message = (struct lt_outgoing){.soap = is_soap_12 ? &lt_soap_12 : &lt_soap_11};
    lt_members_restore(message, record, members, LT_COUNT(members));
    return message->url != NULL;
}
