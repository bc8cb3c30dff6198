/* From a sender's runs to batches in the log. They commit together with the stream's position, so none comes twice. */
#include "auth/roster.h"
#include "base/quantity.h"
#include "eventing/rights.h"
#include "streams/stream.h"

struct intake {
    struct lt_work work;
    struct lt_stream_call *call;
    struct lt_run_source source;
    lt_stream_step *then;
    struct lt_event common;
    struct lt_context_action *advance;
    int64_t weight;
    struct lt_text last; /* record that was checked */
};

/* By the rules and the users that the app has now. */
static bool permit(struct lt_stream_call *call, struct lt_event *common)
{
    const struct lt_event_service *events = call->service->events;
    struct lt_exchange *exchange = call->exchange;
    struct lt_caller own = exchange->caller;
    if (own.rights)
        return lt_permit_publishing(exchange, common);
    struct lt_caller *caller = &exchange->caller;
    *caller = call->stream.caller;
    caller->rights = events->channels(events->server, exchange)->rights;
    bool is_removed = caller->rights && caller->is_of_users_file && lt_roster_edition(caller->rights->roster) &&
                      !(caller->groups = lt_roster_groups(caller->rights->roster, exchange->arena, caller->name));
    bool is_allowed = is_removed ? lt_fail(&exchange->error, LT_FORBIDDEN, "the stream's user has been removed")
                                 : lt_permit_publishing(exchange, common);
    *caller = (struct lt_caller){.name = call->stream.caller.name};
    return is_allowed;
}

static bool check_weight(struct intake *intake, size_t weight, struct lt_error *error)
{
    const struct lt_limits *limits = lt_stream_limits(intake->call);
    intake->weight += (int64_t)weight;
    if ((int64_t)weight > limits->event)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "with its names, it is larger than limits.event, %s",
                       lt_size_text(error->arena, limits->event));
    return intake->weight <= limits->envelope ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "with their names, the request's records are past limits.envelope, %s",
                   lt_size_text(error->arena, limits->envelope));
}

/* Leaves in the run those records that come after `position`. */
static bool check_records(struct intake *intake, struct lt_record_run *run, int64_t position, struct lt_error *error)
{
    struct lt_record_run whole = *run;
    struct lt_text rest = run->bytes;
    for (int64_t sequence = whole.sequence; sequence < whole.sequence + whole.count; sequence++) {
        struct lt_record_extent extent = lt_record_check(run->layout, rest, error);
        if (!extent.size || !check_weight(intake, extent.weight, error)) {
            lt_error_locate(error, "record %ld", sequence);
            return false;
        }
        intake->last = (struct lt_text){rest.data, extent.size};
        rest = lt_text_from(rest, extent.size);
        if (sequence <= position)
            *run = (struct lt_record_run){sequence + 1, run->time, run->count - 1, run->layout, rest};
    }
    return !rest.size ||
           lt_fail(error, LT_INVALID_INPUT, "its frame goes on after record %ld, and so does not fit %s",
                   whole.sequence + whole.count - 1, lt_quote(error->arena, lt_text_of(run->layout->text)));
}

static bool publish(struct intake *intake, const struct lt_record_run *run, struct lt_error *error)
{
    struct lt_event common = intake->common;
    common.record = run->bytes;
    common.occurred_at = run->time;
    if (lt_events_publish_batch(intake->call->service->events->events, intake->call->exchange->unit, &common,
                                run->count, error))
        return true;
    if (lt_error_blames_caller(error))
        lt_error_locate(error, "among the records %ld to %ld", run->sequence, run->sequence + run->count - 1);
    return false;
}

/* A repeat may be from before a change of layout, so only its size counts. */
static bool take_run(struct intake *intake, struct lt_record_run *run, struct lt_error *error)
{
    int64_t *position = &intake->advance->given.position;
    int64_t last = run->sequence + run->count - 1;
    if (last <= *position)
        return check_weight(intake, run->bytes.size, error);
    if ((run->sequence > *position + 1 && !intake->call->stream.allows_gaps) ||
        !check_records(intake, run, *position, error) || !publish(intake, run, error))
        return false;
    *position = last;
    intake->advance->given.checksum = lt_record_checksum(intake->last);
    return true;
}

