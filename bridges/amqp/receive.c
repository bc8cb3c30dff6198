/* From a broker's address to a topic or a task. A message is settled only when its effect is on disk, and its reply is
 * with the broker. Whatever is unsettled when a line ends, the broker delivers again. */
#include "base/convert.h"
#include "base/identity.h"
#include "base/log.h"
#include "base/quantity.h"
#include "bridges/amqp/route.h"
#include "workflow/jobs.h"

enum {
    CREDIT = 256,
    MOST_HELD_BYTES = 16 * 1024 * 1024,
    PAUSE_WHILE_FULL = 100,
};

/* A message that is not settled. It lives in its own arena. */
struct entry {
    struct lt_error error; /* has that arena */
    struct lt_link link;
    struct lt_porter *porter;
    pn_delivery_t *delivery;
    pn_message_t *message;
    size_t size;
    struct lt_event event;
    enum {
        WAITING,
        SUBMITTED,
        REPLYING,
    } stage;

    struct lt_submission submission;
    struct lt_letter letter;
    struct lt_watch watch;
    atomic_bool is_awaited;
    pn_delivery_t *reply;
};

struct receiver {
    struct lt_amqp_line *line;
    struct lt_amqp_route *route;
    const struct lt_quay *quay;
    pn_link_t *link;
    pn_link_t *replies; /* or NULL */
    struct lt_link entries;
    int count;
    size_t held_bytes;
    struct lt_buffer bytes; /* of the message that is coming */
    bool is_too_large;
    int64_t resume_at; /* while there is no room for events or jobs */
};

static void forget(struct receiver *receiver, struct entry *entry)
{
    receiver->count--;
    receiver->held_bytes -= entry->size;
    lt_link_remove(&entry->link);
    lt_proton.pn_message_free(entry->message);
    lt_arena_free(entry->watch.arena);
    lt_arena_free(entry->error.arena);
}

/* With the entry's error, as rejected. */
static void settle(struct receiver *receiver, struct entry *entry)
{
    if (entry->error.kind) {
        pn_condition_t *condition = lt_proton.pn_disposition_condition(lt_proton.pn_delivery_local(entry->delivery));
        lt_proton.pn_condition_set_name(condition, "amqp:invalid-field");
        lt_proton.pn_condition_set_description(condition, entry->error.reason);
        lt_log(LT_WARNING, "%s rejects a message: %s", receiver->route->name, entry->error.reason);
    }
    ++*(entry->error.kind ? &receiver->route->rejects : &receiver->route->messages);
    lt_proton.pn_delivery_update(entry->delivery, entry->error.kind ? PN_REJECTED : PN_ACCEPTED);
    lt_proton.pn_delivery_settle(entry->delivery);
    forget(receiver, entry);
}

static bool prepare_job(const struct receiver *receiver, struct entry *entry)
{
    const struct lt_task *task = receiver->route->plan->task;
    struct lt_arena *arena = entry->error.arena;
    const struct lt_environment *environment = &task->app->environment;
    const struct lt_value *given = lt_view_fields(&(struct lt_event_view){arena, &entry->event, environment});
    if (lt_value_is_null(given) || (given->kind == LT_STRING && !lt_text_trim(given->text).size))
        given = &lt_empty_record;
    struct lt_conversion conversion = {arena, &entry->error, environment->limits,
                                       lt_event_is_xml(&entry->event) ? LT_FROM_XML : LT_FROM_CALLER};
    entry->submission = (struct lt_submission){task, .priority = task->priority};
    if (entry->event.id)
        entry->submission.key =
            lt_digest(arena, lt_text_of(lt_arena_format(arena, "%s\n%s", receiver->route->name, entry->event.id)));
    return lt_convert(&conversion, task->inputs, given, NULL, &entry->submission.inputs);
}

