/* From frames to exchanges, and from their replies to frames. */
#include "base/quantity.h"
#include "container/tcp/framed.h"

enum state {
    ARRIVING,
    RUNNING,
    LEAVING,
};

/* Lives in its exchange's arena. */
struct request {
    struct lt_framed *framed;
    struct lt_exchange *exchange;
    struct lt_link link;
    struct lt_entry entry;
    struct lt_framer_message reply;
    enum state state;
    int64_t held;
    int64_t heard_at;
};

static struct request *find_request(const struct lt_framed *framed, uint32_t id)
{
    struct lt_entry *entry = lt_table_find(&framed->by_id, id * framed->salt);
    return entry ? LT_CONTAINER(entry, struct request, entry) : NULL;
}

/* It is in flight no longer. */
static void end_request(struct request *request)
{
    struct lt_framed *framed = request->framed;
    lt_framer_withdraw(&framed->framer, &request->reply);
    lt_admission_let_go(&framed->conduit.admission, &request->held);
    lt_table_remove(&framed->by_id, &request->entry);
    lt_link_remove(&request->link);
    framed->active_at = lt_framed_now(framed);
}

static void free_request(struct request *request)
{
    end_request(request);
    lt_exchange_free(request->exchange);
}

void lt_framed_reply_sent(struct lt_framer_message *outgoing)
{
    struct request *request = LT_CONTAINER(outgoing, struct request, reply);
    end_request(request);
    lt_link_add(&request->framed->unsent, &request->link);
}

void lt_framed_note_taken(struct lt_framed *framed)
{
    LT_EACH_LINK (link, &framed->unsent) {
        lt_link_remove(link);
        lt_link_add(&framed->leaving, link);
    }
}

static void free_leaving(struct lt_framed *framed, bool is_written)
{
    LT_EACH_LINK (link, &framed->leaving) {
        struct lt_exchange *exchange = LT_CONTAINER(link, struct request, link)->exchange;
        lt_link_remove(link);
        exchange->out.is_written = is_written;
        lt_exchange_free(exchange);
    }
}

void lt_framed_note_written(struct lt_framed *framed)
{
    free_leaving(framed, true);
}

void lt_framed_free_requests(struct lt_framed *framed)
{
    LT_EACH_LINK (link, &framed->requests)
        free_request(LT_CONTAINER(link, struct request, link));
    lt_framed_note_taken(framed);
    free_leaving(framed, false);
}

static struct lt_text write_head(struct lt_buffer *head, const struct lt_outbound *reply)
{
    int status = reply->wire.status;
    head->size = 0;
    lt_head_add(head,
                (char[]){(char)('0' + status / 100), (char)('0' + status / 10 % 10), (char)('0' + status % 10), 0}, "");
    if (reply->content_type)
        lt_head_add(head, "Content-Type", reply->content_type);
    for (size_t i = 0; i < reply->wire.field_count; i++) {
        size_t size = head->size;
        lt_head_add(head, reply->wire.fields[i].name, reply->wire.fields[i].value);
        /* Only a field that repeats a caller's own huge text can be too much for the frame. */
        head->size = head->size > LT_LARGEST_HEAD ? size : head->size;
    }
    return lt_buffer_text(head);
}

static void send_reply(struct lt_exchange *exchange)
{
    struct request *request = exchange->owner;
    struct lt_framed *framed = request->framed;
    framed->running--;
    request->state = LEAVING;
    if (framed->conduit.is_closing) {
        free_request(request);
        lt_conduit_free_if_done(&framed->conduit);
        return;
    }
    atomic_fetch_add_explicit(&lt_conduit_setup(&framed->conduit)->occupancy->replies[exchange->out.wire.status / 100],
                              1, memory_order_relaxed);
    if (!lt_same(exchange->in.wire.method, "HEAD"))
        request->reply.rest = lt_buffer_text(&exchange->out.wire.body);
    if (lt_framer_add(&framed->framer, &request->reply, LT_FRAME_REPLY, write_head(&framed->head, &exchange->out))) {
        /* One that never waited has taken nothing from the store, and its memory serves the next while it is warm. */
        exchange->out.is_written = framed->starting == request;
        if (exchange->out.is_written)
            free_request(request);
        else
            lt_framed_reply_sent(&request->reply);
    }
    lt_framed_stir(framed);
}

/* With the exchange's error set, it is a refusal, and what is left of the request is passed over when it comes. */
static void answer(struct request *request)
{
    struct lt_exchange *exchange = request->exchange;
    struct lt_framed *framed = request->framed;
    struct lt_conduit *conduit = &framed->conduit;
    const struct lt_listener_setup *setup = lt_conduit_setup(conduit);
    struct lt_error refusal = exchange->error;
    exchange->endpoint = setup->route(setup->router, exchange);
    if (refusal.kind) {
        exchange->error = refusal;
        lt_buffer_free(&exchange->in.wire.body);
        lt_admission_let_go(&conduit->admission, &request->held);
    }
    request->state = RUNNING;
    framed->running++;
    if (conduit->has_ended_input || conduit->site->is_draining)
        lt_exchange_interrupt(exchange, conduit->has_ended_input ? LT_CALLER_GONE : LT_SERVER_STOPPING);
    framed->starting = request;
    lt_exchange_start(exchange, send_reply, request);
    framed->starting = NULL;
}

