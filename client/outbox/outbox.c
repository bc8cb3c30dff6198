/* The outbox's stored messages. One commit at a time reports the attempts that have ended, and claims what is due. */
#include "base/backoff.h"
#include "base/identity.h"
#include "base/log_format.h"
#include "client/http/status.h"
#include "client/outbox/parts.h"
#include "message/html.h"
#include "message/make_connection.h"
#include "message/reliable/headers.h"

enum {
    MOST_ATTEMPTS = 1024,
    MOST_FOR_SILENT_PEERS = 256,
    MOST_PER_PEER = 8,
    MOST_BYTES = 256 << 20,
    MOST_BYTES_PER_PEER = 8 << 20,
    BAD_REQUEST = 400,
    GONE = 410,
    SERVER_ERROR = 500,
};

/* In milliseconds. */
enum {
    FIRST_PAUSE = 100,
    PAUSE_FOR_STORE = 1000,
    LEASE_MARGIN = 30000,
    LONGEST_SLEEP = 60000, /* the time of day may jump */
};

static void claim(struct lt_outbox *outbox);

static int64_t pause_after(const struct lt_outbox *outbox, int64_t failures)
{
    int64_t pause = lt_backoff(FIRST_PAUSE, failures, outbox->setup.client.limits->retry_time);
    return pause - lt_random() % (pause / 4 + 1);
}

/* Adds what the answer says of the message's sequence. */
static void heed_acknowledgements(struct lt_outbox_attempt *attempt, struct lt_unit *unit)
{
    struct lt_exchange *exchange = attempt->post->exchange;
    const char *sequence = attempt->message.sequence;
    if (exchange->error.kind || exchange->in.doubt || !exchange->in.envelope.body)
        return;
    const struct lt_reliable_headers *headers =
        lt_reliable_headers_read(exchange->arena, &exchange->in.envelope, &(struct lt_error){exchange->arena});
    for (size_t i = 0; headers && i < headers->acknowledgement_count; i++)
        if (lt_same(headers->acknowledgements[i].id, sequence))
            lt_outbox_settle(unit, sequence, &headers->acknowledgements[i].received);
    struct lt_received_fault fault;
    if (!headers || !lt_fault_read(exchange->arena, &exchange->in.envelope, &fault))
        return;
    const char *code = headers->fault_code ? headers->fault_code : fault.subcode ? fault.subcode : fault.code;
    if (lt_same(code, "UnknownSequence") || lt_same(code, "SequenceTerminated"))
        lt_outbox_settle(unit, sequence, NULL);
}

/* WS-Security 1.1 §12. Such a fault is about our keys or clock, and so may pass. */
static bool is_of_security(const char *subcode)
{
    static const char *const codes[] = {
        "UnsupportedSecurityToken", "UnsupportedAlgorithm", "InvalidSecurity",          "InvalidSecurityToken",
        "FailedAuthentication",     "FailedCheck",          "SecurityTokenUnavailable", "MessageExpired",
    };
    for (size_t i = 0; i < LT_COUNT(codes); i++)
        if (lt_same(subcode, codes[i]))
            return true;
    return false;
}

/* Whether another attempt would be refused alike. */
static bool is_refused(const struct lt_outbox_attempt *attempt)
{
    struct lt_exchange *exchange = attempt->post->exchange;
    const struct lt_envelope *envelope = &exchange->in.envelope;
    int status = exchange->in.wire.status;
    struct lt_received_fault fault;
    if (!attempt->message.operation || !envelope->body || exchange->in.doubt ||
        (status != BAD_REQUEST && status != SERVER_ERROR && !lt_status_is_success(status)) ||
        !lt_fault_read(exchange->arena, envelope, &fault))
        return false;
    if (is_of_security(fault.subcode) ||
        !(lt_text_starts_with(lt_text_of(fault.code), envelope->version->sender_code) ||
          lt_same(fault.code, "MustUnderstand")))
        return false;
    lt_log_traced(
        attempt->message.trace, LT_WARNING, "a queued %s of %s is given up: the service refused it with %s",
        attempt->message.operation, attempt->message.service,
        lt_quote(exchange->arena, lt_text_of(lt_http_mask(&attempt->post->http, exchange->arena, fault.reason))));
    return true;
}

