#include "cli/wsdl.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/remote.h"
#include "contract/outline.h"

static enum lt_exit show(const struct lt_invocation *invocation, const struct lt_contract *contract)
{
    const char *name = invocation->word_count > 1 ? invocation->words[1] : NULL;
    if (lt_option(invocation, "examples", NULL)) {
        if (name && !lt_contract_find(contract, name, NULL, invocation->error))
            return lt_command_fail(invocation, LT_EXIT_USAGE);
        return lt_print_examples(contract, name) ? LT_EXIT_DONE : LT_EXIT_FAILED;
    }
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

/* Its status 1 is for a change that breaks, so a WSDL that cannot be loaded has 2, as with diff(1). */
static enum lt_exit compare(const struct lt_invocation *invocation, struct lt_blocking *client,
                            const struct lt_request *request)
{
    const struct lt_contract *older = lt_wsdl_load(invocation, client, request, invocation->words[1]);
    const struct lt_contract *newer = older ? lt_wsdl_load(invocation, client, request, invocation->words[2]) : NULL;
    return newer ? lt_print_diff(invocation, older, newer) : lt_command_fail(invocation, LT_EXIT_USAGE);
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    bool is_diff = lt_same(invocation->words[0], "diff");
    if (is_diff != (invocation->word_count == 3))
        return lt_command_misuse(invocation, is_diff ? "diff takes two WSDLs" : "there is an argument too many");
    struct lt_request request = {0};
    struct lt_blocking *client = lt_wsdl_client(invocation, &request);
    if (!client)
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (is_diff)
        return compare(invocation, client, &request);
    const struct lt_contract *contract = lt_wsdl_load(invocation, client, &request, invocation->words[0]);
    return contract ? show(invocation, contract) : lt_command_fail(invocation, LT_EXIT_FAILED);
}

static const struct lt_option options[] = {
    {"json", NULL, "print JSON"},
    {"examples", NULL, "print an example request for each operation, as lines of JSON"},
    {"strict", NULL, "diff also fails for a change that may break callers"},
    {LT_DOCUMENT_TIMEOUT_OPTION},
    LT_WSDL_OPTIONS,
    LT_TLS_OPTIONS,
    {0},
};

const struct lt_command lt_wsdl_command = {
    .name = "wsdl",
    .usage = "WSDL [OPERATION] [--json] | diff OLD NEW [--strict] [--json]",
    .summary = "Shows a WSDL's operations and their shapes, or what a new version does to its callers.\n"
               "WSDL is a URL or a file. diff has the exit status 1 where a change breaks callers.",
    .least_words = 1,
    .most_words = 3,
    .options = options,
    .run = run,
};
