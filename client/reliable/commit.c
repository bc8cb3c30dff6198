/* A channel's commits, one at a time. Each stores the outcomes that have come, adds the new calls, and numbers as many
 * as the window has room for. Only then are the outcomes told and acknowledged, and the calls sent. */
#include "client/reliable/channel.h"

enum {
    MOST_BYTES = 16 << 20, /* of a window */
    PAUSE_FOR_STORE = 1000,
};

struct settlement {
    struct lt_call_settle settle;
    int64_t reply_number;
};

static int64_t expiry_after(const struct lt_outgoing_channel *channel, int64_t time)
{
    const struct lt_sender_setup *setup = &channel->sender->setup;
    return lt_clock_now(setup->clock) + (time ? time : setup->client.limits->reply_time);
}

void lt_channel_settle(struct lt_outgoing_channel *channel, const struct lt_numbered *message)
{
    struct lt_unit *unit = lt_unit_in(&channel->unit);
    struct settlement *settlement = LT_ADD(unit, LT_CALL_SETTLE, struct settlement);
    settlement->settle.channel = channel->name;
    settlement->settle.id = message->id;
    settlement->settle.state = message->outcome.is_failure ? LT_CALL_FAILED : LT_CALL_SUCCEEDED;
    settlement->settle.outcome = lt_call_outcome_pack(unit->arena, &message->outcome);
    settlement->settle.expires_at = expiry_after(channel, lt_channel_terms(channel)->keep_time);
    settlement->reply_number = message->reply_number;
    channel->wants_advance = true;
}

static void tell_outcome(struct lt_unit *unit, struct lt_reliable_call *call, struct lt_text packed)
{
    struct lt_call_outcome outcome = lt_call_outcome_unpack(unit->arena, packed);
    lt_link_remove(&call->link);
    lt_reliable_call_finish(call, &outcome);
}

static void after_settle(struct lt_unit *unit, const struct settlement *settlement)
{
    struct lt_outgoing_channel *channel = unit->owner;
    struct lt_reliable_call *call = lt_channel_caller(channel, settlement->settle.id);
    if (settlement->reply_number)
        lt_source_keep_reply(&channel->source, settlement->reply_number);
    if (call)
        tell_outcome(unit, call, settlement->settle.outcome);
}

static void after_put(struct lt_unit *unit, const struct lt_call_put *put)
{
    struct lt_outgoing_channel *channel = unit->owner;
    struct lt_reliable_call *call = put->operation.context;
    if (!call)
        return;
    call->put = NULL;
    call->replaces_failure &= !channel->is_elsewhere; /* it is put again, to learn its outcome */
    if (put->state != LT_CALL_PENDING) {
        call->was_settled = true;
        tell_outcome(unit, call, put->found.content);
    } else if (!put->found_in) {
        struct lt_call_outcome outcome = {.error.arena = unit->arena, .effect = LT_NOT_SENT};
        lt_error_set(&outcome.error, LT_UNAVAILABLE, "the outbox holds as much as limits.outbox allows");
        call->is_open = true;
        lt_link_remove(&call->link);
        lt_reliable_call_finish(call, &outcome);
    } else if (!lt_same(put->found_in, channel->name)) {
        lt_link_remove(&call->link);
        call->channel = lt_arena_string(call->arena, put->found_in);
        lt_reliable_call_start(channel->sender, call, call->done);
    } else {
        call->id = put->found.id;
        call->is_numbered = put->found.number != 0;
        call->may_have_left |= !put->is_new;
    }
}

static void add_messages(struct lt_outgoing_channel *channel, const struct lt_source_action *action, bool are_resumed)
{
    for (size_t i = 0; i < action->count; i++) {
        struct lt_reliable_call *call = lt_channel_caller(channel, action->calls[i].id);
        if (call)
            call->is_numbered = true;
        /* If the sequence has begun to end meanwhile, they wait for the next. */
        if (channel->source.phase != LT_SOURCE_OPEN)
            continue;
        struct lt_numbered *message = lt_numbered_new(&action->calls[i]);
        lt_link_add(&channel->numbered, &message->link);
        channel->numbered_bytes += message->size;
        lt_source_add(&channel->source, message->number, message->wants_reply, are_resumed);
    }
}

static void after_action(struct lt_outgoing_channel *channel, const struct lt_source_action *action)
{
    if (action->operation.kind == LT_SOURCE_LOAD) {
        channel->is_loaded = true;
        channel->is_elsewhere = action->is_elsewhere;
        if (action->source.id)
            lt_channel_open(channel, &action->source);
        add_messages(channel, action, true);
    } else if (action->operation.kind == LT_SOURCE_ADVANCE) {
        channel->sequence.last += (int64_t)action->count;
        channel->may_have_backlog = action->has_more;
        add_messages(channel, action, false);
        for (size_t i = 0; i < action->abandoned_count; i++)
            lt_source_abandon(&channel->source, action->abandoned[i]);
    } else {
        LT_EACH_LINK (link, &channel->calls)
            LT_CONTAINER(link, struct lt_reliable_call, link)->is_numbered = false;
        lt_source_part(&channel->source);
    }
}

