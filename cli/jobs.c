#include "cli/jobs.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "stubs/codec.h"

enum {
    LONGEST_WAIT = 60000 /* milliseconds, of one request */
};

/* The job in the response, or NULL. */
static const struct lt_value *ask(struct lt_remote *remote, const char *operation, const struct lt_value *request)
{
    return lt_with_json_read(remote->invocation->arena,
                             lt_record_get(lt_remote_call(remote, operation, request), "job"));
}

static const struct lt_value *ask_about_job(const struct lt_invocation *invocation, const char *operation)
{
    struct lt_value *request = lt_request_with(invocation->arena, "id", invocation->words[0]);
    if (lt_option(invocation, "force", NULL))
        lt_record_add(invocation->arena, request, "force", lt_value_boolean(true));
    return ask(&(struct lt_remote){invocation, LT_JOBS_SERVICE}, operation, request);
}

static bool has_ended(const struct lt_value *job)
{
    const char *state = lt_record_string(job, "state");
    return !lt_same(state, "queued") && !lt_same(state, "running");
}

/* Prints the outputs of a job that is done. Any other is a failure. Takes NULL. */
static enum lt_exit print_reply(const struct lt_invocation *invocation, const struct lt_value *job)
{
    if (!job)
        return lt_remote_fail(invocation);
    const char *id = lt_record_string(job, "id");
    const char *state = lt_record_string(job, "state");
    const struct lt_value *outputs = lt_record_get(job, "outputs");
    const struct lt_value *fault = lt_record_get(job, "fault");
    if (lt_option(invocation, "json", NULL))
        lt_print_json(job);
    else if (outputs)
        lt_print_json(outputs);
    if (lt_same(state, "done"))
        return LT_EXIT_DONE;
    if (fault)
        lt_error_set(invocation->error, LT_TASK_FAILED, "job %s: %s", id, lt_show_fault(invocation->arena, fault));
    else
        lt_error_set(invocation->error, LT_TIMEOUT, "job %s is still %s", id, state);
    return lt_command_fail(invocation, LT_EXIT_FAILED);
}

/* The job once it has ended or --timeout has passed, or NULL. */
static const struct lt_value *await(struct lt_remote *remote, const char *id)
{
    struct lt_arena *arena = remote->invocation->arena;
    struct lt_value *request = lt_request_with(arena, "id", id);
    int64_t whole = INT64_MAX;
    if (!lt_timeout_option(remote->invocation, &whole))
        return NULL;
    int64_t start = lt_steady_now();
    lt_progress_show("waiting for the job");
    for (int64_t left = whole;;) {
        lt_record_set(arena, request, "timeoutMs", lt_value_long(arena, left < LONGEST_WAIT ? left : LONGEST_WAIT));
        const struct lt_value *job = ask(remote, "Wait", request);
        left = whole - (lt_steady_now() - start);
        if (!job || has_ended(job) || left <= 0) {
            lt_progress_end();
            return job;
        }
    }
}

static const struct lt_value *read_submission(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_value *request = lt_request_with(arena, "task", invocation->words[0]);
    const struct lt_value *pairs = lt_read_pairs(invocation, 1);
    const struct lt_value *inputs = pairs ? lt_read_input_file(invocation) : NULL;
    struct lt_conversion conversion = {arena, invocation->error, &lt_default_limits, LT_FROM_FORM};
    if (inputs && pairs->record.count)
        inputs = lt_overlay(&conversion, NULL, inputs, pairs, NULL);
    if (!inputs || !lt_pass_integer(invocation, "priority", request, "priority"))
        return NULL;
    lt_record_add(arena, request, "inputs",
                  lt_value_string(arena, lt_stub_string(arena, lt_json_text(arena, inputs).data)));
    lt_pass_text(invocation, "client", request, "client");
    lt_pass_text(invocation, "key", request, "key");
    return request;
}

