#include "eventing/sources/document.h"

#include <stdlib.h>

#include "base/identity.h"
#include "base/json.h"
#include "base/pack.h"
#include "eventing/soap/topics.h"
#include "eventing/sources/batch.h"

enum {
    DIGEST_DIGITS = 24
};

static bool is_named(struct lt_text step, const char *name)
{
    return lt_text_is(step, "*") || lt_text_is(step, name);
}

static bool is_full(const struct lt_value *parts)
{
    return parts->list.count > LT_MOST_IN_A_BATCH;
}

/* Names are local ones, so a prefix in the path is passed over. */
static void split_element(struct lt_arena *arena, const xmlNode *element, struct lt_text path, struct lt_value *parts)
{
    if (!path.size) {
        lt_list_add(arena, parts, lt_xml_element_value(arena, element));
        return;
    }
    struct lt_text step = lt_without_prefix(lt_text_split(&path, '/'));
    LT_EACH_ELEMENT (child, element)
        if (!is_full(parts) && is_named(step, lt_xml_local(child)))
            split_element(arena, child, path, parts);
}

/* A list stands for its items, as a repeated element does. */
static void split_value(struct lt_polled_document *document, const struct lt_value *value, struct lt_text path,
                        struct lt_value *parts)
{
    struct lt_arena *arena = document->arena;
    if (!path.size) {
        lt_list_add(arena, parts, value);
        return;
    }
    struct lt_text step = lt_text_split(&path, '/');
    if (lt_text_is(step, "*") && value->kind == LT_LIST && !value->list.count)
        document->fits_split = true;
    for (size_t i = 0; value->kind == LT_LIST && lt_text_is(step, "*") && i < value->list.count && !is_full(parts); i++)
        split_value(document, value->list.items[i], path, parts);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count && !is_full(parts); i++) {
        const struct lt_member *member = &value->record.members[i];
        bool is_list = member->value->kind == LT_LIST;
        size_t count = !is_named(step, member->name) ? 0 : is_list ? member->value->list.count : 1;
        document->fits_split |= !count && is_named(step, member->name);
        for (size_t item = 0; item < count && !is_full(parts); item++)
            split_value(document, is_list ? member->value->list.items[item] : member->value, path, parts);
    }
}

/* Suppliers often give the wrong media type. JSON is UTF-8, and never begins with `<`. */
static bool is_xml(struct lt_text bytes)
{
    return lt_text_starts_with(lt_text_trim(lt_text_without_bom(bytes)), "<") ||
           lt_text_starts_with(bytes, "\xFF\xFE") || lt_text_starts_with(bytes, "\xFE\xFF");
}

static bool read_parts(struct lt_polled_document *document, struct lt_value *parts)
{
    struct lt_arena *arena = document->arena;
    struct lt_text path = lt_text_of(document->plan->split ? document->plan->split : "");
    if (is_xml(document->bytes)) {
        xmlDoc *tree = lt_xml_parse(&(struct lt_xml_source){document->bytes, document->charset, document->limits},
                                    &document->error);
        if (tree)
            split_element(arena, xmlDocGetRootElement(tree), path, parts);
        xmlFreeDoc(tree);
    } else {
        const struct lt_value *value = lt_json_read(arena, document->bytes, document->limits, &document->error);
        if (value)
            split_value(document, value, path, parts);
    }
    document->fits_split |= parts->list.count > 0;
    if (is_full(parts))
        lt_error_set(&document->error, LT_LIMIT_EXCEEDED, "it splits into more than the limit of %d events",
                     LT_MOST_IN_A_BATCH);
    return !document->error.kind;
}

static int compare_digests(const void *left, const void *right)
{
    return memcmp(left, right, DIGEST_DIGITS);
}

void lt_polled_document_read(struct lt_polled_document *document)
{
    struct lt_arena *arena = document->arena;
    struct lt_value *parts = lt_list_new(arena);
    document->error.arena = arena;
    document->items = lt_list_new(arena);
    if (!read_parts(document, parts))
        return;
    const char *topic = lt_arena_string(arena, document->plan->topic);
    struct lt_text before = document->seen;
    size_t count = document->plan->only_changes ? parts->list.count : 0;
    char *digests = lt_arena_allocate(arena, count * DIGEST_DIGITS + 1);
    for (size_t i = 0; i < parts->list.count; i++) {
        const char *digest = count ? lt_digest(arena, lt_pack(arena, parts->list.items[i])) : NULL;
        if (digest)
            memcpy(digests + i * DIGEST_DIGITS, digest, DIGEST_DIGITS);
        if (!digest || !before.size ||
            !bsearch(digest, before.data, before.size / DIGEST_DIGITS, DIGEST_DIGITS, compare_digests))
            lt_list_add(arena, document->items, lt_item_new(arena, topic, parts->list.items[i]));
    }
    qsort(digests, count, DIGEST_DIGITS, compare_digests);
    document->seen = (struct lt_text){digests, count * DIGEST_DIGITS};
}
