/* From the events of a receiver's subscription to runs. A record that has the receiver's layout is only copied. */
#include <sys/param.h>

#include "eventing/match/view.h"
#include "streams/stream.h"

static const struct lt_type *type_of(struct lt_arena *arena, const struct lt_value *value)
{
    return value->kind == LT_NULL ? lt_type_optional(arena, lt_type_builtin(LT_TYPE_STRING))
                                  : lt_type_of_kind(value->kind);
}

/* Of an event that has none. One that is no record, or whose names are not XML's, becomes the one field `body`. */
static const struct lt_layout *infer_layout(struct lt_arena *arena, const struct lt_value **body)
{
    struct lt_error unused = {arena};
    struct lt_type *type = lt_type_record_new(arena);
    const struct lt_value *value = *body;
    for (size_t i = 0; value->kind == LT_RECORD && i < MIN(value->record.count, LT_LONGEST_LAYOUT / 4); i++)
        *LT_PUSH(arena, type->fields, type->field_count) =
            (struct lt_field){value->record.members[i].name, type_of(arena, value->record.members[i].value)};
    const struct lt_layout *layout = lt_layout_of_type(arena, type, &unused);
    if (layout)
        return layout;
    struct lt_value *wrapper = lt_record_new(arena);
    lt_record_add(arena, wrapper, "body", value);
    *body = wrapper;
    return infer_layout(arena, body);
}

static bool is_only_copied(const struct lt_stream_pull *pull, const struct lt_event *event)
{
    const struct lt_layout *layout = pull->call->stream.common.layout;
    return event->layout && (!layout || lt_same(layout->text, event->layout->text));
}

/* Returns the layout of the record that it has added, or NULL. */
static const struct lt_layout *add_record(struct lt_stream_pull *pull, struct lt_buffer *out,
                                          const struct lt_event *event, struct lt_allowance *work)
{
    struct lt_stream_call *call = pull->call;
    const struct lt_layout *layout = call->stream.common.layout;
    if (is_only_copied(pull, event)) {
        lt_buffer_add_text(out, event->record);
        return event->layout;
    }
    struct lt_error *error = &call->exchange->error;
    struct lt_event_view view = {lt_arena_new(), event, call->service->events->environment};
    const struct lt_value *body = lt_view_fields(&view);
    bool is_text = layout && lt_event_is_xml(event) && !event->fields;
    if (!layout) {
        layout = infer_layout(view.arena, &body);
        const struct lt_layout *last = pull->run_count ? pull->runs[pull->run_count - 1].layout : NULL;
        layout = last && lt_same(last->text, layout->text)
                     ? last
                     : lt_layout_read(pull->arena, lt_text_of(layout->text), error);
    }
    bool fits = lt_record_encode(out, layout, body,
                                 &(struct lt_conversion){view.arena, error, lt_stream_limits(call),
                                                         is_text ? LT_FROM_XML_BY_APP : LT_FROM_APP, work});
    lt_arena_free(view.arena);
    if (!fits)
        lt_error_locate(error, "the event at offset %ld does not fit the layout", event->offset);
    return fits ? layout : NULL;
}

static void extend_runs(struct lt_stream_pull *pull, const struct lt_event *event, const struct lt_layout *layout,
                        size_t size)
{
    struct lt_record_run *run = pull->run_count ? &pull->runs[pull->run_count - 1] : NULL;
    int64_t time = event->occurred_at ? event->occurred_at : event->time;
    if (!run || run->sequence + run->count != event->offset || run->time != time ||
        !lt_same(run->layout->text, layout->text)) {
        run = LT_PUSH(pull->arena, pull->runs, pull->run_count);
        *run = (struct lt_record_run){event->offset, time, .layout = layout};
    }
    run->count++;
    run->bytes.size += size;
}

/* It stops at a link, and before an event that does not fit or for which no work is left: the next pull meets that one
 * first. */
static void make_runs(struct lt_work *conversion)
{
    struct lt_stream_pull *pull = LT_CONTAINER(conversion, struct lt_stream_pull, conversion);
    struct lt_allowance work = {lt_stream_limits(pull->call)->envelope};
    const struct lt_errand *errand = &pull->errand;
    struct lt_buffer all = {0};
    for (size_t i = 0; i < errand->count && !pull->successor; i++) {
        const struct lt_event *event = errand->events[i];
        size_t before = all.size;
        const struct lt_layout *layout = event->successor ? NULL : add_record(pull, &all, event, &work);
        if (!layout && !event->successor)
            break;
        if (layout)
            extend_runs(pull, event, layout, all.size - before);
        pull->successor = event->successor;
        pull->position = event->offset;
    }
    const char *at = lt_buffer_finish(&all, pull->arena).data;
    for (size_t i = 0; i < pull->run_count; at += pull->runs[i++].bytes.size)
        pull->runs[i].bytes.data = at;
    if (!errand->count && !errand->is_abandoned)
        pull->position = MAX(pull->position, errand->standing.cursor);
    if (pull->run_count)
        lt_error_clear(&pull->call->exchange->error);
}

