/* A stream's terms in its context, and its end. The entries are part of the store's format. */
#include "streams/stream.h"

#include <sys/param.h>

#include "auth/rights.h"
#include "base/members.h"
#include "message/policy.h"

enum {
    LARGEST_WINDOW = 8 * 1024 * 1024,
    STEPS_PER_LIFETIME = 10,
};

static const struct lt_member_place members[] = {
    {"receives", offsetof(struct lt_stream, is_receiving), LT_FLAG_MEMBER},
    {"element", offsetof(struct lt_stream, common.element.local), LT_STRING_MEMBER},
    {"elementNamespace", offsetof(struct lt_stream, common.element.ns), LT_STRING_MEMBER},
    {"action", offsetof(struct lt_stream, common.action), LT_STRING_MEMBER},
    {"publisher", offsetof(struct lt_stream, common.publisher), LT_STRING_MEMBER},
    {"replyTo", offsetof(struct lt_stream, common.reply_to), LT_STRING_MEMBER},
    {"priority", offsetof(struct lt_stream, common.priority), LT_NUMBER_MEMBER},
    {"tags", offsetof(struct lt_stream, common.tags), LT_VALUE_MEMBER},
    {"ownHeaders", offsetof(struct lt_stream, common.headers), LT_VALUE_MEMBER},
    {"binary", offsetof(struct lt_stream, is_binary), LT_FLAG_MEMBER},
    {"compressed", offsetof(struct lt_stream, is_compressed), LT_FLAG_MEMBER},
    {"allowsGaps", offsetof(struct lt_stream, allows_gaps), LT_FLAG_MEMBER},
    {"requirements", offsetof(struct lt_stream, requirements), LT_NUMBER_MEMBER},
    {"private", offsetof(struct lt_stream, is_private), LT_FLAG_MEMBER},
    {"keyDigest", offsetof(struct lt_stream, key_digest), LT_STRING_MEMBER},
    {"lifetimeMs", offsetof(struct lt_stream, lifetime), LT_NUMBER_MEMBER},
    {"caller", offsetof(struct lt_stream, caller.name), LT_STRING_MEMBER},
    {"groups", offsetof(struct lt_stream, caller.groups), LT_VALUE_MEMBER},
    {"listed", offsetof(struct lt_stream, caller.is_of_users_file), LT_FLAG_MEMBER},
    {"subscription", offsetof(struct lt_stream, subscription), LT_STRING_MEMBER},
    {"ofStage", offsetof(struct lt_stream, is_of_stage), LT_FLAG_MEMBER},
};

const struct lt_value *lt_stream_entries(struct lt_arena *arena, const struct lt_stream *stream)
{
    struct lt_value *entries = lt_record_new(arena);
    lt_record_add_string(arena, entries, "topic", stream->common.topic);
    lt_record_add_string(arena, entries, "layout", stream->common.layout ? stream->common.layout->text : "");
    lt_record_add(arena, entries, "headers", stream->blocks);
    lt_record_add(arena, entries, "terms", lt_members_describe(arena, stream, members, LT_COUNT(members)));
    return entries;
}

bool lt_stream_restore(struct lt_stream *stream, const struct lt_stored_context *context, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_value *entries = lt_record_get(lt_context_value(arena, context), "entries");
    const struct lt_value *terms = lt_record_get(entries, "terms");
    const char *layout = lt_record_string(entries, "layout");
    lt_members_restore(stream, terms, members, LT_COUNT(members));
    stream->common.topic = lt_record_string(entries, "topic");
    stream->blocks = lt_record_get(entries, "headers");
    stream->owner = lt_arena_string(arena, context->owner);
    stream->position = context->position;
    stream->expires_at = context->expires_at;
    if (!terms || !layout || !stream->blocks || !stream->common.topic)
        return lt_fail(error, LT_INTERNAL, "the stream's context is damaged in the store");
    return !*layout || (stream->common.layout = lt_layout_read(arena, lt_text_of(layout), error));
}

struct lt_context_use lt_stream_use(const struct lt_stream_call *call, struct lt_unit *unit)
{
    return (struct lt_context_use){call->service->contexts, unit, &call->exchange->error, .id = call->stream.id};
}

