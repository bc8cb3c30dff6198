/* A hub looks into the store when a hint or an errand gives it cause: for its memos, the log's head, and who is
 * steward. */
#include <stdlib.h>

#include "base/log.h"
#include "base/pack.h"
#include "eventing/hub/company.h"
#include "store/shared.h"

struct look {
    struct lt_memo_take take;
    const struct lt_event_locate *now;
    const struct lt_report_list *reports; /* or NULL */
};

static void look(struct lt_events *hub);

static void perform_all(struct lt_errand_line *line, const struct lt_unit *failed)
{
    struct lt_letter *letter = line->first;
    *line = (struct lt_errand_line){0};
    while (letter) {
        struct lt_errand *errand = LT_CONTAINER(letter, struct lt_errand, letter);
        letter = letter->next;
        errand->awaited = errand->hub->logged;
        if (failed) {
            lt_unit_error(failed, &errand->error);
            lt_errand_answer(errand, NULL);
        } else {
            lt_errand_perform(errand);
        }
    }
}

void lt_company_await_look(struct lt_errand *errand)
{
    struct lt_company *company = errand->hub->company;
    struct lt_errand_line *line = &company->next_look;
    errand->letter.next = NULL;
    *(line->last ? &line->last->next : &line->first) = &errand->letter;
    line->last = &errand->letter;
    company->wants_look = true;
    look(errand->hub);
}

static void look_again(struct lt_timer *timer);

static void end_look(struct lt_events *hub, struct lt_unit *unit)
{
    struct lt_company *company = hub->company;
    company->is_looking = false;
    if (unit->outcome == LT_FAILED) {
        company->wants_reports = true;
        company->wants_look = company->next_look.first;
        lt_timer_start(hub->client.loop, &company->look_timer, LT_STORE_RETRY_DELAY, look_again);
    }
    look(hub);
    lt_hub_settle(hub, unit);
}

static void look_again(struct lt_timer *timer)
{
    lt_company_look_soon(LT_CONTAINER(timer, struct lt_company, look_timer)->hub);
}

static void take_office(struct lt_events *hub, int64_t mark, const struct lt_subscription_list *list)
{
    struct lt_company *company = hub->company;
    lt_log(LT_INFO, "this node is the steward now, and serves subscriptions, sources and brokers");
    company->steward = company->node;
    company->wants_tidying = true;
    hub->is_steward = true;
    hub->saved_head = mark;
    if (!hub->subscribers.count && !hub->is_following)
        hub->head = mark;
    for (size_t i = 0; i < list->count; i++)
        lt_hub_adopt_stored(hub, &list->subscriptions[i], mark, false);
    lt_reports_forget_steward(hub);
    lt_report_soon(hub);
    lt_hub_note_logged(hub, hub->logged);
    lt_sweep_within(hub, 0);
    lt_trips_begin_again(hub);
    if (company->appointed)
        company->appointed(company->listener);
}

static void claimed(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    if (unit->outcome == LT_COMMITTED)
        take_office(hub, ((const struct lt_subscription_matched *)unit->first->next)->offset,
                    (const struct lt_subscription_list *)unit->last);
    hub->company->wants_look = true;
    hub->company->wants_reports = true;
    end_look(hub, unit);
}

/* One unit, so that each subscription is either in the list or in a memo. */
static void claim(struct lt_events *hub)
{
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_DUTY_CLAIM, struct lt_duty_action)->name = LT_STEWARDSHIP;
    LT_ADD(unit, LT_SUBSCRIPTION_MATCHED, struct lt_subscription_matched);
    struct lt_subscription_list *list = LT_ADD(unit, LT_SUBSCRIPTION_LIST, struct lt_subscription_list);
    list->after = "";
    list->most = INT32_MAX;
    lt_hub_submit(hub, unit, claimed, hub);
}

static void hear_of_subscription(struct lt_events *hub, const struct lt_memo *memo)
{
    struct lt_subscriber *known = lt_subscriber_find(hub, memo->subscription);
    if (memo->stored)
        lt_hub_adopt_stored(hub, memo->stored, hub->saved_head, !memo->number);
    else if (known)
        lt_subscriber_remove(known);
}

static void hear_memo(struct lt_events *hub, const struct lt_memo *memo)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *content = lt_unpack(arena, memo->content);
    int64_t kind = lt_record_long(content, "kind");
    const struct lt_courier *courier = lt_hub_courier(hub, lt_record_string(content, "courier"));
    if (memo->subscription)
        hear_of_subscription(hub, memo);
    else if (kind == LT_MEMO_OF_ANSWER)
        lt_trip_hear_answer(hub, content);
    else if (kind == LT_MEMO_OF_ERRAND && hub->is_steward && !hub->is_stopping)
        lt_visit_begin(hub, content);
    else if (kind == LT_MEMO_OF_RECEIPT)
        lt_hub_note_handed(hub, lt_record_string(content, "id"), lt_record_long(content, "serial"),
                           lt_record_long(content, "offset"));
    else if (kind == LT_MEMO_FOR_COURIER && courier && courier->hear && !hub->is_stopping)
        courier->hear(courier->self, lt_record_get(content, "word"), memo->number);
    lt_arena_free(arena);
}