static void admit(struct receiver *receiver, pn_delivery_t *delivery)
{
    const struct lt_environment *environment = &receiver->quay->app->environment;
    struct lt_amqp_route *route = receiver->route;
    struct lt_arena *arena = lt_arena_new();
    struct entry *entry = LT_NEW(arena, struct entry);
    *entry = (struct entry){
        .error.arena = arena,
        .porter = &route->porter,
        .delivery = delivery,
        .message = lt_allocated(lt_proton.pn_message()),
    };
    lt_link_add(&receiver->entries, &entry->link);
    receiver->count++;
    if (receiver->is_too_large)
        lt_error_set(&entry->error, LT_LIMIT_EXCEEDED, "it is larger than limits.event, %s",
                     lt_size_text(arena, environment->limits->event));
    else if (lt_amqp_read(lt_buffer_text(&receiver->bytes), entry->message, environment, &entry->event,
                          &entry->error) &&
             route->plan->task)
        prepare_job(receiver, entry);
    entry->event.topic = route->plan->topic;
    entry->event.publisher = route->name;
    entry->event.origin = route->origin;
    entry->size = receiver->bytes.size + lt_arena_held(arena);
    receiver->held_bytes += entry->size;
    if (entry->error.kind)
        settle(receiver, entry);
}

static void take_bytes(struct receiver *receiver, size_t size)
{
    ssize_t taken = lt_proton.pn_link_recv(receiver->link, lt_buffer_reserve(&receiver->bytes, size), size);
    receiver->bytes.size += taken > 0 ? (size_t)taken : 0;
    receiver->is_too_large |= (int64_t)receiver->bytes.size > receiver->quay->app->environment.limits->event;
    if (receiver->is_too_large)
        receiver->bytes.size = 0;
}

static bool has_room(const struct receiver *receiver)
{
    return receiver->held_bytes < MOST_HELD_BYTES && receiver->count < CREDIT;
}

static void take_messages(struct receiver *receiver)
{
    for (pn_delivery_t *delivery; has_room(receiver) && (delivery = lt_proton.pn_link_current(receiver->link));) {
        bool is_aborted = lt_proton.pn_delivery_aborted(delivery);
        if (!is_aborted)
            take_bytes(receiver, lt_proton.pn_delivery_pending(delivery));
        if (!is_aborted && lt_proton.pn_delivery_partial(delivery))
            return;
        lt_proton.pn_link_advance(receiver->link);
        if (is_aborted)
            lt_proton.pn_delivery_settle(delivery);
        else
            admit(receiver, delivery);
        lt_buffer_free(&receiver->bytes);
        receiver->is_too_large = false;
    }
}

static void pause_intake(struct receiver *receiver)
{
    receiver->resume_at = lt_steady_now() + PAUSE_WHILE_FULL;
}

/* One commit has them all, in their order, up to the first for which the topic has no room. */
static void publish_entries(struct receiver *receiver)
{
    struct lt_unit *unit = lt_unit_new();
    LT_EACH_LINK (link, &receiver->entries) {
        struct entry *entry = LT_CONTAINER(link, struct entry, link);
        struct lt_error error = {unit->arena};
        if (lt_events_publish(receiver->quay->events, unit, &entry->event, &error)) {
            entry->stage = SUBMITTED;
        } else if (error.kind == LT_UNAVAILABLE) {
            pause_intake(receiver);
            break;
        } else {
            lt_error_copy(&entry->error, &error);
            settle(receiver, entry);
        }
    }
    bool is_committed = unit->first && lt_quay_commit(receiver->quay, unit, &(struct lt_error){unit->arena});
    if (unit->first && !is_committed)
        pause_intake(receiver);
    lt_unit_free(unit);
    LT_EACH_LINK (link, &receiver->entries) {
        struct entry *entry = LT_CONTAINER(link, struct entry, link);
        if (entry->stage == SUBMITTED && is_committed)
            settle(receiver, entry);
        else
            entry->stage = WAITING;
    }
}

static void watched(struct lt_watch *watch)
{
    struct entry *entry = LT_CONTAINER(watch, struct entry, watch);
    struct lt_porter *porter = entry->porter;
    entry->is_awaited = false;
    lt_porter_ring(porter);
}

static void submit(struct lt_letter *letter)
{
    struct entry *entry = LT_CONTAINER(letter, struct entry, letter);
    lt_jobs_submit(entry->porter->quay->jobs, &entry->submission, &entry->watch);
}

