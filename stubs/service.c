#include "stubs/service.h"

#include <pthread.h>
#include <stdatomic.h>

#include "contract/contract.h"
#include "message/once.h"
#include "stubs/values.h"

struct bound_service {
    struct lt_endpoint endpoint;
    const struct lt_stub_service *service;
    const struct lt_contract *_Atomic contract;
    const struct lt_limits *limits;
    void *self;
    struct lt_arena *arena; /* the contract's */
};

static const struct lt_stub_operation *find_row(const struct lt_stub_service *service,
                                                const struct lt_contract_operation *operation)
{
    for (size_t i = 0; i < service->operation_count; i++)
        if (lt_stub_element_is(service->operations[i].request, lt_contract_request_name(operation)))
            return &service->operations[i];
    return NULL;
}

static const struct lt_contract *read_contract(const struct bound_service *bound, struct lt_error *error)
{
    const struct lt_contract *contract =
        lt_contract_read(bound->arena, &(struct lt_contract_source){.text = lt_text_of(bound->service->wsdl)}, error);
    for (size_t i = 0; contract && i < contract->operation_count; i++) {
        if (!find_row(bound->service, &contract->operations[i])) {
            lt_error_set(error, LT_INTERNAL, "nothing serves the operation %s of %s", contract->operations[i].name,
                         contract->ns);
            return NULL;
        }
    }
    return contract;
}

static const struct lt_contract *contract_of(struct bound_service *bound, struct lt_error *error)
{
    static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
    if (!bound->contract) {
        pthread_mutex_lock(&reading);
        if (!bound->contract)
            bound->contract = read_contract(bound, error);
        pthread_mutex_unlock(&reading);
    }
    return bound->contract;
}

/* A standard's operation is in several port types, and published WSDLs differ on its action. So any will do that ends
 * with the operation's name, or with that and `Request`; the reply's action is then of the same port type. */
static bool accept_action(struct lt_exchange *exchange, const struct lt_contract_operation *operation)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_text given = lt_text_of(exchange->in.action ? exchange->in.action : "");
    if (lt_text_ends_with(given, lt_arena_format(arena, "/%sRequest", operation->name)) &&
        lt_text_ends_with(lt_text_of(operation->action), "Request")) {
        exchange->out.action =
            lt_arena_format(arena, "%.*sResponse", (int)(given.size - strlen("Request")), given.data);
        return true;
    }
    return lt_text_ends_with(given, lt_arena_format(arena, "/%s", operation->name)) ||
           lt_exchange_check_action(exchange, operation->action);
}

static void prepare_fault(struct lt_exchange *exchange, const struct lt_contract_operation *operation)
{
    exchange->fault.action = operation->fault_action;
    if (operation->fault_count)
        exchange->fault.element = lt_element_name(operation->faults[0]);
}

/* The value is not kept: a caller who waits should cost little. */
static bool validate(const struct bound_service *bound, const struct lt_contract_operation *operation,
                     struct lt_exchange *exchange)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_error error = {.arena = scratch};
    bool is_valid = lt_element_decode(scratch, operation->input, exchange->in.envelope.payload, bound->limits, &error);
    if (!is_valid)
        lt_error_copy(&exchange->error, &error);
    lt_arena_free(scratch);
    return is_valid;
}

static enum lt_move invoke(struct lt_stub_call *call, const xmlNode *payload)
{
    const void *request = lt_stub_read(call->operation->request, payload, &call->exchange->error);
    enum lt_move move = request ? call->operation->serve(call, request) : LT_FAULT;
    lt_stub_release();
    return move;
}

/* An empty body that names its operation by action stands for that operation's element with nothing in it. */
static enum lt_move invoke_empty(struct lt_stub_call *call, struct lt_name name)
{
    xmlNode *element = lt_allocated(xmlNewNode(NULL, (const xmlChar *)name.local));
    xmlSetNs(element, xmlNewNs(element, (const xmlChar *)name.ns, NULL));
    enum lt_move move = invoke(call, element);
    xmlFreeNode(element);
    return move;
}

static bool admit(const struct bound_service *bound, const struct lt_contract_operation *operation,
                  struct lt_exchange *exchange)
{
    exchange->out.action = operation->reply_action;
    if (bound->service->is_standard)
        return accept_action(exchange, operation);
    if (!lt_exchange_check_action(exchange, operation->action))
        return false;
    prepare_fault(exchange, operation);
    return validate(bound, operation, exchange);
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    struct bound_service *bound = self;
    const xmlNode *payload = exchange->in.envelope.payload;
    const struct lt_contract *contract = contract_of(bound, &exchange->error);
    const struct lt_contract_operation *operation =
        contract ? lt_contract_dispatch(contract, payload, exchange->in.action, &exchange->error) : NULL;
    if (!operation || !admit(bound, operation, exchange))
        return LT_FAULT;

    struct lt_stub_call *call = LT_NEW(exchange->arena, struct lt_stub_call);
    call->exchange = exchange;
    call->self = bound->self;
    call->operation = find_row(bound->service, operation);
    call->declared = operation;
    if (bound->service->permits && !bound->service->permits(call))
        return LT_FAULT;
    if (exchange->once.is_repeat && !call->operation->is_repeatable)
        return lt_reply_is_lost(exchange);
    return payload ? invoke(call, payload) : invoke_empty(call, lt_element_name(operation->input));
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct bound_service *bound = exchange->endpoint->self;
    return bound->service->understands && bound->service->understands(block);
}

const struct lt_endpoint *lt_stub_endpoint(struct lt_arena *arena, const struct lt_stub_service *service, void *self,
                                           const struct lt_limits *limits)
{
    struct bound_service *bound = LT_NEW(arena, struct bound_service);
    *bound = (struct bound_service){
        .endpoint = {.serve = serve, .self = bound, .is_soap = true, .understands = understands},
        .service = service,
        .limits = limits,
        .self = self,
        .arena = lt_arena_new(),
    };
    lt_arena_adopt(arena, bound->arena);
    return &bound->endpoint;
}

const struct lt_contract *lt_stub_contract(const struct lt_endpoint *service, struct lt_error *error)
{
    return contract_of(service->self, error);
}

const struct lt_limits *lt_stub_limits(const struct lt_endpoint *service)
{
    return ((const struct bound_service *)service->self)->limits;
}

enum lt_move lt_stub_reply(struct lt_stub_call *call, const void *response)
{
    struct lt_exchange *exchange = call->exchange;
    if (!call->operation->response.tag)
        return LT_NEXT;
    return lt_stub_write(&exchange->out.payload, call->operation->response, response, &exchange->error) ? LT_NEXT
                                                                                                        : LT_FAULT;
}

struct lt_unit *lt_stub_unit(struct lt_stub_call *call)
{
    return lt_unit_in(&call->exchange->unit);
}

static void answer_after_commit(struct lt_unit *unit)
{
    struct lt_stub_call *call = unit->owner;
    enum lt_move move = LT_FAULT;
    if (unit->outcome == LT_FAILED)
        lt_unit_error(unit, &call->exchange->error);
    else
        move = call->conclude(call, unit);
    lt_unit_free(unit);
    lt_exchange_resume(call->exchange, move);
}

enum lt_move lt_stub_submit(struct lt_stub_call *call, struct lt_store *store,
                            enum lt_move (*conclude)(struct lt_stub_call *call, const struct lt_unit *unit))
{
    struct lt_unit *unit = lt_unit_take(&call->exchange->unit);
    call->conclude = conclude;
    lt_store_submit(store, unit, call->exchange->loop, answer_after_commit, call);
    return LT_SUSPEND;
}
