#include <http_parser.h>

#include "base/log.h"
#include "components/worker/offer.h"
#include "components/worker/runner/parts.h"

enum {
    POOL_THREADS = 64,
    POLL_TIME = 20 * 1000,
    POLL_TIMEOUT = 2 * POLL_TIME,
};

static void poll_now(struct lt_timer *timer);

static bool has_room(struct lt_lane *lane)
{
    if (!lane->label)
        return lane->running < lane->instances;
    return !lane->is_loading && (int64_t)lt_errands_count(lane->runner, lane->component) <= lane->instances;
}

static void poll_after(struct lt_lane *lane, int64_t delay)
{
    if (!lane->runner->is_stopping && !lane->runner->is_paused && !lane->is_closed && has_room(lane) &&
        !lane->inquiry.arena && !lt_timer_is_running(&lane->timer))
        lt_timer_start(lane->runner->host.loop, &lane->timer, delay, poll_now);
}

void lt_lane_go_on(struct lt_lane *lane)
{
    poll_after(lane, 0);
}

static void close_lane(struct lt_lane *lane)
{
    struct lt_runner *runner = lane->runner;
    lane->is_closed = true;
    bool gives_up = --runner->open_lanes == 0 || runner->setup.needs_all;
    lt_log(gives_up ? LT_ERROR : LT_WARNING, "%s takes no work: %s", lane->name, lane->inquiry.reason);
    runner->has_given_up |= gives_up;
    if (gives_up)
        runner->setup.gave_up();
}

static bool is_refusal(int status)
{
    return status == HTTP_STATUS_NOT_FOUND || status == HTTP_STATUS_UNAUTHORIZED || status == HTTP_STATUS_FORBIDDEN;
}

static void polled(struct lt_runner_inquiry *inquiry)
{
    struct lt_lane *lane = LT_CONTAINER(inquiry, struct lt_lane, inquiry);
    const char *name = lane->name;
    const struct lt_value *work = lt_record_get(inquiry->reply, "work");
    if (work && (work->kind == LT_NULL || lt_errand_start(lane, work))) {
        if (!lane->is_connected && !lane->runner->setup.server)
            lt_log(LT_INFO, "%s takes work from %s", name, inquiry->http.origin);
        lane->is_connected = lane->was_connected = true;
        inquiry->pause = 0;
        lane->running += work->kind != LT_NULL;
        lane->runner->busy += work->kind != LT_NULL;
        lt_parts_sweep(lane->runner, false);
        poll_after(lane, 0);
    } else if (is_refusal(inquiry->status) && !lane->was_connected) {
        close_lane(lane);
    } else {
        if (!inquiry->pause)
            lt_log(LT_WARNING, "%s gets no work, and keeps trying: %s", name,
                   inquiry->reply ? "the reply is not that of a lather server" : inquiry->reason);
        lane->is_connected = false;
        poll_after(lane, lt_runner_inquiry_back_off(inquiry));
    }
}

/* The first poll on a connection does not wait, so that the log soon says whether the server is there. */
static void poll_now(struct lt_timer *timer)
{
    struct lt_lane *lane = LT_CONTAINER(timer, struct lt_lane, timer);
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *body = lt_record_new(scratch);
    lt_record_add(scratch, body, "component", lt_value_string(scratch, lane->name));
    lt_record_add(scratch, body, "timeoutMs", lt_value_long(scratch, lane->is_connected ? POLL_TIME : 0));
    lt_record_add_string(scratch, body, "worker", lane->runner->setup.name);
    lt_inquire(lane->runner, &lane->inquiry, "take", body, POLL_TIMEOUT, polled);
    lt_arena_free(scratch);
}

void lt_runner_stop_if_idle(struct lt_runner *runner)
{
    if (!runner->is_stopping || !lt_link_is_empty(&runner->errands) || runner->exchanges)
        return;
    lt_timer_stop(runner->host.loop, &runner->patience);
    sem_post(&runner->stopped);
}

