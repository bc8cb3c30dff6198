#include <stdio.h>

#include "base/json.h"
#include "cli/jobs.h"

enum {
    USUAL_LIMIT = 100,
    LARGEST_PAGE = 1000,
};

struct lt_value *lt_request_with(struct lt_arena *arena, const char *field, const char *text)
{
    struct lt_value *request = lt_record_new(arena);
    lt_record_add(arena, request, field, lt_value_string(arena, text));
    return request;
}

const struct lt_value *lt_with_json_read(struct lt_arena *arena, const struct lt_value *record)
{
    if (!record)
        return NULL;
    struct lt_value *read = lt_record_new(arena);
    for (size_t i = 0; i < record->record.count; i++) {
        const struct lt_member *member = &record->record.members[i];
        const struct lt_value *value = NULL;
        if (lt_same(member->name, "inputs") || lt_same(member->name, "outputs"))
            value = lt_json_read(arena, member->value->text, &lt_default_limits, &(struct lt_error){.arena = arena});
        lt_record_add(arena, read, member->name, value ? value : member->value);
    }
    return read;
}

const struct lt_value *lt_with_state_shown(const struct lt_invocation *invocation, const struct lt_value *job)
{
    struct lt_arena *arena = invocation->arena;
    const struct lt_value *cancelling = lt_record_get(job, "cancelling");
    if (!cancelling || !cancelling->boolean || lt_option(invocation, "json", NULL))
        return job;
    return lt_record_with(arena, job, "state", lt_value_string(arena, "cancelling"));
}

static const char *show_reason(struct lt_arena *arena, const struct lt_value *fault)
{
    return lt_arena_format(arena, "%s: %s", lt_record_string(fault, "code"), lt_record_string(fault, "reason"));
}

static const char *show_step(struct lt_arena *arena, const struct lt_value *fault)
{
    const char *step = lt_record_string(fault, "step");
    return lt_arena_string(arena, step ? step : "");
}

static const char *show_step_fault(struct lt_arena *arena, const struct lt_value *fault)
{
    bool is_unknown = lt_same(lt_record_string(fault, "outcome"), "unknown");
    return lt_arena_format(arena, "%s%s", show_reason(arena, fault), is_unknown ? "; it may have taken effect" : "");
}

const char *lt_show_fault(struct lt_arena *arena, const struct lt_value *fault)
{
    const char *text = show_reason(arena, fault);
    const char *step = lt_record_string(fault, "step");
    const char *doubt = lt_record_string(fault, "doubt");
    if (step && !lt_text_starts_with(lt_text_of(lt_record_string(fault, "reason")), "step \""))
        text = lt_arena_format(arena, "%s (at %s)", text, step);
    return doubt ? lt_arena_format(arena, "%s; %s may have taken effect", text, doubt) : text;
}

static struct lt_value *read_filter(const struct lt_invocation *invocation)
{
    struct lt_value *filter = lt_record_new(invocation->arena);
    lt_pass_text(invocation, "task", filter, "task");
    lt_pass_text(invocation, "state", filter, "state");
    lt_pass_text(invocation, "client", filter, "client");
    if (lt_option(invocation, "uncollected", NULL))
        lt_record_add(invocation->arena, filter, "uncollected", lt_value_boolean(true));
    return filter;
}

/* Makes the request ask for the page after `response`, and says whether there is one. */
static bool turn_page(struct lt_arena *arena, struct lt_value *request, const struct lt_value *response)
{
    lt_record_set(arena, request, "after", lt_record_get(response, "next"));
    return lt_record_get(request, "after") != NULL;
}

static bool read_limit(const struct lt_invocation *invocation, int64_t *limit)
{
    struct lt_value *given = lt_record_new(invocation->arena);
    if (!lt_pass_integer(invocation, "limit", given, "limit"))
        return false;
    *limit = given->record.count ? lt_record_get(given, "limit")->integer : USUAL_LIMIT;
    if (*limit == 0)
        *limit = INT64_MAX;
    return *limit > 0 || lt_fail(invocation->error, LT_INVALID_INPUT, "--limit takes 0 or more");
}

/* Adds the `name` items of page after page to `items`, up to --limit. Returns the last response, or NULL. */
static const struct lt_value *gather(struct lt_remote *remote, const char *operation, struct lt_value *request,
                                     const char *name, struct lt_value *items)
{
    struct lt_arena *arena = remote->invocation->arena;
    int64_t limit = 0;
    if (!read_limit(remote->invocation, &limit))
        return NULL;
    for (;;) {
        int64_t wanted = limit - (int64_t)items->list.count;
        lt_record_set(arena, request, "maxCount", lt_value_long(arena, wanted < LARGEST_PAGE ? wanted : LARGEST_PAGE));
        const struct lt_value *response = lt_remote_call(remote, operation, request);
        const struct lt_value *page = lt_items_of(response, name);
        for (size_t i = 0; i < page->list.count; i++)
            lt_list_add(arena, items, lt_with_json_read(arena, page->list.items[i]));
        if (!turn_page(arena, request, response))
            return response;
        if ((int64_t)items->list.count >= limit) {
            fprintf(stderr, "lather: there are more than these %ld; --limit 0 shows all\n", limit);
            return response;
        }
    }
}

