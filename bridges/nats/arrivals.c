#include "bridges/nats/arrivals.h"

#include "base/log.h"
#include "bridges/parcel.h"
#include "eventing/rights.h"
#include "store/catalog.h"

enum {
    PAUSE = 100,
    USUAL_CLOCK_SKEW = 60 * 1000,
};

/* One try at a commit of what one site has sent from one store. */
struct attempt {
    const struct lt_quay *quay;
    struct lt_peer *peer;
    int64_t store;
    struct lt_unit *unit;
    struct lt_log_place place;
    int64_t received;
    int64_t refused;
    const char *refusal; /* the first */
    bool has_repeats;
};

static bool may_publish(const struct lt_peer *peer, const char *topic, struct lt_error *error)
{
    return (!lt_text_starts_with(lt_text_of(topic), LT_OWN_TOPICS) && lt_caller_publishes(&peer->caller, topic)) ||
           lt_fail(error, LT_FORBIDDEN, "it may not publish to %s", lt_quote(error->arena, lt_text_of(topic)));
}

static bool publish(const struct attempt *attempt, struct lt_item *item, struct lt_error *error)
{
    struct lt_event *event = &item->event;
    if (!may_publish(attempt->peer, event->topic, error) ||
        (event->successor && !may_publish(attempt->peer, event->successor, error)))
        return false;
    /* A task that answers would publish there on the other site's word. */
    if (event->reply_to && !may_publish(attempt->peer, event->reply_to, &(struct lt_error){error->arena}))
        event->reply_to = NULL;
    event->origin = attempt->peer->caller.name;
    if (!event->layout)
        return lt_events_publish(attempt->quay->events, attempt->unit, event, error);
    event->record = lt_text_copy(attempt->unit->arena, event->record);
    return lt_events_publish_batch(attempt->quay->events, attempt->unit, event, item->count, error);
}

/* False where its topic is held for now. */
static bool add_item(struct attempt *attempt, const struct lt_value *bytes)
{
    struct lt_error error = {lt_arena_new()};
    struct lt_item item;
    bool is_taken = lt_item_read(bytes->kind == LT_BYTES ? bytes->text : LT_TEXT(""), attempt->place,
                                 attempt->quay->app->environment.limits, &item, &error) &&
                    (!item.count || publish(attempt, &item, &error));
    bool is_held = !is_taken && error.kind == LT_UNAVAILABLE;
    if (!is_held) {
        attempt->place = item.last;
        attempt->has_repeats |= !item.count;
        *(is_taken ? &attempt->received : &attempt->refused) += item.count;
        if (!is_taken && !attempt->refusal)
            attempt->refusal = lt_arena_string(attempt->unit->arena, error.reason);
    }
    lt_arena_free(error.arena);
    return !is_held;
}

static bool add_items(struct attempt *attempt, const struct lt_arrivals *arrivals)
{
    for (const struct lt_peer_arrival *arrival = arrivals->all; arrival && arrival < arrivals->all + arrivals->count;
         arrival++)
        for (size_t i = 0;
             arrival->peer == attempt->peer && arrival->store == attempt->store && i < arrival->items->list.count; i++)
            if (!add_item(attempt, arrival->items->list.items[i]))
                return false;
    return true;
}

static struct lt_mark_action *add_mark(const struct attempt *attempt, const char *what)
{
    struct lt_unit *unit = attempt->unit;
    struct lt_mark_action *mark = LT_ADD(unit, LT_MARK_GET, struct lt_mark_action);
    mark->name = lt_arena_format(unit->arena, "network/%s/%lx/%s", attempt->peer->site, attempt->store, what);
    return mark;
}

static void move_mark(struct lt_mark_action *mark, int64_t value)
{
    mark->operation.kind = LT_MARK_MOVE;
    mark->expected = mark->value;
    mark->value = value;
}

/* A store that is restored after its clock was ahead gives new events the places of old ones. */
static void doubt_repeats(const struct attempt *attempt)
{
    int64_t now = lt_clock_now(attempt->quay->app->environment.clock);
    if (attempt->has_repeats && attempt->place.time > now + USUAL_CLOCK_SKEW)
        lt_log(LT_WARNING,
               "events of site %s are passed over as repeats, as an earlier one was %ld s ahead of this site's clock; "
               "if that site's store was restored, they are lost until it gets another network.site",
               attempt->peer->site, (attempt->place.time - now) / 1000);
}

/* Whether all of the site's events are in the log now. Those that are there already are passed over by their places. */
static bool try_to_commit(const struct lt_quay *quay, const struct lt_arrivals *arrivals, struct lt_peer *peer,
                          int64_t store)
{
    struct attempt attempt = {quay, peer, store, lt_unit_new()};
    struct lt_error error = {attempt.unit->arena};
    struct lt_mark_action *time = add_mark(&attempt, "time");
    struct lt_mark_action *offset = add_mark(&attempt, "offset");
    bool is_done = lt_quay_commit(attempt.quay, attempt.unit, &error);
    if (is_done) {
        attempt.place = (struct lt_log_place){time->value, offset->value};
        is_done = add_items(&attempt, arrivals);
        move_mark(time, attempt.place.time);
        move_mark(offset, attempt.place.offset);
    }
    if ((attempt.received || attempt.refused) && lt_quay_commit(attempt.quay, attempt.unit, &error)) {
        peer->received += attempt.received;
        peer->refused += attempt.refused;
        if (attempt.refused)
            lt_log(LT_WARNING, "%ld events of site %s are dropped; of the first, %s", attempt.refused, peer->site,
                   attempt.refusal);
    }
    is_done = is_done && !error.kind;
    if (is_done)
        doubt_repeats(&attempt);
    lt_unit_free(attempt.unit);
    return is_done;
}

bool lt_arrivals_commit(struct lt_network *network, struct lt_arrivals *arrivals)
{
    for (size_t first = 0; first < arrivals->count; first++) {
        struct lt_peer *peer = arrivals->all[first].peer;
        int64_t store = arrivals->all[first].store;
        while (peer && !try_to_commit(network->quay, arrivals, peer, store))
            if (!lt_porter_rest(&network->inbound, PAUSE))
                return false;
        for (size_t i = first; peer && i < arrivals->count; i++)
            if (arrivals->all[i].peer == peer && arrivals->all[i].store == store)
                arrivals->all[i].peer = NULL;
    }
    return true;
}
