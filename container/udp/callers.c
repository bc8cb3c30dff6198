/* Requests that come over circuits, from callers whose addresses are verified. */
#include <stdlib.h>

#include "base/quantity.h"
#include "container/admission.h"
#include "container/udp/port.h"

enum {
    MOST_UNSENT = 1024 * 1024 /* of replies, past which no more requests are taken */
};

/* It lasts until its guest is dismissed and its requests have ended. */
struct caller {
    struct lt_udp_port *port;
    struct lt_udp_guest *guest; /* NULL once dismissed */
    struct lt_admission admission;
    struct lt_link stirred;
    struct lt_timer timer;
    struct lt_link calls;
    int64_t holds; /* its calls, and one for its guest */
};

struct call {
    struct lt_udp_request request;
    struct caller *caller;
    struct lt_link link;
    int64_t held;
    uint32_t number;
    bool is_abandoned;
};

static void serve_later(struct lt_timer *timer);

static void let_go(struct caller *caller)
{
    if (!--caller->holds)
        free(caller);
}

static void answer(struct lt_udp_request *request)
{
    struct call *call = LT_CONTAINER(request, struct call, request);
    struct caller *caller = call->caller;
    struct lt_loop *loop = request->port->loop;
    const struct lt_wire *wire = &request->exchange->out.wire;
    lt_link_remove(&call->link);
    lt_admission_let_go(&caller->admission, &call->held);
    request->exchange->out.is_written = !call->is_abandoned && caller->guest->circuit;
    if (request->exchange->out.is_written) {
        struct lt_buffer reply = {0};
        lt_buffer_format(&reply, "%d\n", wire->status);
        lt_buffer_add_text(&reply, lt_buffer_text(&wire->body));
        lt_circuit_add(caller->guest->circuit, call->number, &reply, lt_loop_now(loop));
    }
    if (caller->guest)
        lt_timer_start(loop, &caller->timer, 0, serve_later);
    let_go(caller);
}

static void abandon(struct call *call)
{
    call->is_abandoned = true;
    lt_link_remove(&call->link);
    lt_exchange_interrupt(call->request.exchange, LT_CALLER_GONE);
}

static void cancel(struct caller *caller, uint32_t number)
{
    lt_udp_sender_withdraw(&caller->guest->circuit->sender, number);
    LT_EACH_LINK (at, &caller->calls) {
        if (LT_CONTAINER(at, struct call, link)->number == number) {
            abandon(LT_CONTAINER(at, struct call, link));
            return;
        }
    }
}

static void refuse_size(const struct lt_limits *limits, struct lt_exchange *exchange)
{
    const char *name = "envelope";
    int64_t least = limits->envelope;
    if (limits->fragments_per_caller < least)
        name = "fragments_per_caller", least = limits->fragments_per_caller;
    if (limits->fragments < least)
        name = "fragments", least = limits->fragments;
    exchange->out.wire.status = 413;
    lt_error_set(&exchange->error, LT_LIMIT_EXCEEDED, "the message is larger than limits.%s, %s", name,
                 lt_size_text(exchange->arena, least));
}

/* Returns the path, and leaves the rest as the body. */
static const char *read_request(struct lt_exchange *exchange, struct lt_udp_message *message,
                                const struct lt_limits *limits)
{
    struct lt_buffer *body = &exchange->in.wire.body;
    *body = message->bytes;
    struct lt_text rest = lt_buffer_text(body);
    struct lt_text line = lt_text_split(&rest, '\n');
    if (message->verdict == LT_UDP_NO_ROOM)
        lt_error_set(&exchange->error, LT_UNAVAILABLE,
                     "half-assembled messages fill limits.fragments_per_caller or limits.fragments; try again later");
    else if (message->verdict == LT_UDP_TOO_LARGE || (int64_t)rest.size > limits->envelope)
        refuse_size(limits, exchange);
    else if (line.size >= LT_UDP_LONGEST_LINE && rest.size)
        lt_error_set(&exchange->error, LT_LIMIT_EXCEEDED, "the path is longer than the limit of %d bytes",
                     LT_UDP_LONGEST_LINE - 1);
    else if (!rest.size)
        lt_error_set(&exchange->error, LT_MALFORMED, "expected a path, a line feed and an envelope");
    if (exchange->error.kind)
        return NULL;
    const char *path = lt_text_copy(exchange->arena, line).data;
    lt_buffer_drop(body, line.size + 1);
    return path;
}

