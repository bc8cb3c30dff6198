/* Streams, each known by the number of its context, whose id is its token. */
#include "auth/rights.h"
#include "console/data.h"
#include "console/data/contexts.h"
#include "console/data/standings.h"
#include "streams/stream.h"

/* Into the error's arena. It shares nothing with `context`. */
static bool describe(const struct lt_stored_context *context, struct management__Stream *shown, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct lt_stream stream = {0};
    if (!lt_stream_restore(&stream, context, error))
        return false;
    *shown = (struct management__Stream){
        .id = lt_page_number(arena, context->number),
        .direction = stream.is_receiving ? "out" : "in",
        .topic = lt_stub_string(arena, stream.common.topic),
        .layout = stream.common.layout ? lt_stub_string(arena, stream.common.layout->text) : NULL,
        .representation = stream.is_binary ? "binary" : "xml",
        .compressed = lt_wire_boolean(stream.is_compressed),
        .secured = lt_wire_boolean(stream.is_private),
        .reliability = stream.allows_gaps ? "at-most-once" : "exactly-once",
        .owner = lt_stub_string(arena, stream.caller.name),
        .records = stream.is_receiving ? NULL : lt_wire_long(arena, stream.position),
        .subscription = stream.subscription ? (char *)lt_shown_subscription(arena, stream.subscription) : NULL,
        .created = lt_wire_time(arena, context->created_at),
        .expires = lt_wire_time(arena, stream.expires_at),
    };
    return true;
}

static bool add_stream(struct lt_context_search *search, const struct lt_stored_context *context)
{
    struct lt_context_page *page = LT_CONTAINER(search, struct lt_context_page, search);
    struct _management__ListStreamsResponse *response = page->response;
    return describe(context, LT_PUSH(page->error.arena, response->stream, response->__sizestream), &page->error);
}

enum lt_move lt_manage_list_streams(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListStreams *given = request;
    struct lt_context_page *page = lt_context_page_new(call, given->maxCount, given->after);
    if (!page)
        return LT_FAULT;
    struct _management__ListStreamsResponse *response = page->response =
        LT_NEW(call->exchange->arena, struct _management__ListStreamsResponse);
    page->next = &response->next;
    page->search.offer = add_stream;
    page->search.filter.type = LT_STREAM_CONTEXT_TYPE;
    page->search.filter.last_kind = LT_ITEM_ENTRY;
    return lt_context_page_serve(page);
}

static enum lt_move answer_with_stream(struct lt_stub_call *call, const struct lt_stored_context *context)
{
    struct management__Stream stream;
    return describe(context, &stream, &call->exchange->error)
               ? lt_stub_reply(call, &(struct _management__GetStreamResponse){&stream})
               : LT_FAULT;
}

enum lt_move lt_manage_get_stream(struct lt_stub_call *call, const void *request)
{
    const struct _management__GetStream *given = request;
    return lt_context_open(call, given->id, LT_STREAM_CONTEXT_TYPE, answer_with_stream);
}

static enum lt_move acknowledge(struct lt_stream_call *ended)
{
    return lt_stub_reply(ended->binding, &(struct _management__DeleteStreamResponse){});
}

static enum lt_move end_stream(struct lt_stub_call *call, const struct lt_stored_context *context)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_stream_call *ending = LT_NEW(exchange->arena, struct lt_stream_call);
    *ending = (struct lt_stream_call){
        lt_management_of(call)->streams, exchange, call, {lt_arena_string(exchange->arena, context->id)}};
    lt_permit(exchange, true, "end the stream", lt_page_number(exchange->arena, context->number));
    return lt_stream_restore(&ending->stream, context, &exchange->error) ? lt_stream_end(ending, acknowledge)
                                                                         : LT_FAULT;
}

enum lt_move lt_manage_delete_stream(struct lt_stub_call *call, const void *request)
{
    const struct _management__DeleteStream *given = request;
    return lt_context_open(call, given->id, LT_STREAM_CONTEXT_TYPE, end_stream);
}
