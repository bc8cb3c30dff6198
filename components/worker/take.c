/* A take has two commits. The first holds the work briefly, so that it comes back soon if the second never happens; the
 * second notes that it was taken, and gives it the worker's lease. For a request that takes effect only once, the
 * second is the one that stores the reply. */
#include <inttypes.h>

#include "base/identity.h"
#include "base/pack.h"
#include "components/kinds.h"
#include "components/worker/service.h"
#include "message/once.h"
#include "space/provisional.h"
#include "workflow/app.h"
#include "workflow/inventory.h"
#include "workflow/rights.h"

enum {
    FIRST_HOLD = 2000,
    PAUSE_WHILE_STORE_FAILS = 500,
};

struct taking {
    struct lt_worker_request *request;
    const char *component; /* unless it is unknown */
    const char *worker;
    struct lt_pattern patterns[LT_OFFER_FIELDS];
    struct lt_search search;
    struct lt_error unknown; /* about the component */
    struct lt_lease lease;
    const int64_t *id; /* of the leased tuple, in the unit */
    struct lt_timer timer;
    bool is_interrupted;
    bool has_left; /* the worker has hung up */
};

struct lt_workers *lt_workers_new(struct lt_arena *arena, const struct lt_host *host, struct lt_jobs *jobs,
                                  const struct lt_environment *environment, struct lt_attendance *attendance)
{
    struct lt_workers *workers = LT_NEW(arena, struct lt_workers);
    *workers = (struct lt_workers){host, jobs, environment, attendance};
    return workers;
}

static void note_presence(const struct taking *taking, enum lt_worker_activity activity, int64_t duration)
{
    const struct lt_worker_request *request = taking->request;
    if (taking->component)
        lt_attendance_note(request->workers->attendance, request->exchange, taking->worker, taking->component, activity,
                           duration);
}

static void lease_work(struct taking *taking);

static void lease_again(struct lt_timer *timer)
{
    lease_work(LT_CONTAINER(timer, struct taking, timer));
}

static void given_back(struct lt_unit *unit)
{
    struct lt_exchange *exchange = unit->owner;
    lt_unit_free(unit);
    lt_exchange_resume(exchange, LT_FAULT);
}

/* Puts the work in its old place, as it was before the take. Should that fail, the lease runs out. */
static void give_back(struct taking *taking, struct lt_receipt receipt)
{
    struct lt_exchange *exchange = taking->request->exchange;
    const struct lt_host *host = taking->request->workers->host;
    const struct lt_found_tuple *found = taking->search.found;
    struct lt_offer offer = lt_offer_read(exchange->arena, found->fields);
    struct lt_unit *unit = lt_unit_new();
    lt_space_settle(host->space, unit, receipt, LT_CONFIRM, 0);
    struct lt_tuple_write *write = lt_offer_write(host->space, unit, &offer, found->priority, &exchange->error);
    if (!write) {
        lt_unit_free(unit);
        lt_exchange_resume(exchange, LT_FAULT);
        return;
    }
    write->tuple.id = found->receipt.id;
    lt_store_submit(host->store, unit, exchange->loop, given_back, exchange);
}

static void hand_over(struct taking *taking, struct lt_receipt receipt)
{
    struct lt_worker_request *request = taking->request;
    struct lt_exchange *exchange = request->exchange;
    lt_space_expect(request->workers->host->space, taking->lease.ready_at);
    if (taking->has_left) {
        give_back(taking, receipt);
        return;
    }
    note_presence(taking, LT_WORKER_WORKS, request->offer.lease);
    request->lease = lt_arena_format(exchange->arena, "%s%c%s", lt_receipt_text(exchange->arena, receipt),
                                     LT_LEASE_SEPARATOR, request->offer.key);
    lt_error_clear(&exchange->error);
    lt_exchange_resume(exchange, request->answer(request));
}

