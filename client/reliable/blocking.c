#include "client/reliable/blocking.h"

#include "base/quantity.h"
#include "client/signals.h"

enum {
    TIME_TO_END_SEQUENCES = 3000
};

static void close_sender(void *argument)
{
    const struct lt_blocking_sender *sender = argument;
    lt_sender_free(sender->sender, TIME_TO_END_SEQUENCES);
    lt_store_close(sender->store);
}

struct lt_blocking_sender *lt_blocking_sender_new(struct lt_arena *arena, struct lt_blocking *client,
                                                  const char *folder, struct lt_error *error)
{
    struct lt_blocking_sender *sender = LT_NEW(arena, struct lt_blocking_sender);
    struct lt_request request;
    lt_blocking_equip(client, &request);
    sender->client = client;
    sender->loop = request.client.loop;
    sigset_t mask = lt_signals_block();
    sender->store = lt_store_open(folder, error);
    lt_signals_restore(&mask);
    if (error->kind == LT_CONFLICT)
        lt_error_set(error, LT_CONFLICT, "the outbox %s is in use by another process", folder);
    if (!sender->store)
        return NULL;
    sender->sender = lt_sender_new(&(struct lt_sender_setup){request.client, sender->store, &lt_system_clock});
    lt_arena_on_free(arena, close_sender, sender);
    return sender;
}

static void on_done(struct lt_reliable_call *reliable)
{
    struct lt_awaited_call *call = LT_CONTAINER(reliable, struct lt_awaited_call, reliable);
    call->is_done = true;
    lt_rendezvous_announce(&call->rendezvous);
}

static void start(struct lt_letter *letter)
{
    struct lt_awaited_call *call = LT_CONTAINER(letter, struct lt_awaited_call, letter);
    lt_reliable_call_start(call->sender, &call->reliable, on_done);
}

void lt_blocking_sender_start(struct lt_blocking_sender *sender, struct lt_awaited_call *call)
{
    call->sender = sender->sender;
    lt_blocking_expect(sender->client, &call->rendezvous);
    lt_loop_post(sender->loop, &call->letter, start);
}

static void cancel(void *argument)
{
    struct lt_awaited_call *call = argument;
    if (!call->is_done)
        lt_reliable_call_cancel(&call->reliable);
}

void lt_blocking_sender_await(struct lt_blocking_sender *sender, struct lt_awaited_call *call, int64_t timeout)
{
    struct lt_reliable_call *reliable = &call->reliable;
    if (!lt_rendezvous_wait(&call->rendezvous, timeout))
        lt_loop_call(sender->loop, cancel, call);
    lt_rendezvous_end(&call->rendezvous);
    if (reliable->error.kind == LT_CANCELLED)
        lt_error_set(&reliable->error, LT_TIMEOUT, "%s%sno answer came within %s",
                     reliable->hold_up ? reliable->hold_up : "", reliable->hold_up ? "; " : "",
                     lt_duration_text(reliable->arena, timeout));
    lt_reliable_conclude(reliable, &call->soap);
}

bool lt_blocking_sender_forget(struct lt_blocking_sender *sender, const char *key, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    lt_reliable_call_forget(key, unit);
    bool is_forgotten = lt_store_run(sender->store, unit) == LT_COMMITTED || lt_unit_error(unit, error);
    lt_unit_free(unit);
    return is_forgotten;
}
