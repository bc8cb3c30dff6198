/* The courier of `wait` steps. It stores the event for the job, and then tells the job's run, if there is one. */
#include "workflow/events/question.h"
#include "workflow/jobs/parts.h"

/* It lives in its unit's arena, which the last of its readers frees. */
struct answering {
    struct lt_jobs *jobs;
    struct lt_delivery *delivery;
    struct lt_unit *unit;
    const struct lt_job_signal *signal;
    atomic_size_t readers;
};

struct word {
    struct lt_letter letter;
    struct answering *answering;
    struct lt_station *station;
};

static void let_go(struct answering *answering)
{
    if (atomic_fetch_sub(&answering->readers, 1) == 1)
        lt_unit_free(answering->unit);
}

static void tell_run(struct lt_letter *letter)
{
    const struct word *word = LT_CONTAINER(letter, struct word, letter);
    struct answering *answering = word->answering;
    struct lt_run *run = lt_station_find(word->station, answering->signal->id);
    if (run) {
        lt_run_signal(run, answering->signal);
        lt_run_pump(run);
    }
    let_go(answering);
}

/* The job may be running on any loop, or its tuple may just have been woken. */
static void spread(struct lt_operation *signal)
{
    struct answering *answering = signal->context;
    struct lt_jobs *jobs = answering->jobs;
    size_t count = jobs->setup.loop_count;
    struct word *words = LT_NEW_ARRAY(answering->unit->arena, struct word, count);
    answering->readers += count;
    for (size_t i = 0; i < count; i++) {
        words[i] = (struct word){.answering = answering, .station = &jobs->stations[i]};
        lt_loop_post(jobs->setup.loops[i], &words[i].letter, tell_run);
    }
    lt_jobs_wake(jobs);
}

static void stored(struct lt_unit *unit)
{
    struct answering *answering = unit->owner;
    struct lt_delivery *delivery = answering->delivery;
    /* A refusal says that the step has stopped waiting. */
    bool is_dealt_with = unit->outcome != LT_FAILED || lt_unit_error(unit, &delivery->error);
    let_go(answering);
    lt_delivery_finish(delivery, is_dealt_with ? LT_DELIVERED : LT_TRY_AGAIN);
}

static void deliver(void *self, struct lt_delivery *delivery)
{
    struct lt_jobs *jobs = self;
    const struct lt_host *host = jobs->setup.host;
    struct lt_unit *unit = lt_unit_new();
    struct answering *answering = LT_NEW(unit->arena, struct answering);
    const struct lt_value *answer = lt_answer_of(delivery->arena, delivery->events[0], jobs->setup.environment);
    struct lt_job_signal *signal = lt_question_answer(host->events, unit, delivery->terms, answer);
    struct lt_value *word = lt_record_new(unit->arena);
    lt_record_add(unit->arena, word, "question", delivery->terms->details);
    lt_record_add(unit->arena, word, "answer", answer);
    lt_events_tell_runner(host->events, unit, signal->id, LT_WAIT_COURIER, word);
    signal->operation.committed = spread;
    signal->operation.context = answering;
    *answering = (struct answering){jobs, delivery, unit, signal, .readers = 1};
    lt_store_submit(host->store, unit, host->loop, stored, answering);
}

/* Another node has stored the answer. The unit only holds memory. */
static void hear(void *self, const struct lt_value *word, int64_t signals)
{
    struct lt_unit *unit = lt_unit_new();
    struct answering *answering = LT_NEW(unit->arena, struct answering);
    struct lt_job_signal *signal =
        lt_question_signal(unit, lt_record_get(word, "question"), lt_record_get(word, "answer"));
    signal->signals = signals;
    signal->operation.context = answering;
    *answering = (struct answering){self, NULL, unit, signal, .readers = 1};
    spread(&signal->operation);
    let_go(answering);
}

struct lt_courier lt_jobs_wait_courier(struct lt_jobs *jobs)
{
    return (struct lt_courier){LT_WAIT_COURIER, jobs, deliver, .hear = hear};
}
