/* A compiled XPath caches what it looks up, so threads cannot share one: each call compiles its own. */
#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>

#include "base/expression/functions.h"
#include "base/xml.h"
#include "base/xpath/plain.h"
#include "base/xpath/xpath.h"

enum {
    /* For each node that limits.nodes allows. */
    OPERATIONS_PER_NODE = 10,

    CONTEXT_COST = 20 * 1000,
    PATH_BYTE_COST = 256,
};

/* An XPath's answer, with the document that it points into. */
struct answer {
    xmlDoc *document;
    xmlXPathObject *object;
};

static const char *explain(int code)
{
    switch (code) {
    case XPATH_UNDEF_PREFIX_ERROR:
        return "uses a prefix that is not bound; add it under namespaces in lather.yaml";
    case XPATH_UNKNOWN_FUNC_ERROR:
        return "calls a function that XPath 1.0 does not have";
    case XPATH_UNDEF_VARIABLE_ERROR:
    case XPATH_FORBID_VARIABLE_ERROR:
        return "cannot read variables; compare its result outside the quotes";
    case XPATH_INVALID_ARITY:
    case XPATH_INVALID_TYPE:
    case XPATH_INVALID_OPERAND:
        return "gives a function or an operator the wrong arguments";
    case XPATH_OP_LIMIT_EXCEEDED:
        return "takes too much work, past 10 operations for each of limits.nodes; simplify it";
    case XPATH_RECURSION_LIMIT_EXCEEDED:
    case XPATH_MEMORY_ERROR:
        return "takes too much work; simplify it";
    default:
        return "is not valid XPath 1.0";
    }
}

static void free_answer(struct answer *answer)
{
    xmlXPathFreeObject(answer->object);
    xmlFreeDoc(answer->document);
}

static bool parse(const struct lt_environment *environment, struct lt_text xml, struct answer *answer,
                  struct lt_error *error)
{
    struct lt_xml_source source = {.bytes = lt_text_trim(xml), .charset = "utf-8", .limits = environment->limits};
    *answer = (struct answer){.document = lt_xml_parse(&source, error)};
    if (answer->document)
        lt_xpath_survey(answer->document);
    return answer->document != NULL;
}

/* Evaluates `path` at the root element of `xml`. After success the caller frees the answer. */
static bool ask_freely(const struct lt_environment *environment, struct lt_text xml, struct lt_text path,
                       struct answer *answer, struct lt_error *error)
{
    if (!parse(environment, xml, answer, error))
        return false;
    int code;
    unsigned long most_steps = OPERATIONS_PER_NODE * (unsigned long)environment->limits->nodes;
    xmlXPathContext *context = lt_xpath_plain_context(xmlDocGetRootElement(answer->document), most_steps, &code);
    lt_xpath_bind(context, environment->namespaces);
    if (strlen(path.data) == path.size && path.size <= LT_LONGEST_EXPRESSION)
        answer->object = lt_xpath_plain_evaluate(context, path.data);
    xmlXPathFreeContext(context);
    if (answer->object && code == XPATH_EXPRESSION_OK)
        return true;
    free_answer(answer);
    return lt_fail(error, LT_EXPRESSION_FAILED, "%s %s", lt_quote(error->arena, path), explain(code));
}

/* The same, within the evaluation's allowance. */
static bool ask_sparingly(const struct lt_evaluation *evaluation, struct lt_text xml, struct lt_text path,
                          struct answer *answer)
{
    struct lt_arena *arena = evaluation->arena;
    if (!lt_evaluation_spend(evaluation, CONTEXT_COST + LT_PARSING_COST * xml.size + PATH_BYTE_COST * path.size))
        return false;
    struct lt_xpath_source tokens = {lt_xpath_tokens(arena, path.data), {evaluation->environment->namespaces}};
    struct lt_xpath_run run = {lt_xpath_context(arena), .work = evaluation->work};
    if (!lt_xpath_rewrite(arena, &tokens, &run.program, evaluation->error) ||
        !parse(evaluation->environment, xml, answer, evaluation->error))
        return false;
    run.node = xmlDocGetRootElement(answer->document);
    answer->object = lt_xpath_evaluate(&run);
    if (answer->object && lt_xpath_spend_on_reading(answer->object, run.work))
        return true;
    free_answer(answer);
    return lt_evaluation_fail(evaluation, "%s %s", lt_quote(evaluation->error->arena, path),
                              explain(lt_allowance_is_spent(run.work) ? XPATH_OP_LIMIT_EXCEEDED : XPATH_INVALID_TYPE));
}

