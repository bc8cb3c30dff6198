/* A stream's terms in its context, and its end. The entries are part of the store's format. */
#include "streams/stream.h"

#include <sys/param.h>

#include "message/policy.h"

enum {
    LARGEST_WINDOW = 8 * 1024 * 1024,
    STEPS_PER_LIFETIME = 10,
};

static const struct member {
    const char *name;
    size_t offset;
    enum {
        FLAG,
        NUMBER,
        STRING,
        VALUE,
    } kind;
} members[] = {
    {"receives", offsetof(struct lt_stream, is_receiving), FLAG},
    {"element", offsetof(struct lt_stream, common.element.local), STRING},
    {"elementNamespace", offsetof(struct lt_stream, common.element.ns), STRING},
    {"action", offsetof(struct lt_stream, common.action), STRING},
    {"publisher", offsetof(struct lt_stream, common.publisher), STRING},
    {"replyTo", offsetof(struct lt_stream, common.reply_to), STRING},
    {"priority", offsetof(struct lt_stream, common.priority), NUMBER},
    {"tags", offsetof(struct lt_stream, common.tags), VALUE},
    {"ownHeaders", offsetof(struct lt_stream, common.headers), VALUE},
    {"binary", offsetof(struct lt_stream, is_binary), FLAG},
    {"compressed", offsetof(struct lt_stream, is_compressed), FLAG},
    {"allowsGaps", offsetof(struct lt_stream, allows_gaps), FLAG},
    {"requirements", offsetof(struct lt_stream, requirements), NUMBER},
    {"private", offsetof(struct lt_stream, is_private), FLAG},
    {"keyDigest", offsetof(struct lt_stream, key_digest), STRING},
    {"lifetimeMs", offsetof(struct lt_stream, lifetime), NUMBER},
    {"caller", offsetof(struct lt_stream, caller.name), STRING},
    {"groups", offsetof(struct lt_stream, caller.groups), VALUE},
    {"listed", offsetof(struct lt_stream, caller.is_of_users_file), FLAG},
    {"subscription", offsetof(struct lt_stream, subscription), STRING},
    {"ofStage", offsetof(struct lt_stream, is_of_stage), FLAG},
};

const struct lt_value *lt_stream_entries(struct lt_arena *arena, const struct lt_stream *stream)
{
    struct lt_value *terms = lt_record_new(arena);
    for (const struct member *member = members; member < members + LT_COUNT(members); member++) {
        const void *place = (const char *)stream + member->offset;
        if (member->kind == STRING)
            lt_record_add_string(arena, terms, member->name, *(const char *const *)place);
        else
            lt_record_add(arena, terms, member->name,
                          member->kind == FLAG     ? lt_value_boolean(*(const bool *)place)
                          : member->kind == NUMBER ? lt_value_long(arena, *(const int64_t *)place)
                                                   : *(const struct lt_value *const *)place);
    }
    struct lt_value *entries = lt_record_new(arena);
    lt_record_add_string(arena, entries, "topic", stream->common.topic);
    lt_record_add_string(arena, entries, "layout", stream->common.layout ? stream->common.layout->text : "");
    lt_record_add(arena, entries, "headers", stream->blocks);
    lt_record_add(arena, entries, "terms", terms);
    return entries;
}

bool lt_stream_restore(struct lt_stream *stream, const struct lt_stored_context *context, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_value *entries = lt_record_get(lt_context_value(arena, context), "entries");
    const struct lt_value *terms = lt_record_get(entries, "terms");
    const char *layout = lt_record_string(entries, "layout");
    for (const struct member *member = members; member < members + LT_COUNT(members); member++) {
        void *place = (char *)stream + member->offset;
        const struct lt_value *value = lt_record_get(terms, member->name);
        if (member->kind == STRING)
            *(const char **)place = lt_record_string(terms, member->name);
        else if (member->kind == FLAG)
            *(bool *)place = value && value->boolean;
        else if (member->kind == NUMBER)
            *(int64_t *)place = value ? value->integer : 0;
        else
            *(const struct lt_value **)place = value;
    }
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
