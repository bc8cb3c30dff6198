/* A service's two endpoints: they find the operation and its backend, and let the caller in. */
#include "contract/schema.h"
#include "services/messages.h"

struct visit {
    struct lt_endpoint endpoint;
    struct lt_service_call call;
    struct lt_work work;
};

static bool backend_understands(const struct lt_backend *backend, const struct lt_exchange *exchange,
                                struct lt_name block)
{
    return backend->kind->understands && backend->kind->understands(backend->settings, exchange, block);
}

/* The chain asks before the operation is known, as the body may be encrypted; so it is asked again afterwards. */
static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct lt_service_call *call = exchange->endpoint->self;
    const struct lt_service *service = call->service;
    if (call->backend)
        return (call->operation && lt_message_declares(&call->operation->request, block)) ||
               backend_understands(call->backend, exchange, block);
    for (size_t i = 0; i < service->backend_count; i++)
        if (backend_understands(service->backends[i], exchange, block))
            return true;
    for (size_t i = 0; i < service->contract->operation_count; i++)
        if (lt_message_declares(&service->contract->operations[i].request, block))
            return true;
    return false;
}

static bool permit(const struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_caller *caller = &exchange->caller;
    const struct lt_value *holders = call->service->executors;
    if (!caller->rights || (!holders && call->backend->kind->judges_rights))
        return true;
    return lt_permit(exchange, lt_caller_is_among(caller, holders ? holders : caller->rights->usual), "execute",
                     call->service->name);
}

static bool find_backend(struct lt_service_call *call)
{
    struct lt_error *error = &call->exchange->error;
    call->backend = lt_service_backend(call->service, call->operation);
    if (call->backend)
        return true;
    lt_error_set(error, LT_TASK_FAILED, "the operation %s is in the contract, and this server does not carry it out",
                 call->operation->name);
    error->code = "NotImplemented";
    if (call->is_json)
        call->exchange->out.wire.status = 501;
    return false;
}

/* Of the bindings that take the request alike, that of its version of SOAP. Any other serves where there is none. */
static const struct lt_contract_operation *in_version(const struct lt_contract_operation *operation,
                                                      const struct lt_soap_version *soap)
{
    for (const struct lt_contract_operation *other = operation; other; other = other->alike)
        if (other->soap == soap && !other->obstacle && lt_same(other->name, operation->name))
            return other;
    return operation;
}

static bool dispatch(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_backend *rest = call->service->rest;
    const struct lt_contract_operation *operation =
        lt_contract_dispatch(call->service->contract, call->envelope->payload, exchange->in.action, &exchange->error);
    if (!operation) {
        /* The service behind might take it for one of the operations that are served otherwise. */
        if (!rest || !rest->kind->takes_unknown || call->service->backend_count > 1)
            return false;
        lt_error_clear(&exchange->error);
        call->backend = rest;
        return true;
    }
    call->operation = operation = in_version(operation, exchange->soap);
    exchange->out.action = operation->reply_action;
    return find_backend(call);
}

static bool has_procedures(const struct lt_contract *contract)
{
    for (size_t i = 0; i < contract->operation_count; i++)
        if (contract->operations[i].is_rpc)
            return true;
    return false;
}

/* The subcodes of SOAP 1.2 Part 2 §3.2 and §4.4. */
static enum lt_move refuse(const struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_error *error = &exchange->error;
    struct lt_name *subcode = exchange->fault.subcodes;
    if (!exchange->soap->has_subcodes || subcode->local)
        return LT_FAULT;
    if (error->kind == LT_UNKNOWN_OPERATION && has_procedures(call->service->contract))
        *subcode = (struct lt_name){LT_NS_SOAP_RPC, "ProcedureNotPresent"};
    else if (lt_same(error->code, "MissingID") || lt_same(error->code, "DuplicateID"))
        *subcode = (struct lt_name){LT_NS_SOAP_ENCODING_12, error->code};
    else if (error->kind == LT_INVALID_INPUT && !lt_error_has_own_code(error) && call->operation &&
             call->operation->is_rpc)
        *subcode = (struct lt_name){LT_NS_SOAP_RPC, "BadArguments"};
    return LT_FAULT;
}

static bool prepare(struct lt_service_call *call)
{
    return (!call->is_json || lt_service_make_envelope(call)) &&
           (!call->backend->kind->takes_values || lt_service_request(call));
}

static enum lt_move hand_over(struct lt_service_call *call, bool is_prepared)
{
    enum lt_move move = is_prepared ? call->backend->kind->serve(call) : LT_FAULT;
    return move == LT_FAULT && !call->is_json ? refuse(call) : move;
}

static void prepare_large(struct lt_work *work)
{
    prepare(&LT_CONTAINER(work, struct visit, work)->call);
}

static void hand_over_large(struct lt_work *work)
{
    struct lt_service_call *call = &LT_CONTAINER(work, struct visit, work)->call;
    lt_exchange_resume(call->exchange, hand_over(call, !call->exchange->error.kind));
}

static enum lt_move serve(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    if (exchange->in.wire.body.size <= LT_LARGEST_ON_LOOP || !(call->is_json || call->backend->kind->takes_values))
        return hand_over(call, prepare(call));
    struct lt_work *work = &LT_CONTAINER(call, struct visit, call)->work;
    *work = (struct lt_work){prepare_large, hand_over_large, exchange->loop};
    lt_pool_submit(call->host->pool, work);
    return LT_SUSPEND;
}

static enum lt_move serve_soap(void *self, struct lt_exchange *exchange)
{
    struct lt_service_call *call = self;
    call->envelope = &exchange->in.envelope;
    if (!dispatch(call) || !lt_exchange_check_understanding(exchange) || !permit(call))
        return refuse(call);
    return serve(call);
}

static enum lt_move serve_json(void *self, struct lt_exchange *exchange)
{
    struct lt_service_call *call = self;
    const char *name = strrchr(exchange->in.wire.path, '/') + 1;
    call->operation = lt_contract_find(call->service->contract, name, NULL, &exchange->error);
    if (!call->operation || !find_backend(call) || !permit(call))
        return LT_FAULT;
    return serve(call);
}

/* Whether a blob may come is decided before the operation is known. */
static bool takes_blobs(const struct lt_service *service)
{
    for (size_t i = 0; i < service->backend_count; i++)
        if (!service->backends[i]->kind->takes_blobs)
            return false;
    return true;
}

const struct lt_endpoint *lt_service_endpoint(const struct lt_service *service, const struct lt_host *host,
                                              struct lt_jobs *jobs, atomic_int_fast64_t *buffered,
                                              struct lt_exchange *exchange, bool is_json)
{
    struct visit *visit = LT_NEW(exchange->arena, struct visit);
    lt_app_hold_in(exchange->arena, service->app);
    visit->call = (struct lt_service_call){exchange, service,           host, jobs, service->app->environment.limits,
                                           buffered, .is_json = is_json};
    visit->endpoint =
        is_json
            ? (struct lt_endpoint){serve_json, &visit->call}
            : (struct lt_endpoint){
                  serve_soap,       &visit->call, true, .understands = understands, .takes_blobs = takes_blobs(service),
                  .owns_path = true};
    for (size_t i = 0; !is_json && i < service->backend_count; i++) {
        visit->endpoint.relays |= service->backends[i]->kind->relays;
        visit->endpoint.changes_tree |= service->backends[i]->kind->changes_tree;
    }
    exchange->fault.node = visit->endpoint.relays ? service->name : NULL;
    return &visit->endpoint;
}
