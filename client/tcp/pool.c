#include "client/tcp/pool.h"

#include <stdlib.h>

#include "base/identity.h"
#include "client/http/fields.h"

enum {
    LEAST_BULK = 256 * 1024,
    MOST_CHANNELS = 8,
    MOST_CHANNELS_FOR_BULK = 4,
    PAUSE_AFTER_FAILURE = 1000,
    /* A channel that stays silent for so long after a cancellation may have lost its peer without a sign. */
    LONGEST_DOUBT = 1000,
};

struct lt_tcp_pools {
    struct lt_loop *loop;
    struct lt_link all;
    struct lt_table by_key;
};

static struct lt_tcp_call *first_of(const struct lt_link *queue)
{
    return lt_link_is_empty(queue) ? NULL : LT_CONTAINER(queue->next, struct lt_tcp_call, link);
}

struct lt_round_trip *lt_tcp_pool_sample(const struct lt_tcp_pool *pool)
{
    const struct lt_tcp_call *call = first_of(lt_link_is_empty(&pool->small) ? &pool->bulk : &pool->small);
    return call ? call->trip : NULL;
}

struct survey {
    struct lt_tcp_channel *best; /* of those with room, the first with the least bulk */
    int ready;
    bool is_opening;
};

static struct survey survey_channels(const struct lt_tcp_pool *pool)
{
    struct survey survey = {0};
    LT_EACH_LINK (link, &pool->channels) {
        struct lt_tcp_channel *channel = LT_CONTAINER(link, struct lt_tcp_channel, link);
        bool is_doubted = channel->doubted_at && lt_loop_now(pool->loop) - channel->doubted_at > LONGEST_DOUBT;
        if (channel->state == LT_CHANNEL_READY && (is_doubted || channel->last_id == UINT32_MAX)) {
            channel->state = LT_CHANNEL_RETIRED;
            lt_tcp_channel_rest(channel);
        }
        survey.is_opening |= channel->state == LT_CHANNEL_OPENING;
        if (channel->state != LT_CHANNEL_READY)
            continue;
        survey.ready++;
        if (channel->by_id.count < channel->most_calls && (!survey.best || channel->bulk < survey.best->bulk))
            survey.best = channel;
    }
    return survey;
}

static void hand_out(struct lt_tcp_pool *pool, const struct lt_link *queue)
{
    for (struct lt_tcp_call *call; (call = first_of(queue));) {
        struct survey survey = survey_channels(pool);
        bool wants_another = !survey.best ? survey.ready < MOST_CHANNELS
                                          : call->is_bulk && survey.best->bulk && survey.ready < MOST_CHANNELS_FOR_BULK;
        wants_another &= !survey.ready || lt_loop_now(pool->loop) >= pool->no_more_until;
        if (wants_another && !survey.is_opening)
            lt_tcp_channel_open(pool);
        if (wants_another || !survey.best)
            return;
        lt_tcp_call_send(call, survey.best);
    }
}

void lt_tcp_pool_hand_out(struct lt_tcp_pool *pool)
{
    hand_out(pool, &pool->small);
    hand_out(pool, &pool->bulk);
}

static void refuse(struct lt_round_trip *trip, const char *complaint)
{
    struct lt_error *error = &trip->outcome->error;
    if (!complaint)
        lt_guard_refuse(&trip->url, error);
    else if (lt_transfer_is_certificate_refusal(complaint))
        lt_error_set(error, LT_UNAVAILABLE, "%s %s: %s", trip->url.origin,
                     trip->request->access.tls.key.size ? "refused our client certificate"
                                                        : "asks for a client certificate",
                     complaint);
    else
        lt_error_set(error, LT_UNAVAILABLE, "cannot reach %s: %s", trip->url.origin, complaint);
}

static void move_all(struct lt_link *from, struct lt_link *to)
{
    LT_EACH_LINK (link, from) {
        lt_link_remove(link);
        lt_link_add(to, link);
    }
}

void lt_tcp_pool_give_up(struct lt_tcp_pool *pool, const char *complaint)
{
    pool->no_more_until = lt_loop_now(pool->loop) + PAUSE_AFTER_FAILURE;
    if (survey_channels(pool).ready)
        return;
    /* Calls that their owners start meanwhile get a try of their own. */
    struct lt_link failed;
    lt_link_init(&failed);
    move_all(&pool->small, &failed);
    move_all(&pool->bulk, &failed);
    for (struct lt_tcp_call *call; (call = first_of(&failed));) {
        call->trip->was_distrusted = pool->was_distrusted;
        refuse(call->trip, complaint);
        lt_tcp_call_finish(call);
    }
}

static void free_pool(struct lt_tcp_pool *pool)
{
    if (pool->pools) {
        lt_table_remove(&pool->pools->by_key, &pool->entry);
        lt_link_remove(&pool->link);
    }
    lt_tls_context_let_go(pool->tls);
    lt_arena_free(pool->arena);
}

static void settle(struct lt_letter *letter)
{
    struct lt_tcp_pool *pool = LT_CONTAINER(letter, struct lt_tcp_pool, letter);
    pool->is_posted = false;
    lt_tcp_pool_hand_out(pool);
    bool is_wanted = lt_tcp_pool_sample(pool) != NULL;
    LT_EACH_LINK (link, &pool->channels) {
        struct lt_tcp_channel *channel = LT_CONTAINER(link, struct lt_tcp_channel, link);
        if (channel->state == LT_CHANNEL_CLOSED)
            lt_tcp_channel_free(channel);
        else if (channel->state == LT_CHANNEL_OPENING && !is_wanted)
            lt_tcp_channel_close(channel, NULL);
        else
            lt_tcp_channel_flush(channel);
    }
    if (!pool->is_posted && lt_link_is_empty(&pool->channels) && !lt_tcp_pool_sample(pool))
        free_pool(pool);
}

