#include "cli/remote.h"

#include <gsoap/texts.h>
#include <stdlib.h>

#include "base/identity.h"
#include "base/json.h"
#include "base/scalar.h"
#include "cli/security.h"
#include "client/nodes.h"
#include "client/reliable/blocking.h"
#include "container/client_chain.h"
#include "io/keys.h"

static const struct {
    const char *path;
    const char *wsdl;
} services[] = {
    [LT_JOBS_SERVICE] = {"jobs", lt_wsdl_jobs},
    [LT_MANAGEMENT_SERVICE] = {"management", lt_wsdl_management},
    [LT_SPACE_SERVICE] = {"space", lt_wsdl_space},
};

const char *lt_nearest_root(const struct lt_invocation *invocation, const char *urls)
{
    struct lt_nodes nodes;
    struct lt_tls_client tls = {0};
    if (!lt_nodes_read(urls, &nodes, invocation->error) || (nodes.count > 1 && !lt_read_tls_options(invocation, &tls)))
        return NULL;
    return lt_nodes_nearest(&nodes, &tls, LT_TIME_FOR_ANSWER);
}

const char *lt_server_root(const struct lt_invocation *invocation)
{
    const char *usual = getenv("LATHER_URL");
    const char *root = lt_option(invocation, "url", usual && *usual ? usual : LT_DEFAULT_URL);
    const char *nearest = lt_nearest_root(invocation, root);
    if (!nearest)
        lt_error_locate(invocation->error, "%s", root == usual ? "LATHER_URL" : "--url");
    return nearest;
}

static const char *option_or_variable(const struct lt_invocation *invocation, const char *option, const char *variable)
{
    const char *value = lt_option(invocation, option, getenv(variable));
    return value && *value ? value : NULL;
}

bool lt_read_tls_options(const struct lt_invocation *invocation, struct lt_tls_client *tls)
{
    struct lt_key_files files = {
        .key = option_or_variable(invocation, "tls-key", "LATHER_TLS_KEY"),
        .key_password = getenv(LT_KEY_PASSWORD_VARIABLE),
        .certificate = option_or_variable(invocation, "tls-certificate", "LATHER_TLS_CERTIFICATE"),
        .trust = option_or_variable(invocation, "tls-trust", "LATHER_TLS_TRUST"),
    };
    if (lt_tls_client_load(invocation->arena, &files, tls, invocation->error))
        return true;
    lt_error_recast(invocation->error, LT_INVALID_INPUT);
    return false;
}

struct lt_blocking *lt_command_client(const struct lt_invocation *invocation, const struct lt_chain *chain)
{
    struct lt_tls_client tls;
    if (!lt_read_tls_options(invocation, &tls))
        return NULL;
    struct lt_blocking *client = lt_blocking_new(invocation->arena, chain);
    lt_blocking_set_tls(client, &tls);
    return client;
}

/* Only the server's own copy of the WSDL has its policy, which completes the setting of --security. */
static bool prepare(struct lt_remote *remote, const char *url)
{
    struct lt_arena *arena = remote->invocation->arena;
    struct lt_chain chain = lt_client_chain();
    remote->client = lt_command_client(remote->invocation, &chain);
    if (!remote->client || !lt_read_login(remote->invocation, true, &remote->access))
        return false;
    struct lt_contract_source source = {.text = lt_text_of(services[remote->service].wsdl)};
    remote->contract = lt_option(remote->invocation, "security", NULL)
                           ? lt_blocking_load(remote->client, arena, lt_arena_format(arena, "%s?wsdl", url),
                                              LT_TIME_FOR_ANSWER, remote->invocation->error)
                           : lt_contract_read(arena, &source, remote->invocation->error);
    return remote->contract != NULL;
}

static void call_in_sequence(struct lt_remote *remote, struct lt_soap_call *soap)
{
    struct lt_arena *arena = soap->arena;
    struct lt_awaited_call call = {*soap};
    struct lt_reliable_call *reliable = &call.reliable;
    call.soap.error.arena = arena;
    lt_blocking_equip(remote->client, &call.soap.request);
    if (!remote->sender)
        remote->sender = lt_blocking_sender_new(remote->invocation->arena, remote->client, NULL, &call.soap.error);
    if (remote->sender &&
        lt_reliable_prepare(reliable, &call.soap, remote->contract, lt_usual_reliability(lt_reliable_versions[0]))) {
        reliable->key = lt_uuid(arena, lt_clock_now(&lt_system_clock));
        reliable->channel = lt_reliable_channel(reliable, "remote");
        lt_blocking_sender_start(remote->sender, &call);
        lt_blocking_sender_await(remote->sender, &call, soap->request.timeout ? soap->request.timeout : -1);
    }
    *soap = call.soap;
}

