/* The binding of frames: a request is frames of one stream, and so is its reply. */
#include <openssl/crypto.h>

#include "base/identity.h"
#include "base/quantity.h"
#include "streams/soap/envelope.h"
#include "streams/stream.h"

enum {
    MOST_BYTES_ON_LOOP = 4096,
    MOST_RECORDS_ON_LOOP = 256,
};

/* It lives in its exchange's arena. */
struct request {
    struct lt_stream_call call;
    bool is_secured;
    struct lt_stream_token token;
    struct lt_text rest;
    struct lt_record_run *runs; /* that have been read */
    size_t run_count;

    struct lt_stream_pull pull;
    int64_t credit;
    int64_t deadline;
    const char *layout; /* of the records that the reply last had */
    bool has_sent_parts;
};

static struct request *request_of(struct lt_stream_call *call)
{
    return LT_CONTAINER(call, struct request, call);
}

/* False at the end, and for a frame that is wrong. */
static bool next_frame(struct request *request, struct lt_stream_frame *frame)
{
    struct lt_exchange *exchange = request->call.exchange;
    int64_t limit = lt_stream_limits(&request->call)->event;
    if (!request->rest.size)
        return false;
    bool is_whole = lt_stream_frame_read(&request->rest, frame);
    if ((int64_t)frame->payload.size > limit)
        return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "a frame is larger than limits.event, %s",
                       lt_size_text(exchange->arena, limit));
    if (!is_whole)
        return lt_fail(&exchange->error, LT_MALFORMED, "a frame is truncated: %zu of its %zu bytes came",
                       request->rest.size, LT_STREAM_FRAME_HEAD + frame->payload.size);
    if (memcmp(&frame->token, &request->token, sizeof frame->token) != 0)
        return lt_fail(&exchange->error, LT_MALFORMED, "a frame has another token than the first, or is no frame");
    if (frame->flags && (frame->type != LT_RECORDS_FRAME || request->call.stream.is_receiving))
        return lt_fail(&exchange->error, LT_MALFORMED, "only a sender's RECORDS have flags");
    return lt_stream_frame_expand(exchange->arena, frame, limit, &exchange->error);
}

static bool refuse_type(struct request *request, const struct lt_stream_frame *frame, const char *expected)
{
    return lt_fail(&request->call.exchange->error, LT_MALFORMED, "expected a frame of the type %s, found the type %d",
                   expected, frame->type);
}

static bool next_run(struct lt_stream_call *call, struct lt_record_run *run)
{
    struct request *request = request_of(call);
    struct lt_stream_frame frame;
    if (!next_frame(request, &frame) || (frame.type == LT_POSITION_FRAME && !request->rest.size))
        return false;
    if (frame.type != LT_RECORDS_FRAME)
        return refuse_type(request, &frame, "1, RECORDS");
    *run = (struct lt_record_run){frame.sequence, frame.time, frame.count, call->stream.common.layout, frame.payload};
    if (!lt_run_has_sound_head(run, &call->exchange->error))
        return false;
    *LT_PUSH(call->exchange->arena, request->runs, request->run_count) = *run;
    return true;
}

static void write_frame(const struct request *request, struct lt_buffer *out, struct lt_stream_frame frame)
{
    frame.token = request->token;
    lt_stream_frame_write(out, &frame, request->call.stream.is_compressed && frame.type == LT_RECORDS_FRAME);
}

static void write_position(const struct request *request, struct lt_buffer *out, int64_t position)
{
    struct lt_buffer window = {0};
    lt_payload_add_number(&window, lt_stream_window(&request->call));
    write_frame(request, out,
                (struct lt_stream_frame){LT_POSITION_FRAME, .sequence = position, .time = lt_stream_now(&request->call),
                                         .payload = lt_buffer_text(&window)});
    lt_buffer_free(&window);
}

static enum lt_move acknowledge(struct lt_stream_call *call)
{
    call->exchange->out.content_type = LT_FRAMES_TYPE;
    write_position(request_of(call), &call->exchange->out.wire.body, call->stream.position);
    return LT_NEXT;
}

