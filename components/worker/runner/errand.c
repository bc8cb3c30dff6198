/* One piece of work in the runner's hands: its call, the heartbeats while that runs, and the report of its end. */
#include <http_parser.h>

#include "base/convert.h"
#include "base/log.h"
#include "components/worker/runner/parts.h"
#include "workflow/gate.h"

enum {
    BEATS_PER_LEASE = 3,
    HEARTBEAT_TIMEOUT = 5 * 1000,
    REPORT_TIMEOUT = 60 * 1000,
    LAST_REPORT_TIMEOUT = 2 * 1000,
};

/* It lives in its call's arena. */
struct errand {
    struct lt_attempt attempt;
    struct lt_lane *lane;
    struct lt_link link;
    const struct lt_value *work;
    const struct lt_value *lease;
    struct lt_part_request request;
    int64_t beat;
    struct lt_runner_inquiry inquiry;
    struct lt_timer timer;
    bool is_loading; /* its version */
    bool is_running;
    bool is_lost; /* the server wants no report */
};

static void report(struct lt_timer *timer);
static void beat(struct lt_timer *timer);

static void end(struct errand *errand)
{
    struct lt_lane *lane = errand->lane;
    lt_link_remove(&errand->link);
    lt_arena_free(errand->attempt.call.arena);
    lt_lane_errand_ended(lane);
}

static void after(struct errand *errand, int64_t delay, void (*act)(struct lt_timer *timer))
{
    lt_timer_start(errand->lane->runner->host.loop, &errand->timer, delay, act);
}

/* Never so long that the lease runs out while the server is back. */
static int64_t back_off(struct errand *errand)
{
    int64_t pause = lt_runner_inquiry_back_off(&errand->inquiry);
    return pause < errand->beat ? pause : errand->beat;
}

/* Makes the report one that the server may take. False when there is nothing more to leave out. */
static bool simplify_report(struct lt_call *call, const char *objection)
{
    bool can_simplify = !call->error.kind || call->detail;
    if (!call->error.kind) {
        lt_error_set(&call->error, LT_INVALID_OUTPUT, "%s", objection);
        call->effect = LT_OUTCOME_UNKNOWN; /* the work was done, so it must not pass for rejected */
    }
    call->detail = NULL;
    return can_simplify;
}

/* Any other status than these three may be a gateway's, and says nothing of the report. */
static void reported(struct lt_runner_inquiry *inquiry)
{
    struct errand *errand = LT_CONTAINER(inquiry, struct errand, inquiry);
    struct lt_call *call = &errand->attempt.call;
    bool is_unfit = inquiry->status == HTTP_STATUS_BAD_REQUEST || inquiry->status == HTTP_STATUS_PAYLOAD_TOO_LARGE;
    bool is_answered = inquiry->reply || is_unfit || inquiry->status == HTTP_STATUS_CONFLICT;
    if (!is_answered && !errand->lane->runner->is_halting) {
        after(errand, back_off(errand), report);
        return;
    }
    if (!inquiry->reply)
        lt_log(LT_WARNING, "the result of step %s was not accepted: %s", call->key, inquiry->reason);
    if (is_unfit && simplify_report(call, inquiry->reason))
        after(errand, 0, report);
    else
        end(errand);
}

static const char *describe_end(struct lt_arena *arena, const struct lt_call *call, struct lt_value *body)
{
    if (call->error.kind == LT_CANCELLED)
        return "release";
    if (!call->error.kind) {
        lt_record_add(arena, body, "outputs", call->outputs);
        return "complete";
    }
    lt_record_add(arena, body, "code", lt_value_string(arena, call->error.code));
    lt_record_add(arena, body, "reason", lt_value_string(arena, call->error.reason));
    lt_record_add(arena, body, "detail", call->detail);
    lt_record_add(arena, body, "outcome", lt_value_string(arena, lt_effect_name(call->effect)));
    return "fail";
}

static void report(struct lt_timer *timer)
{
    struct errand *errand = LT_CONTAINER(timer, struct errand, timer);
    struct lt_runner *runner = errand->lane->runner;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *body = lt_record_new(scratch);
    lt_record_add(scratch, body, "lease", errand->lease);
    const char *operation = describe_end(scratch, &errand->attempt.call, body);
    lt_inquire(runner, &errand->inquiry, operation, body, runner->is_halting ? LAST_REPORT_TIMEOUT : REPORT_TIMEOUT,
               reported);
    lt_arena_free(scratch);
}

static void report_now(struct errand *errand)
{
    lt_runner_inquiry_drop(&errand->inquiry);
    after(errand, 0, report);
}

static void call_ended(struct lt_attempt *attempt)
{
    struct errand *errand = attempt->owner;
    errand->is_running = false;
    if (errand->is_lost)
        end(errand);
    else
        report_now(errand);
}

/* The call goes on while the server cannot be reached: its lease may yet outlast that. */
static void beaten(struct lt_runner_inquiry *inquiry)
{
    struct errand *errand = LT_CONTAINER(inquiry, struct errand, inquiry);
    const struct lt_value *cancelled = lt_record_get(inquiry->reply, "cancelled");
    if (cancelled)
        inquiry->pause = 0;
    if (!cancelled || !lt_value_identical(cancelled, lt_value_boolean(true))) {
        after(errand, cancelled ? errand->beat : back_off(errand), beat);
        return;
    }
    const char *reason = lt_record_string(inquiry->reply, "reason");
    lt_log(LT_INFO, "step %s is given up, as %s", errand->attempt.call.key, reason ? reason : "it was cancelled");
    errand->is_lost = true;
    if (errand->is_running)
        lt_gate_interrupt(&errand->attempt, LT_CANCEL);
}

