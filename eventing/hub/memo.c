/* Errands and their answers as memos: packed records, which nodes of different versions exchange. */
#include "base/pack.h"
#include "base/sparse.h"
#include "eventing/hub/company.h"

struct lt_value *lt_memo_new(struct lt_arena *arena, enum lt_memo_kind kind)
{
    struct lt_value *memo = lt_record_new(arena);
    lt_sparse_add_long(arena, memo, "kind", kind);
    return memo;
}

struct lt_memo_send *lt_memo_add(struct lt_unit *unit, int64_t node, const struct lt_value *memo)
{
    struct lt_memo_send *send = LT_ADD(unit, LT_MEMO_SEND, struct lt_memo_send);
    send->node = node;
    send->content = lt_pack(unit->arena, memo);
    return send;
}

void lt_events_tell_runner(struct lt_events *events, struct lt_unit *unit, const char *job, const char *courier,
                           const struct lt_value *word)
{
    if (!events->company)
        return;
    struct lt_value *memo = lt_memo_new(unit->arena, LT_MEMO_FOR_COURIER);
    lt_record_add_string(unit->arena, memo, "courier", courier);
    lt_record_add(unit->arena, memo, "word", word);
    lt_memo_add(unit, 0, memo)->job = job;
}

struct lt_value *lt_memo_of_errand(struct lt_arena *arena, const struct lt_errand *errand)
{
    struct lt_value *memo = lt_memo_new(arena, LT_MEMO_OF_ERRAND);
    lt_sparse_add_long(arena, memo, "errand", errand->kind);
    lt_sparse_add_string(arena, memo, "id", errand->id);
    lt_sparse_add_string(arena, memo, "asker", errand->asker);
    lt_sparse_add_long(arena, memo, "is_of_caller", errand->is_of_caller);
    lt_record_add(arena, memo, "petition", errand->petition);
    lt_sparse_add_long(arena, memo, "expires_at", errand->terms.expires_at);
    lt_sparse_add_long(arena, memo, "start_kind", errand->terms.start.kind);
    lt_sparse_add_long(arena, memo, "start", errand->terms.start.value);
    lt_sparse_add_long(arena, memo, "timeout", errand->timeout);
    lt_sparse_add_long(arena, memo, "most", (int64_t)errand->most);
    lt_sparse_add_long(arena, memo, "most_bytes", (int64_t)errand->most_bytes);
    lt_sparse_add_long(arena, memo, "received", errand->received);
    lt_sparse_add_long(arena, memo, "is_exact", errand->is_exact);
    return memo;
}

void lt_memo_read_errand(const struct lt_value *memo, struct lt_errand *errand)
{
    const struct lt_value *petition = lt_record_get(memo, "petition");
    errand->kind = (enum lt_errand_kind)lt_record_long(memo, "errand");
    errand->id = lt_sparse_string(errand->arena, memo, "id");
    errand->asker = lt_sparse_string(errand->arena, memo, "asker");
    errand->is_of_caller = lt_record_long(memo, "is_of_caller");
    errand->petition = petition ? lt_value_copy(errand->arena, petition) : NULL;
    errand->terms.expires_at = lt_record_long(memo, "expires_at");
    errand->terms.start = (struct lt_start){(int)lt_record_long(memo, "start_kind"), lt_record_long(memo, "start")};
    errand->timeout = lt_record_long(memo, "timeout");
    errand->most = (size_t)lt_record_long(memo, "most");
    errand->most_bytes = (size_t)lt_record_long(memo, "most_bytes");
    errand->received = lt_record_long(memo, "received");
    errand->is_exact = lt_record_long(memo, "is_exact");
}

static const struct lt_value *describe_standing(struct lt_arena *arena, const struct lt_standing *standing)
{
    struct lt_value *record = lt_record_new(arena);
    lt_sparse_add_string(arena, record, "id", standing->terms.id);
    lt_sparse_add_string(arena, record, "courier", standing->terms.courier);
    lt_sparse_add_bytes(arena, record, "terms", lt_terms_pack(arena, &standing->terms));
    lt_sparse_add_long(arena, record, "expires_at", standing->terms.expires_at);
    lt_sparse_add_long(arena, record, "cursor", standing->cursor);
    lt_sparse_add_long(arena, record, "head", standing->head);
    lt_sparse_add_long(arena, record, "is_behind", standing->is_behind);
    lt_sparse_add_long(arena, record, "is_paused", standing->is_paused);
    lt_sparse_add_long(arena, record, "failures", standing->failures);
    lt_sparse_add_string(arena, record, "failure", standing->failure);
    return record;
}

