/* Carries out the moves of a channel's source. */
#include "client/reliable/channel.h"

#include <stdlib.h>

struct lt_numbered *lt_channel_numbered(const struct lt_outgoing_channel *channel, int64_t number)
{
    LT_EACH_LINK (link, &channel->numbered)
        if (LT_CONTAINER(link, struct lt_numbered, link)->number == number)
            return LT_CONTAINER(link, struct lt_numbered, link);
    return NULL;
}

struct lt_reliable_call *lt_channel_caller(const struct lt_outgoing_channel *channel, int64_t id)
{
    LT_EACH_LINK (link, &channel->calls)
        if (LT_CONTAINER(link, struct lt_reliable_call, link)->id == id)
            return LT_CONTAINER(link, struct lt_reliable_call, link);
    return NULL;
}

void lt_channel_note_trouble(struct lt_outgoing_channel *channel, const char *trouble)
{
    free(channel->trouble);
    channel->trouble = trouble ? lt_allocated(strdup(trouble)) : NULL;
}

static void drop_message(struct lt_outgoing_channel *channel, struct lt_numbered *message)
{
    channel->numbered_bytes -= message->size;
    lt_link_remove(&message->link);
    lt_arena_free(message->arena);
}

static void drop_secret(struct lt_outgoing_channel *channel)
{
    if (channel->sequence.secret)
        lt_table_remove(&channel->sender->by_secret, &channel->secret_entry);
}

void lt_channel_reset(struct lt_outgoing_channel *channel)
{
    drop_secret(channel);
    lt_channel_cancel_requests(channel, 0);
    LT_EACH_LINK (link, &channel->numbered)
        drop_message(channel, LT_CONTAINER(link, struct lt_numbered, link));
    struct lt_link *first_arriving = channel->arriving.next;
    LT_EACH_LINK (link, &channel->calls) {
        struct lt_reliable_call *call = LT_CONTAINER(link, struct lt_reliable_call, link);
        call->put = NULL;
        call->id = 0;
        lt_link_remove(link);
        lt_link_add(first_arriving, link);
    }
    lt_source_free(&channel->source);
    lt_arena_free(channel->sequence_arena);
    channel->source = (struct lt_source){0};
    channel->sequence_arena = NULL;
    channel->sequence = (struct lt_stored_source){0};
    channel->is_loaded = channel->wants_advance = false;
}

void lt_channel_open(struct lt_outgoing_channel *channel, const struct lt_stored_source *sequence)
{
    const struct lt_sender_setup *setup = &channel->sender->setup;
    struct lt_arena *arena = lt_arena_new();
    const struct lt_reliable_version *version = lt_reliable_version_named(sequence->version);
    drop_secret(channel);
    channel->sequence = (struct lt_stored_source){
        .channel = channel->name,
        .id = lt_arena_string(arena, sequence->id),
        .offered = lt_arena_string(arena, sequence->offered),
        .peer = lt_arena_string(arena, sequence->peer),
        .last = sequence->last,
        .ends_at = sequence->ends_at,
        .secret = lt_arena_string(arena, sequence->secret),
    };
    if (sequence->secret)
        lt_table_add(&channel->sender->by_secret, &channel->secret_entry, lt_hash(lt_text_of(sequence->secret)));
    channel->source.has_address = sequence->secret != NULL;
    lt_arena_free(channel->sequence_arena);
    channel->sequence_arena = arena;
    channel->complaint = LT_TEXT("");
    channel->has_logged = false;
    channel->may_have_backlog = channel->wants_advance = true;
    int64_t left = sequence->ends_at - lt_clock_now(setup->clock);
    channel->source.version = version ? version : channel->source.version;
    channel->sequence.version = channel->source.version->name;
    lt_source_open(&channel->source, sequence->last,
                   !sequence->ends_at ? 0
                   : left > 0         ? left
                                      : 1,
                   lt_loop_now(setup->client.loop));
    if (sequence->replies)
        lt_ranges_read(&channel->source.replies, lt_text_of(sequence->replies));
}

void lt_channel_refuse(struct lt_outgoing_channel *channel, const struct lt_call_outcome *outcome)
{
    struct lt_link refused;
    lt_link_init(&refused);
    LT_EACH_LINK (link, &channel->calls) {
        if (!LT_CONTAINER(link, struct lt_reliable_call, link)->id)
            continue;
        lt_link_remove(link);
        lt_link_add(&refused, link);
    }
    while (!lt_link_is_empty(&refused)) {
        struct lt_reliable_call *call = LT_CONTAINER(refused.next, struct lt_reliable_call, link);
        struct lt_call_outcome own = *outcome;
        lt_link_remove(&call->link);
        own.effect = lt_reliable_call_withdraw(call);
        call->is_open = true;
        lt_reliable_call_finish(call, &own);
    }
}

