/* What an action came to: an error, or a value. An id may be a secret, so no reason has one. */
#include "base/calendar.h"
#include "base/pack.h"
#include "base/quantity.h"
#include "context/context.h"

static bool give_code(struct lt_error *error, const char *code)
{
    error->code = code;
    return false;
}

static bool explain_limit(const struct lt_context_action *action, struct lt_error *error)
{
    const struct lt_limits *limits = action->limits;
    switch (action->verdict) {
    case LT_CONTEXT_IS_TOO_DEEP:
        return lt_fail(error, LT_LIMIT_EXCEEDED, "contexts nest %d deep at most", LT_DEEPEST_CONTEXT);
    case LT_CONTEXT_IS_TOO_LARGE:
        return lt_fail(error, LT_LIMIT_EXCEEDED, "the context would be larger than limits.context_size, %s",
                       lt_size_text(error->arena, limits->context_size));
    case LT_CONTEXT_IS_CROWDED:
        return lt_fail(error, LT_LIMIT_EXCEEDED, "the context has as many participants as limits.participants, %ld",
                       limits->participants);
    case LT_PAST_CONTEXTS:
        return lt_fail(error, LT_UNAVAILABLE, "there are as many contexts as limits.contexts, %ld; try again later",
                       limits->contexts);
    case LT_PAST_CONTEXTS_PER_CALLER:
        return lt_fail(error, LT_UNAVAILABLE,
                       "the caller has as many contexts as limits.contexts_per_caller, %ld; complete some",
                       limits->contexts_per_caller);
    case LT_PAST_CONTEXT_DATA:
        return lt_fail(error, LT_UNAVAILABLE, "the contexts would be past limits.context_data, %s; try again later",
                       lt_size_text(error->arena, limits->context_data));
    default:
        return lt_fail(error, LT_UNAVAILABLE,
                       "the owner's contexts would be past limits.context_data_per_caller, %s; complete some",
                       lt_size_text(error->arena, limits->context_data_per_caller));
    }
}

static bool explain_name(const struct lt_context_action *action, struct lt_error *error)
{
    const char *name = lt_quote(error->arena, lt_text_of(action->given.name));
    if (action->verdict == LT_CONTEXT_IS_UNKNOWN ? action->is_absent : action->verdict == LT_CONTEXT_HAS_ENDED)
        return lt_fail(error, LT_NOT_FOUND, "nothing is registered as %s", name);
    return lt_fail(error, LT_CONFLICT, "the name %s is another caller's, until its lease ends", name);
}

static bool explain_item(const struct lt_context_action *action, struct lt_error *error)
{
    const struct lt_context_item *item = &action->item;
    const char *what =
        item->kind == LT_ITEM_CONTENTS
            ? "the contents"
            : lt_arena_format(error->arena, "the %s %s", item->kind == LT_ITEM_ENTRY ? "entry" : "participant",
                              lt_quote(error->arena, lt_text_of(item->name)));
    if (action->verdict == LT_ITEM_IS_UNKNOWN)
        return lt_fail(error, LT_NOT_FOUND, "%s is not in the context", what);
    return lt_fail(error, LT_CONFLICT, "the version of %s is %ld, and %ld was expected; nothing was changed", what,
                   action->found_version, action->expected);
}

static bool explain(const struct lt_context_action *action, struct lt_error *error)
{
    bool is_of_parent = action->operation.kind == LT_CONTEXT_ADD;
    const char *what = is_of_parent ? "the parent context" : "the context";
    if (action->given.name && action->verdict <= LT_CONTEXT_HAS_ENDED)
        return explain_name(action, error);
    switch (action->verdict) {
    case LT_CONTEXT_IS_UNKNOWN:
        lt_error_set(error, LT_NOT_FOUND, "%s is unknown here, or ended long ago; begin another", what);
        return give_code(error, "UnknownContext");
    case LT_CONTEXT_IS_FORBIDDEN:
        lt_error_set(error, LT_FORBIDDEN, "%s %s", what,
                     lt_context_is_kept(&action->context) ? "is kept by a service, and can only be read"
                                                          : "is shared with the caller, but not for this");
        return give_code(error, "NoPermission");
    case LT_CONTEXT_HAS_ENDED:
        lt_error_set(error, LT_NOT_FOUND, "%s %s at %s; begin another", what,
                     action->context.state == LT_CONTEXT_EXPIRED ? "expired" : "was completed",
                     lt_date_time_at(error->arena, action->context.expires_at)->text.data);
        return give_code(error, is_of_parent ? "ParentActivityCompleted" : "InvalidContext");
    case LT_CONTEXT_HAS_CHILDREN:
        lt_error_set(error, LT_CONFLICT, "the context has a child that is active; complete that first");
        return give_code(error, "ChildActivityPending");
    case LT_ITEM_IS_UNKNOWN:
    case LT_ITEM_HAS_CHANGED:
        return explain_item(action, error);
    default:
        return explain_limit(action, error);
    }
}

bool lt_context_succeeded(const struct lt_unit *unit, const struct lt_context_action *action, struct lt_error *error)
{
    if (unit->outcome == LT_FAILED || (unit->refused && unit->refused != &action->operation))
        return lt_unit_error(unit, error);
    return !action->verdict || explain(action, error);
}

struct lt_value *lt_context_value(struct lt_arena *arena, const struct lt_stored_context *context)
{
    struct lt_value *tags = lt_list_new(arena);
    struct lt_value *entries = lt_record_new(arena);
    const struct lt_value *contents = NULL;
    for (size_t i = 0; i < context->item_count; i++) {
        const struct lt_context_item *item = &context->items[i];
        if (item->kind == LT_ITEM_TAG)
            lt_list_add(arena, tags, lt_value_string(arena, item->name));
        else if (item->kind == LT_ITEM_CONTENTS)
            contents = lt_unpack(arena, item->value);
        else if (item->kind == LT_ITEM_ENTRY)
            lt_record_add(arena, entries, lt_arena_string(arena, item->name), lt_unpack(arena, item->value));
    }
    struct lt_value *value = lt_record_new(arena);
    lt_record_add(arena, value, "id", lt_value_string(arena, context->id));
    lt_record_add(arena, value, "type", lt_value_string(arena, context->type));
    lt_record_add_string(arena, value, "parent", context->parent);
    lt_record_add(arena, value, "version", lt_value_long(arena, context->version));
    lt_record_add(arena, value, "expires", lt_date_time_at(arena, context->expires_at));
    lt_record_add(arena, value, "participants", lt_value_long(arena, context->participants));
    lt_record_add(arena, value, "tags", tags);
    lt_record_add(arena, value, "contents", contents ? contents : &lt_empty_list);
    lt_record_add(arena, value, "entries", entries);
    return value;
}