/* A service may send its fault with 200, and so does a portal its page for logging in. */
static bool is_taken(const struct lt_outbox_attempt *attempt)
{
    struct lt_exchange *exchange = attempt->post->exchange;
    const struct lt_inbound *in = &exchange->in;
    if (!lt_status_is_success(in->wire.status))
        return false;
    return !attempt->message.operation ||
           !(in->envelope.body ? lt_fault_read(exchange->arena, &in->envelope, &(struct lt_received_fault){0})
                               : lt_html_page_words(exchange->arena, lt_buffer_text(&in->wire.body)) != NULL);
}

static void log_failure(const struct lt_outbox_attempt *attempt)
{
    const struct lt_exchange *exchange = attempt->post->exchange;
    int status = exchange->in.wire.status;
    bool is_first = !attempt->stored.attempts && !attempt->stored.peer_failures;
    if (status == GONE)
        lt_log_traced(attempt->message.trace, LT_WARNING, "a message for %s is given up: it answered 410",
                      attempt->stored.peer);
    else if (is_first && !is_taken(attempt) && attempt->outbox->is_running)
        lt_log_traced(attempt->message.trace, LT_WARNING, "a message for %s will be tried again: %s",
                      attempt->stored.peer,
                      status ? lt_arena_format(exchange->arena, "it answered %d", status) : exchange->error.reason);
}

static void count_attempt(struct lt_outbox *outbox, const struct lt_stored_outgoing *stored, int64_t change)
{
    outbox->claimed += change;
    outbox->claimed_for_silent += stored->peer_failures ? change : 0;
    outbox->claimed_bytes += change * (int64_t)stored->content.size;
}

static void on_attempt_done(struct lt_outbox_attempt *attempt)
{
    struct lt_outbox *outbox = attempt->outbox;
    const struct lt_stored_outgoing *stored = &attempt->stored;
    const struct lt_wire *answer = &attempt->post->exchange->in.wire;
    int64_t now = lt_clock_now(outbox->setup.clock);
    int64_t pause = pause_after(outbox, stored->attempts);
    int64_t asked = lt_status_retry_after(answer, now);
    bool is_given_up = is_refused(attempt);
    bool is_over = is_given_up || answer->status == GONE || (is_taken(attempt) && !attempt->message.sequence);
    bool is_silent = !answer->status && attempt->post->http.origin && outbox->is_running;

    struct lt_unit *unit = lt_unit_in(&outbox->reports);
    struct lt_outbox_report *report = LT_ADD(unit, LT_OUTBOX_REPORT, struct lt_outbox_report);
    report->id = stored->id;
    report->peer = lt_arena_string(unit->arena, stored->peer);
    report->due_at = is_over ? 0 : now + (asked > pause ? asked : pause);
    report->quiet_until = is_silent ? now + pause_after(outbox, stored->peer_failures) : 0;
    if (attempt->message.sequence)
        heed_acknowledgements(attempt, unit);
    if (!is_given_up)
        log_failure(attempt);
    count_attempt(outbox, stored, -1);
    claim(outbox);
}

static void on_due(struct lt_timer *timer)
{
    claim(LT_CONTAINER(timer, struct lt_outbox, timer));
}

static void start_attempts(struct lt_outbox *outbox, const struct lt_outbox_claim *claimed)
{
    if (claimed->expired)
        lt_log(LT_WARNING, "the outbox gave up %ld of its messages, which nobody took in time", claimed->expired);
    for (size_t i = 0; i < claimed->count; i++) {
        count_attempt(outbox, &claimed->messages[i], 1);
        lt_outbox_attempt(
            &(struct lt_outbox_attempt){.outbox = outbox, .done = on_attempt_done, .stored = claimed->messages[i]});
    }
    int64_t delay = claimed->next_at - lt_clock_now(outbox->setup.clock);
    delay = delay < 0 ? 0 : delay < LONGEST_SLEEP ? delay : LONGEST_SLEEP;
    if (claimed->next_at)
        lt_timer_start(outbox->setup.client.loop, &outbox->timer, delay, on_due);
}

