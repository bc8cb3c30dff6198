#include <stdlib.h>

#include "client/udp/call.h"

enum {
    STATION_LIFE = 30 * 1000 /* after its last call */
};

/* Those of one loop. */
struct lt_stations {
    struct lt_link all;
    struct lt_table by_place;
};

static void attend(struct lt_timer *timer);

static void end_call(struct lt_udp_call *call, bool is_cancelled)
{
    if (call->stop)
        call->stop(call, is_cancelled);
    lt_link_remove(&call->link);
    call->trip->outcome->effect = call->has_left ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    call->trip->done(call->trip);
}

void lt_udp_call_answer(struct lt_udp_call *call, int status, struct lt_buffer *body)
{
    struct lt_outcome *outcome = call->trip->outcome;
    outcome->reply.status = status;
    outcome->reply.body = *body;
    if (status == 503)
        lt_wire_add(outcome->error.arena, &outcome->reply, "Retry-After", "1");
    /* These two may come before the whole request has left. */
    end_call(call, status == 503 || status == 413);
}

void lt_udp_call_fail(struct lt_udp_call *call, enum lt_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(&call->trip->outcome->error, kind, format, arguments);
    va_end(arguments);
    end_call(call, kind == LT_CANCELLED);
}

static struct lt_udp_call *first_waiting(const struct lt_udp_station *station)
{
    return lt_link_is_empty(&station->waiting) ? NULL : LT_CONTAINER(station->waiting.next, struct lt_udp_call, link);
}

/* Nothing tells which of a name's addresses listens. Our own listeners choose as this does. */
static const struct sockaddr_storage *choose_address(const struct lt_addresses *found)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->all[i].ss_family == AF_INET)
            return &found->all[i];
    return found->all;
}

static void looked_up(void *owner, const struct lt_addresses *found)
{
    struct lt_udp_station *station = owner;
    station->lookup = NULL;
    if (found->count) {
        station->address = *choose_address(found);
        attend(&station->timer);
        return;
    }
    lt_udp_station_wake(station, 0);
    struct lt_link failed;
    lt_link_add(&station->waiting, &failed);
    lt_link_remove(&station->waiting);
    while (!lt_link_is_empty(&failed)) {
        struct lt_udp_call *call = LT_CONTAINER(failed.next, struct lt_udp_call, link);
        lt_udp_call_fail(call, LT_UNAVAILABLE, "cannot reach %s: %s", call->trip->url.origin, found->failure);
    }
}

static void send_on_its_way(struct lt_udp_station *station, struct lt_udp_call *call)
{
    struct lt_round_trip *trip = call->trip;
    char host[INET6_ADDRSTRLEN];
    lt_address_host(&station->address, host);
    lt_link_remove(&call->link);
    if (!lt_round_trip_may_reach(trip, host)) {
        lt_guard_refuse(&trip->url, &trip->outcome->error);
        end_call(call, false);
    } else if (trip->request->has_frames ||
               (trip->request->is_reliable && !lt_address_is_multicast(&station->address) &&
                station->plain_until <= lt_loop_now(station->loop))) {
        station->has_answered |= trip->request->has_frames;
        lt_udp_station_carry(station, call);
    } else {
        lt_udp_send_plain(call, &station->address);
    }
}

static void free_station(struct lt_udp_station *station)
{
    if (station->lookup)
        lt_lookup_abandon(station->lookup);
    lt_udp_station_hang_up(station);
    lt_timer_stop(station->loop, &station->timer);
    lt_link_remove(&station->link);
    lt_table_remove(&station->stations->by_place, &station->entry);
    lt_table_free(&station->by_number);
    free(station->host);
    free(station->trust);
    free(station);
}

static void attend(struct lt_timer *timer)
{
    struct lt_udp_station *station = LT_CONTAINER(timer, struct lt_udp_station, timer);
    int64_t now = lt_loop_now(station->loop);
    if (first_waiting(station) && !station->address.ss_family && !station->lookup)
        station->lookup = lt_lookup_start(station->loop, station->host, station->port, looked_up, station);
    while (first_waiting(station) && station->address.ss_family)
        send_on_its_way(station, first_waiting(station));
    int64_t due = lt_udp_station_flush(station);
    /* A name may have moved by the next call. */
    if (!due && !first_waiting(station))
        station->address = (struct sockaddr_storage){0};
    if (first_waiting(station) && !station->lookup)
        lt_udp_station_wake(station, 0);
    else if (due)
        lt_udp_station_wake(station, due - now);
    else if (!first_waiting(station) && now - station->used_at >= STATION_LIFE)
        free_station(station);
    else
        lt_udp_station_wake(station, STATION_LIFE);
}

