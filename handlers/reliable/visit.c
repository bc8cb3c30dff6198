/* Finding the sequences that a request names. */
#include "handlers/reliable/visit.h"

#include "store/shared.h"

static void go_on(struct lt_unit *unit)
{
    struct lt_visit *visit = unit->owner;
    enum lt_move move = visit->next(visit, unit);
    lt_unit_free(unit);
    lt_exchange_resume(visit->exchange, move);
}

enum lt_move lt_visit_submit(struct lt_visit *visit, struct lt_unit *unit, lt_visit_step *next)
{
    visit->next = next;
    lt_store_submit(visit->setup->store, unit, visit->exchange->loop, go_on, visit);
    return LT_SUSPEND;
}

enum lt_destination_phase lt_visit_phase(const struct lt_visit *visit, const struct lt_sequence *sequence)
{
    bool has_expired = lt_sequence_deadline(&sequence->terms, sequence->active_at) <= visit->now;
    return has_expired ? LT_DESTINATION_ENDED : sequence->state.phase;
}

void lt_visit_learn(struct lt_visit *visit, struct lt_sequence *sequence, const struct lt_sequence_state *state)
{
    pthread_mutex_lock(&visit->sequences->lock);
    lt_sequence_learn(sequence, state);
    lt_sequence_wake(sequence, sequence->state.turn + 1);
    int64_t next = lt_destination_next(&sequence->state, &sequence->rules);
    bool is_due = next > sequence->released;
    sequence->released = is_due ? next : sequence->released;
    pthread_mutex_unlock(&visit->sequences->lock);
    if (!is_due)
        return;
    struct lt_unit *unit = lt_unit_new();
    lt_inbox_release(visit->setup->inbox, unit, lt_arena_string(unit->arena, sequence->terms.id), next);
    lt_store_submit(visit->setup->store, unit, visit->exchange->loop, lt_unit_free, NULL);
}

/* Another's sequence is as unknown as one that never was. */
static bool is_callers(const struct lt_visit *visit, const struct lt_stored_sequence *stored)
{
    return stored->key && lt_same(stored->owner, visit->exchange->caller.name) &&
           lt_same(stored->service, visit->exchange->service) && lt_same(stored->version, visit->version->name);
}

static void set_sequence(struct lt_visit *visit, struct lt_mention *mention, struct lt_sequence *sequence)
{
    if (mention->sequence)
        lt_sequence_let_go(visit->sequences, mention->sequence, visit->now);
    mention->sequence = sequence;
    if (visit->has_subject)
        visit->sequence = visit->mentions[0].sequence;
}

static bool was_never_sent(const struct lt_mention *mention)
{
    const struct lt_acknowledgement *acknowledgement = mention->acknowledgement;
    return acknowledgement && mention->sequence &&
           (lt_ranges_highest(&acknowledgement->received) > mention->sequence->reply_count ||
            lt_ranges_highest(&acknowledgement->missing) > mention->sequence->reply_count);
}

/* A message from the inbox was checked when it came, and has been accepted. */
static enum lt_move check_acknowledgements(struct lt_visit *visit)
{
    const struct lt_mention *invalid = NULL;
    pthread_mutex_lock(&visit->sequences->lock);
    for (size_t i = 0; !invalid && i < visit->mention_count; i++)
        invalid = was_never_sent(&visit->mentions[i]) ? &visit->mentions[i] : NULL;
    pthread_mutex_unlock(&visit->sequences->lock);
    if (!invalid || visit->exchange->kept)
        return visit->serve(visit);
    return visit->is_fresh ? lt_visit_refuse_acknowledgement(visit, invalid) : lt_visit_refresh(visit);
}

static enum lt_move take_found(struct lt_visit *visit, const struct lt_unit *unit)
{
    if (unit->outcome != LT_COMMITTED)
        return lt_visit_fail(visit, unit);
    struct lt_mention *mention = visit->mentions;
    for (const struct lt_operation *operation = unit->first; operation; operation = operation->next, mention++) {
        const struct lt_stored_sequence *found = &((const struct lt_sequence_find *)operation)->found;
        pthread_mutex_lock(&visit->sequences->lock);
        set_sequence(visit, mention,
                     is_callers(visit, found) ? lt_sequence_hold_stored(visit->sequences, found) : NULL);
        pthread_mutex_unlock(&visit->sequences->lock);
        if (mention->sequence)
            lt_visit_learn(visit, mention->sequence, &found->state);
    }
    return check_acknowledgements(visit);
}

enum lt_move lt_visit_refresh(struct lt_visit *visit)
{
    struct lt_unit *unit = lt_unit_new();
    for (size_t i = 0; i < visit->mention_count; i++) {
        struct lt_sequence_find *find = LT_ADD(unit, LT_SEQUENCE_FIND, struct lt_sequence_find);
        find->id = visit->mentions[i].id;
        find->is_offer = visit->mentions[i].acknowledgement != NULL;
    }
    visit->is_fresh = true;
    return lt_visit_submit(visit, unit, take_found);
}

static bool find_cached(struct lt_visit *visit, struct lt_mention *mention)
{
    const char *id = mention->id;
    if (mention->acknowledgement)
        id = visit->sequence && lt_same(visit->sequence->terms.offer, id) ? visit->sequence->terms.id : NULL;
    set_sequence(visit, mention, id ? lt_sequence_hold(visit->sequences, id) : NULL);
    if (mention->sequence && !is_callers(visit, &mention->sequence->terms))
        set_sequence(visit, mention, NULL);
    return mention->sequence && lt_visit_phase(visit, mention->sequence) != LT_DESTINATION_ENDED;
}

enum lt_move lt_visit_look_up(struct lt_visit *visit)
{
    /* A sequence may have gone on through another node. */
    bool has_all = !visit->mention_count || !lt_store_has_company(visit->setup->store);
    pthread_mutex_lock(&visit->sequences->lock);
    for (size_t i = 0; has_all && i < visit->mention_count; i++)
        has_all = find_cached(visit, &visit->mentions[i]);
    pthread_mutex_unlock(&visit->sequences->lock);
    return has_all ? check_acknowledgements(visit) : lt_visit_refresh(visit);
}

void lt_visit_free(void *self)
{
    struct lt_visit *visit = self;
    if (visit->record)
        visit->record->operation.context = NULL;
    pthread_mutex_lock(&visit->sequences->lock);
    lt_visit_leave(visit);
    for (size_t i = 0; i < visit->mention_count; i++)
        set_sequence(visit, &visit->mentions[i], NULL);
    pthread_mutex_unlock(&visit->sequences->lock);
}