/* A run that is early is not taken, and the answer tells the sender where to go on. The same holds once the unit is
 * full: records that are stored one by one each have the stream's headers. */
static void take_runs(struct lt_work *work)
{
    struct intake *intake = LT_CONTAINER(work, struct intake, work);
    struct lt_stream_call *call = intake->call;
    struct lt_error *error = &call->exchange->error;
    struct lt_record_run run;
    for (int runs = 1; intake->source.next(call, &run); runs++) {
        if (runs > LT_MOST_RUNS) {
            lt_error_set(error, LT_LIMIT_EXCEEDED, "a request has %d frames of records at most", LT_MOST_RUNS);
            return;
        }
        if (!take_run(intake, &run, error) ||
            (int64_t)lt_arena_held(call->exchange->unit->arena) > lt_stream_window(call))
            return;
    }
}

/* Where another copy of the request was quicker, the position is what that one has left. */
static enum lt_move committed(struct lt_stream_call *call, const struct lt_unit *unit)
{
    const struct intake *intake = call->state;
    struct lt_error *error = &call->exchange->error;
    bool is_overtaken = intake->advance->verdict == LT_ITEM_HAS_CHANGED;
    if (!is_overtaken && !lt_context_succeeded(unit, intake->advance, error))
        return LT_FAULT;
    bool has_moved = intake->advance->context.position > call->stream.position;
    call->stream.position = intake->advance->context.position;
    if (is_overtaken || (error->kind == LT_UNAVAILABLE && has_moved))
        lt_error_clear(error);
    if (!error->kind)
        return intake->then(call);
    return lt_error_blames_caller(error) ? lt_stream_end(call, NULL) : LT_FAULT;
}

static void submit(struct lt_work *work)
{
    struct intake *intake = LT_CONTAINER(work, struct intake, work);
    lt_stream_submit(intake->call, lt_unit_take(&intake->call->exchange->unit), intake, committed);
}

struct pacing {
    struct lt_errand errand;
    struct intake *intake;
};

static void paced(struct lt_errand *errand)
{
    struct intake *intake = LT_CONTAINER(errand, struct pacing, errand)->intake;
    lt_pool_submit(intake->call->service->pool, &intake->work);
}

/* A sender can be quicker than the matching of its records, for which all other events would then wait. */
static void wait_for_hub(struct intake *intake)
{
    struct lt_exchange *exchange = intake->call->exchange;
    struct pacing *pacing = LT_NEW(exchange->arena, struct pacing);
    *pacing = (struct pacing){{LT_PACE, exchange->arena, exchange->loop, paced}, intake};
    lt_events_ask(intake->call->service->events->events, &pacing->errand);
}

enum lt_move lt_stream_take_in(struct lt_stream_call *call, struct lt_run_source source, lt_stream_step *then)
{
    struct lt_exchange *exchange = call->exchange;
    if (call->stream.is_receiving)
        return lt_fault(exchange, LT_CONFLICT, "this stream was negotiated to receive, and takes no records");
    struct intake *intake = LT_NEW(exchange->arena, struct intake);
    *intake = (struct intake){{take_runs, submit, exchange->loop}, call, source, then, call->stream.common};
    if (!permit(call, &intake->common))
        return LT_FAULT;
    struct lt_context_use use = lt_stream_use(call, lt_unit_in(&exchange->unit));
    intake->advance = lt_context_advance(&use, call->stream.position, lt_stream_next_end(call));
    if (source.is_heavy) {
        wait_for_hub(intake);
    } else {
        take_runs(&intake->work);
        submit(&intake->work);
    }
    return LT_SUSPEND;
}
