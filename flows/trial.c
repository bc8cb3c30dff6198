/* The check of an edition against the app, which finds what would keep its stages from starting. */
#include "flows/shift.h"

/* It lives in its error's arena. */
struct trial {
    struct lt_work work;
    struct lt_dataflow *flow;
    struct lt_app *app; /* held */
    struct lt_error *error;
    void (*done)(void *owner);
    void *owner;
};

static void check_stage(const struct trial *trial, struct lt_flow_stage *stage)
{
    struct lt_shift *shift = lt_shift_new(stage, trial->app);
    if (!lt_shift_prepare(shift))
        lt_error_set(trial->error, LT_INVALID_INPUT, "stage %s: %s", stage->plan->name, shift->error.reason);
    lt_shift_free(shift);
}

static void check_stages(struct lt_work *work)
{
    const struct trial *trial = LT_CONTAINER(work, struct trial, work);
    LT_EACH_STAGE (stage, trial->flow->edition)
        if (stage->plan->is_here && !trial->error->kind)
            check_stage(trial, stage);
}

static void checked(struct lt_work *work)
{
    const struct trial *trial = LT_CONTAINER(work, struct trial, work);
    struct lt_flows *flows = trial->flow->flows;
    lt_app_let_go(trial->app);
    trial->done(trial->owner);
    lt_flows_settle(flows, NULL);
}

void lt_flow_check(struct lt_dataflow *flow, struct lt_error *error, void (*done)(void *owner), void *owner)
{
    const struct lt_flows_setup *setup = &flow->flows->setup;
    struct trial *trial = LT_NEW(error->arena, struct trial);
    *trial = (struct trial){{check_stages, checked, setup->loop},
                            flow,
                            lt_app_hold(lt_jobs_app(setup->jobs, setup->loop)),
                            error,
                            done,
                            owner};
    flow->flows->units++;
    lt_pool_submit(setup->host->pool, &trial->work);
}

/* A flow that nobody can find. It lives in its errand's arena. */
struct draft {
    struct lt_dataflow flow;
    struct lt_errand *errand;
};

static void draft_checked(void *self)
{
    const struct draft *draft = self;
    lt_edition_discard(draft->flow.edition);
    lt_petition_finish(draft->errand);
}

void lt_flows_check_draft(struct lt_flows *flows, const struct lt_value *definition, struct lt_errand *errand)
{
    struct lt_flow_edition *edition = lt_edition_new(definition, 0, &errand->error);
    if (!edition) {
        lt_petition_finish(errand);
        return;
    }
    struct draft *draft = LT_NEW(errand->arena, struct draft);
    *draft = (struct draft){{flows}, errand};
    lt_flow_set_edition(&draft->flow, edition);
    lt_flow_check(&draft->flow, &errand->error, draft_checked, draft);
}
