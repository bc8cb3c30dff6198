#include "message/reliable/headers.h"

#include "base/scalar.h"
#include "base/xml_writer.h"

struct reading {
    struct lt_arena *arena;
    struct lt_reliable_headers *headers;
    struct lt_error *error;
    const xmlNode *block;
    const char *ns;
};

static bool refuse(const struct reading *reading, const char *reason)
{
    return lt_fail(reading->error, LT_MALFORMED, "the WS-RM header %s %s", lt_xml_local(reading->block), reason);
}

static bool read_id(const struct reading *reading, const char **id)
{
    *id = lt_xml_token(reading->arena, lt_xml_child(reading->block, reading->ns, "Identifier"));
    if (!*id || !**id)
        return refuse(reading, "has no Identifier");
    return strlen(*id) <= LT_LONGEST_SEQUENCE_ID ||
           lt_fail(reading->error, LT_LIMIT_EXCEEDED, "a sequence's Identifier has at most %d bytes",
                   LT_LONGEST_SEQUENCE_ID);
}

/* An unsignedLong may be more than we count to. Takes NULL. */
static bool read_number(const char *text, int64_t *number, bool *is_beyond)
{
    struct lt_text digits = lt_text_trim(lt_text_of(text ? text : ""));
    if (lt_parse_integer(digits, number))
        return *number >= 0;
    size_t sign = lt_text_starts_with(digits, "+");
    *number = INT64_MAX;
    *is_beyond = true;
    return digits.size > sign && sign + strspn(digits.data + sign, "0123456789") == digits.size;
}

static bool read_sequence(const struct reading *reading)
{
    struct lt_sequence_header *sequence = &reading->headers->sequence;
    if (sequence->id)
        return refuse(reading, "stands twice; a message is in one sequence");
    sequence->is_last =
        reading->headers->version->has_last_message && lt_xml_child(reading->block, reading->ns, "LastMessage");
    const char *number = lt_xml_token(reading->arena, lt_xml_child(reading->block, reading->ns, "MessageNumber"));
    return read_id(reading, &sequence->id) && (read_number(number, &sequence->number, &sequence->is_beyond) ||
                                               refuse(reading, "has no MessageNumber that is a whole number"));
}

/* 2005/02 has no None, so its peers say that nothing has come with the range from 0 to 0. */
static bool read_range(const struct reading *reading, const char *lower, const char *upper, struct lt_ranges *ranges)
{
    struct lt_range range;
    bool is_beyond;
    if (!read_number(lower, &range.lower, &is_beyond) || !read_number(upper, &range.upper, &is_beyond) ||
        range.lower > range.upper)
        return refuse(reading, "has a range or a Nack that is not of message numbers, the lower first");
    if (range.upper)
        lt_ranges_add(ranges, (struct lt_range){range.lower ? range.lower : 1, range.upper});
    return true;
}

static void free_acknowledgements(void *headers)
{
    struct lt_reliable_headers *own = headers;
    for (size_t i = 0; i < own->acknowledgement_count; i++) {
        lt_ranges_free(&own->acknowledgements[i].received);
        lt_ranges_free(&own->acknowledgements[i].missing);
    }
}

static bool read_acknowledgement(const struct reading *reading)
{
    struct lt_reliable_headers *headers = reading->headers;
    if (!headers->acknowledgement_count)
        lt_arena_on_free(reading->arena, free_acknowledgements, headers);
    struct lt_acknowledgement *own = LT_PUSH(reading->arena, headers->acknowledgements, headers->acknowledgement_count);
    *own = (struct lt_acknowledgement){0};
    size_t count = 0;
    bool is_sound = read_id(reading, &own->id);
    LT_EACH_ELEMENT (child, reading->block) {
        bool is_nack = lt_xml_is(child, reading->ns, "Nack");
        own->is_final |= lt_xml_is(child, reading->ns, "Final");
        if (!is_sound || (!is_nack && !lt_xml_is(child, reading->ns, "AcknowledgementRange")))
            continue;
        if (++count > LT_MOST_RANGES)
            return lt_fail(reading->error, LT_LIMIT_EXCEEDED, "an acknowledgement has at most %d ranges or Nacks",
                           LT_MOST_RANGES);
        const char *nack = is_nack ? lt_xml_token(reading->arena, child) : NULL;
        is_sound = is_nack ? read_range(reading, nack, nack, &own->missing)
                           : read_range(reading, lt_xml_attribute(child, NULL, "Lower"),
                                        lt_xml_attribute(child, NULL, "Upper"), &own->received);
    }
    return is_sound;
}

static bool read_request(const struct reading *reading)
{
    return read_id(reading, LT_PUSH(reading->arena, reading->headers->asked, reading->headers->asked_count));
}

static bool read_fault(const struct reading *reading)
{
    const char *code = lt_xml_token(reading->arena, lt_xml_child(reading->block, reading->ns, "FaultCode"));
    reading->headers->fault_code = code && strchr(code, ':') ? strchr(code, ':') + 1 : code;
    return true;
}

static const struct block_kind {
    const char *name;
    bool (*read)(const struct reading *reading);
} kinds[] = {
    {"Sequence", read_sequence},
    {"SequenceAcknowledgement", read_acknowledgement},
    {"AckRequested", read_request},
    {"SequenceFault", read_fault},
};