static void start_call(struct caller *caller, struct lt_udp_message *message)
{
    struct call *call = lt_udp_request_new(caller->port, sizeof *call, answer);
    struct lt_exchange *exchange = call->request.exchange;
    call->caller = caller;
    call->number = message->call;
    caller->holds++;
    lt_link_add(&caller->calls, &call->link);
    exchange->peer = lt_arena_string(exchange->arena, caller->guest->host);
    const char *path = read_request(exchange, message, caller->port->setup.limits);
    if (path)
        lt_admission_hold(&caller->admission, exchange, &call->held, LT_REQUEST_WEIGHT + exchange->in.wire.body.size);
    lt_udp_request_start(&call->request, path);
}

static void dismiss(struct caller *caller)
{
    struct lt_loop *loop = caller->port->loop;
    lt_udp_acceptor_dismiss(caller->guest, lt_loop_now(loop));
    caller->guest = NULL;
    lt_timer_stop(loop, &caller->timer);
    LT_EACH_LINK (at, &caller->calls)
        LT_CONTAINER(at, struct call, link)->is_abandoned = true;
    while (!lt_link_is_empty(&caller->calls))
        abandon(LT_CONTAINER(caller->calls.next, struct call, link));
    let_go(caller);
}

/* A reply that has yet to leave counts as in flight, or tiny ones would make a long queue of few bytes. */
static bool has_room(const struct caller *caller)
{
    const struct lt_udp_sender *sender = &caller->guest->circuit->sender;
    return caller->holds + (int64_t)sender->messages <= caller->port->setup.limits->requests_in_flight &&
           sender->queued < MOST_UNSENT;
}

static void serve(struct caller *caller)
{
    struct lt_loop *loop = caller->port->loop;
    struct lt_circuit *circuit = caller->guest->circuit;
    int64_t now = lt_loop_now(loop);
    struct lt_udp_message message;
    lt_link_remove(&caller->stirred);
    while (circuit && (has_room(caller) || lt_udp_receiver_has_empty_next(&circuit->receiver)) &&
           lt_circuit_take(circuit, &message, now)) {
        if (message.verdict == LT_UDP_WHOLE && !message.bytes.size)
            cancel(caller, message.call);
        else
            start_call(caller, &message);
    }
    bool was_full = circuit && !has_room(caller);
    int64_t due = circuit ? lt_circuit_flush(circuit, now) : 0;
    if (due)
        lt_timer_start(loop, &caller->timer, was_full && has_room(caller) ? 0 : due - now, serve_later);
    else
        dismiss(caller);
}

static void serve_later(struct lt_timer *timer)
{
    serve(LT_CONTAINER(timer, struct caller, timer));
}

void lt_udp_take_ours(struct lt_udp_port *port, const struct lt_ends *ends, struct lt_text datagram)
{
    struct lt_udp_guest *guest = lt_udp_acceptor_hear(&port->acceptor, ends, datagram, lt_loop_now(port->loop));
    if (!guest)
        return;
    struct caller *caller = guest->state;
    if (!caller) {
        caller = guest->state = lt_allocate(sizeof *caller);
        *caller = (struct caller){port, guest, {&port->setup}, .holds = 1};
        lt_link_init(&caller->calls);
        lt_link_init(&caller->stirred);
    }
    lt_link_remove(&caller->stirred);
    lt_link_add(&port->stirred, &caller->stirred);
}

void lt_udp_serve_stirred(struct lt_udp_port *port)
{
    LT_EACH_LINK (at, &port->stirred)
        serve(LT_CONTAINER(at, struct caller, stirred));
}

bool lt_udp_has_replies_on_their_way(const struct lt_udp_port *port)
{
    LT_EACH_LINK (at, &port->acceptor.present)
        if (lt_udp_sender_is_busy(&LT_CONTAINER(at, struct lt_udp_guest, link)->circuit->sender))
            return true;
    return false;
}

void lt_udp_dismiss_all(struct lt_udp_port *port)
{
    LT_EACH_LINK (at, &port->acceptor.present)
        dismiss(LT_CONTAINER(at, struct lt_udp_guest, link)->state);
}
