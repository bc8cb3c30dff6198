/* Subscriptions. The store has the order of their ids, the steward knows how they stand, and this node's hub has those
 * that are not stored. A page asks all three in turn. */
#include <stdlib.h>

#include "auth/rights.h"
#include "console/data.h"
#include "console/data/standings.h"
#include "console/listing.h"
#include "eventing/oversight.h"

/* It lives in its exchange's arena. */
struct inquiry {
    struct lt_stub_call *call;
    struct lt_name_range range;
    enum lt_move (*conclude)(struct inquiry *inquiry);
    const char *id; /* of the one that it is about */
    struct lt_errand change;
    const char *deed;

    struct lt_arena *arena; /* which the hub's loop borrows */
    struct lt_letter letter;
    const char *last_stored; /* of a page that the store has filled */
    struct lt_value *records;
};

static struct management__Subscription describe(const struct inquiry *inquiry, const struct lt_value *record)
{
    struct lt_arena *arena = inquiry->arena;
    struct management__Subscription subscription = {
        .id = lt_wire_string_in(arena, record, "id"),
        .kind = lt_wire_string_in(arena, record, "kind"),
        .state = lt_wire_string_in(arena, record, "state"),
        .protocol = lt_wire_string_in(arena, record, "protocol"),
        .target = lt_wire_string_in(arena, record, "target"),
        .owner = lt_wire_string_in(arena, record, "owner"),
        .host = lt_wire_string_in(arena, record, "host"),
        .ofApp = lt_wire_boolean(lt_truth_in(record, "ofApp")),
        .topics = lt_wire_string_in(arena, record, "topics"),
        .cursor = lt_record_get(record, "cursor") ? lt_wire_long(arena, lt_record_long(record, "cursor")) : NULL,
        .lag = lt_record_long(record, "lag"),
        .lagExact = lt_wire_boolean(lt_truth_in(record, "lagExact")),
        .lagMs = lt_wire_age(inquiry->call, lt_record_long(record, "owedSince")),
        .failures = lt_record_long(record, "failures"),
        .problem = lt_wire_string_in(arena, record, "problem"),
        .expires = lt_wire_time_if_any(arena, lt_record_long(record, "expires")),
    };
    subscription.filter = lt_wire_strings(arena, lt_record_get(record, "filter"), &subscription.__sizefilter);
    return subscription;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_records(const void *left, const void *right)
{
    return strcmp(lt_record_string(*(const struct lt_value *const *)left, "key"),
                  lt_record_string(*(const struct lt_value *const *)right, "key"));
}

static void come_back(struct lt_letter *letter)
{
    struct inquiry *inquiry = LT_CONTAINER(letter, struct inquiry, letter);
    struct lt_value *records = inquiry->records;
    if (records->list.count)
        qsort(records->list.items, records->list.count, sizeof *records->list.items, compare_records);
    lt_exchange_resume(inquiry->call->exchange, inquiry->conclude(inquiry));
}

/* One more than a page tells that there are more. */
static void add_unstored(struct lt_letter *letter)
{
    struct inquiry *inquiry = LT_CONTAINER(letter, struct inquiry, letter);
    const struct lt_events *hub = lt_management_of(inquiry->call)->events->events;
    size_t count;
    const char **keys = lt_events_unstored(hub, inquiry->arena, &count);
    if (count)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0, added = 0; i < count && added <= inquiry->range.most; i++) {
        bool is_in_page = strcmp(keys[i], inquiry->range.from) >= 0 &&
                          lt_text_starts_with(lt_text_of(keys[i]), inquiry->range.prefix) &&
                          (!inquiry->last_stored || strcmp(keys[i], inquiry->last_stored) < 0);
        const struct lt_value *record = is_in_page ? lt_standing_record(hub, inquiry->arena, keys[i]) : NULL;
        if (record)
            lt_list_add(inquiry->arena, inquiry->records, record);
        added += record != NULL;
    }
    lt_loop_post(inquiry->call->exchange->loop, &inquiry->letter, come_back);
}

