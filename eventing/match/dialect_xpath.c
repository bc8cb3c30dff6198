/* XPath 1.0, with the root element as its context node. The standards and their users disagree on whether that is the
 * element or its document, so a relative path may begin with the name of a child or with that of the element itself. */
#include "base/xpath/comparisons.h"
#include "eventing/match/dialect.h"

struct xpath {
    struct lt_text program;
    xmlXPathCompExpr *compiled; /* kept, being large, only where no index spares it most events */
    enum lt_document_form document;
    struct lt_filter filter;
    const struct lt_environment *environment;
};

static struct lt_xpath_source source_of(struct lt_arena *arena, const struct xpath *xpath)
{
    return (struct lt_xpath_source){lt_xpath_tokens(arena, xpath->filter.text),
                                    {xpath->filter.namespaces, xpath->environment->namespaces},
                                    .may_name_root = true};
}

static bool is_literal(const struct lt_xpath_token *token, const char *text)
{
    return token->kind == LT_XPATH_LITERAL && lt_text_is(lt_xpath_literal(token), text);
}

static bool is_part_of_envelope(const struct lt_xpath_token *token)
{
    return is_literal(token, "Envelope") || is_literal(token, "Body");
}

/* Whether `local-name(...)` begins at `call`, and is compared with the name of an envelope or its body. */
static bool asks_for_envelope(const struct lt_xpath_token *first, const struct lt_xpath_token *call)
{
    if (call->kind != LT_XPATH_CALL || !lt_text_is(call->text, "local-name"))
        return false;
    if (call - first >= 2 && lt_xpath_token_is(call - 1, "=") && is_part_of_envelope(call - 2))
        return true;
    const struct lt_xpath_token *at = call + 2;
    for (int open = 1; open && at->kind != LT_XPATH_END; at++)
        open += lt_xpath_token_is(at, "(") - lt_xpath_token_is(at, ")");
    return lt_xpath_token_is(at, "=") && is_part_of_envelope(at + 1);
}

static enum lt_document_form document_named(const struct lt_xpath_source *source)
{
    bool has_local_name = false;
    enum lt_document_form version = LT_IN_SOAP_12;
    for (const struct lt_xpath_token *at = source->tokens; at->kind != LT_XPATH_END; at++) {
        for (enum lt_document_form document = LT_IN_SOAP_11; document <= LT_IN_SOAP_12; document++) {
            if (lt_same(lt_xpath_namespace(source, at), lt_document_namespace(document)))
                return document;
            if (is_literal(at, lt_document_namespace(document)))
                version = document;
        }
        has_local_name |= asks_for_envelope(source->tokens, at);
    }
    return has_local_name ? version : LT_BODY_ALONE;
}

static void free_compiled(void *compiled)
{
    xmlXPathFreeCompExpr(compiled);
}

/* Types do not depend on the document, so a trial on any shows the mistakes that are outside predicates. */
static bool try_out(const struct lt_compilation *compilation, struct lt_xpath_run *run)
{
    struct lt_xml_source source = {LT_TEXT("<trial/>"), .limits = &lt_default_limits};
    run->node = lt_xml_parse_into(compilation->scratch, &source, compilation->error);
    xmlXPathObject *result = lt_xpath_evaluate(run);
    bool has_result = result;
    xmlXPathFreeObject(result);
    if (lt_allowance_is_spent(run->work))
        return lt_fail(compilation->error, LT_LIMIT_EXCEEDED, "it takes too much work on any event; simplify it");
    return has_result || lt_fail(compilation->error, LT_INVALID_INPUT,
                                 "it gives a string, a number or a boolean where only nodes will do");
}