/* A message that is not settled waits for the next sequence, once this one has left the store. */
static void settle(struct lt_outgoing_channel *channel, const struct lt_source_move *move)
{
    struct lt_numbered *message = lt_channel_numbered(channel, move->number);
    struct lt_call_outcome *outcome = &message->outcome;
    struct lt_reliable_call *call = lt_channel_caller(channel, message->id);
    lt_channel_cancel_requests(channel, move->number);
    if (move->fate == LT_FATE_TAKEN || move->fate == LT_FATE_UNKNOWN)
        *outcome = (struct lt_call_outcome){.error.arena = message->arena};
    if (move->fate == LT_FATE_UNKNOWN) {
        lt_error_set(&outcome->error, LT_COMPONENT_FAILED, "the sequence with %s ended before this message was %s%s%s",
                     channel->sequence.peer, message->wants_reply ? "answered" : "known to be delivered",
                     channel->trouble ? ": " : "", channel->trouble ? channel->trouble : "");
        outcome->error.code = "SequenceLost";
        outcome->is_failure = true;
    }
    if (move->fate == LT_FATE_UNKNOWN || move->fate == LT_FATE_REFUSED_IN_DOUBT)
        outcome->effect = LT_OUTCOME_UNKNOWN;
    if (call && move->fate == LT_FATE_UNKNOWN)
        call->may_have_left = true;
    if (move->fate != LT_FATE_UNSENT && !(move->fate == LT_FATE_UNKNOWN && message->is_idempotent))
        lt_channel_settle(channel, message);
    drop_message(channel, message);
}

static void make_moves(struct lt_outgoing_channel *channel, int64_t now)
{
    struct lt_source_move move;
    while (lt_source_next(&channel->source, now, &move)) {
        if (move.deed == LT_SOURCE_SETTLE) {
            settle(channel, &move);
        } else if (move.deed == LT_SOURCE_FORGET) {
            struct lt_unit *unit = lt_unit_in(&channel->unit);
            LT_ADD(unit, LT_SOURCE_END, struct lt_source_action)->source.channel = channel->name;
            lt_channel_cancel_requests(channel, 0);
        } else {
            lt_channel_request(channel, &move);
        }
    }
}

static bool has_stored_caller(const struct lt_outgoing_channel *channel)
{
    return !lt_link_is_empty(&channel->calls) && LT_CONTAINER(channel->calls.next, struct lt_reliable_call, link)->id;
}

static void take_terms(struct lt_outgoing_channel *channel)
{
    const struct lt_channel_terms *terms = lt_channel_terms(channel);
    const struct lt_transport *transport = lt_transport_of(terms->request.url);
    struct lt_source *source = &channel->source;
    if (source->phase == LT_SOURCE_AT_REST)
        source->version = terms->reliability.version;
    source->window = terms->reliability.window;
    source->longest_pause = channel->sender->setup.client.limits->retry_time;
    source->is_lossy = transport && transport->is_lossy;
    source->is_unattended = lt_link_is_empty(&channel->calls) && lt_link_is_empty(&channel->arriving);
}

/* A sequence that has messages left stays in the store, for its next caller. */
static bool is_over(const struct lt_outgoing_channel *channel)
{
    enum lt_source_phase phase = channel->source.phase;
    bool is_ending = phase == LT_SOURCE_STORING || phase == LT_SOURCE_PARTING;
    return !channel->is_committing && (!is_ending || channel->sender->is_out_of_patience);
}

static void on_due(struct lt_timer *timer)
{
    lt_channel_work(LT_CONTAINER(timer, struct lt_outgoing_channel, timer));
}

static void sleep_until(struct lt_outgoing_channel *channel, int64_t due)
{
    struct lt_loop *loop = channel->sender->setup.client.loop;
    int64_t now = lt_loop_now(loop);
    if (due != INT64_MAX && !lt_timer_is_running(&channel->timer))
        lt_timer_start(loop, &channel->timer, due > now ? due - now : 1, on_due);
}

/* The node that has the channel sends the calls of all. The others ask again for the channel, and for their outcomes.
 */
static void heed_news(struct lt_outgoing_channel *channel)
{
    if (!channel->has_news || channel->is_committing)
        return;
    channel->has_news = false;
    if (channel->is_elsewhere)
        lt_channel_reset(channel);
    else
        channel->may_have_backlog = true;
}

void lt_channel_work(struct lt_outgoing_channel *channel)
{
    struct lt_source *source = &channel->source;
    int64_t now = lt_loop_now(channel->sender->setup.client.loop);
    heed_news(channel);
    bool was_unattended = source->is_unattended;
    take_terms(channel);
    if (!source->is_unattended || !was_unattended)
        channel->idle_since = now;
    int64_t idle_time = lt_channel_terms(channel)->reliability.idle_time;
    bool is_idle = source->is_unattended && (channel->sender->stopped || now - channel->idle_since >= idle_time ||
                                             source->phase == LT_SOURCE_AT_REST || channel->is_wanted);
    if (now < channel->resumes_at && !channel->sender->stopped) {
        sleep_until(channel, channel->resumes_at);
        return;
    }
    if (is_idle && source->phase == LT_SOURCE_OPEN && lt_link_is_empty(&channel->numbered) && !channel->is_wanted)
        lt_source_finish(source);
    if (source->phase == LT_SOURCE_AT_REST && has_stored_caller(channel) && !channel->is_elsewhere)
        lt_source_create(source, now);
    make_moves(channel, now);
    lt_channel_commit(channel);
    if (is_idle && is_over(channel)) {
        lt_channel_reset(channel);
        source->is_unattended = true;
        channel->idle_since = now - idle_time;
        if (lt_link_is_empty(&channel->attempts))
            lt_channel_free(channel);
        return;
    }
    int64_t due = lt_source_due(source, now);
    if (source->phase == LT_SOURCE_AT_REST && !channel->is_committing && !channel->is_elsewhere)
        due = now;
    if (source->is_unattended && !is_idle && idle_time < due - channel->idle_since)
        due = channel->idle_since + idle_time;
    sleep_until(channel, due);
}
