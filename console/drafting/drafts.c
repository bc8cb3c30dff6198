/* The files of tasks and components: read, checked, tried and saved. A draft can run any program and name any secret,
 * so each of these is for those who may deploy. */
#include "auth/rights.h"
#include "base/convert.h"
#include "base/json.h"
#include "base/unicode.h"
#include "base/xml_writer.h"
#include "console/drafting/drafting.h"
#include "message/trace.h"
#include "workflow/trial.h"

enum {
    MOST_MISTAKES = 200
};

/* What a check has found. */
struct findings {
    struct management__Mistake *mistakes;
    int mistake_count;
    const struct lt_chart *chart;
};

struct test {
    struct findings findings; /* first, as it is all the state of the other operations */
    struct lt_workshop_visit *visit;
    const char *json;
    const struct lt_task *task;
    const struct lt_value *inputs;
    struct lt_trial trial;
    bool is_abandoned;
};

static struct lt_workshop_visit *new_visit(struct lt_stub_call *call, const struct management__Draft *drafts, int count)
{
    struct lt_workshop_visit *visit = lt_permit_deploying(call) ? lt_workshop_visit_new(call) : NULL;
    for (int i = 0; visit && i < count; i++)
        if (!lt_workshop_visit_add(visit, &drafts[i]))
            return NULL;
    if (visit)
        visit->state = LT_NEW(visit->arena, struct test);
    return visit;
}

static bool read_file(struct lt_workshop_visit *visit)
{
    return visit->workshop->read(visit->workshop, &visit->drafting);
}

static enum lt_move reply_with_file(struct lt_workshop_visit *visit)
{
    const struct lt_draft *file = visit->drafting.drafts;
    struct lt_text text = lt_unicode_text(visit->arena, file->text);
    if (lt_xml_first_unfit(text, &(int32_t){0}))
        return lt_fault(visit->call->exchange, LT_CONFLICT, "%s is not UTF-8 text, or has control characters",
                        file->path);
    return lt_stub_reply(
        visit->call, &(struct _management__GetFileResponse){
                         (char *)file->path, (char *)lt_text_copy(visit->arena, text).data, (char *)file->revision});
}

enum lt_move lt_manage_get_file(struct lt_stub_call *call, const void *request)
{
    const struct _management__GetFile *given = request;
    struct lt_workshop_visit *visit = new_visit(call, &(struct management__Draft){given->path, ""}, 1);
    if (!visit)
        return LT_FAULT;
    visit->run = read_file;
    visit->conclude = reply_with_file;
    return lt_workshop_visit_start(visit);
}

static void wire_mistakes(struct lt_workshop_visit *visit)
{
    const struct lt_drafting *drafting = &visit->drafting;
    struct findings *findings = visit->state;
    for (size_t i = 0; i < drafting->mistake_count; i++) {
        const struct lt_mistake *mistake = &drafting->mistakes[i];
        /* Warnings must not crowd out the reason for a refusal. */
        if (findings->mistake_count < (mistake->is_warning ? MOST_MISTAKES / 2 : MOST_MISTAKES))
            *LT_PUSH(visit->arena, findings->mistakes, findings->mistake_count) = (struct management__Mistake){
                lt_stub_string(visit->arena, mistake->place.file), mistake->place.line, mistake->place.column,
                lt_stub_string(visit->arena, mistake->message), lt_wire_boolean(mistake->is_warning)};
    }
}

