/* Contexts. One whose id would let its holder pass for a browser or a stream is known by the store's number. */
#include "console/data/contexts.h"

#include "auth/rights.h"
#include "base/pack.h"
#include "base/scalar.h"
#include "console/data.h"
#include "context/service.h"
#include "streams/stream.h"
#include "workflow/discretion.h"

/* It lives in its exchange's arena. */
struct opening {
    const char *shown;
    const char *type;
    enum lt_move (*then)(struct lt_stub_call *call, const struct lt_stored_context *context);
    const struct lt_context_action *read;
};

static struct lt_context_use use_of(struct lt_stub_call *call, const char *id)
{
    struct lt_exchange *exchange = call->exchange;
    return (struct lt_context_use){lt_management_of(call)->streams->contexts, lt_stub_unit(call), &exchange->error,
                                   &exchange->caller, id};
}

static enum lt_move miss(struct lt_stub_call *call)
{
    const struct opening *opening = call->state;
    return lt_manage_miss(call, lt_same(opening->type, LT_STREAM_CONTEXT_TYPE) ? "stream" : "active context",
                          opening->shown);
}

static enum lt_move opened(struct lt_stub_call *call, const struct lt_unit *unit)
{
    (void)unit;
    const struct opening *opening = call->state;
    const struct lt_stored_context *context = &opening->read->context;
    if (opening->read->verdict || (opening->type && !lt_same(opening->type, context->type)))
        return miss(call);
    return opening->then(call, context);
}

static enum lt_move read_context(struct lt_stub_call *call, const char *id)
{
    struct opening *opening = call->state;
    struct lt_context_use use = use_of(call, id);
    opening->read = lt_context_read(&use);
    return opening->read ? lt_stub_submit(call, lt_management_of(call)->service.store, opened) : LT_FAULT;
}

static enum lt_move identified(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const char *id = ((const struct lt_browse_context *)unit->last)->id;
    return id ? read_context(call, id) : miss(call);
}

enum lt_move lt_context_open(struct lt_stub_call *call, const char *shown, const char *type,
                             enum lt_move (*then)(struct lt_stub_call *call, const struct lt_stored_context *context))
{
    struct opening *opening = call->state = LT_NEW(call->exchange->arena, struct opening);
    *opening = (struct opening){lt_arena_string(call->exchange->arena, shown), type, then};
    int64_t number;
    if (!lt_parse_integer(lt_text_of(shown), &number))
        return read_context(call, shown);
    LT_ADD(lt_stub_unit(call), LT_BROWSE_CONTEXT, struct lt_browse_context)->number = number;
    return lt_stub_submit(call, lt_management_of(call)->service.store, identified);
}

static void answer_with_page(struct lt_context_search *search)
{
    struct lt_context_page *page = LT_CONTAINER(search, struct lt_context_page, search);
    struct lt_exchange *exchange = page->call->exchange;
    *page->next = lt_page_number(exchange->arena, search->next);
    if (page->error.kind)
        lt_error_copy(&exchange->error, &page->error);
    lt_exchange_resume(exchange, page->error.kind ? LT_FAULT : lt_stub_reply(page->call, page->response));
}

struct lt_context_page *lt_context_page_new(struct lt_stub_call *call, const int *most, const char *after)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_context_page *page = LT_NEW(exchange->arena, struct lt_context_page);
    *page = (struct lt_context_page){
        {exchange->loop, &exchange->caller, .done = answer_with_page, .error = &page->error}, call, {lt_arena_new()}};
    lt_arena_adopt(exchange->arena, page->error.arena);
    return lt_page_read_size(call, most, &page->search.most) &&
                   lt_page_read_number(call, after, &page->search.filter.after)
               ? page
               : NULL;
}

enum lt_move lt_context_page_serve(struct lt_context_page *page)
{
    lt_contexts_search(lt_management_of(page->call)->streams->contexts, &page->search);
    return LT_SUSPEND;
}

static char *shown_id(struct lt_arena *arena, const struct lt_stored_context *context)
{
    bool is_secret = lt_same(context->type, LT_SESSION_CONTEXT_TYPE) || lt_same(context->type, LT_STREAM_CONTEXT_TYPE);
    return is_secret ? lt_page_number(arena, context->number) : (char *)lt_arena_string(arena, context->id);
}