static void leased(struct lt_unit *unit)
{
    struct taking *taking = unit->owner;
    struct lt_exchange *exchange = taking->request->exchange;
    enum lt_unit_outcome outcome = unit->outcome;
    struct lt_receipt receipt = {*taking->id, taking->lease.token};
    lt_unit_free(unit);
    /* After a refusal, the call was cancelled or the first hold ran out. After a failure, nobody else can take the work
     * either, so the worker waits for the store. */
    if (outcome == LT_COMMITTED)
        hand_over(taking, receipt);
    else if (taking->is_interrupted)
        lt_exchange_resume(exchange, LT_FAULT);
    else if (outcome == LT_REFUSED)
        lt_space_search(taking->request->workers->host->space, &taking->search);
    else
        lt_timer_start(exchange->loop, &taking->timer, PAUSE_WHILE_STORE_FAILS, lease_again);
}

static void add_lapse(struct taking *taking, struct lt_unit *unit)
{
    struct lt_worker_request *request = taking->request;
    struct lt_offer lapse = request->offer;
    lt_offer_fail(unit->arena, &lapse, "LeaseExpired",
                  "the worker's lease ended with no answer; the call may have taken effect, and at_most_once forbids "
                  "another",
                  LT_OUTCOME_UNKNOWN);
    struct lt_tuple_write *write =
        lt_offer_write(request->workers->host->space, unit, &lapse, 0, &request->exchange->error);
    if (!write)
        return;
    if (request->exchange->once.is_promised) /* its reply names it before the commit */
        write->tuple.id = taking->search.found->receipt.id;
    write->tuple.lease = taking->lease;
    write->operation.committed = NULL; /* the call must not hear of it while it is held */
    taking->id = &write->id;
}

static struct lt_tuple_settle *add_lease(struct taking *taking, struct lt_unit *unit)
{
    struct lt_worker_request *request = taking->request;
    const struct lt_workers *workers = request->workers;
    struct lt_tuple_settle *settle = LT_ADD(unit, LT_TUPLE_SETTLE, struct lt_tuple_settle);
    settle->id = taking->search.found->receipt.id;
    settle->token = taking->search.found->receipt.token;
    taking->id = &settle->id;
    taking->lease = (struct lt_lease){lt_clock_now(workers->environment->clock) + request->offer.lease, lt_random()};
    settle->lease = taking->lease;
    if (request->offer.is_at_most_once) {
        settle->removes = true;
        add_lapse(taking, unit);
    } else {
        settle->fields = lt_pack(unit->arena, lt_offer_fields(unit->arena, &request->offer));
    }
    return settle;
}

static void lease_work(struct taking *taking)
{
    struct lt_unit *unit = lt_unit_new();
    add_lease(taking, unit);
    lt_store_submit(taking->request->workers->host->store, unit, taking->request->exchange->loop, leased, taking);
}

static void expect_lapse(struct lt_operation *operation)
{
    lt_space_expect(operation->context, ((const struct lt_tuple_settle *)operation)->lease.ready_at);
}

/* A worker that has left gets the work when it repeats its request. */
static void lease_with_reply(struct taking *taking)
{
    struct lt_space *space = taking->request->workers->host->space;
    struct lt_unit *unit = lt_unit_in(&taking->request->exchange->unit);
    struct lt_tuple_settle *settle = add_lease(taking, unit);
    settle->operation.committed = expect_lapse;
    settle->operation.context = space;
    lt_space_release_unless_committed(space, unit, &taking->search);
    taking->has_left = false;
    hand_over(taking, (struct lt_receipt){settle->id, taking->lease.token});
}

static void search_ended(struct lt_search *search)
{
    struct taking *taking = LT_CONTAINER(search, struct taking, search);
    struct lt_worker_request *request = taking->request;
    struct lt_exchange *exchange = request->exchange;
    if (search->found_count) {
        request->offer = lt_offer_read(exchange->arena, search->found->fields);
        request->offer.was_taken = true;
        request->offer.worker = taking->worker;
        if (exchange->once.is_promised)
            lease_with_reply(taking);
        else
            lease_work(taking);
        return;
    }
    if (search->error.kind || taking->unknown.kind)
        exchange->error = search->error.kind ? search->error : taking->unknown;
    lt_exchange_resume(exchange, exchange->error.kind ? LT_FAULT : request->answer(request));
}