void lt_tcp_pool_stir(struct lt_tcp_pool *pool)
{
    if (!pool->is_posted && pool->pools) {
        pool->is_posted = true;
        lt_loop_post(pool->loop, &pool->letter, settle);
    }
}

void lt_tcp_pool_add(struct lt_tcp_pool *pool, struct lt_tcp_call *call)
{
    lt_link_add(call->is_bulk ? &pool->bulk : &pool->small, &call->link);
    lt_tcp_pool_stir(pool);
}

static void *make_pools(struct lt_loop *loop)
{
    struct lt_tcp_pools *pools = lt_allocate(sizeof *pools);
    pools->loop = loop;
    lt_link_init(&pools->all);
    return pools;
}

/* It posts nothing, for the loop may be about to end. */
static void free_pools(void *state)
{
    struct lt_tcp_pools *pools = state;
    while (!lt_link_is_empty(&pools->all)) {
        struct lt_tcp_pool *pool = LT_CONTAINER(pools->all.next, struct lt_tcp_pool, link);
        lt_link_remove(&pool->link);
        pool->pools = NULL;
        LT_EACH_LINK (link, &pool->channels)
            lt_tcp_channel_close(LT_CONTAINER(link, struct lt_tcp_channel, link), NULL);
        if (!pool->is_posted)
            settle(&pool->letter);
    }
    lt_table_free(&pools->by_key);
    free(pools);
}

/* Calls share a channel only where each would have opened the same one. */
static const char *key_of(struct lt_arena *arena, const struct lt_round_trip *trip)
{
    const struct lt_guard *guard = &trip->request->guard;
    const struct lt_tls_client *tls = &trip->request->access.tls;
    const char *key = trip->url.origin;
    if (guard->callbacks)
        key = lt_arena_format(arena, "%s for %s", key, guard->caller ? guard->caller : "");
    if (trip->url.is_secure && tls->trust.size)
        key = lt_arena_format(arena, "%s %s %s", key, tls->is_pinned ? "pinning" : "trusting",
                              lt_digest(arena, tls->trust));
    if (trip->url.is_secure && tls->key.size)
        key = lt_arena_format(arena, "%s as %s", key, lt_digest(arena, tls->certificates));
    return key;
}

static struct lt_tcp_pool *pool_for(struct lt_round_trip *trip)
{
    static const struct lt_transfers_guest guest = {make_pools, free_pools};
    struct lt_tcp_pools *pools = lt_transfers_state(trip->request->client.transfers, &guest);
    const char *key = key_of(trip->outcome->error.arena, trip);
    uint64_t hash = lt_hash(lt_text_of(key));
    for (struct lt_entry *entry = lt_table_find(&pools->by_key, hash); entry; entry = lt_table_find_next(entry))
        if (lt_same(LT_CONTAINER(entry, struct lt_tcp_pool, entry)->key, key))
            return LT_CONTAINER(entry, struct lt_tcp_pool, entry);
    struct lt_tls_context *tls = NULL;
    if (trip->url.is_secure &&
        !(tls = lt_tls_context_for_client(&trip->request->access.tls, LT_TLS_FOR_CONNECTIONS, &trip->outcome->error)))
        return NULL;
    struct lt_arena *arena = lt_arena_new();
    struct lt_tcp_pool *pool = LT_NEW(arena, struct lt_tcp_pool);
    *pool = (struct lt_tcp_pool){pools, .arena = arena, .key = lt_arena_string(arena, key), .loop = pools->loop,
                                 .tls = tls};
    lt_link_init(&pool->small);
    lt_link_init(&pool->bulk);
    lt_link_init(&pool->channels);
    lt_link_add(&pools->all, &pool->link);
    lt_table_add(&pools->by_key, &pool->entry, hash);
    return pool;
}

static bool write_head(const struct lt_round_trip *trip, struct lt_text *text)
{
    struct lt_error *error = &trip->outcome->error;
    struct lt_wire wire = {0};
    if (!lt_fields_without_curl(trip->request, &wire, error))
        return false;
    struct lt_buffer head = {0};
    lt_head_add(&head, trip->request->method, trip->url.target);
    lt_head_add(&head, "Host", strstr(trip->url.origin, "//") + strlen("//"));
    for (size_t i = 0; i < wire.field_count; i++)
        lt_head_add(&head, wire.fields[i].name, wire.fields[i].value);
    *text = lt_buffer_finish(&head, error->arena);
    return text->size <= LT_LARGEST_HEAD ||
           lt_fail(error, LT_INVALID_INPUT, "the URL and the headers are longer than the limit of %d bytes",
                   LT_LARGEST_HEAD);
}

static bool start(struct lt_round_trip *trip)
{
    struct lt_text head;
    struct lt_tcp_pool *pool = write_head(trip, &head) ? pool_for(trip) : NULL;
    if (!pool)
        return false;
    struct lt_tcp_call *call = trip->state = lt_allocate(sizeof *call);
    *call = (struct lt_tcp_call){trip, pool, .head = head, .is_bulk = trip->request->body.size >= LEAST_BULK};
    lt_tcp_pool_add(pool, call);
    return true;
}

static void cancel(struct lt_round_trip *trip)
{
    lt_error_set(&trip->outcome->error, LT_CANCELLED, "the call to %s was cancelled", trip->url.origin);
    struct lt_tcp_call *call = trip->state;
    (call->channel ? lt_tcp_call_abandon : lt_tcp_call_finish)(call);
}

const struct lt_transport lt_tcp_transport = {"soap.tcp", .start = start, .cancel = cancel};
const struct lt_transport lt_tcps_transport = {"soap.tcps", .is_secure = true, .start = start, .cancel = cancel};
