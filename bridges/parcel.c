#include "bridges/parcel.h"

#include "base/blob.h"
#include "base/pack.h"
#include "base/scalar.h"
#include "base/sparse.h"

static size_t add_records(struct lt_arena *arena, struct lt_value *item, const struct lt_event *const *events,
                          size_t most)
{
    struct lt_buffer records = {0};
    size_t count = 0;
    for (; count < most && events[count]->layout == events[0]->layout &&
           events[count]->offset == events[0]->offset + (int64_t)count;
         count++)
        lt_buffer_add_text(&records, events[count]->record);
    lt_record_add_string(arena, item, "layout", events[0]->layout->text);
    lt_record_add(arena, item, "records", lt_value_text(arena, LT_BYTES, lt_buffer_finish(&records, arena)));
    return count;
}

struct lt_text lt_item_write(struct lt_arena *arena, const struct lt_event *const *events, size_t *count)
{
    const struct lt_event *event = events[0];
    struct lt_value *item = lt_record_new(arena);
    *count = event->layout ? add_records(arena, item, events, *count) : 1;
    lt_sparse_add_long(arena, item, "time", event->time);
    lt_sparse_add_long(arena, item, "offset", events[*count - 1]->offset);
    lt_sparse_add_long(arena, item, "count", (int64_t)*count);
    lt_sparse_add_long(arena, item, "priority", event->priority);
    lt_sparse_add_long(arena, item, "occurred", event->occurred_at);
    lt_sparse_add_long(arena, item, "expires", event->expires_at);
    lt_record_add_string(arena, item, "topic", event->topic);
    lt_record_add_string(arena, item, "publisher", event->publisher);
    lt_record_add_string(arena, item, "id", event->id);
    lt_record_add_string(arena, item, "action", event->action);
    lt_record_add_string(arena, item, "replyTo", event->reply_to);
    lt_record_add_string(arena, item, "successor", event->successor);
    lt_trace_add_to_record(arena, item, event->trace);
    lt_record_add(arena, item, "tags", event->tags);
    lt_record_add(arena, item, "follows", event->follows);
    lt_record_add(arena, item, "headers", event->headers);
    lt_record_add(arena, item, "body", event->body);
    struct lt_text packed = lt_pack(arena, item);
    return lt_text_without_blobs(arena, packed).data != packed.data ? (struct lt_text){0} : packed;
}

/* Whether it is what the rest of the server takes a value of its kind to be. */
static bool is_sound(const struct lt_value *value, const struct lt_limits *limits, struct lt_arena *arena)
{
    switch (value->kind) {
    case LT_LIST:
        for (size_t i = 0; i < value->list.count; i++)
            if (!is_sound(value->list.items[i], limits, arena))
                return false;
        return true;
    case LT_RECORD:
        for (size_t i = 0; i < value->record.count; i++)
            if (!lt_is_utf8(lt_text_of(value->record.members[i].name)) ||
                !is_sound(value->record.members[i].value, limits, arena))
                return false;
        return true;
    case LT_XML: {
        /* A declaration or a comment before the element could not stand inside an envelope. */
        bool is_element = value->text.size > 1 && value->text.data[0] == '<' && !strchr("?!", value->text.data[1]);
        return is_element && lt_xml_value(arena, value->text, limits, &(struct lt_error){arena});
    }
    case LT_STRING:
        return lt_is_utf8(value->text);
    case LT_DOUBLE:
        return !value->digits || !value->digits[strspn(value->digits, "0123456789+-.eE")];
    case LT_DECIMAL:
    case LT_DATE:
    case LT_DATE_TIME: {
        const struct lt_value *read = lt_scalar_parse(arena, value->kind, value->text);
        return read && lt_text_equal(read->text, value->text);
    }
    default:
        return value->kind != LT_BLOB;
    }
}

static bool are_header_blocks(const struct lt_value *headers)
{
    for (size_t i = 0; headers && headers->kind == LT_LIST && i < headers->list.count; i++)
        if (headers->list.items[i]->kind != LT_XML)
            return false;
    return !headers || headers->kind == LT_LIST;
}

static bool read_records(const struct lt_value *record, struct lt_item *item, struct lt_error *error)
{
    const struct lt_value *bytes = lt_record_get(record, "records");
    struct lt_event *event = &item->event;
    event->layout = lt_layout_read(error->arena, lt_text_of(lt_record_string(record, "layout")), error);
    if (!event->layout)
        return false;
    if (!bytes || bytes->kind != LT_BYTES || event->id || event->follows || event->body || event->successor)
        return lt_fail(error, LT_MALFORMED, "it is no batch of records");
    struct lt_text rest = bytes->text;
    for (int64_t left = lt_record_long(record, "count"); left; left--) {
        if (left == item->count)
            event->record = rest;
        size_t size = lt_record_check(event->layout, rest, error).size;
        if (!size)
            return lt_fail(error, LT_MALFORMED, "a record does not fit its layout");
        rest = lt_text_from(rest, size);
    }
    return !rest.size || lt_fail(error, LT_MALFORMED, "it has more records than it says");
}

bool lt_item_read(struct lt_text bytes, struct lt_log_place after, const struct lt_limits *limits, struct lt_item *item,
                  struct lt_error *error)
{
    const struct lt_value *record = lt_unpack(error->arena, bytes);
    struct lt_log_place last = {lt_record_long(record, "time"), lt_record_long(record, "offset")};
    int64_t count = lt_record_long(record, "count");
    bool is_batch = lt_record_string(record, "layout") != NULL;
    *item = (struct lt_item){after, 1};
    if (count < 1 || count > (is_batch ? LT_MOST_IN_ITEM : 1) || last.offset < count)
        return lt_fail(error, LT_MALFORMED, "it is no event of lather's");
    if (!lt_log_place_is_after(last, after)) {
        item->count = 0;
        return true;
    }
    item->last = last;
    item->count = last.time == after.time && last.offset - count < after.offset ? last.offset - after.offset : count;
    item->event = (struct lt_event){
        .topic = lt_record_string(record, "topic"),
        .body = lt_record_get(record, "body"),
        .publisher = lt_record_string(record, "publisher"),
        .id = lt_record_string(record, "id"),
        .tags = lt_record_get(record, "tags"),
        .follows = lt_record_get(record, "follows"),
        .headers = lt_record_get(record, "headers"),
        .successor = lt_record_string(record, "successor"),
        .action = lt_record_string(record, "action"),
        .reply_to = lt_record_string(record, "replyTo"),
        .priority = lt_record_long(record, "priority"),
        .occurred_at = lt_record_long(record, "occurred"),
        .expires_at = lt_record_long(record, "expires"),
        .trace = lt_trace_of_record(error->arena, record),
    };
    if (!item->event.topic || !are_header_blocks(item->event.headers) || !is_sound(record, limits, error->arena))
        return lt_fail(error, LT_MALFORMED, "it has a value that is damaged, or past this site's limits");
    return !is_batch || read_records(record, item, error);
}
