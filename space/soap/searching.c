/* Read, Take, Count, their batches, and Hold. */
#include <inttypes.h>

#include "message/once.h"
#include "space/provisional.h"
#include "space/soap/fields.h"
#include "space/soap/operations.h"

struct searching {
    struct lt_search search;
    struct lt_stub_call *call;
    bool is_interrupted;
    bool is_provisional; /* it is settled as follows in the commit that stores the reply */
    enum lt_settlement settlement;
    int64_t hold_time;
};

static enum lt_move answer_hold(struct lt_stub_call *call, const struct lt_search *search, struct space__Tuple *tuples)
{
    struct space__HeldTuple *held = LT_NEW_ARRAY(search->arena, struct space__HeldTuple, search->found_count);
    for (size_t i = 0; i < search->found_count; i++)
        held[i] =
            (struct space__HeldTuple){&tuples[i], (char *)lt_receipt_text(search->arena, search->found[i].receipt)};
    return lt_stub_reply(call, &(struct _space__HoldResponse){(int)search->found_count, held});
}

static enum lt_move answer_search(struct lt_stub_call *call, const struct lt_search *search)
{
    int count = (int)search->found_count;
    struct space__Tuple *tuples = count ? LT_NEW_ARRAY(search->arena, struct space__Tuple, search->found_count) : NULL;
    for (int i = 0; i < count; i++)
        tuples[i] = lt_fields_write(search->arena, search->found[i].fields);
    switch (call->operation->response.type) { /* NOLINTBEGIN(bugprone-branch-clone): the types differ */
    case SOAP_TYPE__space__ReadResponse:
        return lt_stub_reply(call, &(struct _space__ReadResponse){tuples});
    case SOAP_TYPE__space__TakeResponse:
        return lt_stub_reply(call, &(struct _space__TakeResponse){tuples});
    case SOAP_TYPE__space__ReadBatchResponse:
        return lt_stub_reply(call, &(struct _space__ReadBatchResponse){count, tuples});
    case SOAP_TYPE__space__TakeBatchResponse:
        return lt_stub_reply(call, &(struct _space__TakeBatchResponse){count, tuples});
    case SOAP_TYPE__space__CountResponse:
        return lt_stub_reply(call, &(struct _space__CountResponse){search->count});
    default:
        return answer_hold(call, search, tuples);
    } /* NOLINTEND(bugprone-branch-clone) */
}

static void settle_with_reply(const struct searching *searching)
{
    const struct lt_search *search = &searching->search;
    struct lt_space *space = searching->call->self;
    struct lt_unit *unit = lt_stub_unit(searching->call);
    for (size_t i = 0; i < search->found_count; i++)
        lt_space_settle(space, unit, search->found[i].receipt, searching->settlement, searching->hold_time);
    lt_space_release_unless_committed(space, unit, search);
}

static void end_search(struct lt_search *search)
{
    struct searching *searching = LT_CONTAINER(search, struct searching, search);
    struct lt_exchange *exchange = searching->call->exchange;
    if (search->error.kind)
        exchange->error = search->error;
    bool has_failed = search->error.kind || searching->is_interrupted;
    if (!has_failed && searching->is_provisional)
        settle_with_reply(searching);
    lt_exchange_resume(exchange, has_failed ? LT_FAULT : answer_search(searching->call, search));
}

static void interrupt_search(void *waiter, enum lt_interruption why)
{
    struct searching *searching = waiter;
    struct lt_error *error = &searching->call->exchange->error;
    if (why == LT_SERVER_STOPPING && !searching->search.timeout)
        return;
    if (why == LT_SERVER_STOPPING)
        lt_error_set(error, LT_UNAVAILABLE, "the server is stopping, and nothing was taken; ask again when it is back");
    else
        lt_error_set(error, lt_kind_of_departure(searching->call->exchange),
                     "the caller closed its side of the connection, so nothing was taken");
    searching->is_interrupted = true;
    lt_space_abandon(searching->call->self, &searching->search);
}