static void unit_done(struct lt_unit *unit)
{
    struct lt_stream_call *call = unit->owner;
    struct lt_exchange *exchange = call->exchange;
    enum lt_move move = LT_FAULT;
    if (unit->outcome == LT_FAILED)
        lt_unit_error(unit, &exchange->error);
    else
        move = call->conclude(call, unit);
    lt_unit_free(unit);
    if (move != LT_SUSPEND)
        lt_exchange_resume(exchange, move);
}

enum lt_move lt_stream_submit(struct lt_stream_call *call, struct lt_unit *unit, void *state,
                              enum lt_move (*conclude)(struct lt_stream_call *call, const struct lt_unit *unit))
{
    call->state = state;
    call->conclude = conclude;
    lt_store_submit(call->service->events->store, unit, call->exchange->loop, unit_done, call);
    return LT_SUSPEND;
}

enum lt_move lt_stream_disown(struct lt_stream_call *call)
{
    lt_error_set(&call->exchange->error, LT_NOT_FOUND,
                 "the stream's context is unknown here, or ended long ago; negotiate another");
    call->exchange->error.code = "UnknownContext";
    return LT_FAULT;
}

bool lt_stream_is_callers(const struct lt_stream_call *call)
{
    const struct lt_caller *caller = &call->exchange->caller;
    return !caller->rights || !call->stream.owner || lt_same(call->stream.owner, lt_caller_as_owner(caller));
}

bool lt_stream_check_privacy(const struct lt_stream_call *call)
{
    return !call->stream.is_private || lt_stream_came_by_tls(call) || lt_policy_is_private(call->exchange->policy) ||
           lt_fail(&call->exchange->error, LT_FORBIDDEN, "this stream is secured, and this request is clear text");
}

static enum lt_move opened(struct lt_stream_call *call, const struct lt_unit *unit)
{
    const struct lt_context_action *read = call->state;
    struct lt_error *error = &call->exchange->error;
    if (read->is_absent || !lt_same(read->context.type, LT_STREAM_CONTEXT_TYPE))
        return lt_stream_disown(call);
    if (!lt_context_succeeded(unit, read, error) || !lt_stream_restore(&call->stream, &read->context, error))
        return LT_FAULT;
    return call->stream.is_of_stage ? lt_stream_disown(call) : call->then(call);
}

enum lt_move lt_stream_open(struct lt_stream_call *call, const char *id, lt_stream_step *then)
{
    call->stream.id = lt_arena_string(call->exchange->arena, id);
    call->then = then;
    struct lt_context_use use = lt_stream_use(call, lt_unit_new());
    return lt_stream_submit(call, use.unit, (void *)lt_context_read(&use), opened);
}

static enum lt_move ended(struct lt_stream_call *call, const struct lt_unit *unit)
{
    struct lt_error *error = &call->exchange->error;
    if (!lt_context_succeeded(unit, call->state, error))
        return LT_FAULT;
    if (!error->kind)
        return call->then(call);
    if (call->stream.is_receiving)
        lt_error_locate(error, "the stream has ended");
    else
        lt_error_locate(error, "the stream has ended, and keeps %ld records", call->stream.position);
    error->code = lt_error_has_own_code(error) ? error->code : "StreamEnded";
    return LT_FAULT;
}

enum lt_move lt_stream_end(struct lt_stream_call *call, lt_stream_step *then)
{
    struct lt_context_use use = lt_stream_use(call, lt_unit_take(&call->exchange->unit));
    const struct lt_context_action *completion = lt_context_complete(&use);
    if (call->stream.subscription)
        lt_events_unsubscribe(call->service->events->events, use.unit, call->stream.subscription, false);
    call->then = then;
    return lt_stream_submit(call, use.unit, (void *)completion, ended);
}

int64_t lt_stream_requirements(const struct lt_stream_call *call)
{
    const struct lt_policy *policy = call->service->policy(call->service->server, call->exchange);
    return policy ? policy->requirements : 0;
}

int64_t lt_stream_window(const struct lt_stream_call *call)
{
    const struct lt_limits *limits = lt_stream_limits(call);
    return MIN(LARGEST_WINDOW, MIN(limits->envelope, limits->fragments_per_caller) / 2);
}

int64_t lt_stream_next_end(const struct lt_stream_call *call)
{
    const struct lt_stream *stream = &call->stream;
    int64_t end = lt_stream_now(call) + stream->lifetime;
    return end - stream->expires_at > stream->lifetime / STEPS_PER_LIFETIME ? end : stream->expires_at;
}
