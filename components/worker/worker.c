/* The kind `worker`: a call offers its work in the store, and waits there for the answer. */
#include "base/pack.h"
#include "components/kinds.h"
#include "components/outcome.h"
#include "components/worker/offer.h"

enum {
    DEFAULT_LEASE = 30 * 1000,
    SHORTEST_LEASE = 100,
    LONGEST_LEASE = 24 * 3600 * 1000,
    DEFAULT_INSTANCES = 100000, /* it is the workers who set the pace */
    PAUSE_WHILE_STORE_FAILS = 500,
    LIFE_AFTER_TIMEOUT = 2000,
};

struct settings {
    int64_t lease;
};

/* It lives in the call's arena. One of the search, the timer and a unit is under way. */
struct waiting {
    struct lt_call *call;
    struct lt_pattern patterns[LT_OFFER_FIELDS];
    struct lt_search search;
    struct lt_timer timer;
    bool is_offered;
    bool is_searching;
    bool was_taken;
};

static void go_on(struct waiting *waiting);

static void read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    struct settings *settings = component->settings = LT_NEW(reader->arena, struct settings);
    const struct lt_node *lease = lt_node_get(node, "lease");
    settings->lease = lt_read_duration(reader, lease, DEFAULT_LEASE);
    if (settings->lease < SHORTEST_LEASE || settings->lease > LONGEST_LEASE)
        lt_mistake(reader, lease->place, "lease: expected from 100ms to 1d; heartbeats let work take longer than that");
}

static void submit(struct waiting *waiting, struct lt_unit *unit, void (*done)(struct lt_unit *unit))
{
    const struct lt_host *host = waiting->call->host;
    lt_store_submit(host->store, unit, host->loop, done, waiting);
}

static void finish_with_answer(struct lt_call *call, const struct lt_offer *answer)
{
    call->outputs = answer->outputs;
    if (answer->fault) {
        lt_call_set_fault(call, answer->fault);
        call->effect = answer->effect;
    }
    lt_call_finish(call);
}

static void finish_unanswered(struct lt_call *call, enum lt_effect effect)
{
    lt_fail_cancelled(&call->error);
    call->hold_up = effect == LT_NOT_SENT ? "no worker took it, so check that one is running for this component" : NULL;
    call->effect = effect;
    lt_call_finish(call);
}

static void closed(struct lt_unit *unit)
{
    struct waiting *waiting = unit->owner;
    enum lt_unit_outcome outcome = unit->outcome;
    lt_unit_free(unit);
    /* A refusal means that a worker took or answered it since it was read. */
    if (outcome == LT_REFUSED)
        go_on(waiting);
    else
        finish_unanswered(waiting->call, outcome == LT_FAILED || waiting->was_taken ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT);
}

/* An answer takes the work's place, so that a crash before the step is recorded does not offer it afresh. */
static void close_offer(struct waiting *waiting, struct lt_offer offer, struct lt_text fields)
{
    struct lt_call *call = waiting->call;
    struct lt_unit *unit = lt_unit_new();
    waiting->was_taken = offer.was_taken;
    lt_offer_reach(unit, LT_TUPLE_DROP, call->key)->expected = lt_text_copy(unit->arena, fields);
    lt_offer_fail(unit->arena, &offer, "Timeout", "the call was given up before an answer came",
                  offer.was_taken ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT);
    if (call->is_durable)
        lt_offer_write(call->host->space, unit, &offer, 0, &call->error);
    submit(waiting, unit, closed);
}

static void inspected(struct lt_unit *unit)
{
    struct waiting *waiting = unit->owner;
    struct lt_call *call = waiting->call;
    const struct lt_stored_tuple *tuple = ((const struct lt_named_tuple *)unit->first)->found;
    if (unit->outcome != LT_COMMITTED || !tuple) {
        finish_unanswered(call,
                          unit->outcome == LT_COMMITTED && !waiting->is_offered ? LT_NOT_SENT : LT_OUTCOME_UNKNOWN);
    } else {
        struct lt_offer offer = lt_offer_read(call->arena, lt_unpack(call->arena, tuple->fields));
        if (offer.inputs || tuple->lease.token)
            close_offer(waiting, offer, tuple->fields);
        else
            finish_with_answer(call, &offer);
    }
    lt_unit_free(unit);
}