/* Gives the drafts' mistakes their nodes, and keeps the chart of the task that was asked for. */
static void find_nodes(struct lt_workshop_visit *visit)
{
    const struct lt_drafting *drafting = &visit->drafting;
    struct findings *findings = visit->state;
    wire_mistakes(visit);
    for (size_t i = 0; i < drafting->count; i++) {
        const struct lt_draft *draft = &drafting->drafts[i];
        if (!lt_text_starts_with(lt_text_of(draft->path), "tasks/"))
            continue;
        const char *file = draft->path + strlen("tasks/");
        const char *name = lt_arena_copy(visit->arena, file, strcspn(file, "."));
        visit->task = visit->task ? visit->task : name;
        struct lt_error error = {.arena = lt_arena_new()};
        const struct lt_chart *chart = lt_chart_of_draft(draft, drafting->app, &error);
        for (int j = 0; chart && j < findings->mistake_count; j++) {
            struct management__Mistake *mistake = &findings->mistakes[j];
            struct lt_place place = {mistake->file, mistake->line, mistake->column};
            if (lt_same(place.file, draft->path))
                mistake->node = lt_arena_string(visit->arena, lt_chart_node_at(chart, place)->path);
        }
        if (lt_same(name, visit->task)) {
            findings->chart = chart;
            lt_arena_adopt(visit->arena, error.arena);
        } else {
            lt_arena_free(error.arena);
        }
    }
}

static bool check(struct lt_workshop_visit *visit)
{
    if (!visit->workshop->check(visit->workshop, &visit->drafting))
        return false;
    find_nodes(visit);
    return true;
}

/* The task that is asked for may be none of the drafts, and yet call one. */
static bool check_and_draw(struct lt_workshop_visit *visit)
{
    struct findings *findings = visit->state;
    if (!check(visit))
        return false;
    const struct lt_task *task = visit->task ? lt_app_task(visit->drafting.app, visit->task, NULL) : NULL;
    if (!findings->chart && task && task->source)
        findings->chart = lt_chart_new(&(struct lt_reader){visit->arena}, task->name, task->source, task->app);
    return true;
}

static enum lt_move reply_with_findings(struct lt_workshop_visit *visit)
{
    const struct findings *findings = visit->state;
    struct _management__CheckDraftResponse response = {lt_wire_boolean(visit->drafting.is_sound),
                                                       findings->mistake_count, findings->mistakes,
                                                       lt_wire_chart(visit->arena, findings->chart)};
    for (size_t i = 0; i < visit->drafting.count; i++)
        if (visit->drafting.drafts[i].is_stale)
            *LT_PUSH(visit->arena, response.stale, response.__sizestale) = (char *)visit->drafting.drafts[i].path;
    return lt_stub_reply(visit->call, &response);
}

enum lt_move lt_manage_check_draft(struct lt_stub_call *call, const void *request)
{
    const struct _management__CheckDraft *given = request;
    struct lt_workshop_visit *visit = new_visit(call, given->file, given->__sizefile);
    if (!visit)
        return LT_FAULT;
    visit->task = lt_arena_string(visit->arena, given->task);
    visit->run = check_and_draw;
    visit->conclude = reply_with_findings;
    return lt_workshop_visit_start(visit);
}

static bool prepare_test(struct lt_workshop_visit *visit)
{
    struct test *test = visit->state;
    struct lt_error *error = &visit->drafting.error;
    if (!check(visit))
        return false;
    if (!visit->drafting.is_sound)
        return true;
    const struct lt_app *app = visit->drafting.app;
    const struct lt_task *task = test->task = lt_app_task(app, visit->task, error);
    if (!task)
        return false;
    const struct lt_value *given = lt_json_read(visit->arena, lt_text_of(test->json), app->environment.limits, error);
    struct lt_conversion conversion = {visit->arena, error, app->environment.limits, LT_FROM_CALLER};
    const struct lt_type *type = lt_record_get(given, "event") ? task->first_names : task->inputs;
    if (given && lt_convert(&conversion, type, given, NULL, &test->inputs))
        return true;
    lt_error_locate(error, "inputs");
    return false;
}

static void tested(struct lt_trial *trial)
{
    const struct test *test = LT_CONTAINER(trial, struct test, trial);
    struct lt_stub_call *call = test->visit->call;
    struct _management__TestDraftResponse response = {
        .__sizemistake = test->findings.mistake_count,
        .mistake = test->findings.mistakes,
        .state = (char *)lt_job_state_name(trial->state),
        .outputs = lt_wire_json(trial->arena, trial->outputs),
        .fault = lt_wire_failure(trial->arena, trial->fault),
        .stepsLeftOut = trial->steps_left_out ? lt_wire_long(trial->arena, trial->steps_left_out) : NULL,
        .durationMs = lt_wire_long(trial->arena, trial->duration),
    };
    for (size_t i = 0; i < trial->step_count; i++)
        *LT_PUSH(trial->arena, response.step, response.__sizestep) = lt_wire_step(trial->arena, &trial->steps[i]);
    lt_exchange_resume(call->exchange, lt_stub_reply(call, &response));
}