static void *compile(const struct lt_compilation *compilation)
{
    struct xpath *xpath = LT_NEW(compilation->arena, struct xpath);
    *xpath = (struct xpath){.filter = *compilation->filter, .environment = compilation->environment};
    struct lt_xpath_source source = source_of(compilation->scratch, xpath);
    if (!lt_xpath_rewrite(compilation->arena, &source, &xpath->program, compilation->error))
        return NULL;
    xpath->document = xpath->filter.may_read_envelope ? document_named(&source) : LT_BODY_ALONE;

    struct lt_xpath_run run = {lt_xpath_context(compilation->scratch), xpath->program,
                               .work = &(struct lt_allowance){LT_TRIAL_WORK}};
    run.compiled = lt_xpath_compile(run.context, xpath->program);
    if (!run.compiled) {
        lt_error_set(compilation->error, LT_INVALID_INPUT, "%s is not valid XPath 1.0",
                     lt_quote(compilation->error->arena, lt_text_of(xpath->filter.text)));
        return NULL;
    }
    size_t key_count;
    lt_xpath_comparisons(compilation->scratch, source.tokens, &key_count);
    xpath->compiled = key_count ? NULL : run.compiled;
    lt_arena_on_free(xpath->compiled ? compilation->arena : compilation->scratch, free_compiled, run.compiled);
    return try_out(compilation, &run) ? xpath : NULL;
}

static bool holds(void *compiled, struct lt_event_view *view, struct lt_allowance *work)
{
    const struct xpath *xpath = compiled;
    struct lt_xpath_run run = {lt_view_xpath_context(view), xpath->program, xpath->compiled,
                               lt_view_document(view, xpath->document), work};
    return run.node && lt_xpath_holds(&run);
}

/* A probe is a byte for the document, and then the program of a path. */
static void add_keys(const void *compiled, struct lt_tree_keys *keys)
{
    const struct xpath *xpath = compiled;
    struct lt_xpath_source source = source_of(keys->arena, xpath);
    size_t count;
    const struct lt_xpath_comparison *comparisons = lt_xpath_comparisons(keys->arena, source.tokens, &count);
    for (size_t i = 0; i < count; i++) {
        struct lt_text program;
        source.tokens = comparisons[i].path;
        if (!lt_xpath_rewrite(keys->arena, &source, &program, &(struct lt_error){.arena = keys->arena}))
            continue;
        struct lt_buffer probe = {0};
        lt_buffer_add_byte(&probe, (char)xpath->document);
        lt_buffer_add_text(&probe, program);
        lt_tree_keys_add_one(keys, &lt_xpath_dialect, lt_buffer_finish(&probe, keys->arena),
                             lt_hash(comparisons[i].literal));
    }
}

static uint64_t hash_text_within(uint64_t hash, const xmlNode *node)
{
    if (node->type == XML_TEXT_NODE)
        return lt_hash_more(hash, node->content, (size_t)xmlStrlen(node->content));
    bool has_children = node->type != XML_COMMENT_NODE && node->type != XML_PI_NODE;
    for (const xmlNode *child = has_children ? node->children : NULL; child; child = child->next)
        hash = hash_text_within(hash, child);
    return hash;
}

static bool probe(struct lt_text probe, struct lt_event_view *view, struct lt_findings *findings)
{
    struct lt_allowance work = lt_view_allowance(view);
    struct lt_xpath_run run = {lt_view_xpath_context(view), lt_text_from(probe, 1), NULL,
                               lt_view_document(view, (enum lt_document_form)probe.data[0]), &work};
    if (!run.node)
        return true;
    xmlXPathObject *found = lt_xpath_evaluate(&run);
    bool can_tell = found && lt_xpath_spend_on_reading(found, &work);
    for (int i = 0; can_tell && i < xmlXPathNodeSetGetLength(found->nodesetval); i++) {
        const xmlNode *node = found->nodesetval->nodeTab[i];
        bool is_remark = node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE;
        lt_findings_add(findings, is_remark ? lt_hash(lt_text_of(node->content ? (const char *)node->content : ""))
                                            : hash_text_within(lt_hash(LT_TEXT("")), node));
    }
    xmlXPathFreeObject(found);
    return can_tell;
}

const struct lt_dialect lt_xpath_dialect = {"xpath", compile, holds, add_keys, probe};
