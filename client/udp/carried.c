/* Calls over a station's circuit. */
#include <errno.h>
#include <sys/param.h>

#include "base/identity.h"
#include "base/quantity.h"
#include "base/scalar.h"
#include "client/udp/call.h"
#include "io/tls.h"

enum {
    IDLE_TIME = LT_CIRCUIT_SILENCE / 2, /* so a call never goes into a circuit that the server has forgotten */
    PLAIN_TIME = 30 * 1000,
};

static void stop_carrying(struct lt_udp_call *call, bool is_cancelled)
{
    struct lt_udp_station *station = call->station;
    struct lt_circuit *circuit = station->dialer.circuit;
    lt_table_remove(&station->by_number, &call->entry);
    station->used_at = lt_loop_now(station->loop);
    call->has_left = !is_cancelled || !lt_udp_sender_withdraw(&circuit->sender, call->number);
    if (is_cancelled && call->has_left) {
        lt_circuit_add(circuit, call->number, &(struct lt_buffer){0}, station->used_at);
        lt_udp_station_wake(station, 0);
    }
}

bool lt_udp_is_carried(const struct lt_round_trip *trip)
{
    const struct lt_udp_call *call = trip->state;
    return call && call->stop == stop_carrying;
}

static void take_reply(struct lt_udp_call *call, struct lt_udp_message *message)
{
    const struct lt_round_trip *trip = call->trip;
    int64_t largest = trip->request->client.limits->envelope;
    struct lt_text body = lt_buffer_text(&message->bytes);
    int64_t status;
    bool has_status = lt_parse_integer(lt_text_split(&body, '\n'), &status) && status >= 200 && status <= 599;
    if (message->verdict != LT_UDP_WHOLE || (int64_t)body.size > largest) {
        lt_udp_call_fail(call, LT_INVALID_OUTPUT, "%s answered with a body of more than %s (limits.envelope)",
                         trip->url.origin, lt_size_text(trip->outcome->error.arena, largest));
    } else if (!has_status) {
        lt_udp_call_fail(call, LT_INVALID_OUTPUT, "%s answered without a status", trip->url.origin);
    } else {
        lt_buffer_drop(&message->bytes, message->bytes.size - body.size);
        lt_udp_call_answer(call, (int)status, &message->bytes);
        message->bytes = (struct lt_buffer){0};
    }
}

static void take(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    (void)ends;
    struct lt_udp_station *station = owner;
    int64_t now = lt_loop_now(station->loop);
    struct lt_udp_message message;
    /* A plain peer may answer the greeting with a fault. */
    if (station->dialer.state == LT_UDP_GREETING && !station->has_answered && lt_text_starts_with(datagram, "<"))
        station->dialer.state = LT_UDP_UNANSWERED;
    lt_udp_dialer_hear(&station->dialer, datagram, now);
    station->has_answered |= station->dialer.state == LT_UDP_OPEN;
    while (lt_circuit_take(station->dialer.circuit, &message, now)) {
        struct lt_entry *entry = lt_table_find(&station->by_number, message.call);
        if (entry)
            take_reply(LT_CONTAINER(entry, struct lt_udp_call, entry), &message);
        lt_buffer_free(&message.bytes);
    }
}

static void pause_reading(void *owner)
{
    struct lt_udp_station *station = owner;
    lt_udp_dialer_flush(&station->dialer, lt_loop_now(station->loop));
    lt_udp_station_wake(station, 0);
}

static void note_failure(void *station, int cause)
{
    ((struct lt_udp_station *)station)->failure = cause;
}

static void send_datagram(void *owner, struct lt_text datagram)
{
    struct lt_udp_station *station = owner;
    int cause = lt_datagrams_send(station->socket, NULL, datagram);
    /* A firewall that drops a packet says EPERM. */
    if (cause && cause != EPERM)
        station->failure = cause;
}

static bool dial(struct lt_udp_station *station, const struct lt_round_trip *trip)
{
    struct lt_tls_context *tls = NULL;
    if (station->trust &&
        !(tls = lt_tls_context_for_client(&trip->request->access.tls, LT_TLS_FOR_DATAGRAMS, &trip->outcome->error))) {
        errno = EPROTO;
        return false;
    }
    station->socket = lt_datagrams_dial(&station->address, NULL);
    int cause = errno;
    if (station->socket && tls)
        lt_datagrams_secure(station->socket, tls, 0);
    lt_tls_context_let_go(tls);
    errno = cause;
    return station->socket != NULL;
}