/* Hold's request has all that any search can have. */
static enum lt_move start_search(struct lt_stub_call *call, enum lt_match_action action, struct _space__Hold request)
{
    struct lt_exchange *exchange = call->exchange;
    int64_t timeout = request.timeoutMs ? *request.timeoutMs : 0;
    if (timeout < 0)
        return lt_fault(exchange, LT_INVALID_INPUT, "timeoutMs is %" PRId64 ", and must be 0 or more", timeout);
    if (request.maxCount && *request.maxCount < 1)
        return lt_fault(exchange, LT_INVALID_INPUT, "maxCount is %d, and must be 1 or more", *request.maxCount);

    struct searching *searching = LT_NEW(exchange->arena, struct searching);
    struct lt_search *search = &searching->search;
    const struct lt_space_setup *setup = lt_space_setup(call->self);
    bool takes = action == LT_MATCH_TAKE || action == LT_MATCH_HOLD;
    searching->call = call;
    *search = (struct lt_search){
        .arena = exchange->arena,
        .loop = exchange->loop,
        .action = action,
        .template.space = lt_space_read_name(exchange, request.space, takes ? "take" : "read"),
        .most = request.maxCount ? (size_t)*request.maxCount : 1,
        .timeout = action == LT_MATCH_COUNT ? 0 : timeout,
        .hold_time = request.holdMs,
        .caller = exchange->peer ? setup->host(setup->server, exchange) : "",
        .can_deliver = lt_fields_fit_xml,
        .done = end_search,
    };
    if (takes && exchange->once.is_promised) {
        searching->is_provisional = true;
        searching->settlement = action == LT_MATCH_TAKE ? LT_CONFIRM : LT_EXTEND;
        searching->hold_time = request.holdMs;
        lt_search_make_provisional(search);
    }
    if (!search->template.space ||
        !lt_patterns_read(exchange->arena, request.template_, &search->template, &exchange->error) ||
        !lt_template_set_predicate(call->self, exchange->arena, &search->template, request.predicate, &exchange->error))
        return LT_FAULT;

    lt_exchange_release_input(exchange);
    if (search->timeout || takes) {
        exchange->interrupt = interrupt_search;
        exchange->waiter = searching;
    }
    lt_space_search(call->self, search);
    return LT_SUSPEND;
}

/* gSOAP gives each operation a structure of its own, though these have their first members in common. */
#define QUERY(request, most) \
    ((struct _space__Hold){(request)->template_, (request)->timeoutMs, (request)->space, (request)->predicate, most})

enum lt_move lt_space_serve_read(struct lt_stub_call *call, const void *request)
{
    return start_search(call, LT_MATCH_READ, QUERY((const struct _space__Read *)request, NULL));
}

enum lt_move lt_space_serve_take(struct lt_stub_call *call, const void *request)
{
    return start_search(call, LT_MATCH_TAKE, QUERY((const struct _space__Take *)request, NULL));
}

enum lt_move lt_space_serve_count(struct lt_stub_call *call, const void *request)
{
    return start_search(call, LT_MATCH_COUNT, QUERY((const struct _space__Count *)request, NULL));
}

enum lt_move lt_space_serve_read_batch(struct lt_stub_call *call, const void *request)
{
    const struct _space__ReadBatch *batch = request;
    return start_search(call, LT_MATCH_READ, QUERY(batch, &(int){batch->maxCount}));
}

enum lt_move lt_space_serve_take_batch(struct lt_stub_call *call, const void *request)
{
    const struct _space__TakeBatch *batch = request;
    return start_search(call, LT_MATCH_TAKE, QUERY(batch, &(int){batch->maxCount}));
}

enum lt_move lt_space_serve_hold(struct lt_stub_call *call, const void *request)
{
    const struct _space__Hold *query = request;
    if (!lt_space_check_lease("holdMs", query->holdMs, &call->exchange->error))
        return LT_FAULT;
    return start_search(call, LT_MATCH_HOLD, *query);
}
