/* POST /workers/OPERATION, in JSON. */
#include "base/convert.h"
#include "components/worker/service.h"

enum {
    MOST_PARAMETERS = 5
};

struct parameter {
    const char *name;
    enum lt_type_kind type;
    bool is_optional;
};

struct operation {
    const char *name;
    struct parameter parameters[MOST_PARAMETERS];
    enum lt_move (*serve)(struct lt_worker_request *request, const struct lt_value *given);
};

static enum lt_move answer_with(struct lt_worker_request *request, const char *name, const struct lt_value *value,
                                const char *reason)
{
    struct lt_arena *arena = request->exchange->arena;
    struct lt_value *reply = lt_record_new(arena);
    lt_record_add(arena, reply, name, value);
    lt_record_add_string(arena, reply, "reason", reason);
    request->exchange->out.value = reply;
    return LT_NEXT;
}

static enum lt_move answer_take(struct lt_worker_request *request)
{
    if (!request->lease)
        return answer_with(request, "work", &lt_null, NULL);
    struct lt_arena *arena = request->exchange->arena;
    const struct lt_offer *offer = &request->offer;
    const char *method = lt_offer_method(offer);
    struct lt_value *work = lt_record_new(arena);
    lt_record_add(arena, work, "lease", lt_value_string(arena, request->lease));
    lt_record_add(arena, work, "leaseMs", lt_value_long(arena, offer->lease));
    lt_record_add_string(arena, work, "method", method);
    if (offer->place) {
        lt_record_add_string(arena, work, "call", offer->label);
        lt_record_add_string(arena, work, "version", offer->version);
    }
    lt_record_add(arena, work, "key", lt_value_string(arena, offer->key));
    lt_record_add(arena, work, "attempt", lt_value_long(arena, offer->attempt));
    lt_trace_add_to_record(arena, work, offer->trace);
    lt_record_add(arena, work, "inputs", offer->inputs);
    return answer_with(request, "work", work, NULL);
}

static enum lt_move answer_heartbeat(struct lt_worker_request *request)
{
    return answer_with(request, "cancelled", lt_value_boolean(request->loss != NULL), request->loss);
}

static enum lt_move acknowledge(struct lt_worker_request *request)
{
    request->exchange->out.value = &lt_empty_record;
    return LT_NEXT;
}

static enum lt_move take(struct lt_worker_request *request, const struct lt_value *given)
{
    const struct lt_value *timeout = lt_record_get(given, "timeoutMs");
    request->answer = answer_take;
    return lt_worker_take(request, lt_record_string(given, "component"), lt_record_string(given, "worker"),
                          lt_value_is_null(timeout) ? 0 : timeout->integer);
}

static enum lt_move heartbeat(struct lt_worker_request *request, const struct lt_value *given)
{
    (void)given;
    request->answer = answer_heartbeat;
    return lt_worker_heartbeat(request);
}

static enum lt_move complete(struct lt_worker_request *request, const struct lt_value *given)
{
    const struct lt_value *outputs = lt_record_get(given, "outputs");
    return lt_worker_complete(request, lt_value_is_null(outputs) ? &lt_empty_record : outputs);
}

static enum lt_move release(struct lt_worker_request *request, const struct lt_value *given)
{
    (void)given;
    return lt_worker_release(request);
}

static const struct operation operations[] = {
    {"take",
     {{"component", LT_TYPE_STRING}, {"timeoutMs", LT_TYPE_LONG, true}, {"worker", LT_TYPE_STRING, true}},
     take},
    {"heartbeat", {{"lease", LT_TYPE_STRING}}, heartbeat},
    {"complete", {{"lease", LT_TYPE_STRING}, {"outputs", LT_TYPE_ANY, true}}, complete},
    {"fail",
     {{"lease", LT_TYPE_STRING},
      {"code", LT_TYPE_STRING, true},
      {"reason", LT_TYPE_STRING},
      {"detail", LT_TYPE_ANY, true},
      {"outcome", LT_TYPE_STRING, true}},
     lt_worker_fail},
    {"release", {{"lease", LT_TYPE_STRING}}, release},
    {"fetch", {{"version", LT_TYPE_STRING, true}, {"piece", LT_TYPE_STRING, true}}, lt_worker_fetch},
};

static const struct lt_type *type_of_request(struct lt_arena *arena, const struct operation *operation)
{
    struct lt_type *record = lt_type_record_new(arena);
    for (size_t i = 0; i < MOST_PARAMETERS && operation->parameters[i].name; i++) {
        const struct parameter *parameter = &operation->parameters[i];
        const struct lt_type *type = lt_type_builtin(parameter->type);
        lt_type_set_field(arena, record, parameter->name,
                          parameter->is_optional ? lt_type_optional(arena, type) : type);
    }
    return record;
}

static enum lt_move invoke(const struct lt_workers *workers, const struct operation *operation,
                           struct lt_exchange *exchange)
{
    const struct lt_value *given = exchange->in.value;
    if (!given || exchange->in.is_form)
        return lt_fault(exchange, LT_UNSUPPORTED_MEDIA_TYPE, "send a JSON object, as application/json");
    struct lt_conversion conversion = {exchange->arena, &exchange->error, workers->environment->limits, LT_FROM_CALLER};
    if (!lt_convert(&conversion, type_of_request(exchange->arena, operation), given, NULL, &given))
        return LT_FAULT;
    struct lt_worker_request *request = LT_NEW(exchange->arena, struct lt_worker_request);
    *request = (struct lt_worker_request){workers, exchange, acknowledge, .lease = lt_record_string(given, "lease")};
    return operation->serve(request, given);
}

static enum lt_move serve(void *workers, struct lt_exchange *exchange)
{
    const char *name = strchr(exchange->in.wire.path + 1, '/') + 1;
    for (size_t i = 0; i < LT_COUNT(operations); i++)
        if (lt_same(operations[i].name, name))
            return invoke(workers, &operations[i], exchange);
    return lt_fault(exchange, LT_NOT_FOUND, "a worker can take, heartbeat, complete, fail and release, but not %s",
                    lt_quote(exchange->arena, lt_text_of(name)));
}

struct lt_endpoint lt_workers_web_endpoint(struct lt_workers *workers)
{
    return (struct lt_endpoint){serve, workers};
}
