#include "stubs/values.h"

#include "contract/contract.h"

/* It lives in the outer exchange's arena. The operation gets an exchange of its own, so that its resumption ends here.
 */
struct question {
    struct lt_exchange *outer;
    struct lt_exchange *inner;
    const struct lt_contract_operation *operation;
    lt_stub_answer *conclude;
    void *asker;
    bool is_suspended;
    bool is_answered;
};

static void free_exchange(void *exchange)
{
    lt_exchange_free(exchange);
}

static struct lt_exchange *exchange_within(struct lt_exchange *outer, const struct lt_endpoint *service)
{
    static const struct lt_chain no_handlers;
    struct lt_exchange *inner = lt_exchange_new(outer->loop, &no_handlers);
    lt_arena_on_free(outer->arena, free_exchange, inner);
    const struct lt_wire *wire = &outer->in.wire;
    inner->in.wire = (struct lt_wire){wire->method, wire->path, .fields = wire->fields, wire->field_count};
    inner->endpoint = service;
    inner->peer = outer->peer;
    inner->root = outer->root;
    inner->is_lossy = outer->is_lossy;
    inner->policy = outer->policy;
    inner->regime = outer->regime;
    inner->service = outer->service;
    inner->kept = outer->kept;
    inner->credentials = outer->credentials;
    inner->caller = outer->caller;
    inner->context = outer->context;
    inner->traceparent = outer->traceparent;
    inner->tracestate = outer->tracestate;
    inner->once = outer->once;
    return inner;
}

static bool write_request(const struct question *question, const struct lt_value *request)
{
    struct lt_exchange *inner = question->inner;
    const struct lt_limits *limits = lt_stub_limits(inner->endpoint);
    struct lt_buffer *body = &inner->in.wire.body;
    if (!lt_element_encode(body, question->operation->input, request, limits, &question->outer->error))
        return false;
    inner->in.document =
        lt_xml_parse(&(struct lt_xml_source){lt_buffer_text(body), .limits = limits}, &question->outer->error);
    inner->in.envelope.payload = inner->in.document ? xmlDocGetRootElement(inner->in.document) : NULL;
    return inner->in.document != NULL;
}

static const struct lt_value *read_response(const struct question *question)
{
    struct lt_exchange *outer = question->outer;
    struct lt_buffer *payload = &question->inner->out.payload;
    if (!payload->size)
        return &lt_empty_record;
    const struct lt_limits *limits = lt_stub_limits(question->inner->endpoint);
    xmlDoc *document = lt_xml_parse(&(struct lt_xml_source){lt_buffer_text(payload), .limits = limits}, &outer->error);
    const struct lt_value *response = document
                                          ? lt_element_decode(outer->arena, question->operation->output,
                                                              xmlDocGetRootElement(document), limits, &outer->error)
                                          : NULL;
    xmlFreeDoc(document);
    lt_buffer_free(payload);
    if (!response)
        lt_error_recast(&outer->error, LT_INVALID_OUTPUT);
    return response;
}

static enum lt_move answer(const struct question *question)
{
    struct lt_exchange *outer = question->outer;
    struct lt_exchange *inner = question->inner;
    outer->interrupt = NULL;
    outer->caller = inner->caller;
    outer->unit = inner->unit;
    if (!inner->error.kind)
        return question->conclude(question->asker, outer, read_response(question));
    lt_error_copy(&outer->error, &inner->error);
    outer->fault.job = inner->fault.job;
    return question->conclude(question->asker, outer, NULL);
}

static void finished(struct lt_exchange *inner)
{
    struct question *question = inner->owner;
    question->is_answered = true;
    if (question->is_suspended)
        lt_exchange_resume(question->outer, answer(question));
}

static void interrupt(void *inner, enum lt_interruption why)
{
    lt_exchange_interrupt(inner, why);
}

enum lt_move lt_stub_ask(const struct lt_endpoint *service, struct lt_exchange *exchange, const char *operation,
                         const struct lt_value *request, lt_stub_answer *conclude, void *asker)
{
    const struct lt_contract *contract = lt_stub_contract(service, &exchange->error);
    const struct lt_contract_operation *found =
        contract ? lt_contract_find(contract, operation, NULL, &exchange->error) : NULL;
    if (!found)
        return conclude(asker, exchange, NULL);
    exchange->caller.operation = found->name;
    struct question *question = LT_NEW(exchange->arena, struct question);
    *question = (struct question){exchange, exchange_within(exchange, service), found, conclude, asker};
    if (!write_request(question, request))
        return conclude(asker, exchange, NULL);

    question->inner->unit = exchange->unit;
    exchange->unit = NULL;
    lt_exchange_start(question->inner, finished, question);
    if (question->is_answered)
        return answer(question);
    question->is_suspended = true;
    exchange->interrupt = interrupt;
    exchange->waiter = question->inner;
    return LT_SUSPEND;
}

static enum lt_move reply_in_json(void *asker, struct lt_exchange *exchange, const struct lt_value *response)
{
    (void)asker;
    exchange->out.value = response;
    return response ? LT_NEXT : LT_FAULT;
}

static enum lt_move serve_json(void *service, struct lt_exchange *exchange)
{
    const char *below = strchr(exchange->in.wire.path + 1, '/') + 1;
    const struct lt_value *request = exchange->in.value ? exchange->in.value : &lt_empty_record;
    return lt_stub_ask(service, exchange, below, request, reply_in_json, NULL);
}

struct lt_endpoint lt_stub_json_endpoint(const struct lt_endpoint *service)
{
    return (struct lt_endpoint){serve_json, (void *)service};
}