static enum lt_move ask_own_hub(void *state, const struct lt_errand *petition)
{
    struct inquiry *inquiry = state;
    if (inquiry->call->exchange->error.kind)
        return LT_FAULT;
    inquiry->records = lt_list_new(inquiry->arena);
    for (size_t i = 0; petition && i < petition->grant->list.count; i++)
        lt_list_add(inquiry->arena, inquiry->records, petition->grant->list.items[i]);
    lt_loop_post(lt_events_loop(lt_management_of(inquiry->call)->events->events), &inquiry->letter, add_unstored);
    return LT_SUSPEND;
}

static enum lt_move ask_steward(struct lt_stub_call *call, const struct lt_unit *unit)
{
    struct inquiry *inquiry = call->state;
    struct lt_arena *arena = call->exchange->arena;
    const struct lt_browse_subscriptions *list = (const struct lt_browse_subscriptions *)unit->last;
    struct lt_value *keys = lt_list_new(arena);
    for (size_t i = 0; i < list->count; i++)
        lt_list_add(arena, keys, lt_value_string(arena, list->ids[i]));
    inquiry->last_stored = list->range.has_more ? lt_arena_string(arena, list->ids[list->count - 1]) : NULL;
    if (!keys->list.count)
        return ask_own_hub(inquiry, NULL);
    return lt_errand_serve(lt_management_of(call)->events, call->exchange,
                           &(struct lt_errand){LT_PETITION, .id = LT_STANDINGS_COURIER, .petition = keys}, inquiry,
                           ask_own_hub);
}

static enum lt_move inquire(struct inquiry *inquiry, enum lt_move (*conclude)(struct inquiry *inquiry))
{
    struct lt_stub_call *call = inquiry->call;
    inquiry->conclude = conclude;
    struct lt_browse_subscriptions *list =
        LT_ADD(lt_stub_unit(call), LT_BROWSE_SUBSCRIPTIONS, struct lt_browse_subscriptions);
    list->range = inquiry->range;
    return lt_stub_submit(call, lt_management_of(call)->service.store, ask_steward);
}

static struct inquiry *new_inquiry(struct lt_stub_call *call)
{
    struct inquiry *inquiry = call->state = LT_NEW(call->exchange->arena, struct inquiry);
    *inquiry = (struct inquiry){call, .arena = lt_arena_new()};
    lt_arena_adopt(call->exchange->arena, inquiry->arena);
    return inquiry;
}

static enum lt_move answer_with_page(struct inquiry *inquiry)
{
    const struct lt_value *records = inquiry->records;
    size_t most = inquiry->range.most;
    struct _management__ListSubscriptionsResponse response = {0};
    for (size_t i = 0; i < records->list.count && i < most; i++)
        *LT_PUSH(inquiry->arena, response.subscription, response.__sizesubscription) =
            describe(inquiry, records->list.items[i]);
    if (response.subscription && records->list.count > most)
        response.next = response.subscription[most - 1].id;
    else if (inquiry->last_stored)
        response.next = (char *)lt_shown_subscription(inquiry->arena, inquiry->last_stored);
    return lt_stub_reply(inquiry->call, &response);
}

enum lt_move lt_manage_list_subscriptions(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListSubscriptions *given = request;
    struct inquiry *inquiry = new_inquiry(call);
    if (!lt_page_read_range(call, given->prefix, given->after, given->maxCount, &inquiry->range))
        return LT_FAULT;
    /* The order is that of the hub's ids, so the page begins past any token. */
    if (given->after && lt_subscription_has_token(given->after))
        inquiry->range.from = lt_arena_format(call->exchange->arena, "%s%c", given->after, '@' + 1);
    return inquire(inquiry, answer_with_page);
}

/* The one that was asked for by its id. Otherwise it sets the error. */
static const struct lt_value *find_record(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->records->list.count; i++)
        if (lt_same(lt_record_string(inquiry->records->list.items[i], "id"), inquiry->id))
            return inquiry->records->list.items[i];
    lt_manage_miss(inquiry->call, "subscription", inquiry->id);
    return NULL;
}

/* The responses that hold one subscription differ only in their names. */
static enum lt_move answer_with_one(struct inquiry *inquiry)
{
    const struct lt_value *record = find_record(inquiry);
    if (!record)
        return LT_FAULT;
    struct management__Subscription subscription = describe(inquiry, record);
    return lt_stub_reply(inquiry->call, &(struct _management__GetSubscriptionResponse){&subscription});
}

