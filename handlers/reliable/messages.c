/* What becomes of a message in a sequence, on its way in. */
#include "handlers/addressing/elsewhere.h"
#include "handlers/reliable/visit.h"

enum course {
    ACT, /* on the verdict */
    WAIT,
    HAND_ON,   /* to the inbox, unrecorded */
    PASS_OVER, /* a copy of it is stored or under way, and has no answer yet */
};

/* Needs the lock. Expiry does not stop the delivery of what was acknowledged. */
static enum lt_destination_verdict judge(const struct lt_visit *visit)
{
    struct lt_destination state = visit->sequence->state;
    if (!visit->arrival.is_released || !lt_ranges_has(&state.received, visit->arrival.number))
        state.phase = lt_visit_phase(visit, visit->sequence);
    return lt_destination_judge(&state, &visit->sequence->rules, visit->arrival);
}

static bool may_start_ahead(const struct lt_visit *visit)
{
    const struct lt_sequence *sequence = visit->sequence;
    return sequence->submitted && sequence->submitted == visit->arrival.number - 1 &&
           sequence->submitted_operation == visit->operation && !visit->exchange->kept;
}

/* Where nothing is kept, a message still lets the one before it go first, if that is here. */
static bool would_overtake(const struct lt_visit *visit)
{
    const struct lt_sequence *sequence = visit->sequence;
    int64_t before = visit->arrival.number - 1;
    return sequence->rules.is_in_order && sequence->state.turn < before && lt_sequence_expects(sequence, before);
}

/* The connection of such a message has nothing to wait for, and only the inbox makes sure that its reply leaves. */
static bool is_for_inbox(const struct lt_visit *visit)
{
    return !visit->exchange->kept && visit->is_for_service && lt_is_answered_elsewhere(visit->exchange) &&
           visit->sequence->rules.assurance != LT_AT_MOST_ONCE;
}

/* A sequence that keeps messages keeps this one, whose turn may have come. Another hears of it when it is delivered. */
static enum course choose_way_to_inbox(struct lt_visit *visit)
{
    if (visit->verdict == LT_VERDICT_KEPT_ALREADY || lt_visit_has_rival(visit))
        return PASS_OVER;
    if (visit->verdict == LT_VERDICT_REPEAT)
        return ACT;
    if (!lt_destination_keeps(&visit->sequence->rules))
        return HAND_ON;
    visit->verdict = LT_VERDICT_KEEP;
    lt_visit_claim(visit, LT_KEEPING);
    return ACT;
}

static enum course choose_course(struct lt_visit *visit)
{
    const struct lt_sequence *sequence = visit->sequence;
    enum lt_destination_verdict verdict = visit->verdict = judge(visit);
    visit->turn = sequence->state.turn;
    if (verdict > LT_VERDICT_KEPT_ALREADY)
        return ACT;
    if (is_for_inbox(visit))
        return choose_way_to_inbox(visit);
    if (verdict == LT_VERDICT_KEPT_ALREADY || lt_visit_has_rival(visit)) {
        bool is_near = verdict != LT_VERDICT_KEPT_ALREADY || visit->exchange->kept ||
                       visit->arrival.number == lt_destination_next(&sequence->state, &sequence->rules);
        return is_near && !visit->exchange->is_lossy && lt_visit_wait(visit) ? WAIT : PASS_OVER;
    }
    if (verdict == LT_VERDICT_KEEP && may_start_ahead(visit)) {
        visit->verdict = LT_VERDICT_DELIVER;
        visit->turn = sequence->submitted;
        visit->is_ahead = true;
    } else if (verdict == LT_VERDICT_KEEP
                   ? lt_visit_has_hope(visit)
                   : verdict == LT_VERDICT_DELIVER && !visit->exchange->kept && would_overtake(visit)) {
        if (lt_visit_wait(visit))
            return WAIT;
    }
    if (verdict != LT_VERDICT_REPEAT)
        lt_visit_claim(visit, visit->verdict == LT_VERDICT_KEEP ? LT_KEEPING : LT_DELIVERING);
    return ACT;
}

enum lt_move lt_visit_explain_refusal(struct lt_visit *visit)
{
    pthread_mutex_lock(&visit->sequences->lock);
    enum lt_destination_verdict verdict = judge(visit);
    visit->sequence->was_overtaken |= visit->is_ahead;
    pthread_mutex_unlock(&visit->sequences->lock);
    return lt_visit_refuse(visit, verdict);
}

static enum lt_move answer_kept(struct lt_visit *visit, const struct lt_unit *unit)
{
    if (unit->outcome == LT_COMMITTED)
        return lt_visit_reply_empty(visit, unit);
    pthread_mutex_lock(&visit->sequences->lock);
    lt_visit_leave(visit);
    pthread_mutex_unlock(&visit->sequences->lock);
    if (unit->outcome == LT_FAILED)
        return lt_visit_fail(visit, unit);
    if (unit->refused != &visit->record->operation) {
        lt_inbox_refuse(visit->setup->inbox, unit->refused, &visit->exchange->error);
        return LT_FAULT;
    }
    lt_visit_learn(visit, visit->sequence, &visit->record->state);
    return lt_visit_explain_refusal(visit);
}

static bool fills_first_gap(const struct lt_visit *visit)
{
    const struct lt_ranges *received = &visit->sequence->state.received;
    int64_t number = visit->arrival.number;
    pthread_mutex_lock(&visit->sequences->lock);
    bool fills = number == lt_ranges_unbroken(received) + 1 && number < lt_ranges_highest(received);
    pthread_mutex_unlock(&visit->sequences->lock);
    return fills;
}