static const struct block_kind *kind_of(struct lt_name name)
{
    for (size_t i = 0; i < LT_COUNT(kinds); i++)
        if (lt_same(kinds[i].name, name.local) && lt_reliable_version_of(name.ns))
            return &kinds[i];
    return NULL;
}

bool lt_is_reliable_header(struct lt_name name)
{
    return kind_of(name) != NULL;
}

const struct lt_reliable_headers *lt_reliable_headers_read(struct lt_arena *arena, const struct lt_envelope *envelope,
                                                           struct lt_error *error)
{
    static const struct lt_reliable_headers none = {0};
    struct reading reading = {.arena = arena, .error = error};
    size_t count = 0;
    for (size_t i = 0; i < envelope->block_count; i++) {
        reading.block = envelope->blocks[i].element;
        const struct block_kind *kind = kind_of(lt_xml_name(reading.block));
        if (!kind)
            continue;
        if (!reading.headers) {
            reading.headers = LT_NEW(arena, struct lt_reliable_headers);
            reading.headers->version = lt_reliable_version_of(lt_xml_ns(reading.block));
            reading.ns = reading.headers->version->ns;
        }
        if (++count > LT_MOST_RELIABLE_BLOCKS)
            lt_error_set(error, LT_LIMIT_EXCEEDED, "a message has at most %d WS-RM headers", LT_MOST_RELIABLE_BLOCKS);
        else if (!lt_same(lt_xml_ns(reading.block), reading.ns))
            refuse(&reading, "is of another version than the one before it");
        else if (kind->read(&reading))
            continue;
        return NULL;
    }
    return reading.headers ? reading.headers : &none;
}

static void start_block(struct lt_xml_writer *writer, const struct lt_reliable_version *version, const char *name,
                        const char *must_understand, const char *id)
{
    lt_xml_start(writer, name);
    lt_xml_set(writer, "xmlns:wsrm", version->ns);
    lt_xml_set(writer, LT_SOAP "mustUnderstand", must_understand);
    lt_xml_add_element(writer, "wsrm:Identifier", id);
}

static void add_number(struct lt_xml_writer *writer, const char *name, int64_t number)
{
    lt_xml_start(writer, name);
    lt_xml_add_text(writer, LT_TEXT(""));
    lt_buffer_add_integer(writer->out, number);
    lt_xml_end(writer, name);
}

static void set_number(struct lt_xml_writer *writer, const char *name, int64_t number)
{
    struct lt_buffer digits = {0};
    lt_buffer_add_integer(&digits, number);
    lt_xml_set(writer, name, lt_buffer_string(&digits));
    lt_buffer_free(&digits);
}

static void add_range(struct lt_xml_writer *writer, struct lt_range range)
{
    lt_xml_start(writer, "wsrm:AcknowledgementRange");
    set_number(writer, "Lower", range.lower);
    set_number(writer, "Upper", range.upper);
    lt_xml_end(writer, "wsrm:AcknowledgementRange");
}

/* WS-RM 1.1 §3.7: the block must be marked mustUnderstand. */
void lt_sequence_header_write(struct lt_buffer *blocks, const struct lt_reliable_version *version,
                              const struct lt_sequence_header *sequence)
{
    struct lt_xml_writer writer = {.out = blocks};
    start_block(&writer, version, "wsrm:Sequence", "1", sequence->id);
    add_number(&writer, "wsrm:MessageNumber", sequence->number);
    lt_xml_add_element(&writer, "wsrm:LastMessage", sequence->is_last && version->has_last_message ? "" : NULL);
    lt_xml_end(&writer, "wsrm:Sequence");
}

static void add_nacks(struct lt_xml_writer *writer, const struct lt_ranges *missing)
{
    int count = 0;
    for (const struct lt_range *range = missing->items; range && range < missing->items + missing->count; range++)
        for (int64_t i = 0; i <= range->upper - range->lower && count < LT_MOST_NACKS; i++, count++)
            add_number(writer, "wsrm:Nack", range->lower + i);
}

static void add_ranges(struct lt_xml_writer *writer, const struct lt_reliable_version *version,
                       const struct lt_acknowledgement *acknowledgement)
{
    for (size_t i = 0; i < acknowledgement->received.count; i++)
        add_range(writer, acknowledgement->received.items[i]);
    if (!acknowledgement->received.count && version->has_close)
        lt_xml_add_element(writer, "wsrm:None", "");
    else if (!acknowledgement->received.count)
        add_range(writer, (struct lt_range){0, 0});
    lt_xml_add_element(writer, "wsrm:Final", acknowledgement->is_final && version->has_close ? "" : NULL);
}

void lt_acknowledgement_write(struct lt_buffer *blocks, const struct lt_reliable_version *version,
                              const struct lt_acknowledgement *acknowledgement)
{
    struct lt_xml_writer writer = {.out = blocks};
    start_block(&writer, version, "wsrm:SequenceAcknowledgement", NULL, acknowledgement->id);
    if (acknowledgement->missing.count)
        add_nacks(&writer, &acknowledgement->missing);
    else
        add_ranges(&writer, version, acknowledgement);
    lt_xml_end(&writer, "wsrm:SequenceAcknowledgement");
}

void lt_ack_request_write(struct lt_buffer *blocks, const struct lt_reliable_version *version, const char *id)
{
    struct lt_xml_writer writer = {.out = blocks};
    start_block(&writer, version, "wsrm:AckRequested", NULL, id);
    lt_xml_end(&writer, "wsrm:AckRequested");
}
