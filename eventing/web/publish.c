/* POST /publish/TOPIC. What is known of the event beside its body stands in the fields of HTTP, or in an envelope's
 * header blocks. */
#include <strings.h>

#include "base/period.h"
#include "base/quantity.h"
#include "base/scalar.h"
#include "eventing/markup/markup.h"
#include "eventing/web/request.h"
#include "message/trace.h"

static bool read_field(struct lt_exchange *exchange, const char *name, bool (*parse)(struct lt_text, int64_t *),
                       const char *expected, int64_t *number)
{
    const char *text = lt_wire_get(&exchange->in.wire, name);
    return !text || parse(lt_text_of(text), number) ||
           lt_fail(&exchange->error, LT_INVALID_INPUT, "%s: expected %s, found %s", name, expected,
                   lt_quote(exchange->arena, lt_text_of(text)));
}

/* The items of all fields of that name, or NULL for none. It stops one past `most`, which is refused later. */
static const struct lt_value *read_list(struct lt_exchange *exchange, const char *name, size_t most)
{
    const struct lt_wire *wire = &exchange->in.wire;
    struct lt_value *items = NULL;
    for (size_t i = 0; i < wire->field_count; i++) {
        if (!lt_text_is_any_case(lt_text_of(wire->fields[i].name), name))
            continue;
        items = items ? items : lt_list_new(exchange->arena);
        for (struct lt_text rest = lt_text_of(wire->fields[i].value); rest.size && items->list.count <= most;) {
            struct lt_text item = lt_text_trim(lt_text_split(&rest, ','));
            if (item.size)
                lt_list_add(exchange->arena, items,
                            lt_value_text(exchange->arena, LT_STRING, lt_text_copy(exchange->arena, item)));
        }
    }
    return items && items->list.count ? items : NULL;
}

static const struct lt_value *read_tags(struct lt_exchange *exchange)
{
    struct lt_arena *arena = exchange->arena;
    const struct lt_value *pairs = read_list(exchange, "Lather-Tags", LT_MOST_TAGS);
    struct lt_value *tags = pairs ? lt_record_new(arena) : NULL;
    for (size_t i = 0; pairs && i < pairs->list.count; i++) {
        struct lt_text value = pairs->list.items[i]->text;
        struct lt_text name = lt_text_trim(lt_text_split(&value, '='));
        lt_record_set(arena, tags, lt_text_copy(arena, name).data,
                      lt_value_text(arena, LT_STRING, lt_text_copy(arena, lt_text_trim(value))));
    }
    return tags;
}

/* Lather-Client and Lather-Job come with other requests of lather's own. */
static bool check_field_name(struct lt_exchange *exchange, const char *name)
{
    static const char *const known[] = {"Lather-Id",       "Lather-Publisher", "Lather-Tags",    "Lather-Priority",
                                        "Lather-Lifetime", "Lather-Occurred",  "Lather-Follows", "Lather-Reply-To",
                                        "Lather-Client",   "Lather-Job"};
    if (strncasecmp(name, "Lather-", strlen("Lather-")) != 0)
        return true;
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < LT_COUNT(known); i++) {
        if (lt_text_is_any_case(lt_text_of(name), known[i]))
            return true;
        lt_nearest_offer(&nearest, known[i]);
    }
    const char *hint = lt_nearest_hint(exchange->arena, &nearest);
    return lt_fail(
        &exchange->error, LT_INVALID_INPUT, "unknown field %s%s", lt_quote(exchange->arena, lt_text_of(name)),
        *hint ? hint : "; after Lather- comes Id, Publisher, Tags, Priority, Lifetime, Occurred, Follows or Reply-To");
}

static bool read_fields(const struct lt_event_service *service, struct lt_exchange *exchange, struct lt_event *event)
{
    const struct lt_wire *wire = &exchange->in.wire;
    int64_t lifetime = -1;
    for (size_t i = 0; i < wire->field_count; i++)
        if (!check_field_name(exchange, wire->fields[i].name))
            return false;
    event->id = lt_wire_get(wire, "Lather-Id") ? lt_wire_get(wire, "Lather-Id") : lt_wire_get(wire, "Idempotency-Key");
    event->publisher = lt_wire_get(wire, "Lather-Publisher");
    event->reply_to = lt_wire_get(wire, "Lather-Reply-To");
    event->action = exchange->in.action;
    event->tags = read_tags(exchange);
    event->follows = read_list(exchange, "Lather-Follows", LT_MOST_FOLLOWED);
    if (!read_field(exchange, "Lather-Priority", lt_parse_integer, "a number", &event->priority) ||
        !read_field(exchange, "Lather-Occurred", lt_time_parse, "a dateTime", &event->occurred_at) ||
        !read_field(exchange, "Lather-Lifetime", lt_parse_duration, LT_DURATION_FORMS, &lifetime))
        return false;
    event->expires_at = lifetime < 0 ? 0 : lt_clock_now(service->environment->clock) + lifetime;
    return true;
}

