#include "workflow/gate.h"

#include <math.h>

#include "base/blob.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/scalar.h"

enum {
    DEFAULT_FAILURES_BEFORE_PAUSE = 3,
    DEFAULT_PAUSE = 30 * 1000,
    TIMER_SLACK = 2, /* milliseconds by which a timer may be late without slowing the rate */
};

struct lt_gate {
    double interval;               /* milliseconds between starts; 0 for no rate */
    int64_t failures_before_pause; /* 0 for no pause */
    int64_t pause;

    bool is_stopped;
    int64_t instances; /* in place of the component's, or 0 */

    struct lt_link waiting;
    int64_t waiting_count;
    int64_t running;
    int64_t failures; /* in a row */
    double next_start;
    struct lt_timer timer;
    bool is_admitting;
};

static double read_interval(struct lt_reader *reader, const struct lt_node *node)
{
    const char *text = lt_read_string(reader, node, NULL);
    if (!text)
        return 0;
    struct lt_text unit = lt_text_of(text);
    struct lt_text calls = lt_text_split(&unit, '/');
    unit = lt_text_trim(unit);
    if (unit.size && !lt_is_digit(unit.data[0]))
        unit = lt_text_of(lt_arena_format(reader->arena, "1%s", unit.data));
    int64_t count;
    int64_t period;
    if (lt_parse_integer(calls, &count) && count > 0 && lt_parse_duration(unit, &period) && period > 0)
        return (double)period / (double)count;
    lt_mistake(reader, node->place, "rate: expected calls in a period, such as 10/s, 100/m or 5/h, found %s",
               lt_quote(reader->arena, lt_text_of(text)));
    return 0;
}

struct lt_gate *lt_gate_read(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_gate *gate = LT_NEW(reader->arena, struct lt_gate);
    lt_link_init(&gate->waiting);
    gate->interval = read_interval(reader, lt_node_get(node, "rate"));
    const struct lt_node *pause = lt_node_get(node, "pause");
    if (lt_read_mapping(reader, pause)) {
        lt_read_keys(reader, pause, "after for");
        gate->failures_before_pause =
            lt_read_integer(reader, lt_node_get(pause, "after"), 1, INT32_MAX, DEFAULT_FAILURES_BEFORE_PAUSE);
        gate->pause = lt_read_duration(reader, lt_node_get(pause, "for"), DEFAULT_PAUSE);
    }
    return gate;
}

void lt_gate_close(struct lt_component *component, const struct lt_host *host)
{
    lt_timer_stop(host->loop, &component->gate->timer);
    if (component->kind->close)
        component->kind->close(component, host);
}

static struct lt_gate *gate_of(const struct lt_attempt *attempt)
{
    return attempt->call.method->component->gate;
}

static void cancel(struct lt_attempt *attempt)
{
    const struct lt_component_kind *kind = attempt->call.method->component->kind;
    if (!atomic_exchange(&attempt->is_cancelled, true) && kind->cancel)
        kind->cancel(&attempt->call);
}

static void time_out(struct lt_timer *timer)
{
    struct lt_attempt *attempt = LT_CONTAINER(timer, struct lt_attempt, timer);
    attempt->has_timed_out = !attempt->is_cancelled;
    cancel(attempt);
}

static bool is_paused(const struct lt_gate *gate)
{
    return gate->failures_before_pause && gate->failures >= gate->failures_before_pause;
}

static void start(struct lt_call *call)
{
    const struct lt_component *component = call->method->component;
    if (component->takes_blobs || lt_value_check_in_memory(call->inputs, "it", LT_COMPONENT_FAILED, &call->error)) {
        component->kind->start(call);
        return;
    }
    call->error.reason =
        lt_arena_format(call->arena, "%s; only `soap` can, and `exec` with `files: true`", call->error.reason);
    call->effect = LT_REJECTED;
    lt_call_finish(call);
}

static int64_t places_of(const struct lt_component *component)
{
    const struct lt_gate *gate = component->gate;
    return gate->is_stopped ? 0 : gate->instances ? gate->instances : component->instances;
}

static void shrink(struct lt_component *component)
{
    if (component->kind->shrink && component->state)
        component->kind->shrink(component, places_of(component));
}

static void leave_line(struct lt_attempt *attempt)
{
    lt_link_remove(&attempt->link);
    gate_of(attempt)->waiting_count--;
}

static void admit(struct lt_gate *gate);

static void admit_when_due(struct lt_timer *timer)
{
    admit(LT_CONTAINER(timer, struct lt_gate, timer));
}

