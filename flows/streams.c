/* Each of a shift's ports is a stream, as a client's is, but that no frame carries its records. */
#include <sys/param.h>

#include "base/backoff.h"
#include "eventing/interest.h"
#include "flows/shift.h"
#include "streams/stream.h"

enum {
    LIFETIME = 60 * 60 * 1000,
    RENEWALS_PER_LIFETIME = 3,
    FIRST_INQUIRY_PAUSE = 10,
    LONGEST_INQUIRY_PAUSE = 1000,
};

static int64_t lifetime_of(const struct lt_shift *shift)
{
    return MIN(LIFETIME, shift->setup->environment->limits->context_time);
}

int64_t lt_streams_next_end(const struct lt_shift *shift)
{
    return lt_flows_now(shift->stage->flow->flows) + lifetime_of(shift);
}

/* One that has ended already refuses its unit, so each has its own. */
void lt_streams_abandon(struct lt_flows *flows, const struct lt_value *ids)
{
    for (size_t i = 0; i < ids->list.count; i++) {
        struct lt_unit *unit = lt_unit_new();
        lt_context_complete(&(struct lt_context_use){*flows->setup.contexts, unit, &(struct lt_error){unit->arena},
                                                     .id = ids->list.items[i]->text.data});
        lt_flows_submit(flows, unit, NULL, NULL);
    }
}

static void renew(struct lt_timer *timer)
{
    struct lt_shift *shift = LT_CONTAINER(timer, struct lt_shift, renewal);
    shift->needs_renewal = shift->has_news = true;
    lt_timer_start(shift->setup->loop, timer, lifetime_of(shift) / RENEWALS_PER_LIFETIME, renew);
    lt_shift_stir(shift);
}

/* A link's subscription has the id `site:NAME@`, and then a secret. */
struct inquiry {
    struct lt_subscription_list list;
    const char *site;
    const char *topic;
};

static void add_inquiries(const struct lt_shift *shift, const struct lt_stage_plan *reader, struct lt_unit *unit)
{
    for (const struct lt_shift_port *port = lt_shift_outputs(shift); port < shift->ports + shift->port_count; port++) {
        for (size_t i = 0; i < reader->input_count; i++) {
            if (!lt_same(reader->inputs[i].topic, port->plan->topic))
                continue;
            struct inquiry *inquiry = LT_ADD(unit, LT_SUBSCRIPTION_LIST, struct inquiry);
            inquiry->list.after = lt_arena_format(unit->arena, "site:%s@", reader->site);
            inquiry->list.most = 1;
            inquiry->site = reader->site;
            inquiry->topic = port->plan->topic;
        }
    }
}

static bool is_wanted(const struct lt_shift *shift, const struct inquiry *inquiry)
{
    const struct lt_stored_subscription *link = inquiry->list.subscriptions;
    return inquiry->list.count && lt_text_starts_with(lt_text_of(link->id), inquiry->list.after) &&
           lt_interest_covers(shift->setup->host->events, link, inquiry->topic);
}

static void begin_work(struct lt_shift *shift)
{
    shift->phase = LT_SHIFT_WORKS;
    shift->began_at = lt_loop_now(shift->setup->loop);
}

static void inquire(struct lt_timer *timer);

static void inquired(struct lt_unit *unit)
{
    struct lt_shift *shift = unit->owner;
    const struct inquiry *unmet = (const struct inquiry *)unit->first;
    while (unit->outcome == LT_COMMITTED && unmet && is_wanted(shift, unmet))
        unmet = (const struct inquiry *)unmet->list.operation.next;
    shift->hold_up.size = 0;
    if (unmet) {
        shift->phase = LT_SHIFT_WAITS;
        lt_buffer_format(&shift->hold_up, "the site %s has not yet asked for %s over its link", unmet->site,
                         unmet->topic);
        lt_timer_start(shift->setup->loop, &shift->inquiry,
                       lt_backoff(FIRST_INQUIRY_PAUSE, shift->inquiries++ / 2, LONGEST_INQUIRY_PAUSE), inquire);
    } else {
        begin_work(shift);
    }
    lt_shift_end_chore(shift);
    lt_flows_settle(shift->stage->flow->flows, unit);
}

/* What is published before a site is known to want it never crosses. */
static void inquire(struct lt_timer *timer)
{
    struct lt_shift *shift = LT_CONTAINER(timer, struct lt_shift, inquiry);
    struct lt_unit *unit = lt_unit_new();
    LT_EACH_STAGE (stage, shift->stage->flow->edition)
        if (!stage->plan->is_here)
            add_inquiries(shift, stage->plan, unit);
    if (unit->first) {
        shift->chores++;
        lt_flows_submit(shift->stage->flow->flows, unit, inquired, shift);
    } else {
        lt_unit_free(unit);
        begin_work(shift);
    }
}