static void give_up(struct waiting *waiting)
{
    struct lt_call *call = waiting->call;
    if (call->is_durable && lt_call_is_withdrawn(call)) {
        finish_unanswered(call, LT_OUTCOME_UNKNOWN);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_offer_reach(unit, LT_TUPLE_FIND, call->key);
    submit(waiting, unit, inspected);
}

static void wake(struct lt_timer *timer)
{
    go_on(LT_CONTAINER(timer, struct waiting, timer));
}

static void go_on_later(struct waiting *waiting)
{
    lt_timer_start(waiting->call->host->loop, &waiting->timer,
                   lt_call_is_cancelled(waiting->call) ? 0 : PAUSE_WHILE_STORE_FAILS, wake);
}

static void search_ended(struct lt_search *search)
{
    struct waiting *waiting = LT_CONTAINER(search, struct waiting, search);
    waiting->is_searching = false;
    if (!search->found_count) {
        go_on_later(waiting);
        return;
    }
    struct lt_offer answer = lt_offer_read(search->arena, search->found->fields);
    finish_with_answer(waiting->call, &answer);
}

/* The answer is only read: it goes in the commit that records the step. */
static void await_answer(struct waiting *waiting)
{
    struct lt_call *call = waiting->call;
    waiting->patterns[0].value = lt_value_string(call->arena, call->key);
    waiting->search = (struct lt_search){
        .arena = call->arena,
        .loop = call->host->loop,
        .action = LT_MATCH_READ,
        .template = {LT_ANSWER_SPACE, waiting->patterns, LT_OFFER_FIELDS},
        .timeout = -1,
        .done = search_ended,
    };
    waiting->is_searching = true;
    lt_space_search(call->host->space, &waiting->search);
}

/* A refusal means that this attempt made its offer before a restart. */
static void offered(struct lt_unit *unit)
{
    struct waiting *waiting = unit->owner;
    waiting->is_offered = unit->outcome != LT_FAILED;
    lt_unit_free(unit);
    if (waiting->is_offered)
        go_on(waiting);
    else
        go_on_later(waiting);
}

static void make_offer(struct waiting *waiting)
{
    struct lt_call *call = waiting->call;
    const struct lt_component *component = call->method->component;
    int64_t now = lt_clock_now(component->environment->clock);
    struct lt_offer offer = {
        .key = call->key,
        .expires_at = call->is_durable ? 0 : now + lt_call_timeout(call) + LIFE_AFTER_TIMEOUT,
        .label = call->method->label,
        .version = call->version,
        .place = component->label,
        .attempt = call->attempt,
        .trace = lt_trace_next(call->arena, call->trace),
        .lease = ((const struct settings *)component->settings)->lease,
        .is_at_most_once = call->is_at_most_once,
        .inputs = call->inputs ? call->inputs : &lt_empty_record,
    };
    struct lt_unit *unit = lt_unit_new();
    if (lt_offer_write(call->host->space, unit, &offer, call->priority, &call->error)) {
        submit(waiting, unit, offered);
        return;
    }
    lt_unit_free(unit);
    lt_error_locate(&call->error, "its inputs cannot be offered");
    call->error.kind = LT_COMPONENT_FAILED;
    call->effect = LT_REJECTED;
    lt_call_finish(call);
}

static void go_on(struct waiting *waiting)
{
    if (lt_call_is_cancelled(waiting->call))
        give_up(waiting);
    else if (waiting->is_offered)
        await_answer(waiting);
    else
        make_offer(waiting);
}

static void start(struct lt_call *call)
{
    struct waiting *waiting = call->state = LT_NEW(call->arena, struct waiting);
    waiting->call = call;
    go_on(waiting);
}

static void cancel(struct lt_call *call)
{
    struct waiting *waiting = call->state;
    if (waiting->is_searching)
        lt_space_abandon(call->host->space, &waiting->search);
    else if (lt_timer_is_running(&waiting->timer))
        go_on_later(waiting);
}

static void forget(const char *key, struct lt_unit *unit)
{
    lt_offer_reach(unit, LT_TUPLE_DROP, key);
}

const struct lt_component_kind lt_worker_kind = {
    .name = "worker",
    .keys = "lease",
    .instances = DEFAULT_INSTANCES,
    .is_remote = true,
    .outlives_server = true,
    .read = read_component,
    .start = start,
    .cancel = cancel,
    .forget = forget,
};