void lt_udp_station_wake(struct lt_udp_station *station, int64_t delay)
{
    lt_timer_start(station->loop, &station->timer, delay, attend);
}

static void *make_stations(struct lt_loop *loop)
{
    (void)loop;
    struct lt_stations *stations = lt_allocate(sizeof *stations);
    lt_link_init(&stations->all);
    return stations;
}

static void free_stations(void *state)
{
    struct lt_stations *stations = state;
    LT_EACH_LINK (at, &stations->all)
        free_station(LT_CONTAINER(at, struct lt_udp_station, link));
    lt_table_free(&stations->by_place);
    free(stations);
}

static struct lt_udp_station *station_of(const struct lt_round_trip *trip)
{
    static const struct lt_transfers_guest guest = {make_stations, free_stations};
    const struct lt_client *client = &trip->request->client;
    struct lt_stations *stations = lt_transfers_state(client->transfers, &guest);
    const char *trust = trip->url.is_secure ? trip->request->access.tls.trust.data : NULL;
    uint64_t key = lt_hash_more(lt_hash(lt_text_of(trip->url.host)), &trip->url.port, sizeof trip->url.port);
    for (struct lt_entry *entry = lt_table_find(&stations->by_place, key); entry; entry = lt_table_find_next(entry)) {
        struct lt_udp_station *station = LT_CONTAINER(entry, struct lt_udp_station, entry);
        if (station->port == trip->url.port && lt_same(station->host, trip->url.host) && lt_same(station->trust, trust))
            return station;
    }
    struct lt_udp_station *station = lt_allocate(sizeof *station);
    station->stations = stations;
    station->loop = client->loop;
    station->host = lt_allocated(strdup(trip->url.host));
    station->port = trip->url.port;
    station->trust = trust ? lt_allocated(strdup(trust)) : NULL;
    lt_link_init(&station->waiting);
    lt_link_init(&station->carried);
    lt_link_add(&stations->all, &station->link);
    lt_table_add(&stations->by_place, &station->entry, key);
    return station;
}

static bool start(struct lt_round_trip *trip)
{
    const struct lt_request *request = trip->request;
    struct lt_error *error = &trip->outcome->error;
    if (trip->url.is_secure && !(request->has_frames && request->access.tls.is_pinned))
        return lt_fail(error, LT_INVALID_INPUT, "soap.udps carries only binary streams; use soap.udp and WS-Security");
    if (!request->has_frames && (!request->content_type || !strstr(request->content_type, "xml")))
        return lt_fail(error, LT_INVALID_INPUT, "%s can only be sent SOAP envelopes; a WSDL and JSON need HTTP",
                       trip->url.origin);
    if (request->access.login != LT_LOGIN_NONE)
        return lt_fail(error, LT_INVALID_INPUT, "soap.udp has no room for an HTTP login; use a UsernameToken");
    if (strlen(trip->url.target) >= LT_UDP_LONGEST_LINE)
        return lt_fail(error, LT_INVALID_INPUT, "the URL's path is longer than the limit of %d bytes",
                       LT_UDP_LONGEST_LINE - 1);
    struct lt_udp_station *station = station_of(trip);
    struct lt_udp_call *call = trip->state = LT_NEW(error->arena, struct lt_udp_call);
    call->trip = trip;
    station->used_at = lt_loop_now(station->loop);
    lt_link_add(&station->waiting, &call->link);
    lt_udp_station_wake(station, 0);
    return true;
}

static void cancel(struct lt_round_trip *trip)
{
    lt_udp_call_fail(trip->state, LT_CANCELLED, "the call to %s was cancelled", trip->url.origin);
}

const struct lt_transport lt_udp_transport = {
    .scheme = "soap.udp", .is_lossy = true, .start = start, .cancel = cancel, .is_carried = lt_udp_is_carried};
const struct lt_transport lt_udps_transport = {.scheme = "soap.udps",
                                               .is_secure = true,
                                               .is_lossy = true,
                                               .start = start,
                                               .cancel = cancel,
                                               .is_carried = lt_udp_is_carried};