static void interrupt(void *waiter, enum lt_interruption why)
{
    struct taking *taking = waiter;
    struct lt_error *error = &taking->request->exchange->error;
    if (why == LT_SERVER_STOPPING)
        lt_error_set(error, LT_UNAVAILABLE, "the server is stopping, and no work was taken; ask again when it is back");
    else
        lt_error_set(error, lt_kind_of_departure(taking->request->exchange),
                     "the worker closed its side of the connection, so no work was taken");
    taking->is_interrupted = true;
    taking->has_left = why != LT_SERVER_STOPPING;
    if (taking->has_left)
        note_presence(taking, LT_WORKER_LEAVES, 0);
    lt_space_abandon(taking->request->workers->host->space, &taking->search);
}

static bool check_component(const struct lt_app *app, const char *name, struct lt_error *error)
{
    /* A worker may be there before the first version that uses its label. */
    if (name[0] == *LT_LABEL_MARK)
        return lt_label_check(name + 1, error);
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < app->component_count; i++) {
        if (app->components[i]->kind != &lt_worker_kind)
            continue;
        if (lt_same(app->components[i]->name, name))
            return true;
        lt_nearest_offer(&nearest, app->components[i]->name);
    }
    return lt_fail(error, LT_NOT_FOUND, "%s has no component %s of kind worker%s", app->name,
                   lt_quote(error->arena, lt_text_of(name)), lt_nearest_hint(error->arena, &nearest));
}

enum lt_move lt_worker_take(struct lt_worker_request *request, const char *component, const char *worker,
                            int64_t timeout)
{
    struct lt_exchange *exchange = request->exchange;
    const struct lt_workers *workers = request->workers;
    if (!lt_permit_working(exchange, lt_jobs_app(workers->jobs, exchange->loop), component))
        return LT_FAULT;
    if (timeout < 0)
        return lt_fault(exchange, LT_INVALID_INPUT, "timeoutMs is %" PRId64 ", and must be 0 or more", timeout);
    if (worker && (!*worker || strlen(worker) > LT_LONGEST_WORKER_NAME))
        return lt_fault(exchange, LT_INVALID_INPUT, "worker: a name has 1 to %d bytes", LT_LONGEST_WORKER_NAME);
    struct taking *taking = LT_NEW(exchange->arena, struct taking);
    taking->request = request;
    taking->unknown.arena = exchange->arena;
    /* Jobs of an earlier version may still call a component that is gone, so it is refused only if it has no work. */
    bool is_known = check_component(lt_jobs_app(workers->jobs, exchange->loop), component, &taking->unknown);
    int64_t longest = is_known ? workers->environment->limits->wait_time : 0;
    const struct lt_space_setup *space = lt_space_setup(workers->host->space);
    taking->search = (struct lt_search){
        .arena = exchange->arena,
        .loop = exchange->loop,
        .action = LT_MATCH_HOLD,
        .template = {lt_work_space(exchange->arena, component), taking->patterns, LT_OFFER_FIELDS},
        .timeout = timeout < longest ? timeout : longest,
        .hold_time = FIRST_HOLD,
        .caller = exchange->peer ? space->host(space->server, exchange) : "",
        .done = search_ended,
    };
    taking->component = is_known ? lt_arena_string(exchange->arena, component) : NULL;
    taking->worker = lt_arena_string(exchange->arena, worker);
    note_presence(taking, LT_WORKER_WAITS, taking->search.timeout);
    if (exchange->once.is_promised)
        lt_search_make_provisional(&taking->search);
    lt_exchange_release_input(exchange);
    exchange->interrupt = interrupt;
    exchange->waiter = taking;
    lt_space_search(workers->host->space, &taking->search);
    return LT_SUSPEND;
}