static enum lt_exit print_jobs(struct lt_remote *remote, const char *operation, const struct lt_column *columns)
{
    const struct lt_invocation *invocation = remote->invocation;
    struct lt_value *jobs = lt_list_new(invocation->arena);
    if (!gather(remote, operation, read_filter(invocation), "job", jobs))
        return lt_remote_fail(invocation);
    for (size_t i = 0; i < jobs->list.count; i++)
        jobs->list.items[i] = lt_with_state_shown(invocation, jobs->list.items[i]);
    lt_print_table(invocation, columns, jobs);
    return LT_EXIT_DONE;
}

enum lt_exit lt_run_jobs_list(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"ID", "id"},
        {"TASK", "task"},
        {"STATE", "state"},
        {"CREATED", "createdAt"},
        {"CLIENT", "client"},
        {"KEY", "key"},
        {0},
    };
    return print_jobs(&(struct lt_remote){invocation, LT_JOBS_SERVICE}, "List", columns);
}

enum lt_exit lt_run_jobs_dead(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"ID", "id"},
        {"TASK", "task"},
        {"ENDED", "endedAt"},
        {"STEP", "fault", show_step},
        {"FAULT", "fault", show_reason},
        {0},
    };
    return print_jobs(&(struct lt_remote){invocation, LT_MANAGEMENT_SERVICE}, "ListDeadLetters", columns);
}

static void print_steps(const struct lt_invocation *invocation, const struct lt_value *trace)
{
    static const struct lt_column head[] = {{"inputs", "inputs"}, {0}};
    static const struct lt_column lines[] = {
        {"step", "step"},
        {"iteration", "iteration"},
        {"does", "label"},
        {"attempts", "attempts"},
        {"started", "startedAt"},
        {"ended", "endedAt"},
        {"inputs", "inputs"},
        {"outputs", "outputs"},
        {"fault", "fault", show_step_fault},
        {0},
    };
    const struct lt_value *steps = lt_items_of(trace, "steps");
    lt_print_record(invocation, head, trace);
    for (size_t i = 0; i < steps->list.count && !lt_option(invocation, "json", NULL); i++) {
        putchar('\n');
        lt_print_record(invocation, lines, steps->list.items[i]);
    }
    if (lt_record_get(lt_record_get(trace, "job"), "at") && !lt_option(invocation, "json", NULL)) {
        putchar('\n');
        lt_print_record(invocation, (const struct lt_column[]){{"now at", "at"}, {0}}, lt_record_get(trace, "job"));
    }
}

enum lt_exit lt_run_jobs_trace(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_value *steps = lt_list_new(arena);
    const struct lt_value *response = gather(&(struct lt_remote){invocation, LT_JOBS_SERVICE}, "Trace",
                                             lt_request_with(arena, "id", invocation->words[0]), "step", steps);
    if (!response)
        return lt_remote_fail(invocation);
    struct lt_value *trace = lt_record_new(arena);
    lt_record_add(arena, trace, "job", lt_record_get(response, "job"));
    lt_record_add(arena, trace, "inputs", lt_record_get(response, "inputs"));
    lt_record_add(arena, trace, "steps", steps);
    print_steps(invocation, lt_with_json_read(arena, trace));
    return LT_EXIT_DONE;
}

enum lt_exit lt_run_jobs_queues(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"TASK", "task"},
        {"QUEUED", "queued"},
        {"RUNNING", "running"},
        {"SLEEPING", "sleeping"},
        {"OLDEST", "ageMs", lt_show_age},
        {"PAUSED", "paused"},
        {0},
    };
    const struct lt_value *response =
        lt_remote_call(&(struct lt_remote){invocation, LT_MANAGEMENT_SERVICE}, "ListQueues", &lt_empty_record);
    if (!response)
        return lt_remote_fail(invocation);
    lt_print_table(invocation, columns, lt_items_of(response, "queue"));
    return LT_EXIT_DONE;
}

static bool delete_matching(struct lt_remote *remote, struct lt_value *filter, int64_t *deleted)
{
    struct lt_arena *arena = remote->invocation->arena;
    const struct lt_value *response;
    lt_record_add(arena, filter, "maxCount", lt_value_long(arena, LARGEST_PAGE));
    do {
        response = lt_remote_call(remote, "DeleteJobs", filter);
        *deleted += response ? lt_record_get(response, "deleted")->integer : 0;
    } while (turn_page(arena, filter, response));
    return response != NULL;
}

enum lt_exit lt_run_jobs_delete(const struct lt_invocation *invocation)
{
    struct lt_remote remote = {invocation, LT_MANAGEMENT_SERVICE};
    struct lt_value *filter = read_filter(invocation);
    if (!invocation->word_count == !filter->record.count)
        return lt_command_misuse(invocation, "give either a job's id, or --task, --state or --client");
    int64_t deleted = 0;
    if (invocation->word_count)
        deleted = lt_remote_call(&remote, "DeleteJob",
                                 lt_request_with(invocation->arena, "id", invocation->words[0])) != NULL;
    bool is_done = invocation->word_count ? deleted : delete_matching(&remote, filter, &deleted);
    if (is_done || deleted)
        printf("deleted %ld\n", deleted);
    return is_done ? LT_EXIT_DONE : lt_remote_fail(invocation);
}