/* Only a refusal that is sure shows that the call may be made again. */
void lt_remote_send(struct lt_remote *remote, struct lt_soap_call *call)
{
    struct lt_soap_call plain = *call;
    if (remote->sender || lt_option(remote->invocation, "reliable", NULL) ||
        lt_offer_reliability(call->operation->offer) ||
        (!lt_blocking_call(remote->client, &plain) && plain.effect != LT_OUTCOME_UNKNOWN &&
         lt_same(plain.error.code, "WSRMRequired")))
        call_in_sequence(remote, call);
    else
        *call = plain;
}

const struct lt_value *lt_remote_call(struct lt_remote *remote, const char *operation, const struct lt_value *request)
{
    return lt_remote_call_in(remote->invocation->arena, remote, operation, request);
}

const struct lt_value *lt_remote_call_in(struct lt_arena *arena, struct lt_remote *remote, const char *operation,
                                         const struct lt_value *request)
{
    struct lt_error *error = remote->invocation->error;
    const struct lt_value *wait = lt_record_get(request, "timeoutMs");
    struct lt_soap_call call = {.arena = arena, .input = request};
    if (!wait || wait->integer < INT32_MAX)
        call.request.timeout = LT_TIME_FOR_ANSWER + (wait ? wait->integer : 0);
    if (!remote->root && !(remote->root = lt_server_root(remote->invocation)))
        return NULL;
    call.request.url = lt_arena_format(call.arena, "%s/%s", remote->root, services[remote->service].path);
    if (!remote->contract && !prepare(remote, call.request.url))
        return NULL;
    call.request.access = remote->access;
    call.operation = lt_contract_find(remote->contract, operation, NULL, error);
    if (!call.operation || !lt_read_security_file(remote->invocation, &call))
        return NULL;
    lt_remote_send(remote, &call);
    if (!call.output)
        lt_error_copy(error, &call.error);
    if (!call.output && !call.policy && lt_same(call.error.code, "InvalidSecurity"))
        error->reason = lt_arena_format(error->arena, "%s; give --security FILE.yaml", error->reason);
    return call.output;
}

const struct lt_value *lt_remote_list(struct lt_remote *remote, const char *operation, const char *item)
{
    struct lt_arena *arena = remote->invocation->arena;
    struct lt_value *request = lt_record_new(arena);
    struct lt_value *items = lt_list_new(arena);
    do {
        const struct lt_value *response = lt_remote_call(remote, operation, request);
        if (!response)
            return NULL;
        const struct lt_value *page = lt_items_of(response, item);
        for (size_t i = 0; i < page->list.count; i++)
            lt_list_add(arena, items, page->list.items[i]);
        lt_record_set(arena, request, "after", lt_record_get(response, "next"));
    } while (lt_record_get(request, "after"));
    return items;
}

enum lt_exit lt_remote_fail(const struct lt_invocation *invocation)
{
    if (invocation->error->kind == LT_INVALID_INPUT)
        return lt_command_misuse(invocation, "%s", invocation->error->reason);
    return lt_command_fail(invocation, LT_EXIT_FAILED);
}

void lt_explain_refusal(const struct lt_invocation *invocation, int status, struct lt_text body)
{
    struct lt_arena *arena = invocation->arena;
    const struct lt_value *answer = lt_json_read(arena, body, &lt_default_limits, &(struct lt_error){arena});
    const char *reason = lt_record_string(lt_record_get(answer, "fault"), "reason");
    if (reason)
        lt_error_set(invocation->error, LT_COMPONENT_FAILED, "%s", reason);
    else
        lt_error_set(invocation->error, LT_COMPONENT_FAILED,
                     "the server answered %d, and not as lather's JSON routes do: %s", status, lt_quote(arena, body));
}

void lt_pass_text(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                  const char *field)
{
    lt_record_set(invocation->arena, request, field, lt_record_get(invocation->options, option));
}

bool lt_pass_integer(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                     const char *field)
{
    const char *text = lt_option(invocation, option, NULL);
    int64_t number = 0;
    if (text && !lt_parse_integer(lt_text_of(text), &number))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--%s takes a whole number", option);
    if (text)
        lt_record_set(invocation->arena, request, field, lt_value_long(invocation->arena, number));
    return true;
}

bool lt_pass_duration(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                      const char *field)
{
    int64_t milliseconds = 0;
    if (!lt_duration_option(invocation, option, &milliseconds))
        return false;
    if (lt_option(invocation, option, NULL))
        lt_record_set(invocation->arena, request, field, lt_value_long(invocation->arena, milliseconds));
    return true;
}