void lt_lane_errand_ended(struct lt_lane *lane)
{
    lane->running--;
    lane->runner->busy--;
    poll_after(lane, 0);
    lt_runner_stop_if_idle(lane->runner);
}

static void begin(void *argument)
{
    struct lt_runner *runner = argument;
    runner->host.proxy = runner->setup.proxy;
    runner->host.transfers = lt_transfers_new(runner->host.loop);
    for (size_t i = 0; i < runner->lane_count; i++)
        poll_after(&runner->lanes[i], 0);
}

static void add_lanes(struct lt_runner *runner)
{
    const struct lt_runner_setup *setup = &runner->setup;
    for (size_t i = 0; i < setup->component_count; i++)
        *LT_PUSH(runner->arena, runner->lanes, runner->lane_count) =
            (struct lt_lane){runner, setup->components[i]->name, .instances = setup->components[i]->instances};
    for (size_t i = 0; setup->labels && i < setup->labels->list.count; i++) {
        const char *label = setup->labels->list.items[i]->text.data;
        *LT_PUSH(runner->arena, runner->lanes, runner->lane_count) =
            (struct lt_lane){runner, lt_arena_format(runner->arena, LT_LABEL_MARK "%s", label), label};
    }
    runner->open_lanes = runner->lane_count;
}

struct lt_runner *lt_runner_start(const struct lt_runner_setup *setup)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_runner *runner = LT_NEW(arena, struct lt_runner);
    runner->arena = arena;
    runner->setup = *setup;
    runner->host = (struct lt_host){setup->server ? setup->server->loop : lt_loop_new(0), lt_pool_new(POOL_THREADS),
                                    .chain = setup->chain};
    add_lanes(runner);
    lt_link_init(&runner->parts);
    lt_link_init(&runner->errands);
    sem_init(&runner->stopped, 0, 0);
    lt_loop_call(runner->host.loop, begin, runner);
    return runner;
}

static void lose_patience(struct lt_timer *timer)
{
    struct lt_runner *runner = LT_CONTAINER(timer, struct lt_runner, patience);
    runner->is_halting = true;
    lt_errands_halt(runner);
}

static void stop_taking(void *argument)
{
    struct lt_runner *runner = argument;
    runner->is_paused = true;
    for (size_t i = 0; i < runner->lane_count; i++) {
        lt_timer_stop(runner->host.loop, &runner->lanes[i].timer);
        lt_runner_inquiry_drop(&runner->lanes[i].inquiry);
    }
}

static void take_again(void *argument)
{
    struct lt_runner *runner = argument;
    runner->is_paused = false;
    for (size_t i = 0; i < runner->lane_count; i++)
        poll_after(&runner->lanes[i], 0);
}

void lt_runner_set_paused(struct lt_runner *runner, bool is_paused)
{
    lt_loop_call(runner->host.loop, is_paused ? stop_taking : take_again, runner);
}

int64_t lt_runner_busy(const struct lt_runner *runner)
{
    return runner->busy;
}

static void wind_down(void *argument)
{
    struct lt_runner *runner = argument;
    runner->is_stopping = true;
    stop_taking(runner);
    lt_timer_start(runner->host.loop, &runner->patience, runner->stop_time, lose_patience);
    lt_runner_stop_if_idle(runner);
}

static void end(void *argument)
{
    struct lt_runner *runner = argument;
    lt_parts_sweep(runner, true);
    if (runner->setup.app)
        lt_app_free(runner->setup.app, &runner->host);
    lt_transfers_free(runner->host.transfers);
}

bool lt_runner_stop(struct lt_runner *runner, int64_t patience)
{
    runner->stop_time = patience;
    lt_loop_call(runner->host.loop, wind_down, runner);
    while (sem_wait(&runner->stopped) != 0)
        continue;
    lt_loop_call(runner->host.loop, end, runner);
    lt_pool_free(runner->host.pool);
    if (!runner->setup.server)
        lt_loop_free(runner->host.loop);
    bool has_given_up = runner->has_given_up;
    sem_destroy(&runner->stopped);
    lt_arena_free(runner->arena);
    return !has_given_up;
}
