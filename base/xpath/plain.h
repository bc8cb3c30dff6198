/* XPath 1.0 as libxml2 evaluates it, bounded only by its count of steps: for expressions that no stranger wrote. */
#ifndef LT_BASE_XPATH_PLAIN_H
#define LT_BASE_XPATH_PLAIN_H

#include <libxml/xpath.h>

#include "base/value.h"

/* A context at `node`, which the caller frees with xmlXPathFreeContext(). `*problem` gets the first xmlXPathError. */
xmlXPathContext *lt_xpath_plain_context(xmlNode *node, unsigned long most_steps, int *problem);
/* `namespaces` is a record of prefixes and their URIs. Any other value, or NULL, binds nothing. */
void lt_xpath_bind(xmlXPathContext *context, const struct lt_value *namespaces);

/* NULL after a problem. The caller frees the result. */
xmlXPathObject *lt_xpath_plain_evaluate(xmlXPathContext *context, const char *path);

#endif
