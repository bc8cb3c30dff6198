#include "cli/wsdl.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/remote.h"
#include "contract/outline.h"

static enum lt_exit show(const struct lt_invocation *invocation, const struct lt_contract *contract)
{
    const char *name = invocation->word_count > 1 ? invocation->words[1] : NULL;
    const struct lt_value *outline = lt_contract_outline(invocation->arena, contract, name);
    bool is_empty = !lt_items_of(outline, "operations")->list.count;
    if (name && is_empty && !lt_contract_find(contract, name, NULL, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (lt_option(invocation, "json", NULL))
        lt_print_json(outline);
    else if (is_empty)
        fputs("lather: the WSDL has no operation with a SOAP binding\n", stderr);
    else
        lt_print_outline(invocation->arena, outline);
    return LT_EXIT_DONE;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_request request = {0};
    struct lt_blocking *client = lt_wsdl_client(invocation, &request);
    if (!client)
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    const struct lt_contract *contract = lt_wsdl_load(invocation, client, &request, invocation->words[0]);
    return contract ? show(invocation, contract) : lt_command_fail(invocation, LT_EXIT_FAILED);
}

static const struct lt_option options[] = {
    {"json", NULL, "print JSON"},
    {"timeout", "DURATION", "for each document; default 60s, and 0 waits for ever"},
    LT_WSDL_OPTIONS,
    LT_TLS_OPTIONS,
    {0},
};

const struct lt_command lt_wsdl_command = {
    .name = "wsdl",
    .usage = "WSDL [OPERATION] [--json]",
    .summary = "Shows a WSDL's operations and their shapes.\n"
               "WSDL is a URL or a file.",
    .least_words = 1,
    .most_words = 2,
    .options = options,
    .run = run,
};
