#include "cli/call.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/blob.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/security.h"
#include "cli/wsdl.h"

/* For a dry run of a contract that has none (RFC 6761 §6.4). */
#define STAND_IN_ADDRESS "https://endpoint.invalid/"

enum {
    WSDL_WORD,
    OPERATION_WORD,
    FIRST_PAIR_WORD,
};

static bool read_soap_version(const struct lt_invocation *invocation, const struct lt_soap_version **soap)
{
    const char *name = lt_option(invocation, "soap", NULL);
    *soap = NULL;
    for (const struct lt_soap_version *const *version = lt_soap_versions; *version; version++)
        if (lt_same((*version)->name, name))
            *soap = *version;
    return *soap || !name || lt_fail(invocation->error, LT_INVALID_INPUT, "--soap takes 1.1 or 1.2");
}

static bool read_packaging(const struct lt_invocation *invocation, enum lt_packaging *packaging)
{
    const char *name = lt_option(invocation, "attachments", NULL);
    struct lt_text names = LT_TEXT(LT_PACKAGING_NAMES);
    for (unsigned each = LT_INLINE; name && names.size; each++)
        if (lt_text_is(lt_text_split(&names, ' '), name))
            *packaging = (enum lt_packaging)each;
    return *packaging || !name ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "--attachments takes mtom, swa or inline");
}

static void print_answer(const struct lt_soap_call *answer, const char *from)
{
    struct lt_buffer line = {0};
    if (answer->output) {
        struct lt_value *record = lt_record_new(answer->arena);
        lt_record_add(answer->arena, record, "from", lt_value_string(answer->arena, from));
        lt_record_add(answer->arena, record, "output", answer->output);
        lt_json_write(&line, record);
    } else {
        lt_buffer_format(&line, "lather: %s: ", from);
        lt_buffer_add_printable(&line, lt_text_of(answer->error.reason), SIZE_MAX);
    }
    fprintf(answer->output ? stdout : stderr, "%s\n", lt_buffer_string(&line));
    fflush(stdout);
    lt_buffer_free(&line);
}

static bool read_options(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    call->is_dry_run = lt_option(invocation, "dry-run", NULL) != NULL;
    call->addressing_ns = lt_option(invocation, "addressing", NULL) ? LT_NS_ADDRESSING : NULL;
    call->request.url = lt_option(invocation, "endpoint", NULL);
    if (call->request.url && !lt_url_read(call->request.url, &(struct lt_url){0}, invocation->error)) {
        lt_error_locate(invocation->error, "--endpoint");
        return false;
    }
    call->each_answer = lt_option(invocation, "all", NULL) ? print_answer : NULL;
    return !call->each_answer || (call->request.url && lt_transport_of(call->request.url) == &lt_udp_transport) ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "--all needs --endpoint soap.udp://GROUP:PORT/PATH");
}

static bool check_options(const struct lt_invocation *invocation)
{
    if (lt_option(invocation, "example", NULL) &&
        (lt_option(invocation, "input", NULL) || lt_option(invocation, "each", NULL)))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--example stands in place of --input and --each");
    return !lt_option(invocation, "save", NULL) ||
           !(lt_option(invocation, "all", NULL) || lt_option(invocation, "each", NULL)) ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "--save is for one answer, and not for --all or --each");
}

static void print_lines(const char *label, struct lt_text text)
{
    struct lt_buffer out = {0};
    for (lt_buffer_add_string(&out, label); text.size; lt_buffer_add_byte(&out, '\n'))
        lt_buffer_add_printable(&out, lt_text_split(&text, '\n'), SIZE_MAX);
    fputs(lt_buffer_string(&out), stderr);
    lt_buffer_free(&out);
}

/* The two options are easily taken for one another. */
static const char *login_hint(const struct lt_invocation *invocation, const struct lt_soap_call *call)
{
    bool has_basic = lt_option(invocation, "user", NULL);
    if (lt_option(invocation, "username", NULL))
        return call->status == 401 && !has_basic ? "; --username sends a UsernameToken, and --user HTTP Basic" : "";
    bool lacks_token =
        call->is_fault && call->status != 401 &&
        (lt_same(call->error.code, "InvalidSecurity") || lt_same(call->error.code, "FailedAuthentication"));
    return has_basic && lacks_token ? "; --user sends HTTP Basic, and --username a UsernameToken" : "";
}

