/* From a link's subscription to the other site's stream. A parcel goes in parts that NATS can carry, each a record of
 * `parcel` (a random number), `part`, `parts`, `bytes`, `store` (a number that tells the sender's
 * store from its others), and the `time` and `offset` of the parcel's last event. */
#include "base/backoff.h"
#include "base/identity.h"
#include "base/log.h"
#include "base/pack.h"
#include "bridges/nats/network.h"
#include "bridges/parcel.h"
#include "eventing/rights.h"

enum {
    PARCEL_BYTES = 256 * 1024,
    ROOM_AROUND_BYTES = 256, /* in a part */
    LARGEST_PART = 512 * 1024,
    FIRST_PAUSE = 50,
    PAUSE_WITHIN_PARCEL = 200,
    LONGEST_PAUSE = 2000,
    PAUSE_WITHOUT_SUBSCRIPTION = 1000,
};

static bool may_cross(const struct lt_peer *peer, const struct lt_event *event)
{
    bool has_crossed = event->origin && lt_text_starts_with(lt_text_of(event->origin), LT_SITE_ORIGIN);
    return !has_crossed && lt_caller_reads(&peer->caller, event->topic);
}

/* Some of a pull's events. */
struct parcel {
    struct lt_text bytes;
    size_t end; /* the index of the first event that is left for the next */
    int64_t count;
    int64_t refused;
    const char *refusal; /* the first */
};

/* Like lt_item_write, with fewer records where they would pass `most_bytes`. */
static struct lt_text write_item(struct lt_arena *arena, const struct lt_event *const *events, size_t *count,
                                 size_t most_bytes)
{
    struct lt_text item = lt_item_write(arena, events, count);
    while (item.size > most_bytes && *count > 1) {
        *count /= 2;
        item = lt_item_write(arena, events, count);
    }
    return item;
}

/* A parcel is purged only when it is whole, so it must fit the other site's stream with room to spare. */
static struct parcel pack_parcel(const struct lt_peer *peer, const struct lt_errand *pull, size_t first,
                                 struct lt_arena *arena)
{
    int64_t told = peer->backlog;
    size_t backlog = told > LT_SMALLEST_BACKLOG ? (size_t)told : LT_SMALLEST_BACKLOG;
    struct parcel parcel = {.end = first};
    struct lt_value *items = lt_list_new(arena);
    for (size_t size = 0, count; parcel.end < pull->count; parcel.end += count) {
        const struct lt_event *event = pull->events[parcel.end];
        count = 1;
        if (!may_cross(peer, event))
            continue;
        count = pull->count - parcel.end;
        struct lt_text item = write_item(arena, pull->events + parcel.end, &count, backlog / 4);
        if (size && size + item.size > backlog / 4)
            break;
        if (item.size && item.size <= backlog / 2) {
            lt_list_add(arena, items, lt_value_text(arena, LT_BYTES, item));
            parcel.count += (int64_t)count;
            size += item.size;
            continue;
        }
        if (!parcel.refused)
            parcel.refusal = lt_arena_format(arena, "the event at offset %ld %s", event->offset,
                                             item.size ? "is larger than half of that site's network.backlog"
                                                       : "has an attachment on disk");
        parcel.refused += (int64_t)count;
    }
    parcel.bytes = lt_pack(arena, items);
    return parcel;
}

/* With a `deadline`, a part that a full stream refuses is offered again, as a fresh start would waste the room that the
 * earlier parts have. */
static bool send_part(struct lt_peer *peer, struct lt_text part, int64_t deadline, int64_t *offered_at,
                      struct lt_error *error)
{
    struct lt_network *network = peer->network;
    const char *subject = lt_subject(network, error->arena, "events", peer->site, network->site);
    natsStatus status;
    jsErrCode refusal;
    do {
        refusal = 0;
        *offered_at = lt_steady_now();
        status = lt_nats.js_Publish(NULL, network->jetstream, subject, part.data, (int)part.size, NULL, &refusal);
    } while (refusal && lt_steady_now() < deadline && lt_porter_rest(&peer->outbound, PAUSE_WITHIN_PARCEL));
    return lt_nats_check(status, "JetStream does not take them", error) &&
           (!deadline || lt_steady_now() < deadline ||
            lt_fail(error, LT_UNAVAILABLE, "JetStream takes them too slowly"));
}

