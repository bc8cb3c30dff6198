#include "handlers/log/log.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/blob.h"
#include "handlers/log/record.h"
#include "message/policy.h"

struct lt_message_log {
    struct lt_message_log_setup setup;
    struct lt_journal *journal;
    pthread_mutex_t lock; /* to hold or to replace the rules */
    _Atomic(struct lt_log_rules *) rules;
};

/* The outer handler's slot. */
struct watch {
    struct lt_message_log *log;
    struct lt_exchange *exchange;
    struct lt_log_record *record; /* NULL once the journal has it */
};

struct lt_message_log *lt_message_log_new(const struct lt_message_log_setup *setup)
{
    struct lt_message_log *log = lt_allocate(sizeof *log);
    log->setup = *setup;
    log->journal = lt_journal_new(setup->path);
    pthread_mutex_init(&log->lock, NULL);
    return log;
}

void lt_message_log_free(struct lt_message_log *log)
{
    lt_journal_free(log->journal);
    lt_log_rules_let_go(log->rules);
    pthread_mutex_destroy(&log->lock);
    free(log);
}

struct lt_log_rules *lt_message_log_swap_rules(struct lt_message_log *log, struct lt_log_rules *rules)
{
    pthread_mutex_lock(&log->lock);
    struct lt_log_rules *earlier = atomic_exchange(&log->rules, lt_log_rules_hold(rules));
    pthread_mutex_unlock(&log->lock);
    return earlier;
}

struct lt_log_rules *lt_message_log_hold_rules(struct lt_message_log *log)
{
    pthread_mutex_lock(&log->lock);
    struct lt_log_rules *rules = lt_log_rules_hold(log->rules);
    pthread_mutex_unlock(&log->lock);
    return rules;
}

static void add_fact(struct lt_log_record *record, const char *name, const char *text)
{
    if (text)
        lt_record_add(record->draft.arena, record->facts, name, lt_value_string(record->draft.arena, text));
}

static void add_number(struct lt_log_record *record, const char *name, int64_t number)
{
    lt_record_add(record->draft.arena, record->facts, name, lt_value_long(record->draft.arena, number));
}

static void copy_body(struct lt_log_record *record, struct lt_logged_message *message, const struct lt_buffer *body)
{
    struct lt_arena *arena = record->draft.arena;
    struct lt_text text = body->size <= LT_LARGEST_LOGGED ? lt_buffer_text(body) : LT_TEXT("");
    message->body = lt_text_without_blobs(arena, lt_text_copy(arena, text));
}

static void copy_message(struct lt_log_record *record, struct lt_logged_message *message, const struct lt_wire *wire)
{
    struct lt_arena *arena = record->draft.arena;
    size_t size = (size_t)lt_spliced_size(lt_buffer_text(&wire->body), wire->splices);
    *message = (struct lt_logged_message){.exists = true, .size = size};
    for (size_t i = 0; i < wire->field_count; i++)
        if (wire->fields[i].value)
            lt_wire_add(arena, &message->head, lt_arena_string(arena, wire->fields[i].name),
                        lt_arena_string(arena, wire->fields[i].value));
    copy_body(record, message, &wire->body);
}

static void copy_outbound(struct lt_log_record *record, struct lt_logged_message *message,
                          const struct lt_exchange *exchange)
{
    const struct lt_outbound *out = &exchange->out;
    struct lt_arena *arena = record->draft.arena;
    copy_message(record, message, &out->wire);
    if (out->root.size)
        copy_body(record, message, &(struct lt_buffer){(char *)out->root.data, out->root.size});
    if (out->content_type)
        lt_wire_add(arena, &message->head, "Content-Type", lt_arena_string(arena, out->content_type));
    if (!record->rules->shows_decrypted || !out->is_sealed || !message->body.size)
        return;
    const struct lt_policy *policy = exchange->policy;
    if (!((exchange->is_client ? policy->requirements : policy->reply_requirements) & LT_REQUIRE_ENCRYPTION))
        return;
    struct lt_buffer plain = {0};
    lt_envelope_write(&plain, exchange->soap, lt_buffer_text(&out->blocks), lt_buffer_text(&out->payload));
    copy_body(record, message, &plain);
    message->is_decrypted = true;
    lt_buffer_free(&plain);
}

static void hand_over(void *self)
{
    struct watch *watch = self;
    struct lt_log_record *record = watch->record;
    const struct lt_exchange *exchange = watch->exchange;
    if (!record)
        return;
    int status = exchange->is_client ? exchange->in.wire.status : exchange->out.wire.status;
    add_fact(record, "caller", exchange->caller.name);
    if (status)
        add_number(record, "status", status);
    add_number(record, "milliseconds", lt_clock_now(watch->log->setup.clock) - record->began_at);
    /* A task's own code may repeat its inputs. */
    add_fact(record, "fault",
             !exchange->error.kind                    ? NULL
             : exchange->error.kind == LT_TASK_FAILED ? "TaskFailed"
                                                      : exchange->error.code);
    add_fact(record, "fault_id", exchange->fault.id);
    add_fact(record, "job", exchange->fault.job);
    watch->record = NULL;
    lt_journal_add_draft(watch->log->journal, &record->draft);
}

/* NULL while the log is off. A client's exchange that gets no reply passes no handler again, so its end is its arena's.
 */
