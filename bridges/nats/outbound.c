/* From a link's subscription to the other site's stream. A parcel goes in parts that NATS can carry, each a record of
 * `parcel` (a random number), `part`, `parts`, `bytes`, and the `time` and `offset` of the parcel's last event. */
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
    FIRST_PAUSE = 50,
    LONGEST_PAUSE = 2000,
    PAUSE_WITHOUT_SUBSCRIPTION = 1000,
};

static bool may_cross(const struct lt_peer *peer, const struct lt_event *event)
{
    bool has_crossed = event->origin && lt_text_starts_with(lt_text_of(event->origin), "site:");
    return !has_crossed && lt_caller_reads(&peer->caller, event->topic);
}

static struct lt_text pack_parcel(struct lt_peer *peer, const struct lt_errand *pull, int64_t *packed)
{
    struct lt_value *items = lt_list_new(pull->arena);
    for (size_t next = 0, count; next < pull->count; next += count) {
        const struct lt_event *event = pull->events[next];
        count = 1;
        if (!may_cross(peer, event))
            continue;
        count = pull->count - next;
        struct lt_text item = lt_item_write(pull->arena, pull->events + next, &count);
        if (item.size) {
            lt_list_add(pull->arena, items, lt_value_text(pull->arena, LT_BYTES, item));
            *packed += (int64_t)count;
        } else {
            lt_log(LT_WARNING, "the event at offset %ld does not go to site %s: it has an attachment on disk",
                   event->offset, peer->site);
            peer->refused += (int64_t)count;
        }
    }
    return lt_pack(pull->arena, items);
}

static bool send_parcel(const struct lt_peer *peer, struct lt_text parcel, const struct lt_event *last,
                        struct lt_error *error)
{
    struct lt_network *network = peer->network;
    struct lt_arena *arena = error->arena;
    const char *subject = lt_subject(network, arena, "events", peer->site, network->site);
    int64_t payload = lt_nats.natsConnection_GetMaxPayload(network->connection);
    size_t room = payload > 2 * ROOM_AROUND_BYTES ? (size_t)payload - ROOM_AROUND_BYTES : ROOM_AROUND_BYTES;
    size_t parts = (parcel.size + room - 1) / room;
    const struct lt_value *number = lt_value_long(arena, lt_random());
    for (size_t index = 0; index < parts; index++) {
        struct lt_text bytes = lt_text_from(parcel, index * room);
        bytes.size = bytes.size < room ? bytes.size : room;
        struct lt_value *part = lt_record_new(arena);
        lt_record_add(arena, part, "parcel", number);
        lt_record_add(arena, part, "part", lt_value_long(arena, (int64_t)index));
        lt_record_add(arena, part, "parts", lt_value_long(arena, (int64_t)parts));
        lt_record_add(arena, part, "time", lt_value_long(arena, last->time));
        lt_record_add(arena, part, "offset", lt_value_long(arena, last->offset));
        lt_record_add(arena, part, "bytes", lt_value_text(arena, LT_BYTES, bytes));
        struct lt_text message = lt_pack(arena, part);
        if (!lt_nats_check(
                lt_nats.js_Publish(NULL, network->jetstream, subject, message.data, (int)message.size, NULL, NULL),
                "JetStream does not take them", error))
            return false;
    }
    return true;
}

/* False when the session ends first. */
static bool deliver(struct lt_peer *peer, const struct lt_errand *pull)
{
    int64_t count = 0;
    struct lt_text parcel = pack_parcel(peer, pull, &count);
    for (int64_t failures = 0; count; failures++) {
        struct lt_error error = {lt_arena_new()};
        bool is_sent = send_parcel(peer, parcel, pull->events[pull->count - 1], &error);
        if (!is_sent && !failures && !peer->network->is_troubled)
            lt_log(LT_WARNING, "events for site %s wait: %s", peer->site, error.reason);
        lt_arena_free(error.arena);
        if (is_sent) {
            peer->sent += count;
            peer->bytes += (int64_t)parcel.size;
            break;
        }
        if (!lt_porter_rest(&peer->outbound, lt_backoff(FIRST_PAUSE, failures, LONGEST_PAUSE)))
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
