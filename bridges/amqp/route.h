/* What the files of AMQP 1.0 bridges share. Each route has a porter and a connection of its own, so none delays
 * another. Proton only speaks the protocol: the socket and TLS are ours. */
#ifndef LT_BRIDGES_AMQP_ROUTE_H
#define LT_BRIDGES_AMQP_ROUTE_H

#include "bridges/amqp/library.h"
#include "bridges/brokers.h"
#include "io/tls.h"

struct lt_amqp_route {
    const struct lt_route_plan *plan;
    const char *name;
    const char *origin; /* of its bridge's events */
    const char *subscription;
    struct lt_porter porter;
    int64_t received; /* the offset of the last event that the broker has accepted */
    bool is_in_doubt; /* the next event has been sent, and not accepted */
    bool has_failed;  /* and has said so */
    atomic_bool is_up;
    atomic_int_fast64_t messages, rejects;

    /* For whoever asks for its figures. */
    int64_t gauged_at;
    int64_t gauged_messages;
    double throughput;
};

/* One connection, with one session. It starts zeroed but for the first two members. */
struct lt_amqp_line {
    struct lt_amqp_route *route;
    struct lt_error error; /* why it is of no more use */
    int socket;
    struct lt_tls_context *keys;
    struct lt_tls_session *tls; /* or NULL */
    bool is_shaking_hands;
    struct lt_buffer output;
    pn_connection_driver_t driver;
    pn_session_t *session;
    uint64_t tags;
};

/* line.c. A failure sets the line's error, unless the porter has been dismissed. Close it either way. */

bool lt_amqp_line_open(struct lt_amqp_line *line);
void lt_amqp_line_close(struct lt_amqp_line *line);

/* Returns once the broker has attached its end. NULL on failure. */
pn_link_t *lt_amqp_line_attach(struct lt_amqp_line *line, bool sends, const char *address);

/* Sends what is due, and waits up to `timeout`, or with -1 for ever, for the broker or the porter's bell. */
bool lt_amqp_line_turn(struct lt_amqp_line *line, int64_t timeout);

/* Frees the message. It leaves when the link has credit. */
pn_delivery_t *lt_amqp_line_send(struct lt_amqp_line *line, pn_link_t *link, pn_message_t *message);

/* Whether the broker has accepted it, which is then settled and gone. Any other outcome sets the line's error. */
bool lt_amqp_line_is_accepted(struct lt_amqp_line *line, pn_delivery_t *delivery);

/* routes.c: says that the route works. */
void lt_amqp_route_note_up(struct lt_amqp_route *route);

/* receive.c and send.c. Each returns when the line is of no more use. */
void lt_amqp_route_receive(struct lt_amqp_line *line);
void lt_amqp_route_send(struct lt_amqp_line *line);

/* message_read.c */

/* Sets all of the event but its topic, publisher and origin, in the error's arena. `message` is then that of `bytes`.
 */
bool lt_amqp_read(struct lt_text bytes, pn_message_t *message, const struct lt_environment *environment,
                  struct lt_event *event, struct lt_error *error);

/* message_write.c */

/* NULL for one that names a blob. */
pn_message_t *lt_amqp_of_event(struct lt_arena *arena, const struct lt_amqp_route *route, const struct lt_event *event);

struct lt_job_status;

/* The answer to `request`, whose job has ended. */
pn_message_t *lt_amqp_of_job(struct lt_arena *arena, const struct lt_job_status *job, pn_message_t *request);

#endif