static void take_body(struct request *request, const struct lt_tcp_frame *frame)
{
    if (!lt_admission_add_body(&request->framed->conduit.admission, request->exchange, &request->held, frame->body) ||
        !frame->has_more)
        answer(request);
    else
        request->heard_at = lt_conduit_heard_at(&request->framed->conduit, request->heard_at, frame->body.size);
}

static bool read_head(struct request *request, struct lt_text head)
{
    struct lt_exchange *exchange = request->exchange;
    struct lt_conduit *conduit = &request->framed->conduit;
    struct lt_wire *wire = &exchange->in.wire;
    int64_t limit = lt_conduit_setup(conduit)->limits->head;
    struct lt_wire_field first = lt_head_read(exchange->arena, head, wire);
    wire->method = first.name;
    lt_target_read(lt_conduit_setup(conduit), exchange->arena, wire, first.value);
    if ((int64_t)head.size <= limit && wire->field_count <= LT_MOST_HEAD_FIELDS)
        return lt_admission_hold(&conduit->admission, exchange, &request->held, LT_REQUEST_WEIGHT + head.size);
    exchange->out.wire.status = 431;
    if ((int64_t)head.size > limit)
        return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "the head is larger than limits.head, %s",
                       lt_size_text(exchange->arena, limit));
    return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "the head has more than the limit of %d fields",
                   LT_MOST_HEAD_FIELDS);
}

const char *lt_framed_take_request(struct lt_framed *framed, struct lt_tcp_frame *frame)
{
    struct lt_conduit *conduit = &framed->conduit;
    if (frame->id <= framed->last_id)
        return "a request's id is not above the last one";
    const char *flaw = lt_heads_receive(&framed->heads, frame);
    if (flaw)
        return flaw;
    struct lt_exchange *exchange = lt_exchange_new(conduit->site->loop, lt_conduit_setup(conduit)->chain);
    if (conduit->secure && !lt_secure_identify(conduit, &exchange->credentials)) {
        lt_exchange_free(exchange);
        lt_framed_say_goodbye(framed, LT_GOODBYE_RECONNECT,
                              "the TLS handshake of this connection would no longer be accepted; connect again");
        return NULL;
    }
    exchange->peer = conduit->peer;
    exchange->root = conduit->site->port->entrance->root;
    struct request *request = LT_NEW(exchange->arena, struct request);
    *request = (struct request){framed, exchange, .reply.id = frame->id, .heard_at = lt_framed_now(framed)};
    framed->last_id = frame->id;
    lt_link_add(&framed->requests, &request->link);
    lt_table_add(&framed->by_id, &request->entry, frame->id * framed->salt);
    if (read_head(request, frame->head))
        take_body(request, frame);
    else
        answer(request);
    return NULL;
}

void lt_framed_take_more(struct lt_framed *framed, const struct lt_tcp_frame *frame)
{
    struct request *request = find_request(framed, frame->id);
    if (request && request->state == ARRIVING)
        take_body(request, frame);
}

void lt_framed_take_cancel(struct lt_framed *framed, const struct lt_tcp_frame *frame)
{
    struct request *request = find_request(framed, frame->id);
    if (request && request->state == RUNNING) {
        lt_exchange_interrupt(request->exchange, LT_CALLER_GONE);
    } else if (request) {
        lt_tcp_frame_write(&framed->framer.frames, &(struct lt_tcp_frame){LT_FRAME_CANCEL, frame->id});
        free_request(request);
    }
}

void lt_framed_note_progress(struct lt_framed *framed, uint32_t id, size_t size)
{
    struct request *request = find_request(framed, id);
    if (request)
        request->heard_at = lt_conduit_heard_at(&framed->conduit, request->heard_at, size);
}

/* A visit may end any of the requests. */
static void visit_requests(struct lt_framed *framed, void (*visit)(struct request *request, int argument), int argument)
{
    struct lt_link end;
    lt_link_add(&framed->requests, &end);
    while (framed->requests.next != &end) {
        struct lt_link *link = framed->requests.next;
        lt_link_remove(link);
        lt_link_add(&framed->requests, link);
        visit(LT_CONTAINER(link, struct request, link), argument);
    }
    lt_link_remove(&end);
}

static void interrupt_request(struct request *request, int why)
{
    if (request->state == RUNNING)
        lt_exchange_interrupt(request->exchange, (enum lt_interruption)why);
}

void lt_framed_interrupt(struct lt_framed *framed, enum lt_interruption why)
{
    bool was_busy = framed->is_busy;
    framed->is_busy = true;
    visit_requests(framed, interrupt_request, (int)why);
    framed->is_busy = was_busy;
}

static void check_request(struct request *request, int is_our_fault)
{
    struct lt_exchange *exchange = request->exchange;
    int64_t limit = lt_conduit_setup(&request->framed->conduit)->limits->stall_time;
    int64_t now = lt_framed_now(request->framed);
    if (is_our_fault)
        request->heard_at = now;
    if (request->state != ARRIVING || now - request->heard_at < limit)
        return;
    exchange->out.wire.status = 408;
    lt_error_set(&exchange->error, LT_LIMIT_EXCEEDED,
                 "the body stalled or trickled for longer than limits.stall_time, %s",
                 lt_duration_text(exchange->arena, limit));
    answer(request);
}

void lt_framed_check_requests(struct lt_framed *framed, bool is_our_fault)
{
    framed->is_busy = true;
    if (framed->by_id.count > framed->running + framed->framer.large_count)
        visit_requests(framed, check_request, is_our_fault);
    framed->is_busy = false;
}