static enum lt_exit report_failure(const struct lt_invocation *invocation, const struct lt_soap_call *call)
{
    static const char *const effects[] = {
        [LT_REJECTED] = "the request was rejected",
        [LT_NOT_SENT] = "the request was not carried out",
        [LT_OUTCOME_UNKNOWN] = "the request may have been carried out",
    };
    lt_error_copy(invocation->error, &call->error);
    if (call->error.kind == LT_INVALID_INPUT)
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (call->is_fault)
        lt_error_locate(invocation->error, "fault %s", call->error.code);
    if (!call->is_fault || call->effect != LT_REJECTED)
        invocation->error->reason =
            lt_arena_format(invocation->arena, "%s (%s)", invocation->error->reason, effects[call->effect]);
    invocation->error->reason =
        lt_arena_format(invocation->arena, "%s%s", invocation->error->reason, login_hint(invocation, call));
    if (call->error.kind == LT_INVALID_OUTPUT && !call->takes_blobs && strstr(call->error.reason, "limits.envelope"))
        invocation->error->reason =
            lt_arena_format(invocation->arena, "%s; --save takes large attachments", invocation->error->reason);
    lt_command_fail(invocation, LT_EXIT_FAILED);
    if (call->detail) {
        struct lt_buffer json = {0};
        lt_json_write_indented(&json, call->detail);
        print_lines(lt_arena_format(invocation->arena, "%s: ", call->fault_name ? call->fault_name : "detail"),
                    lt_buffer_finish(&json, invocation->arena));
    }
    return LT_EXIT_FAILED;
}

enum lt_exit lt_call_report(const struct lt_invocation *invocation, const struct lt_soap_call *call)
{
    lt_progress_end();
    if (!call->output)
        return report_failure(invocation, call);
    const char *folder = lt_option(invocation, "save", NULL);
    const struct lt_value *output = folder ? lt_save_files(call->output, folder, invocation->error) : call->output;
    if (!output)
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    if (call->is_dry_run && !lt_option(invocation, "json", NULL))
        puts(output->text.data);
    else
        lt_print_json(call->is_dry_run ? call->input : output);
    return LT_EXIT_DONE;
}

static bool prepare_saving(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    static const struct lt_wire_field wish = {"Accept", "*/*, " LT_PACKAGE_TYPE "; type=\"" LT_XOP_TYPE "\""};
    const char *folder = lt_option(invocation, "save", NULL);
    if (!folder)
        return true;
    call->takes_blobs = true;
    call->request.fields = &wish;
    call->request.field_count = 1;
    return lt_command_open_spool(folder, invocation->error);
}

/* An example can be looked at before there are keys for it. */
static bool read_security(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    static const struct lt_option keys[] = {LT_SECURITY_OPTIONS};
    bool has_keys = false;
    for (size_t i = 0; i < LT_COUNT(keys); i++)
        has_keys |= lt_option(invocation, keys[i].name, NULL) != NULL;
    bool is_for_show = call->is_dry_run && lt_option(invocation, "example", NULL);
    bool is_read = lt_read_security_options(invocation, call);
    call->needs_https &= !is_for_show;
    if (is_read || has_keys || !is_for_show)
        return is_read;
    lt_error_locate(invocation->error, "this is not secured");
    lt_command_fail(invocation, LT_EXIT_DONE);
    lt_error_clear(invocation->error);
    call->policy = NULL;
    return true;
}

