/* What each hub tells the others of itself: whether it has an audience for the server's own events. The steward's adds
 * the topics that hold publishers back and who is at a limit of subscriptions; the others add the patterns for which
 * links are to bring events. */
#include "base/pack.h"
#include "base/sparse.h"
#include "eventing/hub/company.h"

enum {
    TIME_TO_BE_REPORTED = 10000 /* for a new subscription, should the steward have just died */
};

static void report(struct lt_events *hub);

static void report_again(struct lt_timer *timer)
{
    lt_report_soon(LT_CONTAINER(timer, struct lt_company, report_timer)->hub);
}

static void reported(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    struct lt_company *company = hub->company;
    company->is_reporting = false;
    if (unit->outcome == LT_COMMITTED) {
        if (((const struct lt_report_put *)unit->first)->drops_dead) {
            company->wants_reports = true;
            lt_company_look_soon(hub);
        }
        report(hub);
    } else {
        company->reported = 0;
        company->wants_tidying = hub->is_steward;
        lt_timer_start(hub->client.loop, &company->report_timer, LT_STORE_RETRY_DELAY, report_again);
    }
    lt_hub_settle(hub, unit);
}

static void add_unless_empty(struct lt_arena *arena, struct lt_value *content, const char *name,
                             const struct lt_value *record)
{
    lt_record_add(arena, content, name, record && record->record.count ? record : NULL);
}

static struct lt_text describe(struct lt_events *hub, struct lt_arena *arena)
{
    struct lt_value *content = lt_record_new(arena);
    lt_sparse_add_long(arena, content, "audience",
                       (hub->job_audience > 0 ? LT_FOR_JOBS : 0) | (hub->space_audience > 0 ? LT_FOR_SPACE : 0));
    if (hub->is_steward) {
        add_unless_empty(arena, content, "held", hub->held_channels);
        add_unless_empty(arena, content, "full", lt_census_full(hub, arena));
    } else if (hub->company->shares_interest) {
        add_unless_empty(arena, content, "interest", lt_interest_of_node(hub, arena));
    }
    return lt_pack(arena, content->record.count ? content : NULL);
}

static void report(struct lt_events *hub)
{
    struct lt_company *company = hub->company;
    if (company->is_reporting || !hub->is_running || hub->is_stopping)
        return;
    struct lt_unit *unit = lt_unit_new();
    struct lt_report_put *put = LT_ADD(unit, LT_REPORT_PUT, struct lt_report_put);
    put->content = describe(hub, unit->arena);
    put->drops_dead = company->wants_tidying;
    uint64_t hash = lt_hash(put->content);
    if (hash == company->reported && !put->drops_dead) {
        lt_unit_free(unit);
        return;
    }
    company->reported = hash;
    company->wants_tidying = false;
    company->is_reporting = true;
    lt_hub_submit(hub, unit, reported, hub);
}

static void hear_bell(struct lt_letter *letter)
{
    struct lt_company *company = LT_CONTAINER(letter, struct lt_company, report.letter);
    company->report.is_rung = false;
    report(company->hub);
}

void lt_report_soon(struct lt_events *hub)
{
    if (hub->company)
        lt_bell_ring(hub, &hub->company->report, hear_bell);
}

/* It takes the arena. */
static void follow_steward(struct lt_events *hub, struct lt_arena *arena, const struct lt_value *content)
{
    struct lt_company *company = hub->company;
    struct lt_arena *old = company->arena;
    pthread_rwlock_wrlock(&hub->lock);
    company->arena = arena;
    company->full = lt_record_get(content, "full");
    hub->held_channels = lt_record_get(content, "held");
    pthread_rwlock_unlock(&hub->lock);
    hub->figures.held = hub->held_channels ? (int64_t)hub->held_channels->record.count : 0;
    lt_arena_free(old);
}

void lt_reports_forget_steward(struct lt_events *hub)
{
    follow_steward(hub, NULL, NULL);
}

static void note_interest(struct lt_events *hub, const struct lt_value *interest)
{
    struct lt_company *company = hub->company;
    if (lt_value_identical(interest, company->interest ? company->interest : &lt_empty_record))
        return;
    lt_arena_free(company->interest_arena);
    company->interest_arena = lt_arena_new();
    company->interest = lt_value_copy(company->interest_arena, interest);
    hub->census_edition++;
}

void lt_reports_read(struct lt_events *hub, const struct lt_report_list *list)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *stewards = NULL;
    struct lt_value *interest = lt_record_new(arena);
    int64_t audience = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct lt_value *content = lt_unpack(arena, list->reports[i].content);
        audience |= lt_record_long(content, "audience");
        const struct lt_value *patterns = lt_record_get(content, "interest");
        for (size_t each = 0; patterns && each < patterns->record.count; each++)
            lt_record_set(arena, interest, patterns->record.members[each].name, &lt_null);
        stewards = list->reports[i].node == list->steward ? content : stewards;
    }
    hub->company->audience = audience;
    note_interest(hub, interest);
    if (list->steward && list->steward != hub->company->node)
        follow_steward(hub, arena, stewards);
    else
        lt_arena_free(arena);
}

void lt_audience_presume(struct lt_events *hub, int64_t audience)
{
    if (audience & LT_FOR_JOBS)
        hub->company->presumed_until[0] = lt_hub_now(hub) + TIME_TO_BE_REPORTED;
    if (audience & LT_FOR_SPACE)
        hub->company->presumed_until[1] = lt_hub_now(hub) + TIME_TO_BE_REPORTED;
}

bool lt_audience_is_elsewhere(const struct lt_events *hub, enum lt_audience audience)
{
    const struct lt_company *company = hub->company;
    return company &&
           ((company->audience & audience) || company->presumed_until[audience == LT_FOR_SPACE] > lt_hub_now(hub));
}