static bool read_blocks(struct lt_exchange *exchange, struct lt_event *event)
{
    const struct lt_envelope *envelope = &exchange->in.envelope;
    for (size_t i = 0; i < envelope->block_count; i++) {
        const xmlNode *block = envelope->blocks[i].element;
        if (!event->id &&
            (lt_xml_is(block, LT_NS_ADDRESSING, "MessageID") || lt_xml_is(block, LT_NS_ADDRESSING_2004, "MessageID")))
            event->id = lt_xml_token(exchange->arena, block);
        if (lt_xml_is(block, LT_NS_EVENTS, "Event") &&
            !lt_event_read_header(exchange->arena, block, event, &exchange->error))
            return false;
    }
    return true;
}

static bool read_body(struct lt_exchange *exchange, struct lt_event *event)
{
    const struct lt_inbound *in = &exchange->in;
    const xmlNode *element = exchange->soap ? in->envelope.payload
                             : in->document ? xmlDocGetRootElement(in->document)
                                            : NULL;
    if (exchange->soap && (!element || lt_xml_element_from(element->next)))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "the Body must hold one element, which is the event");
    if (in->is_form && in->wire.body.size && !memchr(in->wire.body.data, '=', in->wire.body.size))
        return lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "the body is sent as a form, and has no name=value; post XML, or JSON as application/json");
    event->body = element ? lt_xml_element_value(exchange->arena, element) : in->value;
    return event->body || lt_fail(&exchange->error, LT_INVALID_INPUT, "the request has no body; post XML or JSON");
}

bool lt_posted_event_read(const struct lt_event_service *service, struct lt_exchange *exchange, const char *path,
                          struct lt_event *event)
{
    *event = (struct lt_event){.topic = lt_path_below(exchange, path), .trace = lt_exchange_trace(exchange)};
    if (!event->topic)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "name a topic, as in %s/orders/new", path);
    return lt_topic_check_publishable(event->topic, &exchange->error) && read_fields(service, exchange, event) &&
           read_blocks(exchange, event) && lt_permit_publishing(exchange, event) && read_body(exchange, event);
}

static void answer(struct lt_exchange *exchange, const struct lt_event_append *append)
{
    struct lt_arena *arena = exchange->arena;
    exchange->out.wire.status = 202;
    if (append->offset)
        lt_wire_add(arena, &exchange->out.wire, "Lather-Offset", lt_arena_format(arena, "%ld", append->offset));
    if (append->is_repeat)
        lt_wire_add(arena, &exchange->out.wire, "Lather-Repeat", "true");
}

static void committed(struct lt_unit *unit)
{
    struct lt_exchange *exchange = unit->owner;
    bool is_on_disk = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &exchange->error);
    if (is_on_disk)
        answer(exchange, (const struct lt_event_append *)unit->last);
    exchange->out.is_empty = is_on_disk;
    lt_unit_free(unit);
    lt_exchange_resume(exchange, is_on_disk ? LT_NEXT : LT_FAULT);
}

enum lt_move lt_serve_publish(void *service, struct lt_exchange *exchange)
{
    const struct lt_event_service *own = service;
    struct lt_event event;
    if (!lt_options_of_query(own, exchange, "") || !lt_posted_event_read(own, exchange, LT_PUBLISH_PATH, &event) ||
        !lt_events_publish(own->events, lt_unit_in(&exchange->unit), &event, &exchange->error))
        return LT_FAULT;
    struct lt_unit *unit = lt_unit_take(&exchange->unit);
    /* The next request can have this memory while it is still in the cache. */
    lt_exchange_release_input(exchange);
    lt_store_submit(own->store, unit, exchange->loop, committed, exchange);
    return LT_SUSPEND;
}
