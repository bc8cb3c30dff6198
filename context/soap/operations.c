/* What the operations share: the way to the core and back, and values as gSOAP has them. */
#include "context/soap/operations.h"

#include "base/calendar.h"

enum {
    USUAL_PAGE = 100
};

struct pending {
    const struct lt_context_action *action;
    lt_context_answer *answer;
};

bool lt_context_call_use(struct lt_stub_call *call, const char *id, struct lt_context_use *use)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_context_claim claim = {0};
    if (id)
        claim.id = lt_text_copy(exchange->arena, lt_text_trim(lt_text_of(id))).data;
    else if (!lt_context_claim_read(exchange, &claim))
        return false;
    *use = lt_context_use_of(call->self, exchange, lt_stub_unit(call), claim.id);
    if (claim.id)
        return true;
    lt_error_set(&exchange->error, LT_INVALID_INPUT, "the request names no context; send the header wsctx:context");
    return lt_context_refuse(exchange, "NoContext");
}

static enum lt_move conclude(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct pending *pending = call->state;
    return lt_context_succeeded(unit, pending->action, &call->exchange->error) ? pending->answer(call, pending->action)
                                                                               : lt_context_fault(call->exchange);
}

enum lt_move lt_context_submit(struct lt_stub_call *call, const struct lt_context_action *action,
                               lt_context_answer *answer)
{
    if (!action)
        return lt_context_fault(call->exchange);
    const struct lt_context_service *service = call->self;
    struct pending *pending = call->state = LT_NEW(call->exchange->arena, struct pending);
    *pending = (struct pending){action, answer};
    return lt_stub_submit(call, lt_contexts_setup(service->contexts)->store, conclude);
}

enum lt_move lt_context_answer_version(struct lt_stub_call *call, const struct lt_context_action *action)
{
    return lt_stub_reply(call, &(struct _context__PutEntryResponse){action->context.version});
}

enum lt_move lt_context_answer_nothing(struct lt_stub_call *call, const struct lt_context_action *action)
{
    (void)action;
    return lt_stub_reply(call, &(struct _wsctx__completed){});
}

const struct lt_value *lt_context_list_of(struct lt_arena *arena, char *const *strings, int count)
{
    struct lt_value *list = count ? lt_list_new(arena) : NULL;
    for (int i = 0; i < count; i++)
        lt_list_add(arena, list, lt_value_string(arena, strings[i]));
    return list;
}

char **lt_context_strings_of(struct lt_arena *arena, const struct lt_value *list, int *count)
{
    *count = list ? (int)list->list.count : 0;
    char **strings = LT_NEW_ARRAY(arena, char *, (size_t)*count);
    for (int i = 0; i < *count; i++)
        strings[i] = (char *)list->list.items[i]->text.data;
    return strings;
}

char **lt_context_tags_of(struct lt_arena *arena, const struct lt_stored_context *context, int *count)
{
    char **tags = NULL;
    size_t found = 0;
    for (size_t i = 0; i < context->item_count; i++)
        if (context->items[i].kind == LT_ITEM_TAG)
            *LT_PUSH(arena, tags, found) = lt_arena_string(arena, context->items[i].name);
    *count = (int)found;
    return tags;
}

char *lt_context_time_text(struct lt_arena *arena, int64_t time)
{
    return time ? (char *)lt_date_time_at(arena, time)->text.data : NULL;
}

int64_t lt_context_lease_of(const LONG64 *milliseconds)
{
    if (!milliseconds)
        return 0;
    return *milliseconds ? *milliseconds : -1;
}

bool lt_context_read_version(struct lt_exchange *exchange, const LONG64 *given, int64_t *expected)
{
    *expected = given ? *given : LT_ANY_VERSION;
    return !given || *given >= 0 ||
           lt_fail(&exchange->error, LT_INVALID_INPUT, "expectedVersion: expected a version, or 0 for absent");
}

bool lt_context_read_count(struct lt_exchange *exchange, const int *given, size_t *most)
{
    *most = given ? (size_t)*given : USUAL_PAGE;
    return (*most >= 1 && *most <= LT_LARGEST_CONTEXT_PAGE) ||
           lt_fail(&exchange->error, LT_INVALID_INPUT, "maxCount: expected 1 to %d", LT_LARGEST_CONTEXT_PAGE);
}

bool lt_context_check_endpoint(struct lt_exchange *exchange, const char *endpoint)
{
    return !endpoint || (*endpoint && strlen(endpoint) <= LT_LONGEST_CONTEXT_URI) ||
           lt_fail(&exchange->error, LT_INVALID_INPUT, "endpoint: expected 1 to %d bytes", LT_LONGEST_CONTEXT_URI);
}

struct context__Summary lt_context_summary(struct lt_arena *arena, const struct lt_stored_context *context)
{
    struct context__Summary summary = {
        .id = lt_arena_string(arena, context->id),
        .type = lt_arena_string(arena, context->type),
        .parent = lt_arena_string(arena, context->parent),
        .owner = lt_stub_string(arena, lt_arena_string(arena, context->owner)),
        .version = context->version,
        .createdAt = lt_context_time_text(arena, context->created_at),
        .expiresAt = lt_context_time_text(arena, context->expires_at),
        .participants = context->participants,
    };
    summary.tag = lt_context_tags_of(arena, context, &summary.__sizetag);
    return summary;
}
