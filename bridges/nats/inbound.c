/* From this site's stream to its log. What has come is committed together, and only then purged from the stream. */
#include "base/log.h"
#include "base/pack.h"
#include "bridges/nats/network.h"
#include "bridges/parcel.h"
#include "eventing/rights.h"
#include "store/catalog.h"

enum {
    MOST_PARTS_AT_ONCE = 256,
    MOST_BYTES_AT_ONCE = 1024 * 1024,
    MOST_OPEN_PARCELS = 2 * LT_MOST_SITES,
    PAUSE = 100,
    TIME_BETWEEN_PURGES = 200,
    USUAL_CLOCK_SKEW = 60 * 1000,
};

struct parcel {
    struct lt_peer *peer; /* NULL for a free place */
    int64_t number;
    int64_t parts_so_far;
    struct lt_log_place last;
    uint64_t first_sequence; /* in the stream */
    int64_t store;
    int64_t heard_at;
    struct lt_buffer bytes;
};

struct arrival {
    struct lt_peer *peer; /* NULL once it is committed */
    int64_t store;
    const struct lt_value *items;
};

struct intake {
    struct lt_network *network;
    struct parcel open[MOST_OPEN_PARCELS];
    uint64_t sequence; /* of the last part that came */
    uint64_t purged;
    int64_t purged_at;

    struct lt_arena *arena; /* of the whole parcels that wait for their commit */
    struct arrival *arrivals;
    size_t count;
};

static void close_parcel(struct parcel *parcel)
{
    lt_buffer_free(&parcel->bytes);
    *parcel = (struct parcel){0};
}

/* With no place free, the oldest goes: it is one whose sender died, and has sent it anew. */
static struct parcel *place_of(struct intake *intake, const struct lt_peer *peer, int64_t number, bool is_first_part)
{
    struct parcel *oldest = intake->open;
    for (struct parcel *parcel = intake->open; parcel < intake->open + MOST_OPEN_PARCELS; parcel++) {
        if (parcel->peer == peer && parcel->number == number)
            return parcel;
        oldest = parcel->first_sequence < oldest->first_sequence ? parcel : oldest;
    }
    if (is_first_part)
        close_parcel(oldest);
    return is_first_part ? oldest : NULL;
}

static void arrive(struct intake *intake, struct parcel *whole)
{
    struct lt_peer *peer = whole->peer;
    struct lt_log_place last = whole->last;
    int64_t store = whole->store;
    const struct lt_value *items = lt_unpack(intake->arena, lt_buffer_text(&whole->bytes));
    peer->bytes += (int64_t)whole->bytes.size;
    if (items && items->kind == LT_LIST)
        *LT_PUSH(intake->arena, intake->arrivals, intake->count) = (struct arrival){peer, whole->store, items};
    else
        peer->refused++;
    for (struct parcel *parcel = intake->open; parcel < intake->open + MOST_OPEN_PARCELS; parcel++)
        if (parcel->peer == peer && parcel->store == store && !lt_log_place_is_after(parcel->last, last))
            close_parcel(parcel);
}

static void take_part(struct intake *intake, natsMsg *message, struct lt_arena *scratch)
{
    jsMsgMetaData *meta = NULL;
    if (lt_nats.natsMsg_GetMetaData(&meta, message) != NATS_OK)
        return;
    intake->sequence = meta->Sequence.Stream;
    lt_nats.jsMsgMetaData_Destroy(meta);
    struct lt_peer *peer = lt_network_peer(intake->network, lt_message_sender(message));
    if (!peer)
        return;
    const struct lt_value *part = lt_message_content(scratch, message);
    const struct lt_value *bytes = lt_record_get(part, "bytes");
    if (!bytes || bytes->kind != LT_BYTES) {
        peer->refused++;
        return;
    }
    int64_t index = lt_record_long(part, "part");
    int64_t number = lt_record_long(part, "parcel");
    struct parcel *parcel = place_of(intake, peer, number, index == 0);
    if (parcel && !parcel->peer)
        *parcel = (struct parcel){peer,
                                  number,
                                  0,
                                  {lt_record_long(part, "time"), lt_record_long(part, "offset")},
                                  intake->sequence,
                                  lt_record_long(part, "store")};
    if (!parcel || index != parcel->parts_so_far)
        return;
    parcel->heard_at = lt_steady_now();
    lt_buffer_add_text(&parcel->bytes, bytes->text);
    if ((int64_t)parcel->bytes.size > intake->network->quay->app->environment.limits->event + MOST_BYTES_AT_ONCE) {
        lt_log(LT_WARNING, "events of site %s are dropped: one is larger than limits.event", peer->site);
        peer->refused++;
        close_parcel(parcel);
    } else if (++parcel->parts_so_far >= lt_record_long(part, "parts")) {
        arrive(intake, parcel);
    }
}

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