static enum lt_move start_test(struct lt_workshop_visit *visit)
{
    struct test *test = visit->state;
    struct lt_exchange *exchange = visit->call->exchange;
    if (!visit->drafting.is_sound)
        return lt_stub_reply(visit->call, &(struct _management__TestDraftResponse){test->findings.mistake_count,
                                                                                   test->findings.mistakes});
    if (test->is_abandoned)
        return lt_fault(exchange, LT_UNAVAILABLE, "the test run was given up before it began");
    if (!lt_trial_start(lt_management_of(visit->call)->service.jobs, &test->trial, test->task, test->inputs,
                        &exchange->error))
        return LT_FAULT;
    visit->drafting.app = NULL;
    return LT_SUSPEND;
}

static void abandon_test(void *waiter, enum lt_interruption why)
{
    (void)why;
    struct test *test = waiter;
    test->is_abandoned = true;
    lt_trial_cancel(&test->trial);
}

enum lt_move lt_manage_test_draft(struct lt_stub_call *call, const void *request)
{
    const struct _management__TestDraft *given = request;
    int64_t timeout = given->timeoutMs ? *given->timeoutMs : LT_LONGEST_TRIAL;
    if (timeout < 1 || timeout > LT_LONGEST_TRIAL)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "timeoutMs: expected from 1 to %d", LT_LONGEST_TRIAL);
    struct lt_workshop_visit *visit = new_visit(call, given->file, given->__sizefile);
    if (!visit)
        return LT_FAULT;
    struct test *test = visit->state;
    test->visit = visit;
    test->json = lt_arena_string(visit->arena, given->inputs ? given->inputs : "{}");
    test->trial =
        (struct lt_trial){visit->arena, call->exchange->loop, timeout, tested, lt_exchange_trace(call->exchange)};
    visit->task = lt_arena_string(visit->arena, given->task);
    visit->run = prepare_test;
    visit->conclude = start_test;
    call->exchange->interrupt = abandon_test;
    call->exchange->waiter = test;
    return lt_workshop_visit_start(visit);
}

static bool save(struct lt_workshop_visit *visit)
{
    if (!visit->workshop->save(visit->workshop, &visit->drafting))
        return false;
    find_nodes(visit);
    return true;
}

static enum lt_move reply_with_revisions(struct lt_workshop_visit *visit)
{
    const struct lt_drafting *drafting = &visit->drafting;
    const struct findings *findings = visit->state;
    struct _management__DeployDraftResponse response = {
        .saved = lt_wire_boolean(drafting->is_sound),
        .__sizemistake = findings->mistake_count,
        .mistake = findings->mistakes,
        .version = (char *)drafting->version,
        .problem = lt_stub_string(visit->arena, drafting->problem),
    };
    for (size_t i = 0; drafting->is_sound && i < drafting->count; i++)
        *LT_PUSH(visit->arena, response.file, response.__sizefile) = (struct management__SavedFile){
            (char *)drafting->drafts[i].path, (char *)lt_revision_of(visit->arena, drafting->drafts[i].text)};
    return lt_stub_reply(visit->call, &response);
}

enum lt_move lt_manage_deploy_draft(struct lt_stub_call *call, const void *request)
{
    const struct _management__DeployDraft *given = request;
    struct lt_workshop_visit *visit = new_visit(call, given->file, given->__sizefile);
    if (!visit)
        return LT_FAULT;
    for (size_t i = 0; i < visit->drafting.count; i++)
        lt_permit(call->exchange, true, "save", visit->drafting.drafts[i].path);
    visit->run = save;
    visit->conclude = reply_with_revisions;
    return lt_workshop_visit_start(visit);
}
