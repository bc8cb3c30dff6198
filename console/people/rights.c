/* Who holds each right. What a user may do is asked of the functions that judge real requests. */
#include "workflow/rights.h"
#include "auth/regime.h"
#include "console/people/people.h"
#include "console/resources.h"
#include "services/service.h"

struct survey {
    struct lt_arena *arena;
    const struct lt_app *app;
    const struct lt_rights *rights;
    struct lt_exchange *trial; /* stands for a request of the user who is asked about; or NULL */
    const char *subject;
    const char *name;
    struct management__Right *all;
    size_t count;
};

static struct management__Right *add(struct survey *survey, const char *right, const struct lt_value *holders,
                                     bool is_inherited)
{
    struct management__Right *added = LT_PUSH(survey->arena, survey->all, survey->count);
    *added = (struct management__Right){
        .subject = (char *)survey->subject,
        .name = lt_stub_string(survey->arena, survey->name),
        .right = (char *)right,
        .inherited = lt_wire_boolean(is_inherited),
    };
    added->holder = lt_wire_strings(survey->arena, holders, &added->__sizeholder);
    if (survey->trial) {
        added->held = LT_NEW(survey->arena, enum xsd__boolean);
        *added->held = lt_wire_boolean(lt_caller_is_among(&survey->trial->caller, holders));
    }
    return added;
}

static struct management__Right *add_or_inherit(struct survey *survey, const char *right, const struct lt_value *own,
                                                const struct lt_value *otherwise)
{
    return add(survey, right, own ? own : otherwise, !own);
}

static void add_app(struct survey *survey)
{
    const struct lt_rights *rights = survey->rights;
    survey->subject = "app";
    add(survey, "default", rights->usual, false);
    add(survey, "manage", rights->manage, false);
    add(survey, "modify", rights->modify, rights->modify == rights->manage);
    enum xsd__boolean *monitors = add(survey, "monitor", rights->monitor, rights->monitor == rights->usual)->held;
    enum xsd__boolean *works = add(survey, "work", rights->work, false)->held;
    if (survey->trial) {
        *monitors = lt_wire_boolean(lt_permit_monitoring(survey->trial));
        *works = lt_wire_boolean(lt_permit_working(survey->trial, survey->app, ""));
    }
}

/* By any route: a task that stands behind services may be open only through one of them. */
static bool executes(struct lt_exchange *trial, const struct lt_task *task)
{
    bool is_allowed = !task->front_count && lt_permit_executing(trial, task);
    for (size_t i = 0; !is_allowed && i < task->front_count; i++) {
        trial->service = task->fronts[i].service;
        is_allowed = lt_permit_executing(trial, task);
    }
    return is_allowed;
}

static void add_task(struct survey *survey, const struct lt_task *task)
{
    const struct lt_value *guards = task->guards ? task->guards : &lt_empty_record;
    survey->subject = "task";
    survey->name = task->name;
    struct management__Right *right = add_or_inherit(survey, "execute", task->allow.execute, survey->rights->usual);
    right->needs = LT_NEW_ARRAY(survey->arena, char *, guards->record.count);
    for (size_t i = 0; i < guards->record.count; i++)
        right->needs[right->__sizeneeds++] = (char *)guards->record.members[i].name;
    if (survey->trial)
        *right->held = lt_wire_boolean(executes(survey->trial, task));
    right = add_or_inherit(survey, "modify", task->allow.modify, survey->rights->manage);
    if (survey->trial)
        *right->held = lt_wire_boolean(lt_permit_modifying(survey->trial, survey->app, task->name));
}

static void add_component(struct survey *survey, const struct lt_component *component)
{
    survey->subject = "component";
    survey->name = component->name;
    if (component->executors)
        add(survey, "execute", component->executors, false);
    enum xsd__boolean *works = component->modifiers ? add(survey, "modify", component->modifiers, false)->held : NULL;
    if (works)
        *works = lt_wire_boolean(lt_permit_working(survey->trial, survey->app, component->name));
}

static void add_rules(struct survey *survey, const char *subject, const struct lt_value *rules)
{
    survey->subject = subject;
    for (size_t i = 0; i < rules->record.count; i++) {
        const struct lt_value *rule = rules->record.members[i].value;
        survey->name = rules->record.members[i].name;
        for (size_t j = 0; j < rule->record.count; j++)
            add(survey, rule->record.members[j].name, rule->record.members[j].value, false);
    }
}

static void add_contexts(struct survey *survey)
{
    static const char *const rights[] = {"begin", "register", "lookup"};
    survey->subject = "contexts";
    survey->name = NULL;
    for (size_t i = 0; i < LT_COUNT(rights); i++)
        add_or_inherit(survey, rights[i], lt_record_get(survey->rights->contexts, rights[i]), survey->rights->usual);
}

struct _management__ListRightsResponse lt_rights_survey(const struct lt_aside *aside, const struct lt_caller *user)
{
    const struct lt_app *app = aside->app;
    if (!app->regime)
        return (struct _management__ListRightsResponse){0};
    struct lt_exchange trial = {.arena = aside->scratch, .error.arena = aside->scratch};
    struct survey survey = {aside->scratch, app, &app->regime->rights, user ? &trial : NULL};
    if (user)
        trial.caller = (struct lt_caller){user->name, user->groups, survey.rights};
    add_app(&survey);
    for (size_t i = 0; i < app->task_count; i++)
        add_task(&survey, app->tasks[i]);
    for (size_t i = 0; i < app->service_count; i++) {
        survey.subject = "service";
        survey.name = app->services[i]->name;
        add_or_inherit(&survey, "execute", app->services[i]->executors, survey.rights->usual);
    }
    for (size_t i = 0; i < app->component_count; i++)
        add_component(&survey, app->components[i]);
    add_rules(&survey, "topic", survey.rights->topics);
    add_rules(&survey, "space", survey.rights->spaces);
    add_contexts(&survey);
    return (struct _management__ListRightsResponse){(int)survey.count, survey.all, lt_wire_boolean(true)};
}

static enum lt_move list(const struct lt_aside *aside)
{
    struct lt_caller user = *(const struct lt_caller *)aside->wish;
    if (user.name && !user.groups) {
        const struct lt_value *users = lt_users_file_load(aside->scratch, aside->management->home, aside->error);
        user.groups = users ? lt_record_get(lt_user_find(users, user.name, aside->error), "groups") : NULL;
        if (!user.groups)
            return LT_FAULT;
    }
    struct _management__ListRightsResponse response = lt_rights_survey(aside, user.name ? &user : NULL);
    return lt_stub_reply(aside->call, &response);
}

enum lt_move lt_manage_list_rights(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListRights *given = request;
    struct lt_caller user = {lt_arena_string(call->exchange->arena, given->user)};
    if (given->groups && !user.name)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "groups are those of a user, so name one");
    if (given->groups && !(user.groups = lt_group_names_read(call->exchange, *given->groups)))
        return LT_FAULT;
    return lt_serve_aside(call, list, &user, sizeof user);
}
