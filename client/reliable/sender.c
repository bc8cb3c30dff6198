/* The sender's channels and callers, and its upkeep. */
#include <stdlib.h>

#include "client/access.h"
#include "client/reliable/channel.h"
#include "message/policy.h"
#include "store/shared.h"

/* In milliseconds. */
enum {
    FIRST_PURGE = 300000, /* so that those whom a restart cut off can join their calls first */
    PURGE_INTERVAL = 60000,
};

void lt_held_terms_let_go(void *argument)
{
    struct lt_held_terms *held = argument;
    if (held && !--held->holders)
        lt_arena_free(held->arena);
}

static struct lt_held_terms *hold_terms(const struct lt_channel_terms *given)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_held_terms *held = LT_NEW(arena, struct lt_held_terms);
    const struct lt_request *request = &given->request;
    struct lt_wire wire = {0};
    for (size_t i = 0; i < request->field_count; i++)
        lt_wire_add(arena, &wire, lt_arena_string(arena, request->fields[i].name),
                    lt_arena_string(arena, request->fields[i].value));
    *held = (struct lt_held_terms){arena, 1, *given};
    held->terms.request = (struct lt_request){
        .access = lt_access_copy(arena, &request->access),
        .guard = {request->guard.callbacks, lt_arena_string(arena, request->guard.caller)},
        .url = lt_arena_string(arena, request->url),
        .fields = wire.fields,
        .field_count = wire.field_count,
    };
    held->terms.reliability.acks_to = lt_arena_string(arena, given->reliability.acks_to);
    held->terms.policy = lt_policy_copy(arena, given->policy);
    held->terms.addressing_ns = lt_arena_string(arena, given->addressing_ns);
    held->terms.reply_blocks.all = LT_NEW_ARRAY(arena, struct lt_name, given->reply_blocks.count + 1);
    for (size_t i = 0; i < given->reply_blocks.count; i++)
        held->terms.reply_blocks.all[i] = (struct lt_name){lt_arena_string(arena, given->reply_blocks.all[i].ns),
                                                           lt_arena_string(arena, given->reply_blocks.all[i].local)};
    held->terms.parameters = given->parameters.size ? lt_text_copy(arena, given->parameters) : LT_TEXT("");
    return held;
}

static void on_stirred(struct lt_timer *timer)
{
    lt_channel_work(LT_CONTAINER(timer, struct lt_outgoing_channel, timer));
}

void lt_channel_stir(struct lt_outgoing_channel *channel)
{
    lt_timer_start(channel->sender->setup.client.loop, &channel->timer, 0, on_stirred);
}

struct lt_outgoing_channel *lt_channel_find(struct lt_sender *sender, const char *name)
{
    uint64_t hash = lt_hash(lt_text_of(name));
    for (struct lt_entry *entry = lt_table_find(&sender->by_name, hash); entry; entry = lt_table_find_next(entry))
        if (lt_same(LT_CONTAINER(entry, struct lt_outgoing_channel, entry)->name, name))
            return LT_CONTAINER(entry, struct lt_outgoing_channel, entry);
    return NULL;
}

static struct lt_outgoing_channel *channel_named(struct lt_sender *sender, const char *name)
{
    struct lt_outgoing_channel *channel = lt_channel_find(sender, name);
    if (channel)
        return channel;
    channel = lt_allocate(sizeof *channel);
    channel->sender = sender;
    channel->name = lt_allocated(strdup(name));
    channel->tokens = lt_tokens_new();
    lt_link_init(&channel->arriving);
    lt_link_init(&channel->calls);
    lt_link_init(&channel->attempts);
    lt_link_init(&channel->numbered);
    lt_link_add(&sender->channels, &channel->link);
    lt_table_add(&sender->by_name, &channel->entry, lt_hash(lt_text_of(name)));
    return channel;
}

void lt_sender_check_stopped(struct lt_sender *sender)
{
    if (!sender->stopped || sender->is_purging || sender->releases || !lt_link_is_empty(&sender->channels))
        return;
    lt_timer_stop(sender->setup.client.loop, &sender->timer);
    sem_post(sender->stopped);
}

void lt_channel_free(struct lt_outgoing_channel *channel)
{
    struct lt_sender *sender = channel->sender;
    if (lt_store_has_company(sender->setup.store) && !channel->is_elsewhere)
        lt_channel_release(sender, channel->name);
    lt_timer_stop(sender->setup.client.loop, &channel->timer);
    lt_table_remove(&sender->by_name, &channel->entry);
    lt_link_remove(&channel->link);
    lt_held_terms_let_go(channel->held);
    lt_tokens_free(channel->tokens);
    free(channel->trouble);
    free(channel->name);
    free(channel);
    lt_sender_check_stopped(sender);
}

