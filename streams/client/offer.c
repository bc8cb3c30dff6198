/* A client's offer: the value of a Negotiate, from options by name. */
#include "base/quantity.h"
#include "base/scalar.h"
#include "base/words.h"
#include "contract/schema.h"
#include "streams/client/parts.h"

struct option {
    const char *name;
    bool (*set)(struct lt_stream_client *client, const struct option *option, const char *text);
    const char *field;
    const char *words; /* that it may have, with a space between each two */
};

static bool put(struct lt_stream_client *client, const char *field, const struct lt_value *value)
{
    lt_record_set(client->arena, client->offer, field, value);
    return true;
}

static bool set_text(struct lt_stream_client *client, const struct option *option, const char *text)
{
    return put(client, option->field, lt_value_string(client->arena, text));
}

static bool set_layout(struct lt_stream_client *client, const struct option *option, const char *text)
{
    bool is_type = lt_same(option->name, "type");
    return (is_type || lt_layout_read(client->error.arena, lt_text_of(text), &client->error)) &&
           put(client, is_type ? "layout" : "type", NULL) && set_text(client, option, text);
}

static bool set_words(struct lt_stream_client *client, const struct option *option, const char *text)
{
    struct lt_value *words = lt_list_new(client->arena);
    struct lt_text rest = lt_text_of(text);
    do {
        struct lt_text word = lt_text_trim(lt_text_split(&rest, ','));
        if (!lt_is_among_words(word, option->words))
            return lt_fail(&client->error, LT_INVALID_INPUT, "%s: found %s; there are: %s", option->name,
                           lt_quote(client->error.arena, word), option->words);
        lt_list_add(client->arena, words, lt_value_text(client->arena, LT_STRING, lt_text_copy(client->arena, word)));
    } while (rest.size);
    return put(client, option->field, words);
}

static bool set_element(struct lt_stream_client *client, const struct option *option, const char *text)
{
    const char *end = text[0] == '{' ? strrchr(text, '}') : NULL;
    put(client, "elementNamespace",
        end ? lt_value_string(client->arena, lt_arena_copy(client->arena, text + 1, (size_t)(end - text - 1))) : NULL);
    return set_text(client, option, end ? end + 1 : text);
}

static bool set_schema(struct lt_stream_client *client, const struct option *option, const char *text)
{
    struct lt_arena *arena = client->arena;
    struct lt_name element = {lt_record_string(client->offer, "elementNamespace"),
                              lt_record_string(client->offer, "element")};
    if (!element.local || !lt_is_layout_name(element.local))
        return lt_fail(&client->error, LT_INVALID_INPUT, "schema: name its element, without a prefix");
    const struct lt_layout *layout = lt_layout_of_schema(text, &element, &client->error);
    if (!layout) {
        lt_error_recast(&client->error, LT_INVALID_INPUT);
        lt_error_locate(&client->error, "schema");
        return false;
    }
    put(client, "elementNamespace", element.ns ? lt_value_string(arena, element.ns) : NULL);
    return put(client, "type", NULL) && set_text(client, option, layout->text);
}

/* A copy of the list, which may be NULL, with one more item. */
static const struct lt_value *extended(struct lt_arena *arena, const struct lt_value *list, const struct lt_value *item)
{
    struct lt_value *all = lt_list_new(arena);
    for (size_t i = 0; list && i < list->list.count; i++)
        lt_list_add(arena, all, list->list.items[i]);
    lt_list_add(arena, all, item);
    return all;
}

static bool add_headers(struct lt_stream_client *client, const struct option *option, const char *text)
{
    struct lt_arena *arena = client->arena;
    const char *wrapped = lt_arena_format(client->error.arena, "<headers>%s</headers>", text);
    const xmlNode *all = lt_xml_parse_into(
        client->error.arena, &(struct lt_xml_source){lt_text_of(wrapped), "utf-8", &lt_default_limits}, &client->error);
    if (!all || lt_xml_has_text(all))
        return lt_fail(&client->error, LT_INVALID_INPUT, "headers: expected XML elements%s%s", all ? "" : ": ",
                       all ? "" : client->error.reason);
    struct lt_value *blocks = lt_list_new(arena);
    LT_EACH_ELEMENT (block, all)
        lt_list_add(arena, blocks, lt_xml_element_value(arena, block));
    struct lt_value *headers = lt_record_new(arena);
    lt_record_add(arena, headers, LT_KEY_ANY, blocks);
    return put(client, option->field, headers);
}

