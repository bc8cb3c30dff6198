/* The operations of wsdl/streams.wsdl. */
#include "base/period.h"
#include "base/scalar.h"
#include "eventing/rights.h"
#include "streams/markup.h"
#include "streams/soap/offer.h"
#include "streams/soap/runs.h"
#include "stubs/service.h"

enum {
    LARGEST_SEND_ON_LOOP = 256 * 1024 /* a larger one was parsed on the pool, so its tree may go there again */
};

/* It lives in its exchange's arena. */
struct operation {
    struct lt_stream_call call;
    struct lt_stub_call *stub;
    lt_stream_step *step; /* once the stream is open */
    struct lt_stream_offer *offer;
    struct lt_stream_answer answer;
    const xmlNode *run; /* the last that was read, or what stands before the first */
    struct lt_stream_pull pull;
};

static struct operation *operation_of(struct lt_stream_call *call)
{
    return LT_CONTAINER(call, struct operation, call);
}

static struct operation *new_operation(struct lt_stub_call *stub, lt_stream_step *step)
{
    struct operation *operation = LT_NEW(stub->exchange->arena, struct operation);
    *operation = (struct operation){{stub->self, stub->exchange}, stub, step};
    return operation;
}

static enum lt_move check_owner(struct lt_stream_call *call)
{
    return lt_stream_is_callers(call) ? operation_of(call)->step(call) : lt_stream_disown(call);
}

static enum lt_move answer_offer(struct lt_stream_call *call)
{
    const struct operation *operation = operation_of(call);
    const struct lt_stream_answer *answer = &operation->answer;
    const struct lt_stream *stream = &call->stream;
    int port = answer->port.number;
    return lt_stub_reply(operation->stub,
                         &(struct _streams__NegotiateResponse){
                             .context = (char *)stream->id,
                             .representation = (char *)answer->representation,
                             .transport = (char *)answer->transport,
                             .compression = (char *)answer->compression,
                             .reliability = (char *)answer->reliability,
                             .security = (char *)answer->security,
                             .port = port ? &port : NULL,
                             .certificate = (char *)answer->port.certificate,
                             .layout = stream->common.layout ? (char *)stream->common.layout->text : NULL,
                             .position = stream->position,
                             .checksum = stream->position && !stream->is_receiving ? &(LONG64){stream->checksum} : NULL,
                             .window = lt_stream_window(call),
                             .largestRecord = lt_stream_limits(call)->event,
                             .lifetimeMs = stream->lifetime,
                         });
}

static enum lt_move weigh_offer(struct lt_stream_call *call)
{
    return lt_stream_negotiate(call, operation_of(call)->offer, &operation_of(call)->answer, answer_offer);
}

static enum lt_move negotiate(struct lt_stub_call *stub, const void *request)
{
    struct operation *operation = new_operation(stub, weigh_offer);
    operation->offer = lt_stream_offer_read(&operation->call, request);
    if (!operation->offer)
        return LT_FAULT;
    const char *id = operation->offer->wanted.id;
    return id ? lt_stream_open(&operation->call, id, check_owner) : weigh_offer(&operation->call);
}

static const char *text_in(struct lt_arena *arena, const xmlNode *run, const char *name)
{
    return lt_xml_token(arena, lt_xml_child(run, LT_NS_STREAMS, name));
}

/* The request has been validated, so its numbers and times can be read. */
static bool next_run(struct lt_stream_call *call, struct lt_record_run *run)
{
    struct operation *operation = operation_of(call);
    struct lt_exchange *exchange = call->exchange;
    const xmlNode *element = operation->run = lt_xml_element_from(operation->run->next);
    if (!element)
        return false;
    const char *time = text_in(exchange->arena, element, "time");
    *run = (struct lt_record_run){.layout = call->stream.common.layout};
    lt_parse_integer(lt_text_of(text_in(exchange->arena, element, "sequence")), &run->sequence);
    if (time)
        lt_time_parse(lt_text_of(time), &run->time);
    const xmlNode *records = lt_xml_child(element, LT_NS_STREAMS, "records");
    run->count = (int64_t)xmlChildElementCount((xmlNode *)records);
    if (!lt_run_has_sound_head(run, &exchange->error))
        return false;
    struct lt_buffer bytes = {0};
    struct lt_allowance work = {lt_stream_limits(call)->envelope};
    int64_t sequence = run->sequence;
    LT_EACH_ELEMENT (record, records) {
        if (!lt_record_of_markup(&bytes, run->layout, record, lt_stream_limits(call), &work, &exchange->error)) {
            lt_error_locate(&exchange->error, "record %ld", sequence);
            break;
        }
        sequence++;
    }
    run->bytes = lt_buffer_finish(&bytes, exchange->arena);
    return !exchange->error.kind;
}