static void start_job(struct receiver *receiver, struct entry *entry)
{
    lt_arena_free(entry->watch.arena);
    entry->watch =
        (struct lt_watch){lt_arena_new(), receiver->quay->loop, receiver->replies ? LT_FOR_EVER : 0, watched};
    entry->stage = SUBMITTED;
    entry->is_awaited = true;
    lt_loop_post(receiver->quay->loop, &entry->letter, submit);
}

static void follow_job(struct receiver *receiver, struct entry *entry)
{
    const struct lt_watch *watch = &entry->watch;
    bool has_ended = watch->job.state != LT_JOB_QUEUED && watch->job.state != LT_JOB_RUNNING;
    if (watch->error.kind == LT_UNAVAILABLE || watch->error.kind == LT_INTERNAL ||
        (!watch->error.kind && receiver->replies && !has_ended)) {
        entry->stage = WAITING;
        pause_intake(receiver);
    } else if (watch->error.kind || !receiver->replies) {
        if (watch->error.kind)
            lt_error_copy(&entry->error, &watch->error);
        settle(receiver, entry);
    } else {
        entry->stage = REPLYING;
        entry->reply = lt_amqp_line_send(receiver->line, receiver->replies,
                                         lt_amqp_of_job(watch->arena, &watch->job, entry->message));
    }
}

static void advance_jobs(struct receiver *receiver)
{
    LT_EACH_LINK (link, &receiver->entries) {
        struct entry *entry = LT_CONTAINER(link, struct entry, link);
        if (entry->stage == WAITING && !receiver->resume_at)
            start_job(receiver, entry);
        else if (entry->stage == SUBMITTED && !entry->is_awaited)
            follow_job(receiver, entry);
        else if (entry->stage == REPLYING && lt_amqp_line_is_accepted(receiver->line, entry->reply))
            settle(receiver, entry);
    }
}

static void abandon_watches(void *receiver)
{
    LT_EACH_LINK (link, &((struct receiver *)receiver)->entries) {
        struct entry *entry = LT_CONTAINER(link, struct entry, link);
        if (entry->is_awaited)
            lt_watch_abandon(&entry->watch);
    }
}

static void let_go(struct receiver *receiver)
{
    if (receiver->replies)
        lt_loop_call(receiver->quay->loop, abandon_watches, receiver);
    LT_EACH_LINK (link, &receiver->entries) {
        struct entry *entry = LT_CONTAINER(link, struct entry, link);
        while (entry->is_awaited)
            lt_porter_wait(entry->porter, -1, -1, 0);
        /* So that a stop repeats no job of a message without an id. */
        if (entry->stage == SUBMITTED && !receiver->replies && !entry->watch.error.kind)
            settle(receiver, entry);
        else
            forget(receiver, entry);
    }
    lt_buffer_free(&receiver->bytes);
}

/* Returns how long there is nothing to do, unless the broker speaks or the bell rings. */
static int64_t work(struct receiver *receiver)
{
    take_messages(receiver);
    bool was_full = !has_room(receiver);
    if (receiver->resume_at <= lt_steady_now())
        receiver->resume_at = 0;
    if (receiver->route->plan->task)
        advance_jobs(receiver);
    else if (receiver->count && !receiver->resume_at)
        publish_entries(receiver);
    int more = CREDIT - receiver->count - lt_proton.pn_link_credit(receiver->link);
    if (more > 0)
        lt_proton.pn_link_flow(receiver->link, more);
    return was_full && has_room(receiver) ? 0 : receiver->resume_at ? PAUSE_WHILE_FULL : -1;
}

void lt_amqp_route_receive(struct lt_amqp_line *line)
{
    struct lt_amqp_route *route = line->route;
    struct receiver receiver = {line, route, route->porter.quay};
    lt_link_init(&receiver.entries);
    if ((route->plan->reply_address &&
         !(receiver.replies = lt_amqp_line_attach(line, true, route->plan->reply_address))) ||
        !(receiver.link = lt_amqp_line_attach(line, false, route->plan->address)))
        return;
    lt_amqp_route_note_up(route);
    while (lt_amqp_line_turn(line, work(&receiver)))
        continue;
    let_go(&receiver);
}
