/* `lather call --reliable`. A message's key is its place in the command and its content, so the same command with the
 * same outbox joins what an earlier one has begun or done. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "base/scalar.h"
#include "cli/call.h"
#include "cli/held_lines.h"
#include "cli/lines.h"
#include "cli/progress.h"

enum {
    MOST_BYTES_AHEAD = 32 << 20
};

struct message {
    struct lt_link link;
    struct lt_awaited_call call;
    int64_t line;
};

struct run {
    const struct lt_call_plan *plan;
    const struct lt_invocation *invocation;
    struct lt_reliability reliability;
    struct lt_blocking_sender *sender;
    const char *outbox;
    struct lt_held_lines held;
    struct lt_link messages; /* that are under way */
    int64_t count;
    size_t bytes;
    int64_t recalled;
    int64_t failures;
    int64_t printed;
    bool shows_progress;
    bool is_cut_off;
};

bool lt_call_is_reliable(const struct lt_call_plan *plan)
{
    const struct lt_invocation *invocation = plan->invocation;
    const char *wish = lt_option(invocation, "reliable", NULL);
    if (lt_option(invocation, "outbox", NULL) || lt_option(invocation, "each", NULL) ||
        lt_option(invocation, "window", NULL))
        return true;
    return wish ? !lt_same(wish, "no") : !plan->call.is_dry_run && lt_offer_reliability(plan->call.operation->offer);
}

static bool read_options(struct run *run)
{
    const struct lt_invocation *invocation = run->invocation;
    const struct lt_reliable_version *asked = lt_offer_reliability(run->plan->call.operation->offer);
    const char *name = lt_option(invocation, "reliable", "");
    const char *window = lt_option(invocation, "window", NULL);
    struct lt_reliability *reliability = &run->reliability;
    *reliability = lt_usual_reliability(*name   ? lt_reliable_version_named(name)
                                        : asked ? asked
                                                : lt_reliable_versions[0]);
    run->outbox = lt_option(invocation, "outbox", NULL);
    if (!reliability->version)
        return lt_fail(invocation->error, LT_INVALID_INPUT,
                       "--reliable takes 1.1 or 2005/02; or no, without --outbox, --each and --window");
    if (window && (!lt_parse_integer(lt_text_of(window), &reliability->window) || reliability->window < 1 ||
                   reliability->window > LT_WIDEST_WINDOW))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--window takes a number from 1 to %d", LT_WIDEST_WINDOW);
    if (run->plan->call.is_dry_run || run->plan->call.each_answer)
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--dry-run and --all make no sequence");
    return !lt_option(invocation, "each", NULL) || !lt_option(invocation, "input", NULL) ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "give --each or --input, not both");
}

/* Takes `arena`. On failure, the invocation's error says why. */
static bool start(struct run *run, struct lt_arena *arena, const struct lt_value *input, int64_t line)
{
    struct message *message = LT_NEW(arena, struct message);
    struct lt_soap_call *soap = &message->call.soap;
    struct lt_reliable_call *reliable = &message->call.reliable;
    *soap = run->plan->call;
    soap->arena = soap->error.arena = arena;
    soap->input = input;
    lt_blocking_equip(run->plan->client, &soap->request);
    if (lt_call_add_pairs(run->plan->pairs, soap, &soap->error) &&
        lt_reliable_prepare(reliable, soap, run->plan->contract, run->reliability))
        reliable->key = lt_line_key(&message->call, line);
    if (!reliable->key || !lt_held_lines_check(&run->held, line, reliable->key, &soap->error)) {
        lt_error_copy(run->invocation->error, &soap->error);
        lt_arena_free(arena);
        return false;
    }
    reliable->channel = lt_reliable_channel(reliable, "call");
    reliable->keeps_place = lt_option(run->invocation, "each", NULL) != NULL;
    message->line = line;
    lt_link_add(&run->messages, &message->link);
    run->count++;
    run->bytes += reliable->payload.size;
    lt_blocking_sender_start(run->sender, &message->call);
    return true;
}

/* The caller frees its arena. */
static struct message *await_oldest(struct run *run)
{
    struct message *message = LT_CONTAINER(run->messages.next, struct message, link);
    const struct lt_reliable_call *reliable = &message->call.reliable;
    int64_t timeout = run->plan->call.request.timeout;
    lt_blocking_sender_await(run->sender, &message->call, run->is_cut_off ? 0 : timeout ? timeout : -1);
    lt_link_remove(&message->link);
    run->count--;
    run->bytes -= reliable->payload.size;
    run->recalled += reliable->was_settled;
    if (!run->outbox && !reliable->is_open)
        lt_blocking_sender_forget(run->sender, reliable->key, &(struct lt_error){reliable->arena});
    return message;
}

static const struct lt_value *failure_value(const struct lt_soap_call *call)
{
    struct lt_arena *arena = call->arena;
    struct lt_value *fault = lt_record_new(arena);
    struct lt_value *line = lt_record_new(arena);
    lt_record_add(arena, fault, "code", lt_value_string(arena, call->error.code));
    lt_record_add(arena, fault, "reason", lt_value_string(arena, call->error.reason));
    lt_record_add(arena, fault, "outcome",
                  lt_value_string(arena, call->effect == LT_REJECTED ? "rejected" : "unknown"));
    lt_record_add(arena, fault, "detail", call->detail);
    lt_record_add(arena, line, "fault", fault);
    return line;
}