static void admit(struct lt_gate *gate)
{
    /* A call may finish as it starts, and that comes back here. */
    if (gate->is_admitting)
        return;
    gate->is_admitting = true;
    while (!lt_link_is_empty(&gate->waiting)) {
        struct lt_attempt *attempt = LT_CONTAINER(gate->waiting.next, struct lt_attempt, link);
        const struct lt_component *component = attempt->call.method->component;
        struct lt_loop *loop = attempt->call.host->loop;
        double now = (double)lt_loop_now(loop);
        if (gate->running >= places_of(component) || (gate->running && is_paused(gate)))
            break;
        if (gate->next_start > now) {
            lt_timer_start(loop, &gate->timer, (int64_t)(gate->next_start - now), admit_when_due);
            break;
        }
        gate->next_start = fmax(gate->next_start, now - TIMER_SLACK) + gate->interval;
        gate->running++;
        leave_line(attempt);
        attempt->stage = LT_RUNNING;
        lt_timer_start(loop, &attempt->timer, attempt->timeout, time_out);
        start(&attempt->call);
    }
    gate->is_admitting = false;
}

void lt_gate_steer(struct lt_component *component, bool is_stopped, int64_t instances)
{
    component->gate->is_stopped = is_stopped;
    component->gate->instances = instances;
    shrink(component);
    admit(component->gate);
}

struct lt_gate_figures lt_gate_figures(const struct lt_component *component)
{
    const struct lt_gate *gate = component->gate;
    return (struct lt_gate_figures){gate->running, gate->waiting_count, is_paused(gate)};
}

static void come_back(struct lt_letter *letter)
{
    struct lt_attempt *attempt = LT_CONTAINER(letter, struct lt_attempt, letter);
    attempt->is_back = true;
    if (!attempt->wish_in_post)
        attempt->done(attempt);
}

static void send_back(struct lt_attempt *attempt)
{
    attempt->stage = LT_OVER;
    lt_loop_post(attempt->loop, &attempt->letter, come_back);
}

static void note_answer(struct lt_gate *gate, const struct lt_call *call)
{
    const char *name = call->method->component->name;
    bool was_paused = is_paused(gate);
    if (call->error.kind == LT_CANCELLED)
        return;
    gate->failures = call->error.kind && call->effect != LT_REJECTED ? gate->failures + 1 : 0;
    if (is_paused(gate))
        gate->next_start = fmax(gate->next_start, (double)(lt_loop_now(call->host->loop) + gate->pause));
    if (is_paused(gate) && !was_paused)
        lt_log(LT_WARNING, "%s is paused; one call is tried every %s", name,
               lt_duration_text(call->arena, gate->pause));
    else if (was_paused && !is_paused(gate))
        lt_log(LT_INFO, "%s answers again", name);
}

void lt_call_finish(struct lt_call *call)
{
    struct lt_attempt *attempt = lt_attempt_of(call);
    struct lt_gate *gate = gate_of(attempt);
    lt_timer_stop(call->host->loop, &attempt->timer);
    lt_attempt_conclude(attempt);
    note_answer(gate, call);
    if (gate->running-- > places_of(call->method->component))
        shrink(call->method->component);
    send_back(attempt);
    admit(gate);
}

static void arrive(struct lt_letter *letter)
{
    struct lt_attempt *attempt = LT_CONTAINER(letter, struct lt_attempt, letter);
    struct lt_gate *gate = gate_of(attempt);
    struct lt_link *place = &gate->waiting;
    while (place->previous != &gate->waiting &&
           LT_CONTAINER(place->previous, struct lt_attempt, link)->call.priority < attempt->call.priority)
        place = place->previous;
    lt_link_add(place, &attempt->link);
    gate->waiting_count++;
    admit(gate);
}

void lt_gate_enter(struct lt_attempt *attempt)
{
    attempt->call.error.arena = attempt->call.arena;
    lt_loop_post(attempt->call.host->loop, &attempt->letter, arrive);
}

/* The wish goes to the host's loop and back, and the attempt is not done while it is on its way. */
static void wish_come_back(struct lt_letter *letter)
{
    struct lt_attempt *attempt = LT_CONTAINER(letter, struct lt_attempt, wish_letter);
    bool has_grown = attempt->wish > attempt->wish_in_post;
    attempt->wish_in_post = LT_GO_ON;
    if (attempt->is_back)
        attempt->done(attempt);
    else if (has_grown)
        lt_gate_interrupt(attempt, (enum lt_wish)attempt->wish);
}

static void heed_wish(struct lt_letter *letter)
{
    struct lt_attempt *attempt = LT_CONTAINER(letter, struct lt_attempt, wish_letter);
    if (attempt->stage == LT_AT_GATE) {
        leave_line(attempt);
        attempt->call.effect = LT_NOT_SENT;
        lt_attempt_explain_cancellation(attempt);
        send_back(attempt);
    } else if (attempt->stage == LT_RUNNING &&
               (attempt->wish > LT_WITHDRAW || attempt->call.method->component->kind->outlives_server)) {
        cancel(attempt);
    }
    lt_loop_post(attempt->loop, &attempt->wish_letter, wish_come_back);
}

void lt_gate_interrupt(struct lt_attempt *attempt, enum lt_wish wish)
{
    if ((int)wish > attempt->wish)
        attempt->wish = (int)wish;
    if (attempt->wish_in_post || attempt->is_back)
        return;
    attempt->wish_in_post = attempt->wish;
    lt_loop_post(attempt->call.host->loop, &attempt->wish_letter, heed_wish);
}