static bool open_circuit(struct lt_udp_station *station, const struct lt_round_trip *trip)
{
    const struct lt_limits *limits = trip->request->client.limits;
    if (!dial(station, trip))
        return false;
    station->failure = 0;
    lt_datagrams_start(station->socket, station->loop,
                       (struct lt_datagram_reader){station, take, pause_reading, note_failure});
    struct lt_circuit_setup setup = {.id = (uint64_t)lt_random(),
                                     .outlet = {send_datagram, station},
                                     .largest = (size_t)limits->envelope + LT_UDP_LONGEST_LINE};
    lt_udp_dialer_open(&station->dialer, &setup, lt_loop_now(station->loop));
    return true;
}

void lt_udp_station_carry(struct lt_udp_station *station, struct lt_udp_call *call)
{
    const struct lt_round_trip *trip = call->trip;
    if (trip->request->body.size > UINT32_MAX - LT_UDP_LONGEST_LINE) {
        lt_udp_call_fail(call, LT_INVALID_INPUT, "soap.udp carries less than 4 GiB in a message");
        return;
    }
    if (!station->socket && !open_circuit(station, trip)) {
        lt_udp_call_fail(call, LT_UNAVAILABLE, "cannot reach %s: %s", trip->url.origin, strerror(errno));
        return;
    }
    struct lt_buffer message = {0};
    lt_buffer_format(&message, "%s\n", trip->url.target);
    lt_buffer_add_text(&message, trip->request->body);
    call->station = station;
    call->number = ++station->last_number;
    call->stop = stop_carrying;
    lt_link_add(&station->carried, &call->link);
    lt_table_add(&station->by_number, &call->entry, call->number);
    lt_circuit_add(station->dialer.circuit, call->number, &message, lt_loop_now(station->loop));
}

void lt_udp_station_hang_up(struct lt_udp_station *station)
{
    lt_udp_dialer_close(&station->dialer);
    lt_datagrams_free(station->socket);
    station->socket = NULL;
}

static const char *cause_of_end(const struct lt_udp_station *station)
{
    if (station->failure)
        return strerror(station->failure);
    return station->dialer.state == LT_UDP_WAS_RESET ? "it has restarted, or has ended the circuit" : "it is silent";
}

/* Whatever ended the circuit, it is for WS-RM to send again: each attempt must be secured afresh. */
static void end_circuit(struct lt_udp_station *station)
{
    const char *cause = cause_of_end(station);
    bool is_plain = !station->failure && station->dialer.state == LT_UDP_UNANSWERED && !station->has_answered;
    struct lt_link ended;
    lt_link_init(&ended);
    if (is_plain)
        station->plain_until = lt_loop_now(station->loop) + PLAIN_TIME;
    LT_EACH_LINK (at, &station->carried) {
        struct lt_udp_call *call = LT_CONTAINER(at, struct lt_udp_call, link);
        call->has_left = !lt_udp_sender_withdraw(&station->dialer.circuit->sender, call->number);
        call->stop = NULL;
        lt_table_remove(&station->by_number, &call->entry);
        lt_link_remove(at);
        lt_link_add(is_plain ? &station->waiting : &ended, at);
    }
    lt_udp_station_hang_up(station);
    while (!lt_link_is_empty(&ended)) {
        struct lt_udp_call *call = LT_CONTAINER(ended.next, struct lt_udp_call, link);
        if (call->has_left)
            lt_udp_call_fail(call, LT_COMPONENT_FAILED, "no answer came from %s: %s", call->trip->url.origin, cause);
        else
            lt_udp_call_fail(call, LT_UNAVAILABLE, "cannot reach %s: %s", call->trip->url.origin, cause);
    }
}

int64_t lt_udp_station_flush(struct lt_udp_station *station)
{
    if (!station->socket)
        return 0;
    int64_t now = lt_loop_now(station->loop);
    bool is_idle = lt_link_is_empty(&station->carried);
    station->dialer.circuit->is_expecting = !is_idle;
    int64_t due = lt_udp_dialer_flush(&station->dialer, now);
    int64_t idle_end = station->dialer.circuit->heard_at + IDLE_TIME;
    if (due && !station->failure && !(is_idle && now >= idle_end))
        return is_idle ? MIN(due, idle_end) : due;
    end_circuit(station);
    return 0;
}
