/* A connection's life in AMQP: its login, its links, and what the broker says of their ends. */
#include <poll.h>
#include <stdlib.h>

#include "base/identity.h"
#include "bridges/amqp/socket.h"

enum {
    LARGEST_FRAME = 64 * 1024,
    UNREAD_BYTES = 4 * 1024 * 1024, /* that the broker may send ahead */
    SILENCE = 30 * 1000,            /* after which the broker counts as gone */
    TIME_TO_PART = 1000,
};

/* Its words take the place of any that the socket had. */
static bool fail_with(struct lt_amqp_line *line, const char *what, pn_condition_t *condition)
{
    const char *name = lt_proton.pn_condition_get_name(condition);
    const char *words = lt_proton.pn_condition_get_description(condition);
    return lt_fail(&line->error, LT_UNAVAILABLE, "%s: %.200s: %.500s", what, name ? name : "no condition",
                   words ? words : "no reason was given");
}

static bool is_whole(struct lt_amqp_line *line)
{
    pn_connection_t *connection = line->driver.connection;
    pn_condition_t *trouble = lt_proton.pn_transport_condition(line->driver.transport);
    while (lt_proton.pn_connection_driver_next_event(&line->driver))
        continue;
    pn_link_t *detached = lt_proton.pn_link_head(connection, PN_REMOTE_CLOSED);
    if (detached)
        return fail_with(line, "the broker ended the link", lt_proton.pn_link_remote_condition(detached));
    if (lt_proton.pn_session_state(line->session) & PN_REMOTE_CLOSED)
        return fail_with(line, "the broker ended the session", lt_proton.pn_session_remote_condition(line->session));
    if (lt_proton.pn_connection_state(connection) & PN_REMOTE_CLOSED)
        return fail_with(line, "the broker ended the connection", lt_proton.pn_connection_remote_condition(connection));
    if (lt_proton.pn_condition_is_set(trouble))
        return fail_with(line, "the connection failed", trouble);
    /* Proton has no state for a link that is detached and not closed, but the link's condition is then set. */
    for (pn_link_t *link = lt_proton.pn_link_head(connection, 0); link; link = lt_proton.pn_link_next(link, 0))
        if (lt_proton.pn_condition_is_set(lt_proton.pn_link_remote_condition(link)))
            return fail_with(line, "the broker detached the link", lt_proton.pn_link_remote_condition(link));
    return !line->error.kind;
}

/* Waits for the socket or the bell, and reads what has come. */
static void exchange(struct lt_amqp_line *line, int64_t timeout)
{
    short events = line->output.size ? POLLIN | POLLOUT : POLLIN;
    if (lt_porter_wait(&line->route->porter, timeout, line->socket, events) & ~POLLOUT)
        lt_socket_read(line);
}

bool lt_amqp_line_turn(struct lt_amqp_line *line, int64_t timeout)
{
    struct lt_porter *porter = &line->route->porter;
    int64_t now = lt_steady_now();
    int64_t due = lt_proton.pn_transport_tick(line->driver.transport, now);
    if (due && (timeout < 0 || due - now < timeout))
        timeout = due > now ? due - now : 0;
    if (is_whole(line) && lt_socket_write(line) && !porter->is_dismissed)
        exchange(line, timeout);
    return is_whole(line) && !porter->is_dismissed;
}

/* The same on every connection, as a broker knows its durable subscription to a topic by the names of the container
 * and the link. It is a digest because the id of our own subscription is a secret. */
static const char *lasting_name(const struct lt_amqp_line *line, bool sends, const char *address)
{
    struct lt_arena *arena = line->error.arena;
    const char *parts = lt_arena_format(arena, "%s\n%d\n%s", line->route->subscription, sends, address);
    return lt_arena_format(arena, "lather-%.16s", lt_digest(arena, lt_text_of(parts)));
}

