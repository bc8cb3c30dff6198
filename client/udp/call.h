/* A round trip over soap.udp: in one plain datagram from a socket of its own, or, under WS-RM, over the circuit that
 * the calls of its loop to that server share. */
#ifndef LT_CLIENT_UDP_CALL_H
#define LT_CLIENT_UDP_CALL_H

#include "base/link.h"
#include "base/table.h"
#include "client/round_trip.h"
#include "io/datagram.h"
#include "io/lookup.h"
#include "message/udp/dialer.h"

/* A host and port that has been called lately. It frees itself when it has been idle. */
struct lt_udp_station {
    struct lt_stations *stations;
    struct lt_link link;
    struct lt_entry entry;
    struct lt_loop *loop;
    char *host;
    int port;
    char *trust; /* the certificate of a server that is reached through DTLS; or NULL */
    struct lt_timer timer;
    int64_t used_at;
    struct lt_lookup *lookup;        /* while it is under way */
    struct sockaddr_storage address; /* all zero until it is known */
    struct lt_link waiting;          /* calls that have not been sent on their way */

    struct lt_datagrams *socket; /* NULL without a circuit */
    struct lt_udp_dialer dialer;
    int failure; /* an errno of the socket, or 0 */
    struct lt_link carried;
    struct lt_table by_number;
    uint32_t last_number;
    bool has_answered;   /* in our own datagrams */
    int64_t plain_until; /* it has not */
};

/* Lives in the arena of its outcome's error. */
struct lt_udp_call {
    struct lt_round_trip *trip;
    struct lt_link link; /* in one of a station's lists, or none */
    bool has_left;
    void (*stop)(struct lt_udp_call *call, bool is_cancelled); /* undoes what sending it set up; or NULL */

    struct lt_plain_call *plain;    /* or else: */
    struct lt_udp_station *station; /* whose circuit carries it */
    struct lt_entry entry;
    uint32_t number;
};

/* transport.c */

void lt_udp_call_answer(struct lt_udp_call *call, int status, struct lt_buffer *body);
void lt_udp_call_fail(struct lt_udp_call *call, enum lt_error_kind kind, const char *format, ...) LT_PRINTF(3, 4);

/* Has the station look at its calls again in the loop's next turn, or after `delay`. */
void lt_udp_station_wake(struct lt_udp_station *station, int64_t delay);

/* plain.c; it may end the call before it returns. */

void lt_udp_send_plain(struct lt_udp_call *call, const struct sockaddr_storage *address);

/* carried.c */

/* Whether a trip that is under way is on a circuit. It then gets an answer or fails. */
bool lt_udp_is_carried(const struct lt_round_trip *trip);

void lt_udp_station_carry(struct lt_udp_station *station, struct lt_udp_call *call);

/* Sends what is due, and returns when to call it again; or 0 without a circuit. Calls go back to `waiting` when the
 * peer turns out to be plain. */
int64_t lt_udp_station_flush(struct lt_udp_station *station);

/* With no call under way. */
void lt_udp_station_hang_up(struct lt_udp_station *station);

#endif