static enum lt_exit carry_out(struct lt_call_plan *plan)
{
    const struct lt_invocation *invocation = plan->invocation;
    struct lt_soap_call *call = &plan->call;
    if (!read_security(invocation, call)) {
        lt_call_suggest_port(plan);
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    }
    if (!prepare_saving(invocation, call) || !lt_call_take_example(invocation, call) ||
        !lt_call_shape_pairs(call->operation, &plan->pairs, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (lt_call_is_reliable(plan))
        return !plan->pairs || lt_value_check_in_memory(plan->pairs, "a reliable call from the command line",
                                                        LT_INVALID_INPUT, invocation->error)
                   ? lt_call_reliably(plan)
                   : lt_command_fail(invocation, LT_EXIT_USAGE);
    if (!lt_call_add_pairs(plan->pairs, call, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (call->is_dry_run && !call->request.url && !call->operation->address)
        call->request.url = STAND_IN_ADDRESS;
    if (!call->each_answer && !lt_option(invocation, "verbose", NULL))
        lt_progress_call("waiting for the reply");
    if (!lt_blocking_call(plan->client, call) && call->answer_count && call->error.kind == LT_TIMEOUT)
        return LT_EXIT_DONE;
    return lt_call_report(invocation, call);
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_call_plan plan = {invocation, .call.arena = invocation->arena};
    struct lt_soap_call *call = &plan.call;
    struct lt_value *sensitive = lt_list_new(invocation->arena);
    const struct lt_soap_version *soap;
    plan.pairs = lt_read_pairs(invocation, FIRST_PAIR_WORD);
    if (!plan.pairs || !read_soap_version(invocation, &soap) || !read_options(invocation, call) ||
        !read_packaging(invocation, &call->packaging) || !check_options(invocation))
        return lt_command_misuse(invocation, "%s", invocation->error->reason);
    call->input = lt_call_read_blocks(invocation, call) ? lt_read_input_file(invocation) : NULL;
    const struct lt_watcher *watcher = call->input ? lt_call_watcher(invocation, sensitive) : NULL;
    plan.client = watcher ? lt_wsdl_client(invocation, &call->request) : NULL;
    if (!plan.client)
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    bool is_verbose = lt_option(invocation, "verbose", NULL) != NULL;
    lt_blocking_set_watcher(plan.client, is_verbose ? watcher : NULL);
    plan.contract = lt_wsdl_load(invocation, plan.client, &call->request, invocation->words[WSDL_WORD]);
    if (!plan.contract)
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    if (!lt_call_choose_operation(&plan, invocation->words[OPERATION_WORD], soap))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (is_verbose)
        lt_call_note_sensitive(invocation->arena, call->operation, sensitive);
    return carry_out(&plan);
}

static const struct lt_option options[] = {
    {"input", "FILE.json", "take the input from a file, or with - from stdin; pairs go on top of it"},
    {"example", NULL, "make up a valid input; pairs go on top of it"},
    {"headers", "XML|@FILE", "send these header blocks, which the WSDL need not declare"},
    {"port", "NAME", "use this port of the WSDL: PORT, SERVICE/PORT, or SERVICE for its first"},
    {"endpoint", "URL", "call this address, in place of the WSDL's"},
    {"soap", "1.1|1.2", "use the binding of this version, in place of the first"},
    {"addressing", NULL, "send WS-Addressing headers, although the binding does not require them"},
    {"attachments", "mtom|swa|inline", "how bytes travel; default mtom where the WSDL's policy has it"},
    {"save", "FOLDER", "write the reply's bytes to files there, and print their paths"},
    {"timeout", "DURATION", "give up after this long; default 60s, and 0 waits for ever"},
    {"all", NULL, "print each answer from a multicast group as a line, until the timeout; default 2s"},
    {"dry-run", NULL, "print the envelope, and send nothing"},
    {"json", NULL, "with --dry-run, print the input in its place"},
    {"verbose", NULL, "or -v: show requests and replies on stderr, with secrets masked"},
    {"mask", "NAME", "mask the elements of this name too", .repeats = true},
    LT_WSDL_OPTIONS,
    LT_RELIABLE_OPTIONS,
    LT_TLS_OPTIONS,
    LT_SECURITY_OPTIONS,
    {0},
};

const struct lt_command lt_call_command = {
    .name = "call",
    .usage = "WSDL OPERATION [name=value ...] [--input FILE.json | --example] [--endpoint URL] [--dry-run] [-v]",
    .summary = "Calls an operation of a SOAP service, and prints the reply as JSON.\n"
               "WSDL is a URL or a file. A name is a path, such as address.city or lines[0].price.\n"
               "Bytes are base64, or @FILE.",
    .least_words = FIRST_PAIR_WORD,
    .most_words = SIZE_MAX,
    .options = options,
    .run = run,
};
