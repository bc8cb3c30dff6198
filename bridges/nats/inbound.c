/* From this site's stream to whole parcels. Their parts are purged from the stream only once they are committed. */
#include "base/log.h"
#include "base/pack.h"
#include "bridges/nats/arrivals.h"
#include "bridges/parcel.h"

enum {
    MOST_PARTS_AT_ONCE = 256,
    MOST_BYTES_AT_ONCE = 1024 * 1024,
    MOST_OPEN_PARCELS = 2 * LT_MOST_SITES,
    TIME_BETWEEN_PURGES = 200,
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

struct intake {
    struct lt_network *network;
    struct parcel open[MOST_OPEN_PARCELS];
    uint64_t sequence; /* of the last part that came */
    uint64_t purged;
    int64_t purged_at;

    struct lt_arena *arena; /* of the whole parcels that wait for their commit */
    struct lt_arrivals arrivals;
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
        *LT_PUSH(intake->arena, intake->arrivals.all, intake->arrivals.count) =
            (struct lt_peer_arrival){peer, store, items};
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

/* Asked for a purge that leaves nothing, NATS 2.9 empties the stream a moment later, of what has come meanwhile too. So
 * the last part goes by itself; a refusal of that says that it has gone already. */
static bool remove_parts_up_to(const struct lt_network *network, uint64_t last)
{
    jsOptions options;
    jsErrCode refusal = 0;
    lt_nats.jsOptions_Init(&options);
    options.Stream.Purge.Sequence = last;
    /* To JetStream, a purge up to 1 is one of everything. */
    if (last > 1 && lt_nats.js_PurgeStream(network->jetstream, network->event_stream, &options, NULL) != NATS_OK)
        return false;
    return lt_nats.js_DeleteMsg(network->jetstream, network->event_stream, last, NULL, &refusal) == NATS_OK || refusal;
}

/* What a failure leaves in the stream is passed over when it comes again. */
static void purge(struct intake *intake)
{
    uint64_t first_kept = intake->sequence + 1;
    for (const struct parcel *parcel = intake->open; parcel < intake->open + MOST_OPEN_PARCELS; parcel++)
        if (parcel->peer && parcel->first_sequence < first_kept)
            first_kept = parcel->first_sequence;
    if (first_kept <= 1 || first_kept <= intake->purged || lt_steady_now() - intake->purged_at < TIME_BETWEEN_PURGES)
        return;
    if (remove_parts_up_to(intake->network, first_kept - 1))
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
        intake.arrivals = (struct lt_arrivals){0};
        is_well = gather(&intake) && lt_arrivals_commit(intake.network, &intake.arrivals);
        if (is_well) {
            forget_stalled_parcels(&intake);
            purge(&intake);
        }
        lt_arena_free(intake.arena);
    }
    for (size_t i = 0; i < MOST_OPEN_PARCELS; i++)
        close_parcel(&intake.open[i]);
}