void lt_reliable_call_start(struct lt_sender *sender, struct lt_reliable_call *call,
                            void (*done)(struct lt_reliable_call *call))
{
    struct lt_outgoing_channel *channel = channel_named(sender, call->channel);
    lt_held_terms_let_go(channel->held);
    channel->held = hold_terms(&call->terms);
    call->error.arena = call->arena;
    call->done = done;
    call->place = channel;
    lt_link_add(&channel->arriving, &call->link);
    lt_channel_stir(channel);
}

void lt_reliable_call_finish(struct lt_reliable_call *call, const struct lt_call_outcome *outcome)
{
    if (outcome->error.kind)
        lt_error_copy(&call->error, &outcome->error);
    call->effect = outcome->effect;
    call->status = outcome->status;
    call->answer = outcome->answer.size ? lt_text_copy(call->arena, outcome->answer) : LT_TEXT("");
    call->doubt = lt_arena_string(call->arena, outcome->doubt);
    call->done(call);
}

void lt_reliable_call_forget(const char *key, struct lt_unit *unit)
{
    LT_ADD(unit, LT_CALL_FORGET, struct lt_call_forget)->key = lt_arena_string(unit->arena, key);
}

enum lt_effect lt_reliable_call_withdraw(struct lt_reliable_call *call)
{
    if (call->keeps_place)
        return LT_OUTCOME_UNKNOWN;
    lt_reliable_call_forget(call->key, lt_unit_in(&call->place->unit));
    return call->is_idempotent && call->may_have_left ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
}

void lt_reliable_call_cancel(struct lt_reliable_call *call)
{
    struct lt_outgoing_channel *channel = call->place;
    struct lt_call_outcome outcome = {.error.arena = call->arena, .effect = LT_OUTCOME_UNKNOWN};
    if (call->put)
        call->put->operation.context = NULL;
    if (call->id && !call->is_numbered && !channel->is_numbering && !channel->is_elsewhere)
        outcome.effect = lt_reliable_call_withdraw(call);
    lt_link_remove(&call->link);
    lt_channel_stir(channel);
    call->is_open = true;
    call->hold_up = lt_arena_string(call->arena, channel->trouble);
    lt_error_set(&outcome.error, LT_CANCELLED, "the call was cancelled");
    lt_reliable_call_finish(call, &outcome);
}

static void purge(struct lt_timer *timer);

static void on_purged(struct lt_unit *unit)
{
    struct lt_sender *sender = unit->owner;
    bool has_more = unit->outcome == LT_COMMITTED && ((const struct lt_call_purge *)unit->first)->has_more;
    lt_unit_free(unit);
    sender->is_purging = false;
    if (!sender->stopped)
        lt_timer_start(sender->setup.client.loop, &sender->timer, has_more ? 0 : PURGE_INTERVAL, purge);
    lt_sender_check_stopped(sender);
}

static void purge(struct lt_timer *timer)
{
    struct lt_sender *sender = LT_CONTAINER(timer, struct lt_sender, timer);
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_CALL_PURGE, struct lt_call_purge)->now = lt_clock_now(sender->setup.clock);
    sender->is_purging = true;
    lt_store_submit(sender->setup.store, unit, sender->setup.client.loop, on_purged, sender);
}

static void start_purging(void *argument)
{
    struct lt_sender *sender = argument;
    lt_timer_start(sender->setup.client.loop, &sender->timer, FIRST_PURGE, purge);
}

struct lt_sender *lt_sender_new(const struct lt_sender_setup *setup)
{
    struct lt_sender *sender = lt_allocate(sizeof *sender);
    sender->setup = *setup;
    lt_link_init(&sender->channels);
    if (setup->purges)
        lt_loop_call(setup->client.loop, start_purging, sender);
    return sender;
}

static void stir_all(struct lt_sender *sender)
{
    LT_EACH_LINK (link, &sender->channels)
        lt_channel_stir(LT_CONTAINER(link, struct lt_outgoing_channel, link));
}

static void lose_patience(struct lt_timer *timer)
{
    struct lt_sender *sender = LT_CONTAINER(timer, struct lt_sender, timer);
    sender->is_out_of_patience = true;
    stir_all(sender);
}

struct stopping {
    struct lt_sender *sender;
    int64_t patience;
    sem_t stopped;
};

static void stop(void *argument)
{
    struct stopping *stopping = argument;
    struct lt_sender *sender = stopping->sender;
    sender->stopped = &stopping->stopped;
    lt_timer_start(sender->setup.client.loop, &sender->timer, stopping->patience, lose_patience);
    stir_all(sender);
    lt_sender_check_stopped(sender);
}

void lt_sender_free(struct lt_sender *sender, int64_t patience)
{
    if (!sender)
        return;
    struct stopping stopping = {sender, patience};
    sem_init(&stopping.stopped, 0, 0);
    lt_loop_call(sender->setup.client.loop, stop, &stopping);
    while (sem_wait(&stopping.stopped) != 0)
        continue;
    sem_destroy(&stopping.stopped);
    lt_table_free(&sender->by_name);
    lt_table_free(&sender->by_secret);
    free(sender);
}