static enum lt_move answer_position(struct lt_stream_call *call)
{
    return lt_stub_reply(operation_of(call)->stub, &(struct _streams__SendResponse){call->stream.position});
}

static enum lt_move take_records(struct lt_stream_call *call)
{
    const struct lt_inbound *in = &call->exchange->in;
    if (!lt_stream_check_privacy(call))
        return LT_FAULT;
    operation_of(call)->run = lt_xml_child(in->envelope.payload, LT_NS_STREAMS, "context");
    return lt_stream_take_in(call, (struct lt_run_source){next_run, in->wire.body.size > LARGEST_SEND_ON_LOOP},
                             answer_position);
}

static enum lt_move send_records(struct lt_stub_call *stub, const void *request)
{
    const xmlNode *first = lt_xml_element_from(stub->exchange->in.envelope.payload->children);
    if (!lt_xml_is(first, LT_NS_STREAMS, "context"))
        return lt_fault(stub->exchange, LT_INVALID_INPUT, "a Send begins with its context");
    return lt_stream_open(&new_operation(stub, take_records)->call, ((const struct _streams__Send *)request)->context,
                          check_owner);
}

static enum lt_move answer_with_runs(struct lt_stream_call *call)
{
    const struct lt_stream_pull *pull = &operation_of(call)->pull;
    struct streams__Run *runs = LT_NEW_ARRAY(pull->arena, struct streams__Run, pull->run_count);
    const struct lt_layout *last = call->stream.common.layout;
    for (size_t i = 0; i < pull->run_count; last = pull->runs[i++].layout) {
        runs[i] = lt_stub_of_run(pull->arena, &pull->runs[i], call->stream.common.element);
        if (!last || !lt_same(last->text, pull->runs[i].layout->text))
            runs[i].layout = (char *)pull->runs[i].layout->text;
    }
    return lt_stub_reply(
        operation_of(call)->stub,
        &(struct _streams__ReceiveResponse){(int)pull->run_count, runs, (char *)pull->successor, pull->position});
}

static enum lt_move pull_records(struct lt_stream_call *call)
{
    return lt_stream_check_privacy(call) ? lt_stream_pull(call, &operation_of(call)->pull, answer_with_runs) : LT_FAULT;
}

static enum lt_move receive_records(struct lt_stub_call *stub, const void *request)
{
    const struct _streams__Receive *receive = request;
    struct operation *operation = new_operation(stub, pull_records);
    operation->pull = (struct lt_stream_pull){receive->after, receive->timeoutMs ? *receive->timeoutMs : 0};
    return lt_stream_open(&operation->call, receive->context, check_owner);
}

static enum lt_move answer_close(struct lt_stream_call *call)
{
    return lt_stub_reply(operation_of(call)->stub, &(struct _streams__CloseResponse){});
}

static enum lt_move end_stream(struct lt_stream_call *call)
{
    return lt_stream_end(call, answer_close);
}

static enum lt_move close_stream(struct lt_stub_call *stub, const void *request)
{
    return lt_stream_open(&new_operation(stub, end_stream)->call, ((const struct _streams__Close *)request)->context,
                          check_owner);
}

static enum lt_move link_topics(struct lt_stub_call *stub, const void *request)
{
    const struct _streams__Link *link = request;
    const struct lt_stream_service *service = stub->self;
    struct lt_exchange *exchange = stub->exchange;
    struct lt_event event = {lt_arena_string(exchange->arena, link->topic), &lt_empty_record,
                             .successor = link->successor};
    if (lt_same(link->topic, link->successor))
        return lt_fault(exchange, LT_INVALID_INPUT, "a topic cannot be its own successor");
    if (!lt_topic_check_publishable(event.topic, &exchange->error) || !lt_permit_publishing(exchange, &event) ||
        !lt_events_publish(service->events->events, lt_stub_unit(stub), &event, &exchange->error))
        return LT_FAULT;
    return lt_stub_reply(stub, &(struct _streams__LinkResponse){});
}

static const struct lt_stub_operation operations[] = {
    LT_STUB_OPERATION(streams, Negotiate, negotiate),
    LT_REPEATABLE_OPERATION(streams, Send, send_records),
    LT_REPEATABLE_OPERATION(streams, Receive, receive_records),
    LT_STUB_OPERATION(streams, Close, close_stream),
    LT_STUB_OPERATION(streams, Link, link_topics),
};

const struct lt_endpoint *lt_streams_endpoint(struct lt_arena *arena, struct lt_stream_service *service)
{
    static const struct lt_stub_service table = {lt_wsdl_streams, operations, LT_COUNT(operations)};
    return lt_stub_endpoint(arena, &table, service, service->events->environment->limits);
}

struct lt_text lt_streams_wsdl(void)
{
    return lt_text_of(lt_wsdl_streams);
}