static bool add_prefixes(struct lt_stream_client *client, const struct option *option, const char *text)
{
    struct lt_arena *arena = client->arena;
    for (struct lt_text rest = lt_text_of(text); rest.size;) {
        struct lt_text uri = lt_text_trim(lt_text_split(&rest, ','));
        struct lt_text name = lt_text_split(&uri, '=');
        if (!name.size || !uri.size)
            return lt_fail(&client->error, LT_INVALID_INPUT, "%s: expected PREFIX=URI", option->name);
        struct lt_value *prefix = lt_record_new(arena);
        lt_record_add_string(arena, prefix, "name", lt_text_copy(arena, name).data);
        lt_record_add_string(arena, prefix, "namespace", lt_text_copy(arena, uri).data);
        client->prefixes = extended(arena, client->prefixes, prefix);
    }
    return true;
}

static bool set_filter(struct lt_stream_client *client, const struct option *option, const char *text)
{
    struct lt_arena *arena = client->arena;
    const struct lt_value *before = lt_record_get(client->offer, option->field);
    struct lt_value *filters = lt_list_new(arena);
    for (size_t i = 0; before && i < before->list.count; i++)
        if (!lt_same(lt_record_string(before->list.items[i], "dialect"), option->name))
            lt_list_add(arena, filters, before->list.items[i]);
    struct lt_value *filter = lt_record_new(arena);
    lt_record_add_string(arena, filter, "dialect", option->name);
    lt_record_add_string(arena, filter, "text", text);
    lt_record_add(arena, filter, "prefix", lt_same(option->name, "xpath") ? client->prefixes : NULL);
    return put(client, option->field, *text ? extended(arena, filters, filter) : filters);
}

static bool set_lifetime(struct lt_stream_client *client, const struct option *option, const char *text)
{
    int64_t lifetime;
    return lt_parse_duration(lt_text_of(text), &lifetime) && lifetime > 0
               ? put(client, option->field, lt_value_long(client->arena, lifetime))
               : lt_fail(&client->error, LT_INVALID_INPUT, "lifetime: expected " LT_DURATION_FORMS);
}

static bool set_links(struct lt_stream_client *client, const struct option *option, const char *text)
{
    return lt_is_among_words(lt_text_of(text), option->words)
               ? put(client, option->field, lt_value_boolean(lt_same(text, "follow")))
               : lt_fail(&client->error, LT_INVALID_INPUT, "links: expected follow or ignore");
}

static bool set_batch(struct lt_stream_client *client, const struct option *option, const char *text)
{
    int64_t batch;
    if (!lt_parse_integer(lt_text_of(text), &batch) || batch < 1 || batch > LT_MOST_RUN_RECORDS)
        return lt_fail(&client->error, LT_INVALID_INPUT, "%s: expected 1 to %d", option->name, LT_MOST_RUN_RECORDS);
    client->batch = batch;
    return true;
}

static const struct option options[] = {
    {"layout", set_layout, "layout"},
    {"type", set_layout, "type"},
    {"element", set_element, "element"},
    {"schema", set_schema, "layout"},
    {"headers", add_headers, "headers"},
    {"representation", set_words, "representation", "binary xml"},
    {"transport", set_words, "transport", "tcp udp http"},
    {"compression", set_words, "compression", "zstd none"},
    {"reliability", set_words, "reliability", "exactly-once at-most-once"},
    {"privacy", set_words, "security", "tls none"},
    {"lifetime", set_lifetime, "lifetimeMs"},
    {"resume", set_text, "context"},
    {"batch", set_batch},
    {"from", set_text, "from"},
    {"links", set_links, "followsLinks", "follow ignore"},
    {"namespace", add_prefixes},
    {"sql", set_filter, "filter"},
    {"xpath", set_filter, "filter"},
    {"regex", set_filter, "filter"},
    {"tags", set_filter, "filter"},
};

bool lt_stream_set(struct lt_stream_client *client, const char *option, const char *text)
{
    struct lt_error *error = lt_stream_error(client);
    struct lt_nearest nearest = {.wanted = option};
    for (size_t i = 0; i < LT_COUNT(options); i++) {
        if (lt_same(options[i].name, option))
            return options[i].set(client, &options[i], text);
        lt_nearest_offer(&nearest, options[i].name);
    }
    return lt_fail(error, LT_INVALID_INPUT, "unknown option %s%s", lt_quote(error->arena, lt_text_of(option)),
                   lt_nearest_hint(error->arena, &nearest));
}
