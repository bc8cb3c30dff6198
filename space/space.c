#include "space/space.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/pack.h"
#include "eventing/events.h"
#include "space/state.h"

enum {
    LONGEST_NAME = 128,
    RECEIPT_DIGITS = 16, /* for each of its two numbers */
};

struct announced_write {
    struct lt_tuple_write write;
    uint64_t ticket;
};

struct announced_settlement {
    struct lt_tuple_settle settle;
    uint64_t ticket;
};

struct lt_space *lt_space_new(const struct lt_space_setup *setup)
{
    struct lt_space *space = lt_allocate(sizeof *space);
    space->setup = *setup;
    space->line = lt_line_new(setup->environment);
    space->keeper = lt_keeper_new(&space->setup, space->line);
    return space;
}

void lt_space_free(struct lt_space *space)
{
    lt_keeper_free(space->keeper);
    lt_line_free(space->line);
    free(space);
}

const struct lt_space_setup *lt_space_setup(const struct lt_space *space)
{
    return &space->setup;
}

bool lt_space_check_name(const char *name, struct lt_error *error)
{
    size_t length = 0;
    while (lt_is_letter(name[length]) || lt_is_digit(name[length]) || (name[length] && strchr("_-./:", name[length])))
        length++;
    return (length && length <= LONGEST_NAME && !name[length]) ||
           lt_fail(error, LT_INVALID_INPUT, "%s cannot name a space; use 1 to %d letters, digits and _ - . / :",
                   lt_quote(error->arena, lt_text_of(name)), LONGEST_NAME);
}

bool lt_space_check_lease(const char *name, int64_t milliseconds, struct lt_error *error)
{
    return (milliseconds > 0 && milliseconds <= LT_LONGEST_LEASE) ||
           lt_fail(error, LT_INVALID_INPUT, "%s is %" PRId64 " ms, and must be from 1 ms to 100 years", name,
                   milliseconds);
}

struct lt_lease lt_space_node_lease(struct lt_space *space)
{
    return lt_keeper_lease(space->keeper);
}

struct lt_lease lt_space_lease(struct lt_space *space, int64_t hold_time)
{
    if (!hold_time)
        return lt_space_node_lease(space);
    return (struct lt_lease){.ready_at = lt_space_now(space) + hold_time, .token = lt_random()};
}

void lt_space_expect(struct lt_space *space, int64_t due)
{
    lt_keeper_expect(space->keeper, due);
}

void lt_space_hear_of_key(struct lt_space *space, int64_t key)
{
    lt_line_rouse(space->line, &key);
}

void lt_space_look_again(struct lt_space *space)
{
    lt_line_rouse(space->line, NULL);
    lt_keeper_expect(space->keeper, 0);
}

int64_t lt_space_waiting(struct lt_space *space)
{
    return lt_line_length(space->line);
}

static void announce_write(struct lt_operation *operation)
{
    const struct announced_write *announced = (const struct announced_write *)operation;
    struct lt_space *space = operation->context;
    struct lt_stored_tuple tuple = announced->write.tuple;
    tuple.id = announced->write.id;
    lt_line_offer(space->line, &tuple, announced->ticket);
}

struct lt_tuple_write *lt_space_put(struct lt_space *space, struct lt_unit *unit, const struct lt_stored_tuple *tuple)
{
    struct announced_write *announced = LT_ADD(unit, LT_TUPLE_WRITE, struct announced_write);
    announced->write.operation.committed = announce_write;
    announced->write.operation.context = space;
    announced->write.tuple = *tuple;
    announced->ticket = lt_line_ticket(space->line);
    return &announced->write;
}

static bool check_tuple(const struct lt_new_tuple *tuple, struct lt_error *error)
{
    if (tuple->priority < INT32_MIN || tuple->priority > INT32_MAX)
        return lt_fail(error, LT_INVALID_INPUT, "the priority is %" PRId64 ", and must be from %d to %d",
                       tuple->priority, INT32_MIN, INT32_MAX);
    return lt_fields_check(tuple->fields, error) &&
           (!tuple->lifetime || lt_space_check_lease("the tuple's lifetime", tuple->lifetime, error));
}

/* A name such as `a//b` makes no topic as it stands, so then its slashes and dots are escaped as in a URL. */
static const char *topic_of(struct lt_arena *arena, const char *name)
{
    const char *topic = lt_arena_format(arena, LT_SPACE_TOPICS "%s", name);
    if (lt_topic_check(topic, &(struct lt_error){.arena = arena}))
        return topic;
    struct lt_buffer escaped = {0};
    lt_buffer_add_string(&escaped, LT_SPACE_TOPICS);
    for (; *name; name++)
        lt_buffer_format(&escaped, *name == '/' || *name == '.' ? "%%%02X" : "%c", *name);
    return lt_buffer_finish(&escaped, arena).data;
}

