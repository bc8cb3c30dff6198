#include "workflow/authenticator.h"

#include "base/convert.h"
#include "workflow/jobs.h"

enum {
    PATIENCE = 10 * 1000
};

struct inquiry {
    struct lt_watch watch;
    struct lt_timer timer;
    struct lt_login_attempt *attempt;
    const struct lt_task *task;
};

static void answered(struct lt_watch *watch)
{
    struct inquiry *inquiry = LT_CONTAINER(watch, struct inquiry, watch);
    struct lt_login_attempt *attempt = inquiry->attempt;
    const char *name = lt_record_string(watch->job.outputs, "name");
    const struct lt_value *groups = lt_record_get(watch->job.outputs, "groups");
    lt_timer_stop(watch->loop, &inquiry->timer);
    if (watch->error.kind || watch->job.state != LT_JOB_DONE) {
        lt_error_set(&attempt->error, LT_UNAVAILABLE, "the task %s gave no answer: %s", inquiry->task->name,
                     watch->error.kind ? watch->error.reason : lt_job_state_name(watch->job.state));
    } else if (name && *name && !lt_is_user_name(name)) {
        lt_error_set(&attempt->error, LT_UNAVAILABLE, "the task %s gave a name that is not " LT_USER_NAME_RULE,
                     inquiry->task->name);
    } else if (name && *name) {
        attempt->name = name;
        attempt->groups = lt_value_is_null(groups) ? NULL : groups;
    }
    attempt->done(attempt);
}

static void give_up(struct lt_timer *timer)
{
    lt_watch_abandon(&LT_CONTAINER(timer, struct inquiry, timer)->watch);
}

static void pass(struct lt_timer *timer)
{
    struct lt_login_attempt *attempt = LT_CONTAINER(timer, struct inquiry, timer)->attempt;
    attempt->done(attempt);
}

/* NULL where the task does not take credentials of this kind. */
static const struct lt_value *inputs_for(const struct lt_task *task, struct lt_login_attempt *attempt)
{
    struct lt_arena *arena = attempt->arena;
    const struct lt_credentials *credentials = attempt->credentials;
    struct lt_value *given = lt_record_new(arena);
    if (credentials->token) {
        lt_record_add_string(arena, given, "token", credentials->token);
    } else if (credentials->password) {
        lt_record_add_string(arena, given, "user", credentials->user);
        lt_record_add_string(arena, given, "password", credentials->password);
    }
    struct lt_conversion conversion = {arena, &(struct lt_error){arena}, task->app->environment.limits, LT_FROM_CALLER};
    const struct lt_value *inputs = NULL;
    return given->record.count && lt_convert(&conversion, task->inputs, given, NULL, &inputs) ? inputs : NULL;
}

static void start(void *self, struct lt_login_attempt *attempt)
{
    const struct lt_task *task = self;
    struct inquiry *inquiry = LT_NEW(attempt->arena, struct inquiry);
    *inquiry = (struct inquiry){{attempt->arena, attempt->loop, LT_FOR_EVER, answered}, {0}, attempt, task};
    struct lt_submission submission = {task, inputs_for(task, attempt), .priority = task->priority};
    lt_timer_start(attempt->loop, &inquiry->timer, submission.inputs ? PATIENCE : 0,
                   submission.inputs ? give_up : pass);
    if (submission.inputs)
        lt_jobs_submit(attempt->host, &submission, &inquiry->watch);
}

static bool is_string(const struct lt_type *type)
{
    return lt_type_required(type)->kind == LT_TYPE_STRING;
}

static bool has_fit_inputs(const struct lt_task *task)
{
    for (size_t i = 0; i < task->inputs->field_count; i++) {
        const struct lt_field *field = &task->inputs->fields[i];
        bool is_secret = lt_same(field->name, "password") || lt_same(field->name, "token");
        if (!is_string(field->type) || (is_secret ? !field->is_sensitive : !lt_same(field->name, "user")))
            return false;
    }
    return task->inputs->field_count &&
           !lt_type_field(task->inputs, "user") == !lt_type_field(task->inputs, "password");
}

static bool has_fit_outputs(const struct lt_task *task)
{
    const struct lt_field *name = lt_type_field(task->outputs, "name");
    const struct lt_field *groups = lt_type_field(task->outputs, "groups");
    const struct lt_type *list = groups ? lt_type_required(groups->type) : NULL;
    return name && is_string(name->type) &&
           (!list || (list->kind == LT_TYPE_LIST && list->item->kind == LT_TYPE_STRING));
}

struct lt_authenticator lt_task_authenticator_read(struct lt_reader *reader, const struct lt_node *node,
                                                   struct lt_app *app)
{
    struct lt_error error = {reader->arena};
    struct lt_task *task = lt_app_task(app, lt_read_string(reader, node, ""), &error);
    if (!task) {
        lt_mistake(reader, node->place, "task: %s", error.reason);
        return (struct lt_authenticator){0};
    }
    if (task->is_durable)
        lt_mistake(reader, node->place, "task: %s needs `durable: false`, or passwords would be stored", task->name);
    if (!has_fit_inputs(task))
        lt_mistake(reader, node->place,
                   "task: the inputs of %s must be the strings user and password, or token, or all three; and "
                   "password and token need `sensitive: true`",
                   task->name);
    if (!has_fit_outputs(task))
        lt_mistake(reader, node->place,
                   "task: %s needs the output `name: optional string`, and may have `groups: list of string`",
                   task->name);
    /* Called as a task, it would answer guesses at any rate. */
    if (!task->allow.execute)
        task->allow.execute = &lt_empty_list;
    return (struct lt_authenticator){task, .start = start};
}
