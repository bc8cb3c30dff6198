/* From what a caller asks to an action that is within the limits. */
#include "auth/rights.h"
#include "base/blob.h"
#include "base/identity.h"
#include "base/pack.h"
#include "base/quantity.h"
#include "base/xml_writer.h"
#include "context/state.h"

#define ID_PREFIX "urn:uuid:"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

enum {
    USUAL_TIMEOUT = 24 * 3600 * 1000
};

static const struct {
    const char *what;
    const char *when_put;
    const char *when_removed;
} kinds[] = {
    [LT_ITEM_TAG] = {"a tag", "tagged", "tagged"},
    [LT_ITEM_CONTENTS] = {"", "contents", "contents"},
    [LT_ITEM_ENTRY] = {"an entry's name", "put", "removed"},
    [LT_ITEM_PARTICIPANT] = {"a participant's name", "joined", "left"},
};

static const struct lt_limits *limits_of(const struct lt_context_use *use)
{
    return use->contexts->setup.environment->limits;
}

static bool check_text(const char *what, const char *text, size_t longest, struct lt_error *error)
{
    int32_t character;
    return (*text && strlen(text) <= longest && !lt_xml_first_unfit(lt_text_of(text), &character)) ||
           lt_fail(error, LT_INVALID_INPUT, "%s is text of 1 to %zu bytes", what, longest);
}

/* The limits count what is in the store, and bytes on disk would pass as their name. */
static bool check_value(const struct lt_value *value, struct lt_error *error)
{
    return lt_value_check_in_memory(value, "a context", LT_INVALID_INPUT, error);
}

static bool check_name(const struct lt_context_use *use)
{
    size_t size = use->name ? strlen(use->name) : 0;
    return !use->name || (size && size <= LT_LONGEST_ITEM_NAME && strspn(use->name, NAME_CHARACTERS) == size) ||
           lt_fail(use->error, LT_INVALID_INPUT, "a name is 1 to %d of A-Z a-z 0-9 _ - and .; found %s",
                   LT_LONGEST_ITEM_NAME, lt_quote(use->error->arena, lt_text_of(use->name)));
}

static bool check_time(const struct lt_context_use *use, const char *what, int64_t time)
{
    int64_t limit = limits_of(use)->context_time;
    if (time > 0 && time <= limit)
        return true;
    lt_error_set(use->error, LT_INVALID_INPUT, "%s must end in the future, and within limits.context_time, %s", what,
                 lt_duration_text(use->error->arena, limit));
    use->error->code = "TimeoutNotSupported";
    return false;
}

static bool check_count(const struct lt_value *list, const char *what, struct lt_error *error)
{
    return !list || list->list.count <= LT_MOST_CONTEXT_TAGS ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "a context may have %d %s, and these are %zu", LT_MOST_CONTEXT_TAGS, what,
                   list->list.count);
}

static bool add_tags(const struct lt_context_use *use, const struct lt_value *tags, struct lt_stored_context *context)
{
    if (!check_count(tags, "tags", use->error))
        return false;
    for (size_t i = 0; tags && i < tags->list.count; i++) {
        const char *tag = tags->list.items[i]->text.data;
        if (!check_text(kinds[LT_ITEM_TAG].what, tag, LT_LONGEST_ITEM_NAME, use->error))
            return false;
        bool is_new = true;
        for (size_t j = 0; j < i; j++)
            is_new &= !lt_same(tag, tags->list.items[j]->text.data);
        if (is_new)
            *LT_PUSH(use->unit->arena, context->items, context->item_count) =
                (struct lt_context_item){LT_ITEM_TAG, lt_arena_string(use->unit->arena, tag)};
    }
    return true;
}

static bool add_entries(const struct lt_context_use *use, const struct lt_value *entries,
                        struct lt_stored_context *context)
{
    struct lt_arena *arena = use->unit->arena;
    for (size_t i = 0; entries && i < entries->record.count; i++) {
        const struct lt_member *entry = &entries->record.members[i];
        if (!check_text(kinds[LT_ITEM_ENTRY].what, entry->name, LT_LONGEST_ITEM_NAME, use->error) ||
            !check_value(entry->value, use->error))
            return false;
        *LT_PUSH(arena, context->items, context->item_count) =
            (struct lt_context_item){LT_ITEM_ENTRY, lt_arena_string(arena, entry->name), lt_pack(arena, entry->value)};
    }
    return true;
}

static bool check_principals(const struct lt_value *principals, const char *what, struct lt_error *error)
{
    if (!check_count(principals, what, error))
        return false;
    for (size_t i = 0; principals && i < principals->list.count; i++) {
        struct lt_text text = principals->list.items[i]->text;
        if (!lt_is_principal(text) || text.size > LT_LONGEST_ITEM_NAME)
            return lt_fail(error, LT_INVALID_INPUT,
                           "%s: expected user:NAME, group:NAME, users or anyone, of up to %d bytes; found %s", what,
                           LT_LONGEST_ITEM_NAME, lt_quote(error->arena, text));
    }
    return true;
}

static bool pack_sharing(const struct lt_context_use *use, struct lt_sharing sharing, struct lt_text *access)
{
    if (!check_principals(sharing.readers, "readers", use->error) ||
        !check_principals(sharing.writers, "writers", use->error))
        return false;
    struct lt_arena *arena = use->unit->arena;
    struct lt_value *record = lt_record_new(arena);
    lt_record_add(arena, record, "readers", sharing.readers);
    lt_record_add(arena, record, "writers", sharing.writers);
    *access = lt_pack(arena, record->record.count ? record : NULL);
    return true;
}