static enum lt_exit run_submit(const struct lt_invocation *invocation)
{
    struct lt_remote remote = {invocation, LT_JOBS_SERVICE};
    if (lt_option(invocation, "timeout", NULL) && !lt_option(invocation, "wait", NULL))
        return lt_command_misuse(invocation, "--timeout goes with --wait");
    const struct lt_value *request = read_submission(invocation);
    if (!request || !lt_duration_option(invocation, "timeout", &(int64_t){0}))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    const struct lt_value *job = ask(&remote, "Submit", request);
    if (!job)
        return lt_remote_fail(invocation);
    const char *id = lt_record_string(job, "id");
    if (lt_option(invocation, "wait", NULL)) {
        job = await(&remote, id);
        if (!job)
            lt_error_locate(invocation->error, "job %s was accepted, but its end is not known", id);
        return print_reply(invocation, job);
    }
    if (lt_option(invocation, "json", NULL))
        lt_print_json(job);
    else
        puts(id);
    return LT_EXIT_DONE;
}

static enum lt_exit run_wait(const struct lt_invocation *invocation)
{
    return print_reply(invocation, await(&(struct lt_remote){invocation, LT_JOBS_SERVICE}, invocation->words[0]));
}

static enum lt_exit run_collect(const struct lt_invocation *invocation)
{
    return print_reply(invocation, ask_about_job(invocation, "Collect"));
}

static enum lt_exit run_show(const struct lt_invocation *invocation)
{
    static const struct lt_column lines[] = {
        {"id", "id"},
        {"task", "task"},
        {"state", "state"},
        {"at", "at"},
        {"client", "client"},
        {"key", "key"},
        {"priority", "priority"},
        {"created", "createdAt"},
        {"ended", "endedAt"},
        {"collected", "collected"},
        {"outputs", "outputs"},
        {"fault", "fault", lt_show_fault},
        {0},
    };
    const struct lt_value *job = ask_about_job(invocation, "Get");
    if (!job)
        return lt_remote_fail(invocation);
    lt_print_record(invocation, lines, lt_with_state_shown(invocation, job));
    return LT_EXIT_DONE;
}

static enum lt_exit print_state(const struct lt_invocation *invocation, const struct lt_value *job)
{
    if (!job)
        return lt_remote_fail(invocation);
    if (lt_option(invocation, "json", NULL))
        lt_print_json(job);
    else
        puts(lt_record_string(lt_with_state_shown(invocation, job), "state"));
    return LT_EXIT_DONE;
}

static enum lt_exit run_cancel(const struct lt_invocation *invocation)
{
    return print_state(invocation, ask_about_job(invocation, "Cancel"));
}

static enum lt_exit run_retry(const struct lt_invocation *invocation)
{
    return print_state(invocation, ask_about_job(invocation, "Retry"));
}

static enum lt_exit change_queue(const struct lt_invocation *invocation, const char *operation)
{
    const struct lt_value *request = lt_request_with(invocation->arena, "task", invocation->words[0]);
    return lt_remote_call(&(struct lt_remote){invocation, LT_MANAGEMENT_SERVICE}, operation, request)
               ? LT_EXIT_DONE
               : lt_remote_fail(invocation);
}

static enum lt_exit run_pause(const struct lt_invocation *invocation)
{
    return change_queue(invocation, "PauseQueue");
}

static enum lt_exit run_resume(const struct lt_invocation *invocation)
{
    return change_queue(invocation, "ResumeQueue");
}

#define TASK_OPTION "task", "TASK", "only this task's jobs"
#define STATE_OPTION "state", "STATE", "only those that are queued, running, done, failed or cancelled"
#define CLIENT_OPTION "client", "ID", "only this client's"
#define LIMIT_OPTION "limit", "N", "show at most so many; default 100, and 0 shows all"

static const struct lt_option url_options[] = {LT_SERVICE_OPTIONS, {0}};
static const struct lt_option plain_options[] = {{LT_JSON_OPTION}, LT_SERVICE_OPTIONS, {0}};
static const struct lt_option trace_options[] = {{LIMIT_OPTION}, {LT_JSON_OPTION}, LT_SERVICE_OPTIONS, {0}};
static const struct lt_option dead_options[] = {
    {TASK_OPTION}, {LIMIT_OPTION}, {LT_JSON_OPTION}, LT_SERVICE_OPTIONS, {0}};