/* Reports that are lost with a failed commit cost a repeat, when the claims on their messages run out. */
static void on_claimed(struct lt_unit *unit)
{
    struct lt_outbox *outbox = unit->owner;
    if (outbox->is_running && unit->outcome == LT_COMMITTED)
        start_attempts(outbox, (const struct lt_outbox_claim *)unit->last);
    else if (outbox->is_running)
        lt_timer_start(outbox->setup.client.loop, &outbox->timer, PAUSE_FOR_STORE, on_due);
    lt_unit_free(unit);
    outbox->is_claiming = false;
    if (outbox->wants_claim)
        claim(outbox);
    lt_outbox_check_stopped(outbox);
}

static void claim(struct lt_outbox *outbox)
{
    outbox->wants_claim = outbox->is_claiming;
    if (outbox->is_claiming || (!outbox->is_running && !outbox->reports))
        return;
    struct lt_unit *unit = lt_unit_take(&outbox->reports);
    if (outbox->is_running) {
        struct lt_outbox_claim *due = LT_ADD(unit, LT_OUTBOX_CLAIM, struct lt_outbox_claim);
        due->now = lt_clock_now(outbox->setup.clock);
        due->held_until = due->now + outbox->setup.client.limits->delivery_time + LEASE_MARGIN;
        due->most = MOST_ATTEMPTS - outbox->claimed;
        due->most_for_silent = MOST_FOR_SILENT_PEERS - outbox->claimed_for_silent;
        due->most_bytes = MOST_BYTES - outbox->claimed_bytes;
        due->most_per_peer = MOST_PER_PEER;
        due->most_bytes_per_peer = MOST_BYTES_PER_PEER;
    }
    outbox->is_claiming = true;
    lt_timer_stop(outbox->setup.client.loop, &outbox->timer);
    lt_store_submit(outbox->setup.store, unit, outbox->setup.client.loop, on_claimed, outbox);
}

static void on_woken(struct lt_letter *letter)
{
    struct lt_outbox *outbox = LT_CONTAINER(letter, struct lt_outbox, wake_letter);
    pthread_mutex_lock(&outbox->lock);
    outbox->is_waking = false;
    pthread_mutex_unlock(&outbox->lock);
    claim(outbox);
}

void lt_outbox_wake(struct lt_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    if (outbox->is_running && !outbox->is_waking) {
        outbox->is_waking = true;
        lt_loop_post(outbox->setup.client.loop, &outbox->wake_letter, on_woken);
    }
    pthread_mutex_unlock(&outbox->lock);
}

static void wake(struct lt_operation *operation)
{
    lt_outbox_wake(operation->context);
}

void lt_outbox_add(struct lt_outbox *outbox, struct lt_unit *unit, const struct lt_outgoing *message)
{
    struct lt_arena *arena = unit->arena;
    int64_t now = lt_clock_now(outbox->setup.clock);
    bool is_fetched = lt_is_fetched_address(message->url);
    struct lt_outbox_add *add = LT_ADD(unit, LT_OUTBOX_ADD, struct lt_outbox_add);
    add->operation.committed = wake;
    add->operation.context = outbox;
    add->peer = is_fetched ? lt_arena_string(arena, message->url) : lt_outbox_peer(arena, message->url);
    add->caller = lt_arena_string(arena, message->caller);
    add->sequence = lt_arena_string(arena, message->sequence);
    add->number = message->number;
    add->due_at = is_fetched ? 0 : now;
    add->expires_at = message->expires_at ? message->expires_at : now + outbox->setup.client.limits->reply_time;
    add->owner = lt_arena_string(arena, message->owner);
    add->key = lt_arena_string(arena, message->message_id);
    add->feeder = lt_arena_string(arena, message->feeder);
    add->content = lt_outgoing_pack(arena, message);
}