static void write_pulled(struct request *request, struct lt_buffer *out)
{
    const struct lt_stream_pull *pull = &request->pull;
    const char *layout = request->layout;
    for (const struct lt_record_run *run = pull->runs; run && run < pull->runs + pull->run_count; run++) {
        if (!layout || strcmp(layout, run->layout->text) != 0)
            write_frame(request, out,
                        (struct lt_stream_frame){LT_LAYOUT_FRAME, .payload = lt_text_of(layout = run->layout->text)});
        write_frame(request, out,
                    (struct lt_stream_frame){LT_RECORDS_FRAME, .sequence = run->sequence, .time = run->time,
                                             .count = run->count, .payload = run->bytes});
    }
    if (!lt_same(layout, request->layout))
        request->layout = lt_arena_string(request->call.exchange->arena, layout);
    if (pull->successor)
        write_frame(request, out,
                    (struct lt_stream_frame){LT_SUCCESSOR_FRAME, .sequence = pull->position,
                                             .payload = lt_text_of(pull->successor)});
    write_position(request, out, pull->position);
}

static enum lt_move send_pulled(struct lt_stream_call *call);

static void pull_more(void *state)
{
    struct request *request = state;
    struct lt_exchange *exchange = request->call.exchange;
    struct lt_stream_pull *pull = &request->pull;
    pull->wait = request->deadline - lt_loop_now(exchange->loop);
    bool is_over =
        !pull->run_count || pull->successor || request->credit <= 0 || pull->wait <= 0 || exchange->is_interrupted;
    enum lt_move move = is_over ? LT_NEXT : lt_stream_pull(&request->call, pull, send_pulled);
    if (move != LT_SUSPEND)
        lt_exchange_resume(exchange, move);
}

static enum lt_move send_pulled(struct lt_stream_call *call)
{
    struct request *request = request_of(call);
    struct lt_exchange *exchange = call->exchange;
    exchange->out.content_type = LT_FRAMES_TYPE;
    if (!exchange->send_part || (!request->has_sent_parts && (!request->credit || !request->pull.run_count))) {
        write_pulled(request, &exchange->out.wire.body);
        return LT_NEXT;
    }
    struct lt_buffer part = {0};
    write_pulled(request, &part);
    if (!request->has_sent_parts)
        lt_wire_add(exchange->arena, &exchange->out.wire, "X-Accel-Buffering", "no");
    request->has_sent_parts = true;
    request->credit -= (int64_t)part.size;
    exchange->send_part(exchange, lt_buffer_text(&part), pull_more, request);
    lt_buffer_free(&part);
    return LT_SUSPEND;
}

static enum lt_move serve_receiver(struct request *request)
{
    struct lt_stream_call *call = &request->call;
    struct lt_stream_frame frame = {0};
    bool is_read = next_frame(request, &frame);
    if (is_read && frame.type == LT_POSITION_FRAME)
        return acknowledge(call);
    if (!call->exchange->error.kind && (frame.type != LT_PULL_FRAME || request->rest.size))
        refuse_type(request, &frame, "3, PULL, alone");
    if (call->exchange->error.kind)
        return lt_stream_end(call, NULL);
    request->pull = (struct lt_stream_pull){frame.sequence, lt_payload_number(frame.payload, 0)};
    /* A part counts as confirmed once it has left, so a break could lose what a topic has promised to hold. */
    request->credit = lt_stream_holds_topic(call) ? 0 : lt_payload_number(frame.payload, 1);
    request->deadline = lt_loop_now(call->exchange->loop) + request->pull.wait;
    request->layout = call->stream.common.layout ? call->stream.common.layout->text : NULL;
    return lt_stream_pull(call, &request->pull, send_pulled);
}

static bool has_key(struct request *request)
{
    const char *digest = request->call.stream.key_digest;
    struct lt_stream_frame frame;
    return digest && lt_stream_frame_read(&request->rest, &frame) && frame.type == LT_KEY_FRAME &&
           frame.payload.size == LT_STREAM_KEY_SIZE &&
           CRYPTO_memcmp(lt_digest(request->call.exchange->arena, frame.payload), digest, strlen(digest)) == 0;
}