static struct inquiry *inquiry_about(struct lt_stub_call *call, const char *id)
{
    struct inquiry *inquiry = new_inquiry(call);
    inquiry->range = lt_page_of_one(call, id);
    /* Other ids may begin with this one, and come before its token. */
    if (lt_subscription_has_token(id))
        inquiry->range.prefix = lt_arena_format(call->exchange->arena, "%s@", id);
    inquiry->id = lt_arena_string(call->exchange->arena, id);
    return inquiry;
}

enum lt_move lt_manage_get_subscription(struct lt_stub_call *call, const void *request)
{
    return inquire(inquiry_about(call, ((const struct _management__GetSubscription *)request)->id), answer_with_one);
}

static enum lt_move changed(void *state, const struct lt_errand *errand)
{
    struct inquiry *inquiry = state;
    if (inquiry->call->exchange->error.kind)
        return LT_FAULT;
    if (errand->kind == LT_UNSUBSCRIBE)
        return lt_stub_reply(inquiry->call, &(struct _management__DeleteSubscriptionResponse){});
    return inquire(inquiry, answer_with_one);
}

/* The app's own subscriptions keep marks of what they have had, and jobs and files that count on their being there. */
static enum lt_move make_change(struct inquiry *inquiry)
{
    struct lt_exchange *exchange = inquiry->call->exchange;
    const struct lt_value *record = find_record(inquiry);
    if (!record)
        return LT_FAULT;
    enum lt_errand_kind kind = inquiry->change.kind;
    if (lt_same(lt_record_string(record, "kind"), "wait") && kind != LT_RESUME)
        return lt_fault(exchange, LT_CONFLICT, "this is a job's `wait`, which ends with its job; cancel that");
    if (lt_same(lt_record_string(record, "kind"), "flow") && kind != LT_RESUME)
        return lt_fault(exchange, LT_CONFLICT, "this is the input of a stage; pause, stop or delete its flow");
    if (lt_truth_in(record, "ofApp") && (kind == LT_SEEK || kind == LT_UNSUBSCRIBE))
        return lt_fault(exchange, LT_CONFLICT,
                        "this subscription comes from the app's files, and can only be paused and resumed");
    lt_permit(exchange, true, inquiry->deed, inquiry->id);
    inquiry->change.id = lt_record_string(record, "key");
    return lt_errand_serve(lt_management_of(inquiry->call)->events, exchange, &inquiry->change, inquiry, changed);
}

static enum lt_move change(struct lt_stub_call *call, const char *id, const char *deed, struct lt_errand errand)
{
    struct inquiry *inquiry = inquiry_about(call, id);
    inquiry->change = errand;
    inquiry->deed = deed;
    return inquire(inquiry, make_change);
}

enum lt_move lt_manage_pause_subscription(struct lt_stub_call *call, const void *request)
{
    const struct _management__PauseSubscription *given = request;
    return change(call, given->id, "pause the subscription", (struct lt_errand){LT_PAUSE});
}

enum lt_move lt_manage_resume_subscription(struct lt_stub_call *call, const void *request)
{
    const struct _management__ResumeSubscription *given = request;
    return change(call, given->id, "resume the subscription", (struct lt_errand){LT_RESUME});
}

enum lt_move lt_manage_replay_subscription(struct lt_stub_call *call, const void *request)
{
    const struct _management__ReplaySubscription *given = request;
    struct lt_errand seek = {LT_SEEK};
    if (!lt_start_parse(given->from, &seek.terms.start, &call->exchange->error) ||
        !lt_start_check(lt_management_of(call)->events, seek.terms.start, &call->exchange->error))
        return LT_FAULT;
    return change(call, given->id, "replay the subscription", seek);
}

enum lt_move lt_manage_delete_subscription(struct lt_stub_call *call, const void *request)
{
    const struct _management__DeleteSubscription *given = request;
    return change(call, given->id, "delete the subscription", (struct lt_errand){LT_UNSUBSCRIBE});
}
