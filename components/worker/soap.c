/* The operations of wsdl/workers.wsdl. */
#include "base/json.h"
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "components/worker/service.h"
#include "stubs/service.h"

enum {
    MOST_OUTPUTS = 1000
};

static struct lt_worker_request *new_request(struct lt_stub_call *call, const char *lease,
                                             enum lt_move (*answer)(struct lt_worker_request *request))
{
    struct lt_arena *arena = call->exchange->arena;
    struct lt_worker_request *request = LT_NEW(arena, struct lt_worker_request);
    *request = (struct lt_worker_request){call->self, call->exchange, answer, call,
                                          lease ? lt_arena_string(arena, lease) : NULL};
    return request;
}

static struct workers__Field write_field(struct lt_arena *arena, const struct lt_member *member)
{
    struct workers__Field field = {.name = (char *)member->name};
    int32_t unfit;
    if (member->value->kind != LT_NULL && member->value->kind < LT_LIST) {
        struct lt_text text = lt_scalar_text(arena, member->value);
        field.text = lt_xml_first_unfit(text, &unfit) ? NULL : (char *)text.data;
    }
    if (!field.text)
        field.json = lt_stub_string(arena, lt_json_text(arena, member->value).data);
    return field;
}

static enum lt_move answer_take(struct lt_worker_request *request)
{
    if (!request->lease)
        return lt_stub_reply(request->binding, &(struct _workers__TakeResponse){0});
    struct lt_arena *arena = request->exchange->arena;
    const struct lt_offer *offer = &request->offer;
    size_t count = offer->inputs->record.count;
    struct workers__Work work = {
        .lease = (char *)request->lease,
        .leaseMs = offer->lease,
        .method = (char *)lt_offer_method(offer),
        .key = (char *)offer->key,
        .attempt = offer->attempt,
        .traceparent = (char *)offer->trace.parent,
        .tracestate = (char *)offer->trace.state,
        .__sizeinput = (int)count,
        .input = LT_NEW_ARRAY(arena, struct workers__Field, count),
    };
    for (size_t i = 0; i < count; i++)
        work.input[i] = write_field(arena, &offer->inputs->record.members[i]);
    return lt_stub_reply(request->binding, &(struct _workers__TakeResponse){&work});
}

static enum lt_move answer_heartbeat(struct lt_worker_request *request)
{
    return lt_stub_reply(request->binding,
                         &(struct _workers__HeartbeatResponse){request->loss != NULL, (char *)request->loss});
}

/* The replies that hold nothing differ only in their names. */
static enum lt_move acknowledge(struct lt_worker_request *request)
{
    static const struct _workers__CompleteResponse nothing;
    return lt_stub_reply(request->binding, &nothing);
}

static const struct lt_value *read_json(struct lt_stub_call *call, const char *name, const char *json)
{
    const struct lt_workers *workers = call->self;
    struct lt_exchange *exchange = call->exchange;
    const struct lt_value *value =
        lt_json_read(exchange->arena, lt_text_of(json), workers->environment->limits, &exchange->error);
    if (!value)
        lt_error_locate(&exchange->error, "%s", lt_quote(exchange->arena, lt_text_of(name)));
    return value;
}

static bool read_output(struct lt_stub_call *call, const struct workers__Field *field, struct lt_value *outputs)
{
    struct lt_arena *arena = call->exchange->arena;
    if (!field->text == !field->json || lt_record_get(outputs, field->name))
        return lt_fail(&call->exchange->error, LT_INVALID_INPUT, "give the output %s once, with either text or json",
                       lt_quote(arena, lt_text_of(field->name)));
    const struct lt_value *value =
        field->text ? lt_value_string(arena, field->text) : read_json(call, field->name, field->json);
    lt_record_add(arena, outputs, lt_arena_string(arena, field->name), value);
    return value != NULL;
}

static enum lt_move take(struct lt_stub_call *call, const void *request)
{
    const struct _workers__Take *given = request;
    return lt_worker_take(new_request(call, NULL, answer_take), given->component, given->worker,
                          given->timeoutMs ? *given->timeoutMs : 0);
}

static enum lt_move heartbeat(struct lt_stub_call *call, const void *request)
{
    const struct _workers__Heartbeat *given = request;
    return lt_worker_heartbeat(new_request(call, given->lease, answer_heartbeat));
}

static enum lt_move complete(struct lt_stub_call *call, const void *request)
{
    const struct _workers__Complete *given = request;
    if (given->__sizeoutput > MOST_OUTPUTS)
        return lt_fault(call->exchange, LT_LIMIT_EXCEEDED, "a call may have %d outputs, and this one has %d",
                        MOST_OUTPUTS, given->__sizeoutput);
    struct lt_value *outputs = lt_record_new(call->exchange->arena);
    for (int i = 0; i < given->__sizeoutput; i++)
        if (!read_output(call, &given->output[i], outputs))
            return LT_FAULT;
    return lt_worker_complete(new_request(call, given->lease, acknowledge), outputs);
}

static enum lt_move fail(struct lt_stub_call *call, const void *request)
{
    const struct _workers__Fail *given = request;
    struct lt_arena *arena = call->exchange->arena;
    struct lt_value *fault = lt_record_new(arena);
    lt_record_add_string(arena, fault, "code", given->code);
    lt_record_add(arena, fault, "reason", lt_value_string(arena, given->reason));
    lt_record_add_string(arena, fault, "outcome", given->outcome);
    lt_record_add(arena, fault, "detail", given->detail ? read_json(call, "detail", given->detail) : NULL);
    return call->exchange->error.kind ? LT_FAULT : lt_worker_fail(new_request(call, given->lease, acknowledge), fault);
}

static enum lt_move release(struct lt_stub_call *call, const void *request)
{
    const struct _workers__Release *given = request;
    return lt_worker_release(new_request(call, given->lease, acknowledge));
}

static const struct lt_stub_operation operations[] = {
    LT_STUB_OPERATION(workers, Take, take),         LT_STUB_OPERATION(workers, Heartbeat, heartbeat),
    LT_STUB_OPERATION(workers, Complete, complete), LT_STUB_OPERATION(workers, Fail, fail),
    LT_STUB_OPERATION(workers, Release, release),
};

const struct lt_endpoint *lt_workers_soap_endpoint(struct lt_arena *arena, struct lt_workers *workers)
{
    static const struct lt_stub_service service = {lt_wsdl_workers, operations, LT_COUNT(operations)};
    return lt_stub_endpoint(arena, &service, workers, workers->environment->limits);
}

struct lt_text lt_workers_wsdl(void)
{
    return lt_text_of(lt_wsdl_workers);
}