/* It shares nothing with `stored`. */
static struct management__Context describe(struct lt_arena *arena, const struct lt_stored_context *stored)
{
    struct management__Context context = {
        .id = shown_id(arena, stored),
        .type = lt_stub_string(arena, lt_arena_string(arena, stored->type)),
        .owner = stored->owner && *stored->owner ? lt_stub_string(arena, lt_arena_string(arena, stored->owner)) : NULL,
        .depth = (int)stored->depth,
        .version = stored->version,
        .created = lt_wire_time(arena, stored->created_at),
        .expires = lt_wire_time(arena, stored->expires_at),
        .participants = stored->participants,
        .size = stored->size,
    };
    for (size_t i = 0; i < stored->item_count; i++)
        if (stored->items[i].kind == LT_ITEM_TAG)
            *LT_PUSH(arena, context.tag, context.__sizetag) =
                lt_stub_string(arena, lt_arena_string(arena, stored->items[i].name));
    return context;
}

static bool add_context(struct lt_context_search *search, const struct lt_stored_context *context)
{
    struct lt_context_page *page = LT_CONTAINER(search, struct lt_context_page, search);
    struct _management__ListContextsResponse *response = page->response;
    if (lt_same(context->type, LT_STREAM_CONTEXT_TYPE))
        return false;
    *LT_PUSH(page->error.arena, response->context, response->__sizecontext) = describe(page->error.arena, context);
    return true;
}

enum lt_move lt_manage_list_contexts(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListContexts *given = request;
    struct lt_arena *arena = call->exchange->arena;
    struct lt_context_page *page = lt_context_page_new(call, given->maxCount, given->after);
    if (!page)
        return LT_FAULT;
    struct _management__ListContextsResponse *response = page->response =
        LT_NEW(arena, struct _management__ListContextsResponse);
    page->next = &response->next;
    page->search.offer = add_context;
    struct lt_context_list *filter = &page->search.filter;
    filter->type = lt_arena_string(arena, given->type);
    const char **tags = NULL;
    if (given->tag)
        *LT_PUSH(arena, tags, filter->tag_count) = lt_arena_string(arena, given->tag);
    filter->tags = tags;
    return lt_context_page_serve(page);
}

static struct management__ContextEntry describe_entry(struct lt_arena *arena, const struct lt_context_item *item)
{
    const struct lt_value *value = lt_unpack(arena, item->value);
    value = value ? value : &lt_null;
    const struct lt_value *shown = lt_secrets_mask(arena, NULL, value);
    bool is_text = value->kind == LT_STRING || value->kind == LT_XML;
    return (struct management__ContextEntry){
        .name = lt_stub_string(arena, item->name),
        .format = !is_text                ? "json"
                  : value->kind == LT_XML ? "xml"
                                          : "text",
        .value = is_text ? lt_stub_string(arena, shown->text.data) : lt_wire_json(arena, shown),
        .version = item->version,
        .expires = lt_wire_time_if_any(arena, item->expires_at),
    };
}

static enum lt_move answer_with_context(struct lt_stub_call *call, const struct lt_stored_context *stored)
{
    struct lt_arena *arena = call->exchange->arena;
    struct management__Context context = describe(arena, stored);
    for (size_t i = 0; i < stored->item_count && !lt_context_is_kept(stored); i++) {
        const struct lt_context_item *item = &stored->items[i];
        if (item->kind == LT_ITEM_ENTRY)
            *LT_PUSH(arena, context.entry, context.__sizeentry) = describe_entry(arena, item);
        else if (item->kind == LT_ITEM_CONTENTS)
            context.content = lt_wire_strings(arena, lt_secrets_mask(arena, NULL, lt_unpack(arena, item->value)),
                                              &context.__sizecontent);
    }
    struct lt_sharing sharing = lt_context_sharing(arena, stored);
    context.reader = lt_wire_strings(arena, sharing.readers, &context.__sizereader);
    context.writer = lt_wire_strings(arena, sharing.writers, &context.__sizewriter);
    return lt_stub_reply(call, &(struct _management__GetContextResponse){&context});
}

enum lt_move lt_manage_get_context(struct lt_stub_call *call, const void *request)
{
    return lt_context_open(call, ((const struct _management__GetContext *)request)->id, NULL, answer_with_context);
}

static enum lt_move conclude_completion(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_context_action *completion = call->state;
    if (!lt_context_succeeded(unit, completion, &call->exchange->error))
        return LT_FAULT;
    lt_permit(call->exchange, true, "complete the context", shown_id(unit->arena, &completion->context));
    return lt_stub_reply(call, &(struct _management__DeleteContextResponse){});
}

static enum lt_move complete_context(struct lt_stub_call *call, const struct lt_stored_context *context)
{
    struct lt_context_use use = use_of(call, context->id);
    call->state = (void *)lt_context_complete(&use);
    return call->state ? lt_stub_submit(call, lt_management_of(call)->service.store, conclude_completion) : LT_FAULT;
}

enum lt_move lt_manage_delete_context(struct lt_stub_call *call, const void *request)
{
    const struct _management__DeleteContext *given = request;
    return lt_context_open(call, given->id, NULL, complete_context);
}