/* No user's name has a slash. */
static const char *account_of(struct lt_arena *arena, const struct lt_caller *caller, const char *host)
{
    return caller && caller->name ? lt_arena_string(arena, caller->name)
                                  : lt_arena_format(arena, "/%s", host ? host : "");
}

const struct lt_context_action *lt_context_begin(const struct lt_context_use *use, const struct lt_new_context *context)
{
    struct lt_arena *arena = use->unit->arena;
    int64_t usual = USUAL_TIMEOUT < limits_of(use)->context_time ? USUAL_TIMEOUT : limits_of(use)->context_time;
    int64_t timeout = context->timeout ? context->timeout : usual;
    struct lt_stored_context added = {
        .id = lt_arena_format(arena, ID_PREFIX "%s", lt_uuid(arena, lt_contexts_now(use->contexts))),
        .name = lt_arena_string(arena, use->name),
        .parent = lt_arena_string(arena, use->id),
        .type = context->type ? lt_arena_string(arena, context->type) : LT_CONTEXT_TYPES "activity",
        .owner = use->caller ? lt_arena_string(arena, lt_caller_as_owner(use->caller)) : NULL,
        .account = account_of(arena, use->caller, context->host),
    };
    if (!context->is_kept && lt_context_is_kept(&added)) {
        lt_error_set(use->error, LT_INVALID_INPUT, "the types below " LT_KEPT_CONTEXT_TYPES " are the server's own");
        return NULL;
    }
    if (!check_name(use) || !check_time(use, use->name ? "a lease" : "a timeout", timeout) ||
        !check_text("a context's type", added.type, LT_LONGEST_CONTEXT_URI, use->error) ||
        !add_tags(use, context->tags, &added) || !add_entries(use, context->entries, &added) ||
        !pack_sharing(use, context->sharing, &added.access))
        return NULL;
    struct lt_context_use own = *use;
    own.id = added.id;
    struct lt_context_action *action = lt_context_act(&own, LT_CONTEXT_ADD, use->name ? "registered" : "begun");
    action->given = added;
    action->given.expires_at = action->now + timeout;
    return action;
}

const struct lt_context_action *lt_context_complete(const struct lt_context_use *use)
{
    return check_name(use) ? lt_context_act(use, LT_CONTEXT_END, use->name ? "unregistered" : "completed") : NULL;
}

const struct lt_context_action *lt_context_set_timeout(const struct lt_context_use *use, int64_t timeout)
{
    if (!check_time(use, "a timeout", timeout))
        return NULL;
    struct lt_context_action *action = lt_context_act(use, LT_CONTEXT_RENEW, "timeout");
    action->given.expires_at = action->now + timeout;
    return action;
}

const struct lt_context_action *lt_context_set_tags(const struct lt_context_use *use, const struct lt_value *tags)
{
    struct lt_stored_context tagged = {0};
    if (!add_tags(use, tags, &tagged))
        return NULL;
    struct lt_context_action *action = lt_context_act(use, LT_CONTEXT_TAG, kinds[LT_ITEM_TAG].when_put);
    action->given.items = tagged.items;
    action->given.item_count = tagged.item_count;
    return action;
}

const struct lt_context_action *lt_context_share(const struct lt_context_use *use, struct lt_sharing sharing)
{
    struct lt_text access;
    if (!pack_sharing(use, sharing, &access))
        return NULL;
    struct lt_context_action *action = lt_context_act(use, LT_CONTEXT_SHARE, "shared");
    action->given.access = access;
    return action;
}

const struct lt_context_action *lt_context_change(const struct lt_context_use *use, const struct lt_item_change *change)
{
    struct lt_arena *arena = use->unit->arena;
    bool has_name = change->kind != LT_ITEM_CONTENTS;
    if ((has_name && !check_text(kinds[change->kind].what, change->name, LT_LONGEST_ITEM_NAME, use->error)) ||
        !check_value(change->value, use->error) || (change->lease && !check_time(use, "a lease", change->lease)))
        return NULL;
    struct lt_context_action *action = change->value
                                           ? lt_context_act(use, LT_CONTEXT_PUT, kinds[change->kind].when_put)
                                           : lt_context_act(use, LT_CONTEXT_REMOVE, kinds[change->kind].when_removed);
    action->item =
        (struct lt_context_item){change->kind, has_name ? lt_arena_string(arena, change->name) : "",
                                 lt_pack(arena, change->value), change->lease ? action->now + change->lease : 0};
    action->expected = change->expected;
    return action;
}

struct lt_context_action *lt_context_advance(const struct lt_context_use *use, int64_t expected, int64_t expires_at)
{
    struct lt_context_action *action = lt_context_act(use, LT_CONTEXT_ADVANCE, NULL);
    action->given.position = action->expected = expected;
    action->given.expires_at = expires_at;
    return action;
}

const struct lt_context_action *lt_context_read(const struct lt_context_use *use)
{
    return lt_context_act(use, LT_CONTEXT_READ, NULL);
}

const struct lt_context_action *lt_context_read_items(const struct lt_context_use *use, enum lt_item_kind kind,
                                                      const char *name, const char *after, size_t most)
{
    struct lt_context_action *action = lt_context_act(use, LT_CONTEXT_PAGE, NULL);
    action->item = (struct lt_context_item){kind, lt_arena_string(use->unit->arena, name)};
    action->after = lt_arena_string(use->unit->arena, after);
    action->most = most;
    return action;
}
