/* An event. It owns nothing, and does not change once another has seen it. Times are a clock's. */
#ifndef LT_EVENTING_EVENT_H
#define LT_EVENTING_EVENT_H

#include "base/layout/layout.h"
#include "base/trace.h"
#include "base/xml.h"

#define LT_NS_EVENTS "urn:lather:events:1"

/* The action of an event whose publisher gave none. */
#define LT_EVENT_ACTION LT_NS_EVENTS "/Event"

enum {
    LT_EVENT_PRIORITIES = 10,  /* from 0, the usual, to 9, the most urgent */
    LT_LONGEST_EVENT_ID = 255, /* and publisher */
    LT_MOST_TAGS = 64,
    LT_MOST_FOLLOWED = 64,
};

/* Only `topic` and `body` are required of a publisher. */
struct lt_event {
    const char *topic;
    const struct lt_value *body;    /* XML, or any other value. Of one from the log, see lt_event_body(). */
    const char *publisher;          /* the name that it gives itself */
    const char *id;                 /* a second event with the same id and publisher is dropped */
    const struct lt_value *tags;    /* a record of strings */
    const struct lt_value *follows; /* a list of the ids of events that must come first */
    const struct lt_value *headers; /* a list of XML, which are header blocks of its notifications */
    const char *successor;          /* makes it a link to that topic, for those who follow links alone */
    const char *action;
    const char *reply_to; /* a topic */
    const char *origin;   /* `site:NAME` or `bridge:NAME`, where it came from outside; only the server sets it */
    int64_t priority;
    int64_t occurred_at;
    int64_t expires_at;    /* nobody gets it after this */
    struct lt_trace trace; /* of the request or the job that published it */

    /* The log's. */
    int64_t offset;
    int64_t time;
    struct lt_name element;         /* on a typed topic, the name of a body that is no XML when it is written as such */
    const struct lt_value *fields;  /* on a typed topic, an XML body as a value of that type */
    const struct lt_layout *layout; /* of one that came in a batch, which has `record` in place of a body */
    struct lt_text record;
};

/* A record's is made now, in `arena`. */
static inline const struct lt_value *lt_event_body(struct lt_arena *arena, const struct lt_event *event)
{
    return event->layout ? lt_record_decode(arena, event->layout, event->record, false) : event->body;
}

static inline const char *lt_event_action(const struct lt_event *event)
{
    return event->action ? event->action : LT_EVENT_ACTION;
}

static inline bool lt_event_is_xml(const struct lt_event *event)
{
    return event->body && event->body->kind == LT_XML;
}

/* What webhooks and server-sent events carry: a record of topic, offset, time, then those of id, publisher, occurred,
 * expires, priority, action, replyTo, origin, tags, follows and headers that it has; last `body`, or for XML `xml`. */
struct lt_value *lt_event_value(struct lt_arena *arena, const struct lt_event *event);
/* The members of that up to `origin`, which are scalars. */
struct lt_value *lt_event_scalars(struct lt_arena *arena, const struct lt_event *event);
/* A list of lt_event_value(). */
const struct lt_value *lt_events_value(struct lt_arena *arena, const struct lt_event *const *events, size_t count);

/* The `urn:uuid:` of the message that carries the event at `offset` to one subscriber, the same at each attempt. */
const char *lt_event_message_id(struct lt_arena *arena, const char *subscription, int64_t offset);

#endif
