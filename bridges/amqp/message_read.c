/* A message of AMQP as an event. */
#include "base/identity.h"
#include "base/json.h"
#include "base/scalar.h"
#include "bridges/amqp/route.h"

enum {
    DATA_SECTION = 0x75, /* AMQP 1.0 §3.2.6 to §3.2.8 */
    VALUE_SECTION = 0x77,
    UUID_BYTES = 16,
};

struct reading {
    struct lt_arena *arena;
    const struct lt_limits *limits;
    struct lt_error *error;
};

static const struct lt_value *text_value(const struct reading *reading, enum lt_kind kind, pn_bytes_t bytes)
{
    struct lt_text text = lt_text_copy(reading->arena, (struct lt_text){bytes.size ? bytes.start : "", bytes.size});
    if (kind == LT_BYTES || (lt_is_utf8(text) && strlen(text.data) == text.size))
        return lt_value_text(reading->arena, kind, text);
    lt_error_set(reading->error, LT_INVALID_INPUT, "it has text that is not UTF-8, or has a NUL");
    return NULL;
}

static const struct lt_value *uuid_value(struct lt_arena *arena, pn_uuid_t uuid)
{
    struct lt_buffer text = {0};
    for (int i = 0; i < UUID_BYTES; i++)
        lt_buffer_format(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", (unsigned char)uuid.bytes[i]);
    return lt_value_text(arena, LT_STRING, lt_buffer_finish(&text, arena));
}

static const struct lt_value *scalar_of(const struct reading *reading, pn_atom_t atom)
{
    struct lt_arena *arena = reading->arena;
    switch (atom.type) {
    case PN_NULL:
        return &lt_null;
    case PN_BOOL:
        return lt_value_boolean(atom.u.as_bool);
    case PN_UBYTE:
        return lt_value_long(arena, atom.u.as_ubyte);
    case PN_BYTE:
        return lt_value_long(arena, atom.u.as_byte);
    case PN_USHORT:
        return lt_value_long(arena, atom.u.as_ushort);
    case PN_SHORT:
        return lt_value_long(arena, atom.u.as_short);
    case PN_UINT:
        return lt_value_long(arena, atom.u.as_uint);
    case PN_INT:
        return lt_value_long(arena, atom.u.as_int);
    case PN_LONG:
        return lt_value_long(arena, atom.u.as_long);
    case PN_TIMESTAMP:
        return lt_value_long(arena, atom.u.as_timestamp);
    case PN_ULONG:
        return atom.u.as_ulong <= INT64_MAX
                   ? lt_value_long(arena, (int64_t)atom.u.as_ulong)
                   : lt_value_text(arena, LT_DECIMAL, lt_text_of(lt_arena_format(arena, "%lu", atom.u.as_ulong)));
    case PN_FLOAT:
        return lt_value_double(arena, atom.u.as_float);
    case PN_DOUBLE:
        return lt_value_double(arena, atom.u.as_double);
    case PN_UUID:
        return uuid_value(arena, atom.u.as_uuid);
    case PN_BINARY:
        return text_value(reading, LT_BYTES, atom.u.as_bytes);
    case PN_STRING:
    case PN_SYMBOL:
        return text_value(reading, LT_STRING, atom.u.as_bytes);
    default:
        lt_error_set(reading->error, LT_INVALID_INPUT, "it has a value of the type %s, which lather lacks",
                     lt_proton.pn_type_name(atom.type));
        return NULL;
    }
}

/* Of the node at which `data` stands. NULL on failure. */
static const struct lt_value *value_of(const struct reading *reading, pn_data_t *data, int64_t depth)
{
    struct lt_arena *arena = reading->arena;
    pn_type_t type = lt_proton.pn_data_type(data);
    if (type != PN_MAP && type != PN_LIST && type != PN_ARRAY)
        return scalar_of(reading, lt_proton.pn_data_get_atom(data));
    if (depth >= reading->limits->nesting) {
        lt_error_set(reading->error, LT_LIMIT_EXCEEDED, "it is nested deeper than limits.nesting, %ld", depth);
        return NULL;
    }
    struct lt_value *tree = type == PN_MAP ? lt_record_new(arena) : lt_list_new(arena);
    const struct lt_value *key = NULL;
    lt_proton.pn_data_enter(data);
    while (lt_proton.pn_data_next(data)) {
        const struct lt_value *item = value_of(reading, data, depth + 1);
        if (item && type == PN_MAP && !key && item->kind != LT_STRING)
            lt_error_set(reading->error, LT_INVALID_INPUT, "it has a map with a key that is no text");
        if (!item || reading->error->kind)
            return NULL;
        if (type != PN_MAP)
            lt_list_add(arena, tree, item);
        else if (key)
            lt_record_add(arena, tree, key->text.data, item);
        key = key ? NULL : item;
    }
    lt_proton.pn_data_exit(data);
    if (type == PN_MAP)
        lt_record_merge_repeats(arena, tree);
    return tree;
}

static const struct lt_value *section_value(const struct reading *reading, pn_data_t *data)
{
    lt_proton.pn_data_rewind(data);
    return lt_proton.pn_data_next(data) ? value_of(reading, data, 0) : &lt_null;
}

/* Text with no type is XML or JSON if it begins like that, as a JMS TextMessage has none. */
static const struct lt_value *read_body(const struct reading *reading, pn_message_t *message)
{
    const struct lt_value *body = section_value(reading, lt_proton.pn_message_body(message));
    if (!body || (body->kind != LT_STRING && body->kind != LT_BYTES))
        return body;
    const char *given = lt_proton.pn_message_get_content_type(message);
    struct lt_text parameters = lt_text_of(given ? given : "");
    struct lt_text type = lt_text_trim(lt_text_split(&parameters, ';'));
    struct lt_text text = lt_text_trim(lt_text_without_bom(body->text));
    const char *first = !type.size && body->kind == LT_STRING && text.size ? text.data : "";
    if (lt_text_ends_with(type, "/xml") || lt_text_ends_with(type, "+xml") || *first == '<')
        return lt_xml_value(reading->arena, text, reading->limits, reading->error);
    if (lt_text_ends_with(type, "/json") || lt_text_ends_with(type, "+json") || *first == '{' || *first == '[')
        return lt_json_read(reading->arena, text, reading->limits, reading->error);
    return lt_text_starts_with(type, "text/")
               ? text_value(reading, LT_STRING, (pn_bytes_t){body->text.size, body->text.data})
               : body;
}

/* NULL for none. One that could be no event's is replaced by its digest. */
static const char *id_of(const struct reading *reading, pn_msgid_t id)
{
    const struct lt_value *value = scalar_of(reading, id);
    struct lt_text text = value ? lt_scalar_text(reading->arena, value) : LT_TEXT("");
    bool is_fit = text.size <= LT_LONGEST_EVENT_ID;
    for (size_t i = 0; i < text.size; i++)
        is_fit &= (unsigned char)text.data[i] >= ' ';
    return !text.size ? NULL : is_fit ? text.data : lt_digest(reading->arena, text);
}

static const struct lt_value *read_tags(const struct reading *reading, pn_message_t *message)
{
    struct lt_arena *arena = reading->arena;
    const struct lt_value *properties = section_value(reading, lt_proton.pn_message_properties(message));
    struct lt_value *tags = lt_record_new(arena);
    for (size_t i = 0; properties && properties->kind == LT_RECORD && i < properties->record.count; i++) {
        const struct lt_member *property = &properties->record.members[i];
        if (property->value->kind != LT_LIST && property->value->kind != LT_RECORD)
            lt_record_add(arena, tags, property->name,
                          lt_value_text(arena, LT_STRING, lt_scalar_text(arena, property->value)));
    }
    const char *correlation = id_of(reading, lt_proton.pn_message_get_correlation_id(message));
    if (correlation)
        lt_record_set(arena, tags, "correlationId", lt_value_string(arena, correlation));
    return tags->record.count ? tags : NULL;
}

/* Proton would keep only the last. */
static bool has_several_bodies(struct lt_text bytes)
{
    pn_data_t *section = lt_allocated(lt_proton.pn_data(0));
    int bodies = 0;
    for (ssize_t size;
         bodies < 2 && bytes.size && (size = lt_proton.pn_data_decode(section, bytes.data, bytes.size)) > 0;) {
        bytes = lt_text_from(bytes, (size_t)size);
        lt_proton.pn_data_rewind(section);
        if (lt_proton.pn_data_next(section) && lt_proton.pn_data_enter(section) && lt_proton.pn_data_next(section)) {
            uint64_t code = lt_proton.pn_data_get_ulong(section);
            bodies += code >= DATA_SECTION && code <= VALUE_SECTION;
        }
        lt_proton.pn_data_clear(section);
    }
    lt_proton.pn_data_free(section);
    return bodies > 1;
}

bool lt_amqp_read(struct lt_text bytes, pn_message_t *message, const struct lt_environment *environment,
                  struct lt_event *event, struct lt_error *error)
{
    struct reading reading = {error->arena, environment->limits, error};
    if (!bytes.size || lt_proton.pn_message_decode(message, bytes.data, bytes.size) != 0)
        return lt_fail(error, LT_MALFORMED, "Proton cannot decode it");
    if (has_several_bodies(bytes))
        return lt_fail(error, LT_INVALID_INPUT, "its body has more than one section");
    const char *subject = lt_proton.pn_message_get_subject(message);
    int64_t priority = lt_proton.pn_message_get_priority(message);
    int64_t lifetime = lt_proton.pn_message_get_ttl(message);
    event->body = read_body(&reading, message);
    event->id = id_of(&reading, lt_proton.pn_message_get_id(message));
    event->tags = read_tags(&reading, message);
    event->action = subject && *subject ? lt_arena_string(error->arena, subject) : NULL;
    event->priority = priority < LT_EVENT_PRIORITIES ? priority : LT_EVENT_PRIORITIES - 1;
    event->expires_at = lifetime ? lt_clock_now(environment->clock) + lifetime : 0;
    return !error->kind;
}