static void read_standing(struct lt_arena *arena, const struct lt_value *record, struct lt_standing *standing)
{
    *standing = (struct lt_standing){
        .cursor = lt_record_long(record, "cursor"),
        .head = lt_record_long(record, "head"),
        .is_behind = lt_record_long(record, "is_behind"),
        .is_paused = lt_record_long(record, "is_paused"),
        .failures = lt_record_long(record, "failures"),
        .failure = lt_sparse_string(arena, record, "failure"),
    };
    struct lt_stored_subscription stored = {
        .id = lt_sparse_string(arena, record, "id"),
        .courier = lt_sparse_string(arena, record, "courier"),
        .expires_at = lt_record_long(record, "expires_at"),
        .terms = lt_sparse_bytes(record, "terms"),
    };
    lt_terms_unpack(arena, &stored, &standing->terms);
}

static const struct lt_value *describe_event(struct lt_arena *arena, const struct lt_event *event)
{
    struct lt_value *record = lt_record_new(arena);
    lt_sparse_add_long(arena, record, "offset", event->offset);
    lt_sparse_add_long(arena, record, "time", event->time);
    lt_sparse_add_long(arena, record, "priority", event->priority);
    lt_record_add_string(arena, record, "topic", event->topic);
    lt_record_add_string(arena, record, "publisher", event->publisher);
    lt_record_add_string(arena, record, "id", event->id);
    lt_sparse_add_bytes(arena, record, "content", lt_event_pack(arena, event));
    lt_sparse_add_bytes(arena, record, "record", event->record);
    return record;
}

/* NULL where it is damaged. */
static const struct lt_event *read_event(struct lt_arena *arena, const struct lt_value *record)
{
    struct lt_stored_event stored = {
        .offset = lt_record_long(record, "offset"),
        .time = lt_record_long(record, "time"),
        .priority = lt_record_long(record, "priority"),
        .topic = lt_record_string(record, "topic"),
        .publisher = lt_record_string(record, "publisher"),
        .id = lt_record_string(record, "id"),
        .content = lt_sparse_bytes(record, "content"),
        .records = lt_record_get(record, "record") != NULL,
        .data = lt_sparse_bytes(record, "record"),
    };
    struct lt_unfolding entry = lt_unfolding_begin(&stored, stored.offset - 1);
    struct lt_held *held = lt_unfolding_next(&entry);
    lt_unfolding_end(&entry);
    if (!held)
        return NULL;
    lt_arena_on_free(arena, lt_held_let_go, held);
    return &held->event;
}

struct lt_value *lt_memo_of_answer(struct lt_arena *arena, const struct lt_errand *errand)
{
    struct lt_value *memo = lt_memo_new(arena, LT_MEMO_OF_ANSWER);
    lt_sparse_add_long(arena, memo, "error", errand->error.kind);
    lt_sparse_add_string(arena, memo, "reason", errand->error.reason);
    lt_sparse_add_long(arena, memo, "serial", errand->serial);
    lt_record_add(arena, memo, "grant", errand->grant);
    if (errand->standing.terms.id)
        lt_record_add(arena, memo, "standing", describe_standing(arena, &errand->standing));
    struct lt_value *events = lt_list_new(arena);
    for (size_t i = 0; i < errand->count; i++)
        lt_list_add(arena, events, describe_event(arena, errand->events[i]));
    lt_record_add(arena, memo, "events", events);
    return memo;
}

void lt_memo_read_answer(const struct lt_value *memo, struct lt_errand *errand)
{
    struct lt_arena *arena = errand->arena;
    const struct lt_value *events = lt_record_get(memo, "events");
    const struct lt_value *grant = lt_record_get(memo, "grant");
    if (lt_record_long(memo, "error"))
        lt_error_set(&errand->error, lt_error_kind_of(lt_record_long(memo, "error")), "%s",
                     lt_sparse_string(arena, memo, "reason"));
    errand->serial = lt_record_long(memo, "serial");
    errand->grant = grant ? lt_value_copy(arena, grant) : NULL;
    if (lt_record_get(memo, "standing"))
        read_standing(arena, lt_record_get(memo, "standing"), &errand->standing);
    errand->events = LT_NEW_ARRAY(arena, const struct lt_event *, events->list.count + 1);
    for (size_t i = 0; i < events->list.count; i++)
        if ((errand->events[errand->count] = read_event(arena, events->list.items[i])))
            errand->count++;
}
