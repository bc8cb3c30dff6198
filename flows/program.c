/* The kind of stage that is a program: started for each batch where its exit says that it has finished, and otherwise
 * once for the shift. */
#include <unistd.h>

#include "base/backoff.h"
#include "base/quantity.h"
#include "flows/shift.h"
#include "io/process.h"

enum {
    USUAL_TIMEOUT = 60 * 1000,
    REMARKS_KEPT = 8 * 1024,
    LONGEST_LOOK_PAUSE = 100,
};

struct program {
    struct lt_shift *shift;
    char **arguments;
    struct lt_process *process; /* or NULL */
    struct lt_line_reader reader;
    bool is_dismissed;

    struct lt_timer deadline;
    int64_t taken;             /* as of that timer's start */
    struct lt_buffer withheld; /* input that waits for the commit of its cursor */
    struct lt_timer look;      /* at whether it has read its input */
    int looks;
};

static void free_buffers(void *self)
{
    struct program *program = self;
    lt_buffer_free(&program->reader.partial);
    lt_buffer_free(&program->withheld);
}

static bool prepare(struct lt_shift *shift)
{
    struct program *program = shift->state = LT_NEW(shift->arena, struct program);
    *program = (struct program){shift, lt_stage_arguments(shift)};
    lt_arena_on_free(shift->arena, free_buffers, program);
    if (!program->arguments)
        return false;
    const char *obstacle =
        lt_program_obstacle(shift->arena, &(struct lt_program){program->arguments, environ, shift->app->folder});
    return !obstacle ||
           lt_fail(&shift->error, LT_COMPONENT_FAILED, "cannot run %s: %s", program->arguments[0], obstacle);
}

static void on_output(void *owner, struct lt_text bytes)
{
    struct program *program = owner;
    struct lt_shift *shift = program->shift;
    if (!shift->error.kind && !shift->is_void)
        lt_lines_read(shift, &program->reader, bytes);
    if (lt_shift_is_full(shift))
        lt_process_hold_output(program->process, true);
}

static void on_diagnostics(void *owner, struct lt_text bytes)
{
    struct lt_buffer *remarks = &((struct program *)owner)->shift->remarks;
    lt_buffer_add_text(remarks, bytes);
    if (remarks->size > 2 * REMARKS_KEPT)
        lt_buffer_drop(remarks, remarks->size - REMARKS_KEPT);
}

static bool is_success(const struct lt_stage_plan *plan, int status)
{
    for (size_t i = 0; i < plan->successes->list.count; i++)
        if (plan->successes->list.items[i]->integer == status)
            return true;
    return status == 0;
}

static void fail_ended(struct lt_shift *shift, int status, int signal)
{
    struct lt_error error = {shift->arena};
    if (signal)
        lt_error_set(&error, LT_COMPONENT_FAILED, "the program was ended by signal %d (%s)", signal, strsignal(signal));
    else if (status == 1 && shift->plan->finish == LT_FINISHED_BY_EXIT && !shift->remarks.size)
        lt_error_set(
            &error, LT_COMPONENT_FAILED,
            "the program exited with status 1; if that is no failure, as when grep finds nothing, give success: [1]");
    else
        lt_error_set(&error, LT_COMPONENT_FAILED, "the program exited with status %d%s", status,
                     is_success(shift->plan, status) ? " before its input ended" : "");
    lt_shift_fail(shift, LT_BLAME_ANY_RECORD, &error);
}

/* Whatever a source prints once it is told to stop may be cut off in the middle. */
static void on_ended(void *owner, int status, int signal)
{
    struct program *program = owner;
    struct lt_shift *shift = program->shift;
    bool is_source = lt_stage_is_source(shift->plan);
    bool is_sound =
        !signal && is_success(shift->plan, status) && !shift->error.kind && !(is_source && shift->is_ending);
    program->process = NULL;
    shift->process_id = 0;
    lt_timer_stop(shift->setup->loop, &program->deadline);
    lt_timer_stop(shift->setup->loop, &program->look);
    if (is_sound && (is_source || shift->is_ending || shift->plan->finish == LT_FINISHED_BY_EXIT))
        lt_lines_end(shift, &program->reader);
    is_sound &= !program->reader.is_broken;
    if (is_sound && shift->plan->finish == LT_FINISHED_BY_EXIT) {
        lt_shift_finish(shift, shift->batch.count - shift->batch.finished);
    } else if (is_sound && is_source) {
        shift->progress.end = LT_STAGE_RAN_OUT;
        shift->is_ending = true;
        lt_shift_finish(shift, 0);
    } else {
        fail_ended(shift, status, signal);
    }
    lt_shift_end_chore(shift);
}