bool lt_amqp_line_open(struct lt_amqp_line *line)
{
    const struct lt_route_plan *plan = line->route->plan;
    const struct lt_bridge_plan *bridge = plan->bridge;
    line->socket = -1;
    if (lt_proton.pn_connection_driver_init(&line->driver, NULL, NULL) != 0)
        return lt_fail(&line->error, LT_INTERNAL, "Proton has no memory");
    pn_connection_t *connection = line->driver.connection;
    pn_transport_t *transport = line->driver.transport;
    lt_proton.pn_connection_set_container(connection, lasting_name(line, plan->sends, plan->address));
    lt_proton.pn_connection_set_hostname(connection, bridge->virtual_host ? bridge->virtual_host : bridge->host);
    if (bridge->user) {
        lt_proton.pn_connection_set_user(connection, bridge->user);
        lt_proton.pn_connection_set_password(connection, bridge->password);
    }
    /* Proton knows nothing of our TLS, and so takes every connection for one that is not secure. */
    pn_sasl_t *sasl = lt_proton.pn_sasl(transport);
    lt_proton.pn_sasl_set_allow_insecure_mechs(sasl, true);
    lt_proton.pn_sasl_allowed_mechs(sasl, bridge->user           ? "PLAIN"
                                          : bridge->tls.key.size ? "EXTERNAL ANONYMOUS"
                                                                 : "ANONYMOUS");
    lt_proton.pn_transport_set_max_frame(transport, LARGEST_FRAME);
    lt_proton.pn_transport_set_idle_timeout(transport, SILENCE);
    lt_proton.pn_connection_open(connection);
    line->session = lt_allocated(lt_proton.pn_session(connection));
    lt_proton.pn_session_set_incoming_capacity(line->session, UNREAD_BYTES);
    lt_proton.pn_session_open(line->session);
    return lt_socket_open(line);
}

/* A socket that is closed with unread input is reset, and the broker may then lose our last settlements. */
static void take_leave(struct lt_amqp_line *line)
{
    pn_connection_t *connection = line->driver.connection;
    lt_proton.pn_connection_close(connection);
    int64_t end = lt_steady_now() + TIME_TO_PART;
    for (int64_t left = TIME_TO_PART; lt_socket_write(line) && !line->error.kind && left > 0 &&
                                      (lt_proton.pn_connection_state(connection) & PN_REMOTE_ACTIVE);
         left = end - lt_steady_now())
        exchange(line, left);
}

void lt_amqp_line_close(struct lt_amqp_line *line)
{
    if (line->socket >= 0 && !line->is_shaking_hands)
        take_leave(line);
    lt_socket_close(line);
    lt_proton.pn_connection_driver_destroy(&line->driver);
}

pn_link_t *lt_amqp_line_attach(struct lt_amqp_line *line, bool sends, const char *address)
{
    const char *name = lasting_name(line, sends, address);
    pn_link_t *link = lt_allocated((sends ? lt_proton.pn_sender : lt_proton.pn_receiver)(line->session, name));
    lt_proton.pn_terminus_set_address(lt_proton.pn_link_source(link), sends ? name : address);
    lt_proton.pn_terminus_set_address(lt_proton.pn_link_target(link), sends ? address : name);
    /* Some brokers make a queue that is named for the first time, and only so does it outlast their restart. */
    lt_proton.pn_terminus_set_durability((sends ? lt_proton.pn_link_target : lt_proton.pn_link_source)(link),
                                         PN_CONFIGURATION);
    lt_proton.pn_link_set_snd_settle_mode(link, PN_SND_UNSETTLED);
    lt_proton.pn_link_open(link);
    /* A broker that refuses a link attaches it with no terminus, and then says why (AMQP 1.0 §2.6.3). */
    pn_terminus_t *far = (sends ? lt_proton.pn_link_remote_target : lt_proton.pn_link_remote_source)(link);
    int64_t end = lt_steady_now() + LT_TIME_TO_ANSWER;
    while (!(lt_proton.pn_link_state(link) & PN_REMOTE_ACTIVE) ||
           lt_proton.pn_terminus_get_type(far) == PN_UNSPECIFIED) {
        int64_t left = end - lt_steady_now();
        if (left <= 0)
            lt_error_set(&line->error, LT_TIMEOUT, "the broker did not attach %s in time", address);
        if (left <= 0 || !lt_amqp_line_turn(line, left))
            return NULL;
    }
    return link;
}

pn_delivery_t *lt_amqp_line_send(struct lt_amqp_line *line, pn_link_t *link, pn_message_t *message)
{
    line->tags++;
    pn_delivery_t *delivery =
        lt_allocated(lt_proton.pn_delivery(link, lt_proton.pn_dtag((const char *)&line->tags, sizeof line->tags)));
    if (lt_proton.pn_message_send(message, link, NULL) < 0)
        lt_error_set(&line->error, LT_INTERNAL, "Proton cannot encode a message");
    lt_proton.pn_message_free(message);
    return delivery;
}

bool lt_amqp_line_is_accepted(struct lt_amqp_line *line, pn_delivery_t *delivery)
{
    uint64_t state = lt_proton.pn_delivery_remote_state(delivery);
    if (state == PN_ACCEPTED) {
        lt_proton.pn_delivery_settle(delivery);
        return true;
    }
    if (state == PN_REJECTED || state == PN_RELEASED || state == PN_MODIFIED || lt_proton.pn_delivery_settled(delivery))
        fail_with(line, "the broker did not accept a message",
                  lt_proton.pn_disposition_condition(lt_proton.pn_delivery_remote(delivery)));
    return false;
}
