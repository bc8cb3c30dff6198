#include "workflow/rights.h"

#include "message/policy.h"

void lt_task_add_guard(struct lt_task *task, const char *name, const struct lt_value *holders)
{
    if (!holders)
        return;
    task->guards = task->guards ? task->guards : lt_record_new(task->app->arena);
    lt_record_set(task->app->arena, task->guards, name, holders);
}

static bool is_as_strict(const struct lt_policy *policy, const struct lt_policy *wanted)
{
    if (!wanted || !wanted->requirements)
        return true;
    return policy && !(wanted->requirements & ~policy->requirements) &&
           (!(wanted->requirements & LT_REQUIRE_SIGNATURE) || policy->keyring.trusted == wanted->keyring.trusted);
}

static bool meets_a_front(const struct lt_exchange *exchange, const struct lt_task *task)
{
    for (size_t i = 0; i < task->front_count; i++) {
        const struct lt_front *front = &task->fronts[i];
        if ((lt_same(exchange->service, front->service) || is_as_strict(exchange->policy, front->policy)) &&
            (!front->executors || lt_caller_is_among(&exchange->caller, front->executors)))
            return true;
    }
    return !task->front_count;
}

bool lt_permit_executing(struct lt_exchange *exchange, const struct lt_task *task)
{
    const struct lt_caller *caller = &exchange->caller;
    /* A request that began before a reload brought the first rules has not been asked who sends it. */
    if (!caller->rights)
        return !task->app->regime ||
               lt_fail(&exchange->error, LT_UNAVAILABLE, "the app has just changed; send the request again");
    const struct lt_value *holders = task->allow.execute ? task->allow.execute : caller->rights->usual;
    bool is_allowed = lt_caller_is_among(caller, holders) && (task->allow.execute || meets_a_front(exchange, task));
    if (!lt_permit(exchange, is_allowed, "execute", task->name))
        return false;
    for (size_t i = 0; task->guards && i < task->guards->record.count; i++)
        if (!lt_caller_is_among(caller, task->guards->record.members[i].value))
            return lt_permit(exchange, false, "execute", task->guards->record.members[i].name);
    return true;
}

static bool modifies(const struct lt_caller *caller, const struct lt_task *task)
{
    return task && task->allow.modify && lt_caller_is_among(caller, task->allow.modify);
}

bool lt_permit_modifying(struct lt_exchange *exchange, const struct lt_app *app, const char *task)
{
    const struct lt_caller *caller = &exchange->caller;
    return lt_permit(exchange, lt_caller_manages(caller) || modifies(caller, lt_app_task(app, task, NULL)), "modify",
                     task);
}

/* A retry runs steps, so owning the job is not enough. */
bool lt_permit_retrying(struct lt_exchange *exchange, const struct lt_app *app, const char *task)
{
    const struct lt_task *found = lt_app_task(app, task, NULL);
    if (!found || lt_caller_manages(&exchange->caller) || modifies(&exchange->caller, found))
        return lt_permit_modifying(exchange, app, task);
    return lt_permit_executing(exchange, found);
}

bool lt_permit_working(struct lt_exchange *exchange, const struct lt_app *app, const char *component)
{
    const struct lt_caller *caller = &exchange->caller;
    if (!caller->rights)
        return true;
    const struct lt_value *holders = caller->rights->work;
    for (size_t i = 0; i < app->component_count; i++)
        if (app->components[i]->modifiers && lt_same(app->components[i]->name, component))
            holders = app->components[i]->modifiers;
    return lt_permit(exchange, lt_caller_manages(caller) || lt_caller_is_among(caller, holders), "work for", component);
}

struct lt_job_scope lt_caller_jobs(struct lt_exchange *exchange, const struct lt_app *app)
{
    const struct lt_caller *caller = &exchange->caller;
    if (lt_caller_manages(caller))
        return (struct lt_job_scope){0};
    struct lt_buffer tasks = {0};
    for (size_t i = 0; i < app->task_count; i++)
        if (modifies(caller, app->tasks[i]))
            lt_buffer_format(&tasks, " %s ", app->tasks[i]->name);
    return (struct lt_job_scope){lt_caller_as_owner(caller), lt_buffer_finish(&tasks, exchange->arena).data};
}
