/* A shift's course, from its preparation to its end. */
#include "flows/shift.h"

#define LAYOUT_OF_REJECTS "topic:string,offset:long,error:string,record:any?"

struct lt_shift *lt_shift_new(struct lt_flow_stage *stage, struct lt_app *app)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_shift *shift = LT_NEW(arena, struct lt_shift);
    *shift = (struct lt_shift){
        .arena = arena,
        .stage = stage,
        .plan = stage->plan,
        .setup = &stage->flow->flows->setup,
        .app = lt_app_hold_in(arena, app),
        .error.arena = arena,
        .kind = lt_stage_is_program(stage->plan) ? &lt_program_stage : &lt_service_stage,
    };
    return shift;
}

void lt_shift_free(struct lt_shift *shift)
{
    lt_buffer_free(&shift->hold_up);
    lt_buffer_free(&shift->remarks);
    lt_buffer_free(&shift->forgotten_key);
    lt_buffer_free(&shift->given);
    lt_buffer_free(&shift->note);
    lt_arena_free(shift->batch.arena);
    lt_arena_free(shift->arena);
}

static void add_port(struct lt_shift *shift, const struct lt_port_plan *plan, const struct lt_layout *layout)
{
    *LT_PUSH(shift->arena, shift->ports, shift->port_count) = (struct lt_shift_port){plan, layout};
}

static void add_rejects(struct lt_shift *shift, const struct lt_layout_search *search)
{
    struct lt_port_plan *plan = LT_NEW(shift->arena, struct lt_port_plan);
    *plan = (struct lt_port_plan){"rejects", shift->plan->rejects,
                                  lt_layout_read(shift->arena, LT_TEXT(LAYOUT_OF_REJECTS), &shift->error)};
    add_port(shift, plan, lt_output_layout(search, shift->plan, plan));
}

bool lt_shift_prepare(struct lt_shift *shift)
{
    const struct lt_stage_plan *plan = shift->plan;
    struct lt_layout_search search = {shift->arena, &shift->stage->flow->edition->plan, &shift->app->channels,
                                      &shift->error};
    for (size_t i = 0; i < plan->input_count && !shift->error.kind; i++)
        add_port(shift, &plan->inputs[i], lt_input_layout(&search, &plan->inputs[i]));
    for (size_t i = 0; i < plan->output_count && !shift->error.kind; i++)
        add_port(shift, &plan->outputs[i], lt_output_layout(&search, plan, &plan->outputs[i]));
    if (plan->rejects && !shift->error.kind)
        add_rejects(shift, &search);
    return !shift->error.kind && shift->kind->prepare(shift);
}

void lt_shift_end_chore(struct lt_shift *shift)
{
    shift->chores--;
    lt_shift_stir(shift);
}

void lt_shift_fail(struct lt_shift *shift, enum lt_blame blame, const struct lt_error *error)
{
    if (shift->is_ending)
        return;
    lt_error_copy(&shift->error, error);
    shift->blame = blame;
    shift->is_ending = true;
    lt_shift_stir(shift);
}

/* Meanwhile the loop reads nothing that this writes. */
static void prepare(struct lt_work *work)
{
    lt_shift_prepare(LT_CONTAINER(work, struct lt_shift, preparation));
}

static void prepared(struct lt_work *work)
{
    struct lt_shift *shift = LT_CONTAINER(work, struct lt_shift, preparation);
    shift->is_ending |= shift->error.kind != LT_NO_ERROR;
    if (!shift->is_ending)
        lt_streams_negotiate(shift);
    lt_shift_end_chore(shift);
}

void lt_shift_start(struct lt_shift *shift)
{
    shift->progress = shift->stage->progress;
    lt_buffer_add_text(&shift->note, lt_buffer_text(&shift->stage->note));
    shift->preparation = (struct lt_work){prepare, prepared, shift->setup->loop};
    shift->chores++;
    lt_pool_submit(shift->setup->host->pool, &shift->preparation);
}

bool lt_shift_advance(struct lt_shift *shift)
{
    if (shift->phase == LT_SHIFT_WORKS) {
        shift->kind->advance(shift);
        lt_yield_advance(shift);
        lt_intake_advance(shift);
    }
    if (!shift->is_ending || shift->chores)
        return true;
    lt_timer_stop(shift->setup->loop, &shift->inquiry);
    lt_timer_stop(shift->setup->loop, &shift->renewal);
    if (shift->streams)
        lt_streams_abandon(shift->stage->flow->flows, shift->streams);
    return false;
}