struct lt_operation *lt_outbox_check_room(struct lt_outbox *outbox, struct lt_unit *unit, const char *caller)
{
    struct lt_outbox_check *check = LT_ADD(unit, LT_OUTBOX_CHECK, struct lt_outbox_check);
    check->caller = lt_arena_string(unit->arena, caller);
    check->most = outbox->setup.client.limits->outbox;
    check->most_of_caller = outbox->setup.client.limits->outbox_per_caller;
    return &check->operation;
}

void lt_outbox_settle(struct lt_unit *unit, const char *sequence, const struct lt_ranges *numbers)
{
    static const struct lt_range all = {0, INT64_MAX};
    struct lt_outbox_settle *settle = LT_ADD(unit, LT_OUTBOX_SETTLE, struct lt_outbox_settle);
    settle->sequence = lt_arena_string(unit->arena, sequence);
    settle->range_count = numbers ? numbers->count : 1;
    struct lt_range *ranges = LT_NEW_ARRAY(unit->arena, struct lt_range, settle->range_count + 1);
    for (size_t i = 0; i < settle->range_count; i++)
        ranges[i] = numbers ? numbers->items[i] : all;
    settle->ranges = ranges;
}

static void set_running(struct lt_outbox *outbox, bool is_running)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->is_running = is_running;
    pthread_mutex_unlock(&outbox->lock);
}

static void start(void *outbox)
{
    set_running(outbox, true);
    claim(outbox);
}

void lt_outbox_start(struct lt_outbox *outbox)
{
    lt_loop_call(outbox->setup.client.loop, start, outbox);
}

void lt_outbox_check_stopped(struct lt_outbox *outbox)
{
    if (outbox->is_running || !outbox->stopped || outbox->is_claiming || !lt_link_is_empty(&outbox->attempts))
        return;
    sem_t *stopped = outbox->stopped;
    outbox->stopped = NULL;
    sem_post(stopped);
}

struct errand {
    struct lt_outbox *outbox;
    const struct lt_tls_client *tls;
    sem_t stopped;
};

static void stop(void *argument)
{
    struct errand *errand = argument;
    struct lt_outbox *outbox = errand->outbox;
    set_running(outbox, false);
    lt_timer_stop(outbox->setup.client.loop, &outbox->timer);
    LT_EACH_LINK (link, &outbox->attempts)
        lt_exchange_interrupt(LT_CONTAINER(link, struct lt_outbox_attempt, link)->post->exchange, LT_SERVER_STOPPING);
    outbox->stopped = &errand->stopped;
    lt_outbox_check_stopped(outbox);
}

void lt_outbox_stop(struct lt_outbox *outbox)
{
    struct errand errand = {outbox};
    sem_init(&errand.stopped, 0, 0);
    lt_loop_call(outbox->setup.client.loop, stop, &errand);
    while (sem_wait(&errand.stopped) != 0)
        continue;
    sem_destroy(&errand.stopped);
}

static void set_tls(void *argument)
{
    const struct errand *errand = argument;
    struct lt_outbox *outbox = errand->outbox;
    lt_arena_free(outbox->tls_arena);
    outbox->tls_arena = lt_arena_new();
    outbox->tls = lt_tls_client_copy(outbox->tls_arena, errand->tls);
}

void lt_outbox_set_tls(struct lt_outbox *outbox, const struct lt_tls_client *tls)
{
    lt_loop_call(outbox->setup.client.loop, set_tls, &(struct errand){outbox, tls});
}

static void free_outbox(void *argument)
{
    struct lt_outbox *outbox = argument;
    lt_arena_free(outbox->tls_arena);
    lt_table_free(&outbox->passing);
    pthread_mutex_destroy(&outbox->lock);
}

struct lt_outbox *lt_outbox_new(struct lt_arena *arena, const struct lt_outbox_setup *setup)
{
    struct lt_outbox *outbox = LT_NEW(arena, struct lt_outbox);
    outbox->setup = *setup;
    lt_link_init(&outbox->attempts);
    pthread_mutex_init(&outbox->lock, NULL);
    lt_arena_on_free(arena, free_outbox, outbox);
    return outbox;
}