/* A refusal here leaves the stream as it is: the request may be anybody's. */
static bool admit(struct request *request)
{
    const struct lt_stream *stream = &request->call.stream;
    struct lt_error *error = &request->call.exchange->error;
    if (!stream->is_binary)
        lt_error_set(error, LT_CONFLICT, "this stream was negotiated as plain SOAP; negotiate again for frames");
    else if (lt_stream_requirements(&request->call) & ~stream->requirements)
        lt_error_set(error, LT_CONFLICT, "the server now has a stricter policy for streams; negotiate again under it");
    if (error->kind)
        error->code = "Renegotiate";
    else if (stream->is_private && !(request->is_secured && has_key(request)))
        lt_error_set(error, LT_FORBIDDEN, "this stream is secured: use TLS or DTLS, and begin with its key");
    return !error->kind;
}

static void write_envelope(const void *frames, struct lt_buffer *out, size_t most)
{
    const struct request *request = frames;
    lt_stream_write_envelope(out, &request->call.stream, request->runs, request->run_count, most);
}

/* Only a few short records that are not compressed are sure to be little work. */
static bool is_heavy(struct lt_text frames)
{
    struct lt_stream_frame frame;
    bool is_compressed = false;
    int64_t count = 0;
    for (struct lt_text rest = frames; frames.size <= MOST_BYTES_ON_LOOP && lt_stream_frame_read(&rest, &frame);) {
        is_compressed |= frame.flags != 0;
        count += frame.count;
    }
    return is_compressed || count > MOST_RECORDS_ON_LOOP || frames.size > MOST_BYTES_ON_LOOP;
}

static enum lt_move serve_opened(struct lt_stream_call *call)
{
    struct request *request = request_of(call);
    if (!admit(request))
        return LT_FAULT;
    if (call->stream.is_receiving)
        return serve_receiver(request);
    call->exchange->in.write_envelope = write_envelope;
    call->exchange->in.frames = request;
    return lt_stream_take_in(call, (struct lt_run_source){next_run, is_heavy(request->rest)}, acknowledge);
}

static enum lt_move serve(struct lt_stream_service *service, struct lt_exchange *exchange, bool is_secured)
{
    static const size_t token_place = 8;
    struct request *request = LT_NEW(exchange->arena, struct request);
    *request = (struct request){{service, exchange}, is_secured, .rest = lt_buffer_text(&exchange->in.wire.body)};
    if (exchange->in.media_type && !lt_same(exchange->in.media_type, LT_FRAMES_TYPE))
        return lt_fault(exchange, LT_UNSUPPORTED_MEDIA_TYPE,
                        "this route takes " LT_FRAMES_TYPE "; negotiate at " LT_STREAMS_PATH);
    if (request->rest.size < token_place + sizeof request->token)
        return lt_fault(exchange, LT_MALFORMED, "a frame is truncated before the end of its token");
    memcpy(&request->token, request->rest.data + token_place, sizeof request->token);
    return lt_stream_open(&request->call, lt_context_of_token(exchange->arena, request->token), serve_opened);
}

static enum lt_move serve_on_own_port(void *service, struct lt_exchange *exchange)
{
    return serve(service, exchange, lt_stream_came_by_tls(&(struct lt_stream_call){service, exchange}));
}

static enum lt_move serve_in_clear(void *service, struct lt_exchange *exchange)
{
    return serve(service, exchange, false);
}

static enum lt_move serve_secured(void *service, struct lt_exchange *exchange)
{
    return serve(service, exchange, true);
}

struct lt_endpoint lt_frames_endpoint(struct lt_stream_service *service)
{
    return (struct lt_endpoint){serve_on_own_port, service, .takes_frames = true};
}

struct lt_endpoint lt_port_frames_endpoint(struct lt_stream_service *service, bool is_secured)
{
    return (struct lt_endpoint){is_secured ? serve_secured : serve_in_clear, service, .takes_frames = true};
}
