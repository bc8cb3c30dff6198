/* The stored forms of a call and of its outcome: packed records. */
#include "base/identity.h"
#include "base/pack.h"
#include "base/sparse.h"
#include "client/reliable/channel.h"

static const struct lt_value *marks_of(struct lt_arena *arena, struct lt_binaries binaries)
{
    struct lt_value *marks = binaries.count ? lt_list_new(arena) : NULL;
    for (size_t i = 0; i < binaries.count; i++)
        lt_list_add(arena, marks, lt_value_long(arena, (int64_t)binaries.marks[i]));
    return marks;
}

static struct lt_binaries binaries_of(struct lt_arena *arena, const struct lt_value *marks)
{
    struct lt_binaries binaries = {0};
    for (size_t i = 0; marks && marks->kind == LT_LIST && i < marks->list.count; i++)
        *LT_PUSH(arena, binaries.marks, binaries.count) = (uint64_t)marks->list.items[i]->integer;
    return binaries;
}

struct lt_text lt_reliable_call_pack(struct lt_arena *arena, const struct lt_reliable_call *call, int64_t now)
{
    struct lt_value *record = lt_record_new(arena);
    lt_record_add_string(arena, record, "action", call->action);
    lt_record_add_string(arena, record, "id",
                         call->message_id ? call->message_id
                                          : lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, now)));
    lt_record_add_string(arena, record, "key", call->idempotency_key);
    lt_trace_add_to_record(arena, record, call->trace);
    lt_sparse_add_bytes(arena, record, "blocks", call->blocks);
    lt_sparse_add_bytes(arena, record, "payload", call->payload);
    lt_sparse_add_long(arena, record, "packaging", call->packaging);
    lt_record_add(arena, record, "binaries", marks_of(arena, call->binaries));
    lt_sparse_add_long(arena, record, "reply", call->wants_reply);
    lt_sparse_add_long(arena, record, "idempotent", call->is_idempotent);
    return lt_pack(arena, record);
}

struct lt_numbered *lt_numbered_new(const struct lt_stored_call *stored)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *record = lt_unpack(arena, stored->content);
    struct lt_numbered *message = LT_NEW(arena, struct lt_numbered);
    *message = (struct lt_numbered){
        .arena = arena,
        .id = stored->id,
        .number = stored->number,
        .size = (int64_t)stored->content.size,
        .action = lt_record_string(record, "action"),
        .message_id = lt_record_string(record, "id"),
        .idempotency_key = lt_record_string(record, "key"),
        .trace = lt_trace_of_record(arena, record),
        .blocks = lt_sparse_bytes(record, "blocks"),
        .payload = lt_sparse_bytes(record, "payload"),
        .binaries = binaries_of(arena, lt_record_get(record, "binaries")),
        .packaging = (enum lt_packaging)lt_record_long(record, "packaging"),
        .wants_reply = lt_record_long(record, "reply") != 0,
        .is_idempotent = lt_record_long(record, "idempotent") != 0,
        .outcome.error.arena = arena,
    };
    return message;
}

struct lt_text lt_call_outcome_pack(struct lt_arena *arena, const struct lt_call_outcome *outcome)
{
    struct lt_value *record = lt_record_new(arena);
    lt_record_add_string(arena, record, "code", outcome->error.code);
    lt_record_add_string(arena, record, "reason", outcome->error.reason);
    lt_sparse_add_long(arena, record, "unknown", outcome->effect == LT_OUTCOME_UNKNOWN);
    lt_sparse_add_long(arena, record, "status", outcome->status);
    lt_sparse_add_bytes(arena, record, "answer", outcome->answer);
    lt_record_add_string(arena, record, "doubt", outcome->doubt);
    return lt_pack(arena, record);
}

struct lt_call_outcome lt_call_outcome_unpack(struct lt_arena *arena, struct lt_text packed)
{
    const struct lt_value *record = lt_unpack(arena, packed);
    const char *reason = record ? lt_record_string(record, "reason") : "the stored outcome is damaged";
    const char *code = lt_record_string(record, "code");
    return (struct lt_call_outcome){
        .error = {arena, reason ? LT_COMPONENT_FAILED : LT_NO_ERROR, code ? code : "Internal", reason},
        .effect = !record || lt_record_long(record, "unknown") ? LT_OUTCOME_UNKNOWN : LT_REJECTED,
        .status = (int)lt_record_long(record, "status"),
        .answer = lt_sparse_bytes(record, "answer"),
        .doubt = lt_record_string(record, "doubt"),
    };
}
