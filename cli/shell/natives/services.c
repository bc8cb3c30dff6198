/* A WSDL's operations, called as `lather call` does. A service has an invocation of its own, whose options are the
 * script's. */
#include <gsoap/texts.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/remote.h"
#include "cli/security.h"
#include "cli/shell/native.h"
#include "cli/wsdl.h"
#include "contract/messages.h"
#include "contract/outline.h"

/* What is worked out once for an operation. */
struct method {
    struct lt_soap_call call;
    const struct lt_type *input;
};

struct service {
    struct lt_invocation invocation;
    struct lt_error error;
    struct lt_remote remote;
    struct lt_request request;
    struct method **methods;
    size_t method_count;
};

static bool fail(struct lt_native_call *call, struct service *service)
{
    lt_error_copy(call->error, &service->error);
    lt_error_clear(&service->error);
    return false;
}

static const struct lt_contract *read_contract(struct service *service, const char *location)
{
    const struct lt_invocation *invocation = &service->invocation;
    struct lt_contract_source own = {.text = lt_text_of(lt_wsdl_management)};
    const struct lt_contract *contract =
        location ? lt_wsdl_load(invocation, service->remote.client, &service->request, location)
                 : lt_contract_read(invocation->arena, &own, invocation->error);
    const char *port = lt_option(invocation, "port", NULL);
    return contract && port ? lt_contract_at_port(invocation->arena, contract, port, invocation->error) : contract;
}

static const struct lt_value *summarise(struct lt_arena *arena, const struct lt_contract *contract)
{
    struct lt_value *operations = lt_list_new(arena);
    for (size_t i = 0; i < contract->operation_count; i++) {
        struct lt_value *operation = lt_record_new(arena);
        lt_record_add_string(arena, operation, "name", contract->operations[i].name);
        lt_record_add_string(arena, operation, "description", contract->operations[i].description);
        lt_list_add(arena, operations, operation);
    }
    return operations;
}

static bool open_service(struct lt_native_call *call)
{
    const char *location = duk_is_null(call->context, 0) ? NULL : lt_native_string(call, 0);
    const struct lt_value *given = lt_native_value(call, 1, NULL);
    int64_t deadline = lt_native_deadline(call, 2);
    struct lt_arena *arena;
    struct service *service = lt_handle_new(call, lt_service_natives, sizeof *service, &arena);
    struct lt_value *options = (struct lt_value *)lt_value_copy(arena, given);
    service->error.arena = arena;
    service->invocation = (struct lt_invocation){arena, &service->error, .options = options};
    service->remote = (struct lt_remote){&service->invocation, .client = call->shell->client};
    service->request.access = lt_native_access(call->shell, lt_record_get(options, "login"));
    service->request.url = lt_record_string(options, "endpoint");
    service->request.timeout = deadline == INT64_MAX ? 0 : deadline - lt_steady_now() + 1;
    service->remote.contract = read_contract(service, lt_arena_string(arena, location));
    if (!service->remote.contract)
        return fail(call, service);
    struct lt_value *opened = lt_record_new(call->arena);
    lt_record_add(call->arena, opened, "handle", call->result);
    lt_record_add(call->arena, opened, "operations", summarise(call->arena, service->remote.contract));
    call->result = opened;
    return true;
}

static const struct method *find_method(struct service *service, const char *name)
{
    for (size_t i = 0; i < service->method_count; i++)
        if (lt_same(service->methods[i]->call.operation->name, name))
            return service->methods[i];
    const struct lt_invocation *invocation = &service->invocation;
    struct lt_arena *arena = invocation->arena;
    struct lt_soap_call call = {arena, lt_contract_find(service->remote.contract, name, NULL, invocation->error),
                                .request = service->request};
    call.addressing_ns = lt_option(invocation, "addressing", NULL) ? LT_NS_ADDRESSING : NULL;
    if (!call.operation || !lt_read_security_options(invocation, &call))
        return NULL;
    struct method *method = LT_NEW(arena, struct method);
    *method = (struct method){call, lt_message_type(arena, &call.operation->request)};
    return *LT_PUSH(arena, service->methods, service->method_count) = method;
}

/* SOAP's own codes say only whose fault it is. A lather's detail has one that says what happened. */
static const char *code_of(const struct lt_soap_call *soap)
{
    static const char *const vague[] = {"Client", "Server", "Sender", "Receiver"};
    const char *own = lt_record_string(soap->detail, "reason") ? lt_record_string(soap->detail, "code") : NULL;
    for (size_t i = 0; own && i < LT_COUNT(vague); i++)
        if (lt_same(soap->error.code, vague[i]))
            return own;
    return soap->error.code;
}

static bool call_operation(struct lt_native_call *call)
{
    struct service *service = lt_handle_find(call, lt_service_natives);
    const struct method *method = find_method(service, lt_native_string(call, 1));
    if (!method)
        return fail(call, service);
    struct lt_soap_call soap = method->call;
    soap.arena = call->arena;
    soap.input = lt_native_value(call, 2, method->input);
    soap.input = soap.input ? soap.input : &lt_empty_record;
    lt_remote_send(&service->remote, &soap);
    call->result = soap.output;
    if (soap.output)
        return true;
    lt_error_copy(call->error, &soap.error);
    call->error->code = code_of(&soap);
    lt_record_add(call->arena, call->particulars, "detail", soap.detail);
    lt_record_add_string(call->arena, call->particulars, "fault", soap.fault_name);
    if (soap.effect == LT_OUTCOME_UNKNOWN)
        lt_record_add(call->arena, call->particulars, "mayHaveRun", lt_value_boolean(true));
    return false;
}

/* Of the one binding that is called, and without the WSDL's addresses, which may not be. */
static bool print_outline(struct lt_native_call *call)
{
    const struct service *service = lt_handle_find(call, lt_service_natives);
    const struct lt_contract_operation *operation =
        lt_contract_find(service->remote.contract, lt_native_string(call, 1), NULL, call->error);
    if (!operation)
        return false;
    struct lt_contract alone = *service->remote.contract;
    alone.operations = (struct lt_contract_operation *)operation;
    alone.operation_count = 1;
    alone.port_count = 0;
    lt_print_outline(call->arena, lt_contract_outline(call->arena, &alone, NULL));
    fflush(stdout);
    return true;
}

const struct lt_native lt_service_natives[] = {
    {"openService", 3, open_service},
    {"call", 3, call_operation},
    {"printOutline", 2, print_outline},
    {0},
};