static bool send_parcel(struct lt_peer *peer, struct lt_text parcel, const struct lt_event *last,
                        struct lt_error *error)
{
    struct lt_network *network = peer->network;
    struct lt_arena *arena = error->arena;
    int64_t payload = lt_nats.natsConnection_GetMaxPayload(network->connection);
    payload = payload < LARGEST_PART ? payload : LARGEST_PART;
    size_t room = payload > 2 * ROOM_AROUND_BYTES ? (size_t)payload - ROOM_AROUND_BYTES : ROOM_AROUND_BYTES;
    size_t parts = (parcel.size + room - 1) / room;
    const struct lt_value *number = lt_value_long(arena, lt_random());
    int64_t offered_at = 0;
    for (size_t index = 0; index < parts; index++) {
        struct lt_text bytes = lt_text_from(parcel, index * room);
        bytes.size = bytes.size < room ? bytes.size : room;
        struct lt_value *part = lt_record_new(arena);
        lt_record_add(arena, part, "parcel", number);
        lt_record_add(arena, part, "part", lt_value_long(arena, (int64_t)index));
        lt_record_add(arena, part, "parts", lt_value_long(arena, (int64_t)parts));
        lt_record_add(arena, part, "store", lt_value_long(arena, network->store));
        lt_record_add(arena, part, "time", lt_value_long(arena, last->time));
        lt_record_add(arena, part, "offset", lt_value_long(arena, last->offset));
        lt_record_add(arena, part, "bytes", lt_value_text(arena, LT_BYTES, bytes));
        if (!send_part(peer, lt_pack(arena, part), index ? offered_at + LT_TIME_BETWEEN_PARTS : 0, &offered_at, error))
            return false;
    }
    return true;
}

static void count_parcel(struct lt_peer *peer, const struct parcel *parcel)
{
    peer->sent += parcel->count;
    peer->bytes += parcel->count ? (int64_t)parcel->bytes.size : 0;
    peer->refused += parcel->refused;
    if (parcel->refused)
        lt_log(LT_WARNING, "%ld events do not go to site %s: %s", parcel->refused, peer->site, parcel->refusal);
}

/* False when the session ends first. Each try packs anew, as the other site's backlog may have changed. */
static bool deliver(struct lt_peer *peer, const struct lt_errand *pull)
{
    int64_t failures = 0;
    for (size_t next = 0; next < pull->count;) {
        struct lt_error error = {lt_arena_new()};
        struct parcel parcel = pack_parcel(peer, pull, next, error.arena);
        bool is_sent = !parcel.count || send_parcel(peer, parcel.bytes, pull->events[parcel.end - 1], &error);
        if (is_sent) {
            count_parcel(peer, &parcel);
            next = parcel.end;
            failures = 0;
        } else if (!failures && !peer->network->is_troubled) {
            lt_log(LT_WARNING, "events for site %s wait: %s", peer->site, error.reason);
        }
        lt_arena_free(error.arena);
        if (!is_sent && !lt_porter_rest(&peer->outbound, lt_backoff(FIRST_PAUSE, failures++, LONGEST_PAUSE)))
            return false;
    }
    return true;
}

void lt_carry_outbound(struct lt_porter *porter)
{
    struct lt_peer *peer = LT_CONTAINER(porter, struct lt_peer, outbound);
    struct lt_haul haul = {porter, peer->subscription};
    while (!porter->is_dismissed) {
        lt_haul_begin(&haul, LT_MOST_IN_ITEM, PARCEL_BYTES);
        while (haul.is_awaited && !porter->is_dismissed)
            lt_porter_wait(porter, -1, -1, 0);
        if (porter->is_dismissed)
            break;
        /* A pull also fails when its subscription has just been given other patterns. */
        if (haul.pull.error.kind)
            lt_porter_wait(porter, peer->wants ? FIRST_PAUSE : PAUSE_WITHOUT_SUBSCRIPTION, -1, 0);
        else if (haul.pull.count && deliver(peer, &haul.pull))
            haul.received = haul.pull.events[haul.pull.count - 1]->offset;
    }
    lt_haul_end(&haul);
}