/* A message that has no outcome cuts the command off. What was read after it is given up, and gets no line. */
static void print_oldest(struct run *run)
{
    if (run->shows_progress && !run->is_cut_off)
        lt_progress_count("making calls", run->printed++, 0);
    struct message *message = await_oldest(run);
    struct lt_soap_call *call = &message->call.soap;
    bool has_outcome = !message->call.reliable.is_open;
    if (!run->is_cut_off && has_outcome)
        puts(lt_json_text(call->arena, call->output ? call->output : failure_value(call)).data);
    if (!run->is_cut_off && !has_outcome) {
        lt_error_set(run->invocation->error, call->error.kind, "stopped at line %ld, with %ld more begun: %s",
                     message->line, run->count, call->error.reason);
        lt_command_fail(run->invocation, LT_EXIT_FAILED);
        run->is_cut_off = true;
    }
    fflush(stdout);
    run->failures += !call->output;
    lt_arena_free(call->arena);
}

static bool start_line(struct run *run, struct lt_text line, int64_t number)
{
    struct lt_error *error = run->invocation->error;
    if (!lt_text_trim(line).size)
        return lt_held_lines_check(&run->held, number, NULL, error);
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *input = lt_json_read(arena, lt_text_copy(arena, line), &lt_default_limits, error);
    if (!input)
        lt_arena_free(arena);
    return input && start(run, arena, input, number);
}

/* Twice the window is under way, so that the store has the next messages when room comes. */
static bool send_lines(struct run *run, struct lt_lines *lines)
{
    struct lt_text line;
    while (!run->is_cut_off) {
        bool is_full = run->count >= 2 * run->reliability.window || run->bytes > MOST_BYTES_AHEAD;
        if (!is_full && lt_lines_next(lines, &line)) {
            if (!start_line(run, line, lines->number)) {
                lt_error_locate(run->invocation->error, "%s:%ld", lines->path, lines->number);
                return false;
            }
        } else if (!is_full && lines->has_ended) {
            break;
        } else if (is_full || (run->count && !poll(&(struct pollfd){lines->descriptor, POLLIN}, 1, 0))) {
            print_oldest(run);
        } else if (!lt_lines_read_more(lines, run->invocation->error)) {
            return false;
        }
    }
    return true;
}

static enum lt_exit send_each(struct run *run, const char *path)
{
    const struct lt_invocation *invocation = run->invocation;
    bool is_stdin = lt_same(path, "-");
    struct lt_lines lines = {is_stdin ? "stdin" : path, is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    run->shows_progress &= lt_progress_suits_results() && !isatty(lines.descriptor);
    bool is_read = lines.descriptor >= 0 ? send_lines(run, &lines)
                                         : lt_fail(invocation->error, LT_INVALID_INPUT, "cannot read %s: %m", path);
    struct lt_error mistake = *invocation->error;
    while (run->count)
        print_oldest(run);
    lt_progress_end();
    lt_lines_free(&lines);
    if (!is_stdin && lines.descriptor >= 0)
        close(lines.descriptor);
    *invocation->error = mistake;
    if (!is_read)
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (run->failures && !run->is_cut_off)
        fprintf(stderr, "lather: %ld of the calls failed\n", run->failures);
    return run->failures ? LT_EXIT_FAILED : LT_EXIT_DONE;
}

static enum lt_exit send_one(struct run *run)
{
    if (!start(run, lt_arena_new(), run->plan->call.input, 1))
        return lt_command_fail(run->invocation, LT_EXIT_USAGE);
    if (run->shows_progress)
        lt_progress_show("waiting for the reply");
    const struct lt_soap_call *call = &await_oldest(run)->call.soap;
    enum lt_exit status = lt_call_report(run->invocation, call);
    fflush(stdout);
    lt_arena_free(call->arena);
    return status;
}

enum lt_exit lt_call_reliably(const struct lt_call_plan *plan)
{
    const struct lt_invocation *invocation = plan->invocation;
    struct run run = {plan, invocation, .shows_progress = !lt_option(invocation, "verbose", NULL)};
    lt_link_init(&run.messages);
    if (!read_options(&run))
        return lt_command_misuse(invocation, "%s", invocation->error->reason);
    run.sender = lt_blocking_sender_new(invocation->arena, plan->client, run.outbox, invocation->error);
    if (!run.sender)
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    const char *each = lt_option(invocation, "each", NULL);
    run.held = (struct lt_held_lines){run.outbox, run.sender->store};
    enum lt_exit status = each ? send_each(&run, each) : send_one(&run);
    lt_held_lines_free(&run.held);
    if (run.recalled)
        fprintf(stderr, "lather: the outbox had the outcome of %ld of the calls, which were not sent again\n",
                run.recalled);
    return status;
}