static bool add_items(struct attempt *attempt, const struct intake *intake)
{
    for (const struct arrival *arrival = intake->arrivals; arrival < intake->arrivals + intake->count; arrival++)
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
static bool try_to_commit(const struct intake *intake, struct lt_peer *peer, int64_t store)
{
    struct attempt attempt = {intake->network->quay, peer, store, lt_unit_new()};
    struct lt_error error = {attempt.unit->arena};
    struct lt_mark_action *time = add_mark(&attempt, "time");
    struct lt_mark_action *offset = add_mark(&attempt, "offset");
    bool is_done = lt_quay_commit(attempt.quay, attempt.unit, &error);
    if (is_done) {
        attempt.place = (struct lt_log_place){time->value, offset->value};
        is_done = add_items(&attempt, intake);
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

static bool commit_arrivals(struct intake *intake)
{
    for (size_t first = 0; first < intake->count; first++) {
        struct lt_peer *peer = intake->arrivals[first].peer;
        int64_t store = intake->arrivals[first].store;
        while (peer && !try_to_commit(intake, peer, store))
            if (!lt_porter_rest(&intake->network->inbound, PAUSE))
                return false;
        for (size_t i = first; peer && i < intake->count; i++)
            if (intake->arrivals[i].peer == peer && intake->arrivals[i].store == store)
                intake->arrivals[i].peer = NULL;
    }
    return true;
}

/* Only JetStream can tell a part that was never sent from one that is slow to come. */
static bool has_heard_all(const struct intake *intake, const struct lt_peer *peer)
{
    const struct lt_network *network = intake->network;
    const char *subject = lt_subject(network, intake->arena, "events", network->site, peer->site);
    natsMsg *last = NULL;
    natsStatus status = lt_nats.js_GetLastMsg(&last, network->jetstream, network->event_stream, subject, NULL, NULL);
    bool has_all = status == NATS_OK ? lt_nats.natsMsg_GetSequence(last) <= intake->sequence : status == NATS_NOT_FOUND;
    lt_nats.natsMsg_Destroy(last);
    return has_all;
}

/* They would keep all that is behind them from being purged. */
static void forget_stalled_parcels(struct intake *intake)
{
    for (struct parcel *parcel = intake->open; parcel < intake->open + MOST_OPEN_PARCELS; parcel++) {
        if (!parcel->peer || lt_steady_now() - parcel->heard_at <= LT_TIME_BETWEEN_PARTS)
            continue;
        if (!has_heard_all(intake, parcel->peer))
            return;
        close_parcel(parcel);
    }
}

/* What a failure leaves in the stream is passed over when it comes again. */
static void purge(struct intake *intake)
{
    uint64_t first_kept = intake->sequence + 1;
    for (const struct parcel *parcel = intake->open; parcel < intake->open + MOST_OPEN_PARCELS; parcel++)
        if (parcel->peer && parcel->first_sequence < first_kept)
            first_kept = parcel->first_sequence;
    /* To JetStream, a purge up to 1 is one of everything. */
    if (first_kept <= 1 || first_kept <= intake->purged || lt_steady_now() - intake->purged_at < TIME_BETWEEN_PURGES)
        return;
    jsOptions options;
    lt_nats.jsOptions_Init(&options);
    options.Stream.Purge.Sequence = first_kept;
    if (lt_nats.js_PurgeStream(intake->network->jetstream, intake->network->event_stream, &options, NULL) == NATS_OK)
        intake->purged = first_kept;
    intake->purged_at = lt_steady_now();
}

static bool gather(struct intake *intake)
{
    struct lt_network *network = intake->network;
    for (int parts = 0, bytes = 0; parts < MOST_PARTS_AT_ONCE && bytes < MOST_BYTES_AT_ONCE; parts++) {
        natsMsg *message;
        if (!lt_session_listen(network, network->parts, parts ? 0 : LT_LISTENING_TIME, &message))
            return false;
        if (!message)
            break;
        struct lt_arena *scratch = lt_arena_new();
        take_part(intake, message, scratch);
        bytes += lt_nats.natsMsg_GetDataLength(message);
        lt_arena_free(scratch);
        lt_nats.natsMsg_Destroy(message);
    }
    return true;
}

void lt_carry_inbound(struct lt_porter *porter)
{
    struct intake intake = {LT_CONTAINER(porter, struct lt_network, inbound)};
    for (bool is_well = true; is_well;) {
        intake.arena = lt_arena_new();
        intake.arrivals = NULL;
        intake.count = 0;
        is_well = gather(&intake) && commit_arrivals(&intake);
        if (is_well) {
            forget_stalled_parcels(&intake);
            purge(&intake);
        }
        lt_arena_free(intake.arena);
    }
    for (size_t i = 0; i < MOST_OPEN_PARCELS; i++)
        close_parcel(&intake.open[i]);
}