/* A subscriber must not make a write fail, so a tuple that is too large for an event is announced without fields. */
static void publish_write(struct lt_events *events, struct lt_unit *unit, const struct lt_new_tuple *tuple)
{
    struct lt_arena *arena = unit->arena;
    struct lt_error error = {.arena = arena};
    struct lt_value *body = lt_record_new(arena);
    lt_record_add(arena, body, "space", lt_value_string(arena, tuple->space));
    lt_record_add(arena, body, "priority", lt_value_long(arena, tuple->priority));
    lt_record_add(arena, body, "fields", tuple->fields);
    struct lt_event event = {topic_of(arena, tuple->space), body};
    if (lt_events_publish(events, unit, &event, &error))
        return;
    lt_record_set(arena, body, "fields", NULL);
    if (!lt_events_publish(events, unit, &event, &error))
        lt_log(LT_WARNING, "a write to the space %s has no event: %s", tuple->space, error.reason);
}

struct lt_tuple_write *lt_space_write(struct lt_space *space, struct lt_unit *unit, const struct lt_new_tuple *tuple,
                                      struct lt_error *error)
{
    if (!check_tuple(tuple, error))
        return NULL;
    struct lt_text fields = lt_pack(unit->arena, tuple->fields);
    int64_t largest = space->setup.environment->limits->envelope;
    if (fields.size > (size_t)largest) {
        lt_error_set(error, LT_LIMIT_EXCEEDED, "the tuple has %zu bytes, and may have %" PRId64 " (limits.envelope)",
                     fields.size, largest);
        return NULL;
    }
    int64_t keys[LT_MOST_KEYS];
    size_t key_count = lt_tuple_keys(tuple->space, tuple->fields, keys);
    size_t key_bytes = key_count * sizeof *keys;
    int64_t now = lt_space_now(space);
    struct lt_stored_tuple stored = {
        .space = lt_arena_string(unit->arena, tuple->space),
        .priority = tuple->priority,
        .written_at = now,
        .expires_at = tuple->lifetime ? now + tuple->lifetime : 0,
        .keys = {memcpy(lt_arena_allocate(unit->arena, key_bytes), keys, key_bytes), key_count},
        .fields = fields,
    };
    struct lt_events *events = space->setup.events;
    if (events && tuple->space[0] != LT_PRIVATE_SPACE[0] && lt_events_has_audience(events, LT_SPACE_TOPICS))
        publish_write(events, unit, tuple);
    return lt_space_put(space, unit, &stored);
}

static void announce_settlement(struct lt_operation *operation)
{
    const struct announced_settlement *announced = (const struct announced_settlement *)operation;
    struct lt_space *space = operation->context;
    if (announced->settle.lease.ready_at)
        lt_space_expect(space, announced->settle.lease.ready_at);
    for (size_t i = 0; i < announced->settle.readied.count; i++)
        lt_line_offer(space->line, &announced->settle.readied.items[i], announced->ticket);
}

void lt_space_settle(struct lt_space *space, struct lt_unit *unit, struct lt_receipt receipt,
                     enum lt_settlement settlement, int64_t hold_time)
{
    struct announced_settlement *announced = LT_ADD(unit, LT_TUPLE_SETTLE, struct announced_settlement);
    announced->ticket = lt_line_ticket(space->line);
    struct lt_tuple_settle *settle = &announced->settle;
    settle->operation.committed = announce_settlement;
    settle->operation.context = space;
    settle->id = receipt.id;
    settle->token = receipt.token;
    settle->now = lt_space_now(space);
    settle->removes = settlement == LT_CONFIRM;
    if (settlement == LT_EXTEND) {
        settle->lease = lt_space_lease(space, hold_time);
        settle->lease.token = receipt.token;
    }
}

struct lt_receipt lt_write_receipt(const struct lt_tuple_write *write)
{
    return (struct lt_receipt){write->id, write->tuple.written_at};
}

struct lt_tuple_expire *lt_space_renew(struct lt_space *space, struct lt_unit *unit, struct lt_receipt receipt,
                                       int64_t lifetime)
{
    struct lt_tuple_expire *expire = LT_ADD(unit, LT_TUPLE_EXPIRE, struct lt_tuple_expire);
    expire->id = receipt.id;
    expire->written_at = receipt.token;
    expire->now = lt_space_now(space);
    expire->expires_at = expire->now + lifetime;
    return expire;
}

const char *lt_receipt_text(struct lt_arena *arena, struct lt_receipt receipt)
{
    return lt_arena_format(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)receipt.id, (uint64_t)receipt.token);
}

bool lt_receipt_parse(const char *text, struct lt_receipt *receipt, struct lt_error *error)
{
    uint64_t numbers[2] = {0};
    size_t length = 0;
    for (; length < 2 * RECEIPT_DIGITS && lt_hex_digit(text[length]) >= 0; length++)
        numbers[length / RECEIPT_DIGITS] = numbers[length / RECEIPT_DIGITS] << 4 | (uint64_t)lt_hex_digit(text[length]);
    *receipt = (struct lt_receipt){(int64_t)numbers[0], (int64_t)numbers[1]};
    return (length == 2 * RECEIPT_DIGITS && !text[length]) ||
           lt_fail(error, LT_INVALID_INPUT, "%s was not given out by this server; send back what its reply held",
                   lt_quote(error->arena, lt_text_of(text)));
}