static const struct lt_option delete_options[] = {
    {TASK_OPTION}, {STATE_OPTION}, {CLIENT_OPTION}, LT_SERVICE_OPTIONS, {0}};

static const struct lt_option list_options[] = {
    {TASK_OPTION},      {STATE_OPTION},
    {CLIENT_OPTION},    {"uncollected", NULL, "only those whose reply has not been collected"},
    {LIMIT_OPTION},     {LT_JSON_OPTION},
    LT_SERVICE_OPTIONS, {0},
};

static const struct lt_option cancel_options[] = {
    {"force", NULL, "end its `finally` steps too, and start no more of them"},
    {LT_JSON_OPTION},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_option retry_options[] = {
    {"force", NULL, "also where that may repeat a call that may have taken effect"},
    {LT_JSON_OPTION},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_option wait_options[] = {
    {"timeout", "DURATION", "give up after this long; 0, the default, waits for ever"},
    {LT_JSON_OPTION},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_option submit_options[] = {
    {"input", "FILE.json", "take the inputs from a file, or with - from stdin; pairs go on top of it"},
    {"client", "ID", "who will collect the reply"},
    {"key", "KEY", "an idempotency key: a repeat gives the first job"},
    {"priority", "N", "a higher one runs sooner"},
    {"wait", NULL, "wait for the job's end, and print its outputs"},
    {"timeout", "DURATION", "with --wait, give up after this long; 0, the default, waits for ever"},
    {LT_JSON_OPTION},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_command subcommands[] = {
    {"jobs list", "[--task TASK] [--state STATE] [--client ID] [--uncollected]", "Lists jobs, the newest first.", 0, 0,
     list_options, lt_run_jobs_list},
    {"jobs show", "ID", "Shows a job as it is now.", 1, 1, plain_options, run_show},
    {"jobs submit", "TASK [name=value ...] [--input FILE.json] [--wait]", "Submits a job, and prints its id.", 1,
     SIZE_MAX, submit_options, run_submit},
    {"jobs wait", "ID [--timeout DURATION]", "Waits for a job's end, and prints its outputs.", 1, 1, wait_options,
     run_wait},
    {"jobs collect", "ID", "Prints the outputs of a job that has ended, and marks it collected.", 1, 1, plain_options,
     run_collect},
    {"jobs cancel", "ID [--force]", "Cancels a job.", 1, 1, cancel_options, run_cancel},
    {"jobs retry", "ID [--force]", "Lets a failed or cancelled job go on from where it stopped.", 1, 1, retry_options,
     run_retry},
    {"jobs delete", "ID | [--task TASK] [--state STATE] [--client ID]",
     "Deletes a job, or all that match and are not running.", 0, 1, delete_options, lt_run_jobs_delete},
    {"jobs trace", "ID", "Shows a job's steps, with their inputs, outputs and times.", 1, 1, trace_options,
     lt_run_jobs_trace},
    {"jobs dead", "[--task TASK]", "Lists the jobs that failed, and why.", 0, 0, dead_options, lt_run_jobs_dead},
    {"jobs queues", "[--json]", "Lists each task's queue, with its depth and age.", 0, 0, plain_options,
     lt_run_jobs_queues},
    {"jobs pause", "TASK", "Lets a task's queue accept jobs but start none.", 1, 1, url_options, run_pause},
    {"jobs resume", "TASK", "Lets a task's queue start jobs again.", 1, 1, url_options, run_resume},
    {0},
};

const struct lt_command lt_jobs_command = {
    .name = "jobs",
    .usage = "SUBCOMMAND [ARGUMENT...] [--url URL]",
    .summary = "Submits, lists and manages the jobs and queues of a running server.",
    .subcommands = subcommands,
};
