#include "workflow/events/question.h"

#include "base/pack.h"

const char *lt_question_id(struct lt_arena *arena, const char *job, int64_t frame)
{
    return lt_arena_format(arena, "wait/%s.%ld", job, frame);
}

void lt_question_address(struct lt_arena *arena, struct lt_terms *terms, const char *job, int64_t frame)
{
    struct lt_value *details = lt_record_new(arena);
    lt_record_add_string(arena, details, "job", job);
    lt_record_add(arena, details, "frame", lt_value_long(arena, frame));
    terms->id = lt_question_id(arena, job, frame);
    terms->courier = LT_WAIT_COURIER;
    terms->details = details;
}

const struct lt_value *lt_answer_of(struct lt_arena *arena, const struct lt_event *event,
                                    const struct lt_environment *environment)
{
    struct lt_value *answer = lt_record_new(arena);
    lt_record_add(arena, answer, "offset", lt_value_long(arena, event->offset));
    lt_record_add(arena, answer, "time", lt_value_long(arena, event->time));
    lt_record_add(arena, answer, "event", lt_view_value(&(struct lt_event_view){arena, event, environment}));
    return answer;
}

struct lt_job_signal *lt_question_signal(struct lt_unit *unit, const struct lt_value *details,
                                         const struct lt_value *answer)
{
    struct lt_job_signal *signal = LT_ADD(unit, LT_JOB_SIGNAL, struct lt_job_signal);
    signal->id = lt_arena_string(unit->arena, lt_record_string(details, "job"));
    signal->variable = (struct lt_stored_variable){lt_record_get(details, "frame")->integer, LT_NOTE_ANSWER,
                                                   lt_pack(unit->arena, answer)};
    return signal;
}

struct lt_job_signal *lt_question_answer(struct lt_events *events, struct lt_unit *unit, const struct lt_terms *terms,
                                         const struct lt_value *answer)
{
    struct lt_job_signal *signal = lt_question_signal(unit, terms->details, answer);
    lt_events_unsubscribe(events, unit, terms->id, true);
    return signal;
}

void lt_questions_withdraw(struct lt_events *events, struct lt_unit *unit, const struct lt_job_action *load)
{
    for (size_t i = 0; i < load->variable_count; i++) {
        const struct lt_stored_variable *variable = &load->variables[i];
        if (!lt_same(variable->name, LT_NOTE_QUESTION))
            continue;
        lt_events_unsubscribe(events, unit, lt_question_id(unit->arena, load->job.id, variable->scope), false);
        struct lt_variable_set *set = LT_ADD(unit, LT_VARIABLE_SET, struct lt_variable_set);
        set->job = load->job.number;
        set->variable = (struct lt_stored_variable){variable->scope, LT_NOTE_QUESTION};
    }
}