/* A caller has been told that its call was withdrawn, so that must still be stored. */
static void keep_withdrawals(struct lt_outgoing_channel *channel, const struct lt_unit *unit)
{
    for (const struct lt_operation *each = unit ? unit->first : NULL; each; each = each->next)
        if (each->kind == LT_CALL_FORGET && !channel->sender->stopped)
            lt_reliable_call_forget(((const struct lt_call_forget *)each)->key, lt_unit_in(&channel->unit));
}

static void start_afresh(struct lt_outgoing_channel *channel, const struct lt_unit *failed)
{
    struct lt_unit *next = channel->unit;
    channel->unit = NULL;
    keep_withdrawals(channel, failed);
    keep_withdrawals(channel, next);
    lt_unit_free(next);
    lt_channel_reset(channel);
    lt_channel_note_trouble(
        channel, failed->cause ? lt_arena_format(failed->arena, "the store failed (%s)", failed->cause) : NULL);
    channel->resumes_at = lt_loop_now(channel->sender->setup.client.loop) + PAUSE_FOR_STORE;
}

static void on_committed(struct lt_unit *unit)
{
    struct lt_outgoing_channel *channel = unit->owner;
    if (unit->outcome != LT_COMMITTED)
        start_afresh(channel, unit);
    for (struct lt_operation *each = unit->first; each && unit->outcome == LT_COMMITTED; each = each->next) {
        if (each->kind == LT_CALL_SETTLE)
            after_settle(unit, (struct settlement *)each);
        else if (each->kind == LT_CALL_PUT)
            after_put(unit, (struct lt_call_put *)each);
        else if (each->kind != LT_CALL_FORGET)
            after_action(channel, (struct lt_source_action *)each);
    }
    channel->is_committing = channel->is_numbering = false;
    lt_unit_free(unit);
    lt_channel_stir(channel);
}

static void add_put(struct lt_outgoing_channel *channel, struct lt_reliable_call *call)
{
    const struct lt_sender_setup *setup = &channel->sender->setup;
    struct lt_unit *unit = lt_unit_in(&channel->unit);
    struct lt_call_put *put = call->put = LT_ADD(unit, LT_CALL_PUT, struct lt_call_put);
    put->operation.context = call;
    put->channel = channel->name;
    put->key = lt_arena_string(unit->arena, call->key);
    put->content = lt_reliable_call_pack(unit->arena, call, lt_clock_now(setup->clock));
    put->expires_at = expiry_after(channel, 0);
    put->most_bytes = setup->client.limits->outbox;
    put->replaces_failure = call->replaces_failure;
    lt_link_remove(&call->link);
    lt_link_add(&channel->calls, &call->link);
    channel->may_have_backlog = true;
}

static const char *replies_after(const struct lt_outgoing_channel *channel, const struct lt_unit *unit)
{
    struct lt_ranges replies = {0};
    struct lt_buffer text = {0};
    for (size_t i = 0; i < channel->source.replies.count; i++)
        lt_ranges_add(&replies, channel->source.replies.items[i]);
    for (const struct lt_operation *each = unit->first; each; each = each->next) {
        int64_t number = each->kind == LT_CALL_SETTLE ? ((const struct settlement *)each)->reply_number : 0;
        if (number)
            lt_ranges_add(&replies, (struct lt_range){number, number});
    }
    lt_ranges_write(&text, &replies);
    lt_ranges_free(&replies);
    return lt_buffer_finish(&text, unit->arena).data;
}

/* Its texts last: a sequence gives way to another only after the commit that ends it. */
static void add_advance(struct lt_outgoing_channel *channel)
{
    int64_t now = lt_loop_now(channel->sender->setup.client.loop);
    bool may_number = !lt_link_is_empty(&channel->calls) && channel->numbered_bytes < MOST_BYTES;
    int64_t room = may_number ? lt_source_room(&channel->source, now) : 0;
    if (!channel->wants_advance && !(room && channel->may_have_backlog))
        return;
    struct lt_unit *unit = lt_unit_in(&channel->unit);
    struct lt_source_action *action = LT_ADD(unit, LT_SOURCE_ADVANCE, struct lt_source_action);
    action->source = channel->sequence;
    action->source.replies = replies_after(channel, unit);
    action->most = room;
    action->most_bytes = MOST_BYTES - channel->numbered_bytes;
    action->expires_at = expiry_after(channel, 0);
    channel->wants_advance = false;
    channel->is_numbering = room > 0;
}

void lt_channel_commit(struct lt_outgoing_channel *channel)
{
    if (channel->is_committing)
        return;
    if (!channel->is_loaded && !lt_link_is_empty(&channel->arriving)) {
        struct lt_source_action *load = LT_ADD(lt_unit_in(&channel->unit), LT_SOURCE_LOAD, struct lt_source_action);
        load->source.channel = channel->name;
        load->expires_at = expiry_after(channel, 0);
    }
    LT_EACH_LINK (link, &channel->arriving)
        add_put(channel, LT_CONTAINER(link, struct lt_reliable_call, link));
    if (channel->source.phase == LT_SOURCE_OPEN)
        add_advance(channel);
    if (!channel->unit)
        return;
    const struct lt_sender_setup *setup = &channel->sender->setup;
    channel->is_committing = true;
    lt_store_submit(setup->store, lt_unit_take(&channel->unit), setup->client.loop, on_committed, channel);
}