static struct lt_log_record *begin(struct lt_message_log *log, struct lt_exchange *exchange)
{
    if (!atomic_load_explicit(&log->rules, memory_order_relaxed))
        return NULL;
    struct lt_log_rules *rules = lt_message_log_hold_rules(log);
    if (!rules)
        return NULL;
    struct lt_arena *arena = lt_arena_new();
    struct lt_log_record *record = LT_NEW(arena, struct lt_log_record);
    *record = (struct lt_log_record){{arena, lt_log_record_finish},
                                     rules,
                                     log->setup.limits,
                                     .began_at = lt_clock_now(log->setup.clock),
                                     .facts = lt_record_new(arena)};
    lt_arena_on_free(arena, lt_log_rules_let_go, rules);
    struct watch *watch = *lt_exchange_slot(exchange) = LT_NEW(exchange->arena, struct watch);
    *watch = (struct watch){log, exchange, record};
    lt_arena_on_free(exchange->arena, hand_over, watch);
    add_fact(record, "role", exchange->is_client ? "client" : "server");
    return record;
}

/* A kept request was logged when it came, and what was kept of it is decrypted. */
static void note_request(struct lt_message_log *log, struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    struct lt_log_record *record = exchange->kept ? NULL : begin(log, exchange);
    if (!record)
        return;
    add_fact(record, "peer", log->setup.host(log->setup.server, exchange));
    add_fact(record, "method", wire->method);
    add_fact(record, "path", wire->path);
    record->query = lt_arena_string(record->draft.arena, wire->query);
    copy_message(record, &record->request, wire);
    if (exchange->endpoint->takes_frames)
        record->request.body = LT_TEXT("-");
}

/* A URL may have a login before its host. */
static void note_call(struct lt_message_log *log, struct lt_exchange *exchange)
{
    struct lt_log_record *record = exchange->secrets ? begin(log, exchange) : NULL;
    if (!record)
        return;
    struct lt_arena *arena = record->draft.arena;
    const char *url = exchange->out.wire.path;
    const char *host = strstr(url, "//") ? strstr(url, "//") + strlen("//") : url;
    const char *path = host + strcspn(host, "/?");
    const char *login_end = memrchr(host, '@', (size_t)(path - host));
    host = login_end ? login_end + 1 : host;
    add_fact(record, "peer", lt_arena_copy(arena, host, (size_t)(path - host)));
    add_fact(record, "path", lt_arena_copy(arena, path, strcspn(path, "?")));
    record->query = strchr(path, '?') ? lt_arena_string(arena, strchr(path, '?') + 1) : NULL;
    record->secrets = lt_value_copy(arena, exchange->secrets);
    copy_outbound(record, &record->request, exchange);
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    const struct watch *watch = *lt_exchange_slot(exchange);
    if (!exchange->is_client)
        note_request(self, exchange);
    else if (watch)
        copy_message(watch->record, &watch->record->reply, &exchange->in.wire);
    return LT_NEXT;
}

static void unfold_frames(struct lt_log_record *record, const struct lt_inbound *in)
{
    struct lt_buffer envelope = {0};
    in->write_envelope(in->frames, &envelope, LT_LARGEST_LOGGED);
    copy_body(record, &record->request, &envelope);
    lt_buffer_free(&envelope);
}

static enum lt_move send_message(void *self, struct lt_exchange *exchange)
{
    struct watch *watch = *lt_exchange_slot(exchange);
    if (exchange->is_client) {
        note_call(self, exchange);
    } else if (watch && watch->record) {
        if (exchange->in.write_envelope)
            unfold_frames(watch->record, &exchange->in);
        copy_outbound(watch->record, &watch->record->reply, exchange);
        hand_over(watch);
    }
    return LT_NEXT;
}

/* The inner handler: by now the message has been decrypted. */
static enum lt_move receive_opened(void *self, struct lt_exchange *exchange)
{
    (void)self;
    const struct watch *watch = lt_exchange_slot_of(exchange, LT_PHASE_LOG);
    if (!watch)
        return LT_NEXT;
    const struct lt_inbound *in = &exchange->in;
    struct lt_log_record *record = watch->record;
    struct lt_logged_message *message = exchange->is_client ? &record->reply : &record->request;
    if (lt_is_packaged(in->packaging)) {
        message->size = in->wire.body.size;
        copy_body(record, message, &in->wire.body);
    }
    if (!record->rules->shows_decrypted || !in->document || !lt_policy_has_keys(exchange->policy) || in->doubt ||
        !memmem(message->body.data, message->body.size, "CipherData", strlen("CipherData")))
        return LT_NEXT;
    struct lt_buffer plain = {0};
    lt_xml_write_element(&plain, xmlDocGetRootElement(in->document));
    copy_body(record, message, &plain);
    message->is_decrypted = true;
    lt_buffer_free(&plain);
    return LT_NEXT;
}

void lt_message_log_join(struct lt_message_log *log, struct lt_chain *chain)
{
    lt_chain_add(chain, (struct lt_handler){LT_PHASE_LOG, log, NULL, receive, send_message, send_message});
    lt_chain_add(chain, (struct lt_handler){LT_PHASE_SECURITY, .on_inbound = receive_opened});
}
