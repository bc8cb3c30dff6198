/* The kind `xslt`: transforms the input `document`, with the other inputs as the stylesheet's parameters. */
#include <libxslt/imports.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/variables.h>
#include <libxslt/xsltutils.h>

#include "base/scalar.h"
#include "base/xml.h"
#include "base/xml_writer.h"
#include "components/kinds.h"
#include "components/outcome.h"
#include "components/xslt/guard.h"
#include "components/xslt/stylesheet.h"

enum {
    DEFAULT_MEMORY = 256 * 1024 * 1024,
};

struct settings {
    xsltStylesheet *stylesheet;
    int64_t memory;
};

struct run {
    struct lt_call *call;
    xsltTransformContext *transformation;
    struct lt_buffer remarks;     /* all messages and complaints */
    struct lt_buffer complaint;   /* the first complaint, or else the last message */
    const char *place;            /* of the first complaint; empty if unknown */
    const char *missing_function; /* or NULL */
    bool has_complaint;
    struct lt_buffer out;
};

static void check_inputs(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *inputs)
{
    const struct lt_field *document = lt_type_field(inputs, "document");
    if (document->type->kind != LT_TYPE_XML && document->type->kind != LT_TYPE_STRING)
        lt_mistake(reader, lt_node_get(node, "document")->place, "the input document is of type xml");
    for (size_t i = 0; i < inputs->field_count; i++)
        if (!lt_type_is_scalar(lt_type_required(inputs->fields[i].type)))
            lt_mistake(reader, lt_node_get(node, inputs->fields[i].name)->place,
                       "a stylesheet's parameter is one value, not %s; put the rest in the document",
                       lt_type_name(reader->arena, inputs->fields[i].type));
}

static void read_inputs(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    struct lt_type *inputs = lt_type_record_new(reader->arena);
    lt_type_set_field(reader->arena, inputs, "document", lt_type_builtin(LT_TYPE_XML));
    for (size_t i = 0; method->inputs && i < method->inputs->field_count; i++) {
        const struct lt_field *field = &method->inputs->fields[i];
        *lt_type_set_field(reader->arena, inputs, field->name, field->type) = *field;
    }
    method->inputs = inputs;
    check_inputs(reader, lt_node_get(node, "inputs"), inputs);
}

static bool writes_xml(xsltStylesheet *stylesheet)
{
    const xmlChar *form;
    XSLT_GET_IMPORT_PTR(form, stylesheet, method)
    return !form || xmlStrEqual(form, BAD_CAST "xml");
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    struct settings *settings = method->settings = LT_NEW(reader->arena, struct settings);
    const struct lt_node *source = lt_read_source(reader, node, "stylesheet");
    settings->memory = lt_read_size(reader, lt_node_get(node, "memory"), DEFAULT_MEMORY);
    if (source)
        settings->stylesheet =
            lt_stylesheet_compile(reader, source, lt_read_string(reader, lt_node_get(node, "file"), "stylesheet"));
    xsltStylesheet *stylesheet = settings->stylesheet;
    /* libxslt compiles any method with a prefix, and then writes nothing. */
    if (source && stylesheet && stylesheet->methodURI && !xmlStrEqual(stylesheet->method, BAD_CAST "xhtml"))
        lt_mistake(reader, source->place, "the method of xsl:output is xml, html or text");
    read_inputs(reader, node, method);
    lt_read_document_output(reader, node, method, "result",
                            !stylesheet || writes_xml(stylesheet) ? LT_TYPE_XML : LT_TYPE_STRING);
    /* Only bytes can be in the encoding that the stylesheet asks for. */
    if (stylesheet && method->outputs->field_count && method->outputs->fields[0].type->kind != LT_TYPE_BYTES) {
        xmlFree(stylesheet->encoding);
        stylesheet->encoding = xmlStrdup(BAD_CAST "UTF-8");
    }
}