static bool launch(struct program *program)
{
    static const struct lt_process_events events = {on_output, on_diagnostics, on_ended};
    struct lt_shift *shift = program->shift;
    struct lt_error error = {lt_arena_new()};
    struct lt_program command = {program->arguments, lt_stage_environment(error.arena, shift), shift->app->folder};
    program->process = lt_process_start(shift->setup->loop, &command, &events, program, &error);
    if (program->process) {
        shift->process_id = lt_process_id(program->process);
        shift->remarks.size = 0;
        shift->chores++;
    } else {
        lt_shift_fail(shift, LT_BLAME_NO_RECORD, &error);
    }
    lt_arena_free(error.arena);
    return program->process != NULL;
}

static void feed(struct program *program)
{
    struct lt_shift *shift = program->shift;
    struct lt_batch *batch = &shift->batch;
    if (!program->process && !launch(program))
        return;
    batch->is_in_hand = true;
    for (size_t i = batch->finished; i < batch->count; i++)
        lt_lines_write(shift, &batch->records[i], &program->withheld);
    if (shift->plan->finish == LT_FINISHED_NEVER)
        lt_shift_finish(shift, batch->count - batch->finished);
}

/* A program that never tells gets its records only once the cursor is past them on disk, so that none comes twice. */
static void release_input(struct program *program)
{
    const struct lt_shift *shift = program->shift;
    if (!program->withheld.size || (shift->plan->finish == LT_FINISHED_NEVER && !lt_batch_is_stored(shift)))
        return;
    lt_process_write(program->process, lt_buffer_text(&program->withheld));
    lt_buffer_free(&program->withheld);
    program->looks = 0;
    if (shift->plan->finish == LT_FINISHED_BY_EXIT)
        lt_process_end_input(program->process);
}

static void look_again(struct lt_timer *timer)
{
    lt_shift_stir(LT_CONTAINER(timer, struct program, look)->shift);
}

/* Nothing says when a pipe has been emptied. */
static void watch_appetite(struct program *program)
{
    struct lt_shift *shift = program->shift;
    bool has_unread = lt_process_unread(program->process) > 0;
    shift->is_sated = has_unread || program->withheld.size;
    if (has_unread && !lt_timer_is_running(&program->look))
        lt_timer_start(shift->setup->loop, &program->look, lt_backoff(1, program->looks++, LONGEST_LOOK_PAUSE),
                       look_again);
}

static int64_t timeout_of(const struct lt_shift *shift)
{
    return shift->plan->timeout ? shift->plan->timeout : USUAL_TIMEOUT;
}

static void time_out(struct lt_timer *timer)
{
    struct lt_shift *shift = LT_CONTAINER(timer, struct program, deadline)->shift;
    struct lt_error error = {shift->arena};
    lt_error_set(&error, LT_TIMEOUT, "the program has not finished with a record within its timeout, %s%s",
                 lt_duration_text(shift->arena, timeout_of(shift)),
                 shift->plan->finish == LT_FINISHED_BY_EXIT
                     ? ""
                     : "; it must flush its output after each, and answer even one that it drops");
    lt_shift_fail(shift, LT_BLAME_ANY_RECORD, &error);
}

static void watch_time(struct program *program)
{
    const struct lt_shift *shift = program->shift;
    if (!shift->batch.is_in_hand || shift->batch.finished == shift->batch.count || lt_shift_is_full(shift))
        lt_timer_stop(shift->setup->loop, &program->deadline);
    else if (!lt_timer_is_running(&program->deadline) || program->taken != shift->progress.taken)
        lt_timer_start(shift->setup->loop, &program->deadline, timeout_of(shift), time_out);
    program->taken = shift->progress.taken;
}

static void wind_up(struct program *program)
{
    const struct lt_shift *shift = program->shift;
    if (shift->error.kind || shift->is_void) {
        lt_process_kill(program->process);
    } else if (!program->is_dismissed && !program->withheld.size) {
        program->is_dismissed = true;
        lt_process_dismiss(program->process, LT_STAGE_GRACE);
        if (lt_stage_is_source(shift->plan))
            lt_process_terminate(program->process);
    }
}

static void advance(struct lt_shift *shift)
{
    struct program *program = shift->state;
    const struct lt_batch *batch = &shift->batch;
    bool rests = lt_shift_is_paused(shift) && !shift->is_ending;
    if (!shift->is_ending && !program->process && shift->plan->finish != LT_FINISHED_BY_EXIT)
        launch(program);
    if (!shift->is_ending && !rests && !batch->is_in_hand && batch->finished < batch->count)
        feed(program);
    if (!program->process)
        return;
    release_input(program);
    lt_process_hold_output(program->process, lt_shift_is_full(shift) || (rests && lt_stage_is_source(shift->plan)));
    (shift->plan->finish == LT_FINISHED_NEVER ? watch_appetite : watch_time)(program);
    if (shift->is_ending)
        wind_up(program);
}

const struct lt_stage_kind lt_program_stage = {prepare, advance};