static enum lt_move keep(struct lt_visit *visit)
{
    struct lt_unit *unit = lt_unit_new();
    lt_visit_record(visit, unit);
    struct lt_operation *keeping =
        lt_inbox_keep(visit->setup->inbox, unit, visit->exchange, visit->sequence->terms.id, visit->arrival.number);
    if (fills_first_gap(visit))
        lt_inbox_favour(keeping);
    return lt_visit_submit(visit, unit, answer_kept);
}

static enum lt_move answer_handed_on(struct lt_visit *visit, const struct lt_unit *unit)
{
    if (unit->outcome == LT_COMMITTED)
        return lt_visit_reply_empty(visit, unit);
    if (unit->outcome == LT_FAILED)
        return lt_visit_fail(visit, unit);
    lt_inbox_refuse(visit->setup->inbox, unit->refused, &visit->exchange->error);
    return LT_FAULT;
}

/* Its delivery is judged as any copy that arrives is. */
static enum lt_move hand_on(struct lt_visit *visit)
{
    struct lt_unit *unit = lt_unit_new();
    lt_inbox_keep(visit->setup->inbox, unit, visit->exchange, NULL, 0);
    return lt_visit_submit(visit, unit, answer_handed_on);
}

/* WCF's request-reply channel waits for the answer to its LastMessage, which ends the offered sequence. */
static enum lt_move answer_without_service(struct lt_visit *visit)
{
    const struct lt_stored_sequence *terms = &visit->sequence->terms;
    struct lt_outbound *out = &visit->exchange->out;
    out->is_empty = visit->verdict == LT_VERDICT_DROP || !visit->arrival.is_last || !terms->offer || terms->acks_to;
    out->action = out->is_empty ? NULL : lt_visit_action(visit, "LastMessage");
    return LT_REPLY;
}

static enum lt_move deliver(struct lt_visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    if (exchange->error.kind)
        return lt_visit_conclude(visit);
    lt_visit_record(visit, lt_unit_in(&exchange->unit));
    exchange->once.is_promised = true;
    if (visit->sequence->rules.is_in_order)
        exchange->once.lane = lt_arena_string(exchange->arena, visit->sequence->terms.id);
    return visit->is_for_service && visit->verdict == LT_VERDICT_DELIVER ? LT_NEXT : answer_without_service(visit);
}

static enum lt_move answer_repeat(struct lt_visit *visit, const struct lt_unit *unit)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_reply_action *stored = (const struct lt_reply_action *)unit->first;
    if (unit->outcome != LT_COMMITTED)
        return lt_visit_fail(visit, unit);
    /* The inbox may know the job of a request whose reply has been forgotten here. */
    if (!stored->is_found)
        return exchange->once.job ? LT_NEXT : lt_visit_reply_empty(visit, unit);
    if (stored->is_coming && visit->sequence->rules.assurance != LT_AT_LEAST_ONCE)
        return lt_fault(exchange, LT_UNAVAILABLE,
                        "the request has taken effect, and another node is still storing its reply; send it again");
    visit->reply_number = stored->reply_number;
    if (stored->reply.size) {
        visit->has_answer = true;
        return lt_reply_restore(exchange, stored->reply);
    }
    if (is_for_inbox(visit))
        return hand_on(visit);
    visit->is_repeat = true;
    if (!visit->is_for_service)
        return answer_without_service(visit);
    if (visit->sequence->rules.assurance != LT_AT_LEAST_ONCE)
        exchange->once = (struct lt_once){
            .is_promised = true, .is_repeat = true, .job = lt_arena_string(exchange->arena, stored->job)};
    return LT_NEXT;
}

static enum lt_move recall(struct lt_visit *visit)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_reply_action *get = LT_ADD(unit, LT_REPLY_GET, struct lt_reply_action);
    get->key = visit->sequence->terms.key;
    get->number = visit->arrival.number;
    lt_visit_add_chores(visit, &unit, true);
    return lt_visit_submit(visit, unit, answer_repeat);
}

/* A released message must stay in the inbox until it has had its turn. */
static enum lt_move pass_over(struct lt_visit *visit)
{
    if (!visit->exchange->kept)
        return lt_visit_do_chores(visit, lt_visit_reply_empty);
    return visit->is_fresh ? lt_visit_refuse(visit, LT_VERDICT_KEPT_ALREADY) : lt_visit_refresh(visit);
}

enum lt_move lt_visit_receive(struct lt_visit *visit)
{
    /* A request that took effect may come from the inbox again after its sequence has gone, for its reply. */
    if (!visit->sequence)
        return visit->exchange->once.is_repeat ? LT_NEXT : lt_visit_refuse_unknown(visit, visit->mentions->id);
    pthread_mutex_lock(&visit->sequences->lock);
    enum course course = choose_course(visit);
    pthread_mutex_unlock(&visit->sequences->lock);
    if (course == HAND_ON)
        return hand_on(visit);
    if (course != ACT)
        return course == WAIT ? LT_SUSPEND : pass_over(visit);
    switch (visit->verdict) {
    case LT_VERDICT_DELIVER:
    case LT_VERDICT_DROP:
        return deliver(visit);
    case LT_VERDICT_KEEP:
        return keep(visit);
    case LT_VERDICT_REPEAT:
        return recall(visit);
    default:
        if (!visit->is_fresh)
            return lt_visit_refresh(visit);
        return visit->verdict == LT_VERDICT_CONTRADICTION ? lt_visit_abort(visit)
                                                          : lt_visit_refuse(visit, visit->verdict);
    }
}
