#include "base/xpath/plain.h"

#include <libxml/xpathInternals.h>

#include "base/buffer.h"

static void keep_first_error(void *first, xmlError *error)
{
    int *code = first;
    if (*code == XPATH_EXPRESSION_OK)
        *code = error->code - XML_XPATH_EXPRESSION_OK;
}

xmlXPathContext *lt_xpath_plain_context(xmlNode *node, unsigned long most_steps, int *problem)
{
    xmlXPathContext *context = lt_allocated(xmlXPathNewContext(node->doc));
    context->node = node;
    context->flags = XML_XPATH_CHECKNS | XML_XPATH_NOVAR;
    context->opLimit = most_steps;
    context->error = keep_first_error;
    context->userData = problem;
    *problem = XPATH_EXPRESSION_OK;
    return context;
}

void lt_xpath_bind(xmlXPathContext *context, const struct lt_value *namespaces)
{
    for (size_t i = 0; namespaces && namespaces->kind == LT_RECORD && i < namespaces->record.count; i++) {
        const struct lt_member *binding = &namespaces->record.members[i];
        if (binding->value->kind == LT_STRING)
            xmlXPathRegisterNs(context, BAD_CAST binding->name, BAD_CAST binding->value->text.data);
    }
}

/* libxml2 runs a path that has no brackets as a pattern, which loses nodes: `.//.` lacks the one that it starts at. */
xmlXPathObject *lt_xpath_plain_evaluate(xmlXPathContext *context, const char *path)
{
    struct lt_buffer bracketed = {0};
    lt_buffer_format(&bracketed, strchr(path, '(') ? "%s" : "(%s)", path);
    xmlXPathObject *result = xmlXPathEval(BAD_CAST lt_buffer_string(&bracketed), context);
    lt_buffer_free(&bracketed);
    return result;
}