/* The unit begins with what subscribe() has added. Only while it has no subscription can retention pass its cursor. */
static void heed_gap(struct lt_shift *shift, const struct lt_unit *unit)
{
    const struct lt_subscription_action *put = (const struct lt_subscription_action *)unit->first;
    const struct lt_event_locate *locate = (const struct lt_event_locate *)unit->first->next;
    int64_t cursor = shift->progress.cursor;
    if (put->is_new && (cursor || !shift->plan->is_from_start) && locate->purged > cursor)
        lt_stage_report_loss(shift, lt_arena_format(unit->arena,
                                                    "it may have missed records: while it had no subscription, "
                                                    "retention removed events between the offsets %ld and %ld",
                                                    cursor + 1, locate->purged));
}

static void agreed(struct lt_unit *unit)
{
    struct lt_shift *shift = unit->owner;
    struct lt_error error = {unit->arena};
    bool is_of_context = unit->outcome == LT_REFUSED && unit->refused->kind == LT_CONTEXT_ADD;
    if (unit->outcome == LT_COMMITTED) {
        lt_timer_start(shift->setup->loop, &shift->renewal, lifetime_of(shift) / RENEWALS_PER_LIFETIME, renew);
        if (shift->plan->input_count)
            heed_gap(shift, unit);
        inquire(&shift->inquiry);
    } else {
        if (is_of_context)
            lt_context_succeeded(unit, (const struct lt_context_action *)unit->refused, &error);
        else
            lt_unit_error(unit, &error);
        shift->streams = NULL;
        lt_shift_fail(shift, LT_BLAME_NO_RECORD, &error);
    }
    lt_shift_end_chore(shift);
    lt_flows_settle(shift->stage->flow->flows, unit);
}

/* One subscription has all inputs, so they come in the log's order. It is the app's own, and so holds its topics. It
 * outlasts the shift, and its cursor only follows that of the stage. */
static const char *subscribe(const struct lt_shift *shift, struct lt_unit *unit, struct lt_error *error)
{
    struct lt_buffer topics = {0};
    struct lt_value *channels = lt_record_new(unit->arena);
    for (size_t i = 0; i < shift->plan->input_count; i++) {
        lt_buffer_format(&topics, "%s%s", i ? "|" : "", shift->plan->inputs[i].topic);
        lt_channels_note(unit->arena, &shift->app->channels, shift->plan->inputs[i].topic, channels);
    }
    struct lt_value *filters = lt_list_new(unit->arena);
    lt_filters_add(unit->arena, filters, &(struct lt_filter){"topic", lt_buffer_finish(&topics, unit->arena).data});
    struct lt_terms terms = {lt_stage_subscription(shift->arena, shift->stage), LT_FLOW_COURIER, filters,
                             .start = {LT_AFTER_OFFSET, shift->progress.cursor}};
    if (!lt_events_subscribe(shift->setup->host->events, unit, &terms, error))
        return NULL;
    struct lt_event_locate *locate = LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate);
    locate->start = terms.start;
    locate->channels = channels;
    return terms.id;
}

static void add_stream(struct lt_shift *shift, struct lt_shift_port *port, const struct lt_context_use *use)
{
    bool is_input = port < lt_shift_outputs(shift);
    struct lt_stream stream = {
        .is_receiving = is_input,
        .common = {.topic = port->plan->topic, .layout = port->layout},
        .blocks = &lt_empty_list,
        .is_binary = true,
        .lifetime = lifetime_of(shift),
        .subscription = is_input ? shift->pull.id : NULL,
        .caller.name = lt_arena_format(shift->arena, "flow:%s", lt_stage_label(shift->arena, shift->stage)),
        .is_of_stage = true,
    };
    if (!lt_stream_add_context(shift->arena, use, &stream, NULL))
        return;
    port->stream = stream.id;
    lt_list_add(shift->arena, shift->streams, lt_value_string(shift->arena, stream.id));
}

void lt_streams_negotiate(struct lt_shift *shift)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_error error = {unit->arena};
    struct lt_context_use use = {*shift->setup->contexts, unit, &error};
    shift->streams = lt_list_new(shift->arena);
    if (shift->plan->input_count)
        shift->pull.id = subscribe(shift, unit, &error);
    for (size_t i = 0; i < shift->port_count && !error.kind; i++)
        add_stream(shift, &shift->ports[i], &use);
    if (error.kind) {
        shift->streams = NULL;
        lt_shift_fail(shift, LT_BLAME_NO_RECORD, &error);
        lt_unit_free(unit);
        return;
    }
    lt_stage_add_row(shift->stage, unit, &shift->progress, lt_buffer_text(&shift->note), shift->streams);
    shift->chores++;
    lt_flows_submit(shift->stage->flow->flows, unit, agreed, shift);
}