static void looked(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    struct lt_company *company = hub->company;
    const struct look *seen = (const struct look *)unit->first;
    if (unit->outcome != LT_COMMITTED) {
        perform_all(&company->this_look, unit);
        end_look(hub, unit);
        return;
    }
    lt_hub_learn_head(hub, seen->now->cursor);
    for (size_t i = 0; i < seen->take.count; i++)
        hear_memo(hub, &seen->take.memos[i]);
    company->wants_look |= seen->take.has_more;
    if (!seen->take.has_more || hub->is_stopping)
        perform_all(&company->this_look, NULL);
    if (seen->reports)
        lt_reports_read(hub, seen->reports);
    if (seen->reports && !hub->is_steward && seen->reports->steward != company->steward) {
        company->steward = seen->reports->steward;
        lt_trips_begin_again(hub);
    }
    if (company->steward || hub->is_stopping) {
        end_look(hub, unit);
        return;
    }
    claim(hub);
    lt_hub_settle(hub, unit);
}

static void look(struct lt_events *hub)
{
    struct lt_company *company = hub->company;
    if (hub->is_stopping && !company->is_looking)
        lt_company_stop(hub);
    if (!company->wants_look || company->is_looking || hub->is_stopping)
        return;
    company->wants_look = false;
    company->is_looking = true;
    if (!company->this_look.first) {
        company->this_look = company->next_look;
        company->next_look = (struct lt_errand_line){0};
    }
    company->wants_look = company->next_look.first;
    struct lt_unit *unit = lt_unit_new();
    struct look *seen = LT_ADD(unit, LT_MEMO_TAKE, struct look);
    seen->take.is_steward = hub->is_steward;
    seen->now = LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate);
    if (atomic_exchange(&company->wants_reports, false) || !company->steward)
        seen->reports = LT_ADD(unit, LT_REPORT_LIST, struct lt_report_list);
    lt_hub_submit(hub, unit, looked, hub);
}

static void hear_bell(struct lt_letter *letter)
{
    struct lt_company *company = LT_CONTAINER(letter, struct lt_company, look.letter);
    struct lt_events *hub = company->hub;
    company->look.is_rung = false;
    company->wants_look = true;
    if (atomic_exchange(&company->has_had_loss, false) && hub->is_steward) {
        company->wants_tidying = true;
        lt_report_soon(hub);
    }
    look(hub);
}

void lt_company_look_soon(struct lt_events *hub)
{
    lt_bell_ring(hub, &hub->company->look, hear_bell);
}

void lt_events_hear(struct lt_events *events, struct lt_news news)
{
    struct lt_company *company = events->company;
    if (news.kind == LT_NEWS_OF_LOG && news.key) {
        lt_hub_note_logged(events, news.key);
    } else if (news.kind == LT_NEWS_OF_AUDIENCE) {
        lt_audience_presume(events, news.key);
    } else if (news.kind == LT_NEWS_OF_VACANCY || news.kind == LT_NEWS_OF_REPORT) {
        company->wants_reports = true;
        if (news.kind == LT_NEWS_OF_VACANCY) {
            company->has_had_loss = true;
            lt_hub_note_staged(events);
        }
        lt_company_look_soon(events);
    } else if (news.kind == LT_NEWS_OF_LOG ||
               (news.kind == LT_NEWS_OF_MEMO && (news.key ? news.key == company->node : events->is_steward))) {
        lt_company_look_soon(events);
    }
}

void lt_company_stop(struct lt_events *hub)
{
    perform_all(&hub->company->this_look, NULL);
    perform_all(&hub->company->next_look, NULL);
    lt_trips_begin_again(hub);
}

struct appointment {
    struct lt_events *hub;
    void (*appointed)(void *listener);
    void *listener;
};

static void set_listener(void *argument)
{
    const struct appointment *appointment = argument;
    appointment->hub->company->appointed = appointment->appointed;
    appointment->hub->company->listener = appointment->listener;
}

void lt_events_await_stewardship(struct lt_events *events, void (*appointed)(void *listener), void *listener)
{
    if (events->company)
        lt_loop_call(events->client.loop, set_listener, &(struct appointment){events, appointed, listener});
}

bool lt_events_is_steward(const struct lt_events *events)
{
    return events->is_steward;
}

bool lt_company_join(struct lt_events *hub, struct lt_error *error)
{
    struct lt_company *company = hub->company = lt_allocate(sizeof *company);
    company->hub = hub;
    company->node = lt_store_node(hub->setup.store);
    lt_link_init(&company->away);
    struct lt_unit *unit = lt_unit_new();
    const struct lt_report_list *list = LT_ADD(unit, LT_REPORT_LIST, struct lt_report_list);
    bool is_known = lt_store_run(hub->setup.store, unit) == LT_COMMITTED || lt_unit_error(unit, error);
    company->steward = list->steward;
    hub->is_steward = list->steward == company->node;
    company->wants_reports = true;
    lt_unit_free(unit);
    return is_known;
}

/* If that fails, the duty ends with the node's lease. */
void lt_company_leave(struct lt_events *hub)
{
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_DUTY_RELEASE, struct lt_duty_action)->name = LT_STEWARDSHIP;
    lt_store_run(hub->setup.store, unit);
    lt_unit_free(unit);
    lt_table_free(&hub->company->trips);
    lt_arena_free(hub->company->arena);
    lt_arena_free(hub->company->interest_arena);
    free(hub->company);
}