static bool ask(const struct lt_evaluation *evaluation, struct lt_text xml, struct lt_text path, struct answer *answer)
{
    return evaluation->work ? ask_sparingly(evaluation, xml, path, answer)
                            : ask_freely(evaluation->environment, xml, path, answer, evaluation->error);
}

/* Frees `text`. */
static const struct lt_value *take_string(struct lt_arena *arena, xmlChar *text)
{
    const struct lt_value *string = lt_value_string(arena, lt_allocated(text));
    xmlFree(text);
    return string;
}

static bool give_first(struct lt_expression_call *call, xmlXPathObject *object)
{
    if (object->type == XPATH_BOOLEAN)
        return lt_call_give(call, lt_value_boolean(object->boolval));
    if (object->type == XPATH_NUMBER)
        return lt_call_give(call, lt_value_double(call->arena, object->floatval));
    if (object->type == XPATH_NODESET && xmlXPathNodeSetIsEmpty(object->nodesetval))
        return lt_call_give(call, NULL);
    call->result = take_string(call->arena, xmlXPathCastToString(object));
    return lt_evaluation_has_room(call->evaluation, call->result->text.size);
}

static const struct lt_value *node_value(struct lt_arena *arena, xmlNode *node)
{
    if (node->type != XML_ELEMENT_NODE)
        return take_string(arena, xmlXPathCastNodeToString(node));
    return lt_xml_element_value(arena, node);
}

static bool give_all(struct lt_expression_call *call, xmlXPathObject *object)
{
    struct lt_value *list = lt_list_new(call->arena);
    bool is_node_set = object->type == XPATH_NODESET;
    int count = is_node_set ? xmlXPathNodeSetGetLength(object->nodesetval) : 1;
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        const struct lt_value *item = is_node_set ? node_value(call->arena, object->nodesetval->nodeTab[i])
                                                  : take_string(call->arena, xmlXPathCastToString(object));
        size += item->text.size;
        if (!lt_evaluation_has_room(call->evaluation, size))
            return false;
        lt_list_add(call->arena, list, item);
    }
    return lt_call_give(call, list);
}

static bool gives_list(const struct lt_function *function)
{
    return function->result == LT_TYPE_LIST;
}

static bool run_xpath(struct lt_expression_call *call)
{
    struct answer answer;
    if (!ask(call->evaluation, call->arguments[0]->text, call->arguments[1]->text, &answer))
        return false;
    bool is_given = gives_list(call->function) ? give_all(call, answer.object) : give_first(call, answer.object);
    free_answer(&answer);
    return is_given;
}

/* The type of an XPath 1.0 does not depend on the document, so a trial on any shows it, and most mistakes too. */
static const struct lt_type *infer_xpath(const struct lt_typed_call *call)
{
    const struct lt_value *path = lt_expression_literal(call->arguments[1]);
    xmlXPathObjectType type = XPATH_UNDEFINED;
    if (path && path->kind == LT_STRING) {
        struct answer answer;
        struct lt_evaluation trial = {call->environment, NULL, call->arena, call->error, call->work};
        if (!ask(&trial, LT_TEXT("<trial/>"), path->text, &answer))
            return NULL;
        type = answer.object->type;
        free_answer(&answer);
    }
    if (gives_list(call->function))
        return lt_type_list_of(call->arena, lt_type_builtin(LT_TYPE_ANY));
    switch (type) {
    case XPATH_NODESET:
        return lt_type_optional(call->arena, lt_type_builtin(LT_TYPE_STRING));
    case XPATH_STRING:
        return lt_type_builtin(LT_TYPE_STRING);
    case XPATH_NUMBER:
        return lt_type_builtin(LT_TYPE_DOUBLE);
    case XPATH_BOOLEAN:
        return lt_type_builtin(LT_TYPE_BOOLEAN);
    default:
        return lt_type_builtin(LT_TYPE_ANY);
    }
}

const struct lt_function lt_xpath_functions[] = {
    {"xpath", 2, 2, {LT_TAKES_XML_OR_TEXT, LT_TAKES_TEXT}, LT_TYPE_ANY, run_xpath, infer_xpath},
    {"xpath_all", 2, 2, {LT_TAKES_XML_OR_TEXT, LT_TAKES_TEXT}, LT_TYPE_LIST, run_xpath, infer_xpath},
    {0},
};