static void beat(struct lt_timer *timer)
{
    struct errand *errand = LT_CONTAINER(timer, struct errand, timer);
    struct lt_value body = {.kind = LT_RECORD, .record = {&(struct lt_member){"lease", errand->lease}, 1}};
    lt_inquire(errand->lane->runner, &errand->inquiry, "heartbeat", &body, HEARTBEAT_TIMEOUT, beaten);
}

static bool prepare_call(struct lt_call *call, const struct lt_lane *lane, const struct lt_app *app,
                         const struct lt_value *work)
{
    const char *method = lt_record_string(work, "method");
    const char *name = lane->name;
    const char *label = method ? lt_arena_format(call->arena, "%s.%s", name, method) : name;
    if (lane->label)
        label = lt_record_string(work, "call");
    call->method = lt_app_method(app, label);
    if (!call->method)
        return lt_fail(&call->error, LT_UNKNOWN_OPERATION, "the worker's app, %s, has no %s", app->name, label);
    struct lt_conversion conversion = {call->arena, &call->error, app->environment.limits};
    if (lt_convert(&conversion, call->method->inputs, lt_record_get(work, "inputs"), NULL, &call->inputs))
        return true;
    lt_error_locate(&call->error, "the inputs do not fit the worker's %s", label);
    return false;
}

static void refuse(struct errand *errand)
{
    const struct lt_call *call = &errand->attempt.call;
    lt_log(LT_WARNING, "step %s is refused: %s", call->key, call->error.reason);
    report_now(errand);
}

static void begin_call(struct errand *errand, const struct lt_app *app)
{
    struct lt_attempt *attempt = &errand->attempt;
    errand->is_running = prepare_call(&attempt->call, errand->lane, app, errand->work);
    if (!errand->is_running) {
        refuse(errand);
        return;
    }
    errand->lane->component = attempt->call.method->component;
    errand->lane->instances = errand->lane->component->instances;
    attempt->timeout = attempt->call.method->timeout;
    attempt->loop = errand->lane->runner->host.loop;
    attempt->done = call_ended;
    attempt->owner = errand;
    lt_gate_enter(attempt);
}

static void part_found(struct lt_part_request *request, struct lt_app *app, const char *reason)
{
    struct errand *errand = LT_CONTAINER(request, struct errand, request);
    struct lt_call *call = &errand->attempt.call;
    struct lt_lane *lane = errand->lane;
    errand->is_loading = lane->is_loading = false;
    if (errand->is_lost || lane->runner->is_halting) {
        lt_error_set(&call->error, LT_CANCELLED, "the call was given up");
        report_now(errand);
    } else if (app) {
        begin_call(errand, lt_app_hold_in(call->arena, app));
    } else {
        lt_error_set(&call->error, LT_UNAVAILABLE, "version %s does not load on a machine with the label %s: %s",
                     lt_record_string(errand->work, "version"), lane->label, reason);
        call->effect = LT_NOT_SENT;
        refuse(errand);
    }
    lt_lane_go_on(lane);
}

bool lt_errand_start(struct lt_lane *lane, const struct lt_value *work)
{
    if (lane->label && (!lt_record_string(work, "call") || !lt_record_string(work, "version")))
        return false;
    if (!lt_record_string(work, "lease") || !lt_record_string(work, "key") ||
        lt_record_long(work, "leaseMs") < BEATS_PER_LEASE)
        return false;
    struct lt_runner *runner = lane->runner;
    struct lt_arena *arena = lt_arena_new();
    work = lt_value_copy(arena, work);
    struct errand *errand = LT_NEW(arena, struct errand);
    errand->lane = lane;
    errand->work = work;
    errand->lease = lt_record_get(work, "lease");
    errand->beat = lt_record_long(work, "leaseMs") / BEATS_PER_LEASE;
    lt_link_add(&runner->errands, &errand->link);

    struct lt_attempt *attempt = &errand->attempt;
    attempt->call = (struct lt_call){
        .arena = arena,
        .host = &runner->host,
        .trace = lt_trace_of_record(arena, work),
        .key = lt_record_string(work, "key"),
        .attempt = lt_record_long(work, "attempt"),
        .error.arena = arena,
    };
    after(errand, errand->beat, beat);
    errand->is_loading = lane->is_loading = lane->label != NULL;
    errand->request.done = part_found;
    if (lane->label)
        lt_parts_request(runner, lt_record_string(work, "version"), lane->label, &errand->request);
    else
        begin_call(errand, runner->setup.app);
    return true;
}

void lt_errands_halt(struct lt_runner *runner)
{
    LT_EACH_LINK (link, &runner->errands) {
        struct errand *errand = LT_CONTAINER(link, struct errand, link);
        if (errand->is_running)
            lt_gate_interrupt(&errand->attempt, LT_CANCEL);
        else if (!errand->is_loading)
            report_now(errand);
    }
}

size_t lt_errands_count(struct lt_runner *runner, const struct lt_component *component)
{
    size_t count = 0;
    LT_EACH_LINK (link, &runner->errands) {
        const struct lt_method *method = LT_CONTAINER(link, struct errand, link)->attempt.call.method;
        count += method && method->component == component;
    }
    return count;
}
