#include "context/soap/binding.h"

#include "context/soap/operations.h"

#define STANDARD(request, response, ...)                                               \
    {                                                                                  \
        LT_OPEN_ELEMENT(wsctx, request), LT_OPEN_ELEMENT(wsctx, response), __VA_ARGS__ \
    }

static const struct lt_stub_operation operations[] = {
    STANDARD(begin, begun, lt_context_serve_begin),
    STANDARD(complete, completed, lt_context_serve_complete),
    STANDARD(getStatus, status, lt_context_serve_get_status, .is_repeatable = true),
    STANDARD(setTimeout, timeoutSet, lt_context_serve_set_timeout),
    STANDARD(getTimeout, timeout, lt_context_serve_get_timeout, .is_repeatable = true),
    STANDARD(getContents, contents, lt_context_serve_get_contents, .is_repeatable = true),
    STANDARD(setContents, contentsSet, lt_context_serve_set_contents),
    LT_REPEATABLE_OPERATION(context, Describe, lt_context_serve_describe),
    LT_REPEATABLE_OPERATION(context, GetEntry, lt_context_serve_get_entry),
    LT_STUB_OPERATION(context, PutEntry, lt_context_serve_put_entry),
    LT_STUB_OPERATION(context, RemoveEntry, lt_context_serve_remove_entry),
    LT_STUB_OPERATION(context, Join, lt_context_serve_join),
    LT_STUB_OPERATION(context, Leave, lt_context_serve_leave),
    LT_REPEATABLE_OPERATION(context, ListParticipants, lt_context_serve_list_participants),
    LT_STUB_OPERATION(context, SetTags, lt_context_serve_set_tags),
    LT_STUB_OPERATION(context, Share, lt_context_serve_share),
    LT_REPEATABLE_OPERATION(context, Find, lt_context_serve_find),
    LT_STUB_OPERATION(context, Register, lt_context_serve_register),
    LT_STUB_OPERATION(context, Unregister, lt_context_serve_unregister),
    LT_REPEATABLE_OPERATION(context, Lookup, lt_context_serve_lookup),
};

const struct lt_endpoint *lt_context_endpoint(struct lt_arena *arena, struct lt_context_service *service)
{
    static const struct lt_stub_service table = {lt_wsdl_context, operations, LT_COUNT(operations)};
    return lt_stub_endpoint(arena, &table, service, lt_contexts_setup(service->contexts)->environment->limits);
}

struct lt_text lt_context_wsdl(void)
{
    return lt_text_of(lt_wsdl_context);
}
