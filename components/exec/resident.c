/* Programs that stay running, and answer one line for each line that they read. A resident has at most one request, and
 * one that breaks that rhythm is killed, since its next line could be taken for another job's answer. */
#include <stdlib.h>

#include "base/json.h"
#include "base/link.h"
#include "base/log.h"
#include "components/exec/exec.h"
#include "workflow/discretion.h"

enum {
    FIRST_BACK_OFF = 50,
    LONGEST_BACK_OFF = 5000,
    TIME_TO_LEAVE = 1000,
};

/* A component's residents. */
struct house {
    struct lt_link residents;
    int64_t back_off;
    int64_t next_start;
};

/* Frees itself when its program ends, which may be after the component has closed. */
struct resident {
    struct lt_link link;
    struct lt_loop *loop;
    const struct lt_component *component; /* NULL once that has closed */
    struct lt_process *process;
    struct request *request;
    struct lt_buffer printed;
    struct lt_buffer remarks;
    bool has_answered;
    bool is_killed;
    bool knows_secrets; /* which could not be masked in what it says between calls */
};

struct request {
    struct lt_call *call;
    struct resident *resident;
    struct lt_text line;
    struct lt_text answer; /* set while it is being parsed, when the call is the parser's alone */
    struct lt_timer delay;
    struct lt_work parsing;
};

static void dispatch(struct request *request);

static void kill_resident(struct resident *resident)
{
    resident->is_killed = true;
    lt_process_kill(resident->process);
}

static void finish(struct request *request)
{
    struct lt_call *call = request->call;
    if (request->resident) {
        request->resident->request = NULL;
        lt_remarks_log(&request->resident->remarks, call->method->label, call);
    }
    lt_exec_finish(call);
}

static void parse_answer(struct lt_work *work)
{
    struct request *request = LT_CONTAINER(work, struct request, parsing);
    struct lt_call *call = request->call;
    const struct lt_value *answer = lt_exec_read_object(call, request->answer);
    if (!answer)
        return;
    const struct lt_value *fault = lt_record_get(answer, "fault");
    const struct lt_value *outputs = lt_record_get(answer, "outputs");
    const char *key = lt_record_string(answer, "key");
    if (key && !lt_same(key, call->key))
        lt_error_set(&call->error, LT_INVALID_OUTPUT, "the program answered with the key of another call");
    else if (!lt_value_is_null(fault))
        lt_call_set_fault(call, fault);
    else if (outputs && outputs->kind == LT_RECORD)
        call->outputs = outputs;
    else
        lt_error_set(&call->error, LT_INVALID_OUTPUT,
                     "a resident program must answer {\"outputs\": {...}} or {\"fault\": {...}}");
}

static void on_parsed(struct lt_work *work)
{
    struct request *request = LT_CONTAINER(work, struct request, parsing);
    struct resident *resident = request->resident;
    struct house *house = request->call->method->component->state;
    if (resident && request->call->error.kind == LT_INVALID_OUTPUT) {
        kill_resident(resident);
    } else if (resident) {
        resident->has_answered = true;
        house->back_off = house->next_start = 0;
    }
    finish(request);
}

static void take_answer(struct resident *resident, struct request *request)
{
    const struct lt_host *host = request->call->host;
    request->answer = lt_buffer_finish(&resident->printed, request->call->arena);
    request->parsing = (struct lt_work){.run = parse_answer, .done = on_parsed, .loop = host->loop};
    if (request->answer.size > LT_EXEC_LARGE_ANSWER) {
        lt_pool_submit(host->pool, &request->parsing);
        return;
    }
    parse_answer(&request->parsing);
    on_parsed(&request->parsing);
}

static bool is_unread(const struct request *request)
{
    return lt_process_unread(request->resident->process) >= request->line.size;
}

static void kill_babbler(struct resident *resident, struct request *waiting, const char *offence)
{
    static const char advice[] = "it must print one line for each request, and send all else to stderr";
    if (waiting)
        lt_error_set(&waiting->call->error, LT_INVALID_OUTPUT, "the program printed %s; %s", offence, advice);
    else
        lt_log(LT_WARNING, "%s was killed because it printed %s; %s", resident->component->name, offence, advice);
    kill_resident(resident);
}

static void on_output(void *owner, struct lt_text bytes)
{
    struct resident *resident = owner;
    struct request *waiting = resident->request && !resident->request->answer.data ? resident->request : NULL;
    if (resident->is_killed || !resident->component || (!resident->printed.size && !lt_text_trim(bytes).size))
        return;
    if (!waiting || is_unread(waiting)) {
        kill_babbler(resident, waiting, "while it had no request");
        return;
    }
    int64_t limit = resident->component->environment->limits->output;
    bool is_whole = memchr(bytes.data, '\n', bytes.size) != NULL;
    lt_buffer_add_text(&resident->printed, lt_text_split(&bytes, '\n'));
    if ((int64_t)resident->printed.size > limit) {
        lt_fail_past_limit(&waiting->call->error, "the program's output", limit, "limits.output");
        kill_resident(resident);
    } else if (lt_text_trim(bytes).size) {
        kill_babbler(resident, waiting, "more than one line");
    } else if (is_whole) {
        take_answer(resident, waiting);
    }
}

static void on_diagnostics(void *owner, struct lt_text bytes)
{
    struct resident *resident = owner;
    if (resident->request || !resident->knows_secrets)
        lt_remarks_add(&resident->remarks, bytes);
}

static void back_off(struct house *house, struct lt_loop *loop)
{
    house->next_start = lt_loop_now(loop) + house->back_off;
    house->back_off = house->back_off ? 2 * house->back_off : FIRST_BACK_OFF;
    if (house->back_off > LONGEST_BACK_OFF)
        house->back_off = LONGEST_BACK_OFF;
}