/* xsl:message comes here as it is; a complaint comes after a call that says "runtime error" and where. */
LT_PRINTF(2, 3) static void on_message(void *argument, const char *format, ...)
{
    struct run *run = argument;
    struct lt_arena *arena = lt_arena_new();
    va_list arguments;
    va_start(arguments, format);
    struct lt_text text = lt_text_of(lt_arena_vformat(arena, format, arguments));
    va_end(arguments);
    bool is_preface = lt_text_starts_with(text, "runtime error");
    if (!is_preface)
        lt_remarks_add(&run->remarks, text);
    if (!run->has_complaint && is_preface) {
        run->place = lt_stylesheet_place(run->call->arena, text.data);
    } else if (!run->has_complaint && lt_text_trim(text).size) {
        run->has_complaint = run->place != NULL;
        run->complaint.size = 0;
        lt_buffer_add_text(&run->complaint, lt_text_trim(text));
    }
    lt_arena_free(arena);
}

/* libxml2 names a function that it lacks here alone. */
LT_PRINTF(2, 3) static void on_xpath_message(void *argument, const char *format, ...)
{
    struct run *run = argument;
    if (run->missing_function || !strstr(format, "function %s not found"))
        return;
    va_list arguments;
    va_start(arguments, format);
    run->missing_function = lt_arena_string(run->call->arena, va_arg(arguments, const char *));
    va_end(arguments);
}

static void fail_with_complaint(struct run *run)
{
    struct lt_text complaint = lt_buffer_text(&run->complaint);
    if (run->missing_function)
        complaint = lt_text_of(
            lt_arena_format(run->call->arena, "there is no function %s() in XSLT 1.0 or EXSLT", run->missing_function));
    if (strstr(lt_buffer_string(&run->complaint), "infinite template recursion"))
        complaint = LT_TEXT("templates call each other past the limit of 3000 levels or 15000 variables");
    struct lt_arena *arena = run->call->arena;
    lt_call_set_fault(run->call, lt_value_text(arena, LT_STRING, lt_text_copy(arena, complaint)));
    if (run->place && *run->place)
        lt_error_locate(&run->call->error, "%s", run->place);
}

static bool pass_parameters(struct run *run)
{
    const struct lt_value *inputs = run->call->inputs;
    for (size_t i = 0; i < inputs->record.count; i++) {
        const struct lt_member *input = &inputs->record.members[i];
        if (lt_same(input->name, "document") || input->value->kind == LT_NULL)
            continue;
        struct lt_text text = lt_scalar_text(run->call->arena, input->value);
        int32_t unfit;
        if (lt_xml_first_unfit(text, &unfit))
            return lt_fail(&run->call->error, LT_COMPONENT_FAILED, "%s has the character U+%04X, which XML cannot hold",
                           input->name, unfit);
        if (input->value->kind == LT_BOOLEAN)
            xsltEvalOneUserParam(run->transformation, BAD_CAST input->name,
                                 BAD_CAST(input->value->boolean ? "true()" : "false()"));
        else
            xsltQuoteOneUserParam(run->transformation, BAD_CAST input->name, BAD_CAST text.data);
    }
    return true;
}

static int collect(void *argument, const char *bytes, int size)
{
    struct run *run = argument;
    lt_buffer_add(&run->out, bytes, (size_t)size);
    return (int64_t)run->out.size <= lt_call_limits(run->call)->output ? size : -1;
}