/* The hub's reason has the subscription's id, which is of no use here. */
static enum lt_move lose_subscription(struct lt_stream_call *call, const struct lt_errand *errand)
{
    lt_error_copy(&call->exchange->error, &errand->error);
    if (errand->error.kind != LT_NOT_FOUND && errand->error.kind != LT_CONFLICT)
        return LT_FAULT;
    lt_error_set(&call->exchange->error, LT_CONFLICT, "%s; negotiate, with `from`",
                 errand->error.kind == LT_CONFLICT
                     ? errand->error.reason
                     : "the stream was negotiated again, or fell behind its topic's retention");
    call->exchange->error.code = "Renegotiate";
    return LT_FAULT;
}

static void go_on(struct lt_exchange *exchange, enum lt_move move)
{
    if (move != LT_SUSPEND)
        lt_exchange_resume(exchange, move);
}

static void hand_on(struct lt_work *conversion)
{
    struct lt_stream_call *call = LT_CONTAINER(conversion, struct lt_stream_pull, conversion)->call;
    go_on(call->exchange, call->exchange->error.kind ? lt_stream_end(call, NULL) : call->then(call));
}

static void pulled(struct lt_errand *errand)
{
    struct lt_stream_pull *pull = LT_CONTAINER(errand, struct lt_stream_pull, errand);
    struct lt_stream_call *call = pull->call;
    call->exchange->interrupt = NULL;
    if (errand->error.kind) {
        go_on(call->exchange, lose_subscription(call, errand));
        return;
    }
    pull->conversion = (struct lt_work){make_runs, hand_on, call->exchange->loop};
    for (size_t i = 0; i < errand->count; i++) {
        if (!is_only_copied(pull, errand->events[i])) {
            lt_pool_submit(call->service->pool, &pull->conversion);
            return;
        }
    }
    make_runs(&pull->conversion);
    hand_on(&pull->conversion);
}

static void abandon(void *errand, enum lt_interruption why)
{
    (void)why;
    lt_events_abandon(errand);
}

static void ask(struct lt_stream_pull *pull, struct lt_errand errand)
{
    errand.arena = pull->arena;
    errand.loop = pull->call->exchange->loop;
    errand.id = pull->call->stream.subscription;
    pull->errand = errand;
    lt_events_ask(pull->call->service->events->events, &pull->errand);
}

static void ask_for_events(struct lt_stream_pull *pull)
{
    struct lt_exchange *exchange = pull->call->exchange;
    int64_t wait = exchange->is_interrupted ? 0 : MIN(pull->wait, pull->call->stream.lifetime / 2);
    ask(pull, (struct lt_errand){LT_PULL, .done = pulled, .timeout = wait, .most = LT_MOST_RUN_RECORDS,
                                 .received = pull->position, .is_exact = true});
    exchange->interrupt = wait ? abandon : NULL;
    exchange->waiter = &pull->errand;
}

static void renewed(struct lt_errand *errand)
{
    ask_for_events(LT_CONTAINER(errand, struct lt_stream_pull, errand));
}

static enum lt_move prolonged(struct lt_stream_call *call, const struct lt_unit *unit)
{
    if (!lt_context_succeeded(unit, (const struct lt_context_action *)unit->first, &call->exchange->error))
        return LT_FAULT;
    ask(call->state, (struct lt_errand){LT_RENEW, .done = renewed, .terms.expires_at = call->stream.expires_at});
    return LT_SUSPEND;
}

static void free_results(void *pull)
{
    lt_arena_free(((struct lt_stream_pull *)pull)->arena);
}

bool lt_stream_holds_topic(const struct lt_stream_call *call)
{
    const struct lt_event_service *events = call->service->events;
    return lt_channel_of(events->channels(events->server, call->exchange), call->stream.common.topic)->holds_publishers;
}

enum lt_move lt_stream_pull(struct lt_stream_call *call, struct lt_stream_pull *pull, lt_stream_step *then)
{
    struct lt_stream *stream = &call->stream;
    if (!stream->is_receiving)
        return lt_fault(call->exchange, LT_CONFLICT, "this stream was negotiated to send, and gives no records");
    if (pull->position < 0 || pull->position > lt_events_head(call->service->events->events))
        return lt_fault(call->exchange, LT_INVALID_INPUT, "the offset %ld is not in the log", pull->position);
    if (!pull->arena)
        lt_arena_on_free(call->exchange->arena, free_results, pull);
    free_results(pull);
    *pull = (struct lt_stream_pull){pull->position, MAX(pull->wait, 0), lt_arena_new(), .call = call};
    call->then = then;
    int64_t end = lt_stream_next_end(call);
    if (end == stream->expires_at) {
        ask_for_events(pull);
        return LT_SUSPEND;
    }
    struct lt_context_use use = lt_stream_use(call, lt_unit_new());
    lt_context_advance(&use, stream->position, stream->expires_at = end);
    return lt_stream_submit(call, use.unit, pull, prolonged);
}