static void abandon(struct resident *resident, struct request *request, int status, int signal)
{
    struct lt_call *call = request->call;
    bool was_unread = is_unread(request);
    /* A program may leave between two calls, and the request may have crossed its leaving. */
    if (was_unread && resident->has_answered && !lt_call_is_cancelled(call)) {
        lt_error_clear(&call->error);
        request->resident = NULL;
        dispatch(request);
        return;
    }
    if (!call->error.kind) {
        lt_exec_fail_ended(call, status, signal);
        call->error.reason = lt_arena_format(call->arena, "%s before it answered", call->error.reason);
    }
    call->effect = was_unread ? LT_NOT_SENT : LT_OUTCOME_UNKNOWN;
    finish(request);
}

static void on_ended(void *owner, int status, int signal)
{
    struct resident *resident = owner;
    struct request *request = resident->request;
    lt_link_remove(&resident->link);
    if (resident->component)
        back_off(resident->component->state, resident->loop);
    if (request && request->answer.data)
        request->resident = NULL;
    else if (request)
        abandon(resident, request, status, signal);
    else if (resident->component)
        lt_remarks_log(&resident->remarks, resident->component->name, NULL);
    lt_buffer_free(&resident->printed);
    lt_buffer_free(&resident->remarks);
    free(resident);
}

static struct resident *find_idle(const struct house *house)
{
    LT_EACH_LINK (link, &house->residents) {
        struct resident *resident = LT_CONTAINER(link, struct resident, link);
        if (!resident->request && !resident->is_killed)
            return resident;
    }
    return NULL;
}

static struct resident *launch(struct house *house, struct lt_call *call)
{
    static const struct lt_process_events events = {on_output, on_diagnostics, on_ended};
    struct resident *resident = lt_allocate(sizeof *resident);
    resident->loop = call->host->loop;
    resident->component = call->method->component;
    resident->process = lt_exec_launch(resident->loop, resident->component, NULL, &events, resident, &call->error);
    if (!resident->process) {
        free(resident);
        return NULL;
    }
    lt_link_add(&house->residents, &resident->link);
    return resident;
}

static void on_delay_over(struct lt_timer *timer)
{
    dispatch(LT_CONTAINER(timer, struct request, delay));
}

static void dispatch(struct request *request)
{
    struct lt_call *call = request->call;
    struct house *house = call->method->component->state;
    struct resident *resident = find_idle(house);
    int64_t delay = house->next_start - lt_loop_now(call->host->loop);
    if (!resident && delay > 0) {
        lt_timer_start(call->host->loop, &request->delay, delay, on_delay_over);
        return;
    }
    request->resident = resident ? resident : launch(house, call);
    call->effect = request->resident ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    if (!request->resident) {
        finish(request);
        return;
    }
    request->resident->request = request;
    request->resident->knows_secrets |= lt_type_has_secrets(call->method->inputs);
    lt_process_write(request->resident->process, request->line);
}

static struct lt_text request_line(const struct lt_call *call)
{
    struct lt_value *request = lt_record_new(call->arena);
    lt_record_add(call->arena, request, "key", lt_value_string(call->arena, call->key));
    if (call->method->name)
        lt_record_add(call->arena, request, "method", lt_value_string(call->arena, call->method->name));
    if (lt_exec_folder(call))
        lt_record_add(call->arena, request, "files", lt_value_string(call->arena, lt_exec_folder(call)));
    lt_trace_add_to_record(call->arena, request, lt_trace_next(call->arena, call->trace));
    lt_record_add(call->arena, request, "inputs", lt_exec_inputs(call));
    struct lt_buffer line = {0};
    lt_json_write(&line, request);
    lt_buffer_add_byte(&line, '\n');
    return lt_buffer_finish(&line, call->arena);
}

void lt_resident_start(struct lt_call *call)
{
    struct lt_component *component = call->method->component;
    if (!component->state) {
        struct house *house = component->state = lt_allocate(sizeof *house);
        lt_link_init(&house->residents);
    }
    struct request *request = call->state = LT_NEW(call->arena, struct request);
    request->call = call;
    request->line = request_line(call);
    dispatch(request);
}

void lt_resident_cancel(struct lt_call *call)
{
    struct request *request = call->state;
    if (request->answer.data)
        return;
    lt_fail_cancelled(&call->error);
    if (request->resident) {
        if (!request->resident->has_answered && !is_unread(request))
            call->hold_up = "the program read its first request, so check that it ends its answer with a line break "
                            "and flushes its output";
        kill_resident(request->resident);
        return;
    }
    lt_timer_stop(call->host->loop, &request->delay);
    call->effect = LT_NOT_SENT;
    finish(request);
}

static void dismiss(const struct lt_component *component, struct resident *resident)
{
    lt_link_remove(&resident->link);
    lt_remarks_log(&resident->remarks, component->name, NULL);
    resident->component = NULL;
    lt_process_dismiss(resident->process, TIME_TO_LEAVE);
}

void lt_residents_shrink(struct lt_component *component, int64_t most)
{
    const struct house *house = component->state;
    int64_t count = 0;
    LT_EACH_LINK (link, &house->residents)
        count += !LT_CONTAINER(link, struct resident, link)->is_killed;
    for (struct resident *idle; count > most && (idle = find_idle(house)); count--)
        dismiss(component, idle);
}

void lt_residents_close(struct lt_component *component)
{
    struct house *house = component->state;
    LT_EACH_LINK (link, &house->residents)
        dismiss(component, LT_CONTAINER(link, struct resident, link));
    free(house);
}