static void write_result(struct run *run, xmlDoc *result, xsltStylesheet *stylesheet)
{
    struct lt_call *call = run->call;
    /* xsltSaveResultTo() only declares the encoding, which may be an import's: the buffer has to convert. */
    const xmlChar *declared;
    XSLT_GET_IMPORT_PTR(declared, stylesheet, encoding)
    const char *encoding = lt_same((const char *)declared, "UTF-8") ? NULL : (const char *)declared;
    xmlCharEncodingHandler *encoder = encoding ? xmlFindCharEncodingHandler(encoding) : NULL;
    if (encoding && !encoder) {
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "the encoding %s of xsl:output is unknown",
                     lt_quote(call->arena, lt_text_of(encoding)));
        return;
    }
    xmlOutputBuffer *output = lt_allocated(xmlOutputBufferCreateIO(collect, NULL, run, encoder));
    xsltSaveResultTo(output, result, stylesheet);
    xmlOutputBufferClose(output);
    if ((int64_t)run->out.size > lt_call_limits(call)->output)
        lt_fail_past_limit(&call->error, "the stylesheet's result", lt_call_limits(call)->output, "limits.output");
    else
        lt_call_set_document(call, lt_buffer_finish(&run->out, call->arena));
    if (call->error.kind == LT_INVALID_OUTPUT && !xmlDocGetRootElement(result))
        call->error.reason = "the result has no element, only text or nothing: check that a template matches the "
                             "document's root, in its namespace, or write <xsl:output method=\"text\"/>";
}

static void transform(struct run *run, xmlDoc *document)
{
    struct lt_call *call = run->call;
    const struct settings *settings = call->method->settings;
    struct lt_xslt_guard guard = {call, run->transformation, settings->memory};
    xmlGenericErrorFunc listener = xmlGenericError;
    xmlSetGenericErrorFunc(run, on_xpath_message);
    lt_xslt_guard_set(&guard);
    xmlDoc *result = xsltApplyStylesheetUser(settings->stylesheet, document, NULL, NULL, NULL, run->transformation);
    lt_xslt_guard_set(NULL);
    xmlSetGenericErrorFunc(NULL, listener);
    if (guard.is_out_of_memory)
        lt_fail_past_limit(&call->error, "the transformation's memory", settings->memory, "memory");
    else if (!result || run->transformation->state != XSLT_STATE_OK)
        fail_with_complaint(run);
    else
        write_result(run, result, settings->stylesheet);
    xmlFreeDoc(result);
}

/* Reading is left to the loader, which can tell the stylesheet itself from a file. */
static xsltSecurityPrefs *forbid_writing(void)
{
    xsltSecurityPrefs *rules = lt_allocated(xsltNewSecurityPrefs());
    xsltSetSecurityPrefs(rules, XSLT_SECPREF_WRITE_FILE, xsltSecurityForbid);
    xsltSetSecurityPrefs(rules, XSLT_SECPREF_CREATE_DIRECTORY, xsltSecurityForbid);
    xsltSetSecurityPrefs(rules, XSLT_SECPREF_WRITE_NETWORK, xsltSecurityForbid);
    return rules;
}

static void run_stylesheet(struct lt_call *call)
{
    const struct settings *settings = call->method->settings;
    struct lt_xml_source source = {lt_record_get(call->inputs, "document")->text, "utf-8", lt_call_limits(call)};
    source.keeps_ampersands_escaped = true;
    xmlDoc *document = lt_xml_parse(&source, &call->error);
    call->effect = LT_REJECTED;
    if (!document) {
        lt_error_locate(&call->error, "document");
        lt_error_recast(&call->error, LT_COMPONENT_FAILED);
        return;
    }
    struct run run = {call, lt_allocated(xsltNewTransformContext(settings->stylesheet, document))};
    xsltSecurityPrefs *rules = forbid_writing();
    xsltSetCtxtSecurityPrefs(rules, run.transformation);
    xsltSetTransformErrorFunc(run.transformation, &run, on_message);
    if (pass_parameters(&run))
        transform(&run, document);
    xsltFreeTransformContext(run.transformation);
    xsltFreeSecurityPrefs(rules);
    xmlFreeDoc(document);
    lt_buffer_free(&run.complaint);
    lt_buffer_free(&run.out);
    lt_remarks_log(&run.remarks, call->method->label, call);
}

static void start(struct lt_call *call)
{
    lt_call_on_pool(call, run_stylesheet);
}

const struct lt_component_kind lt_xslt_kind = {
    .name = "xslt",
    .keys = "",
    .method_keys = "stylesheet file memory",
    .instances = 4,
    .read_method = read_method,
    .start = start,
};
