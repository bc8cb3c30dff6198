/* The standard schemas that contracts import by URL, as documents for clients that have no network. */
#ifndef LT_SERVICES_STANDARD_SCHEMAS_H
#define LT_SERVICES_STANDARD_SCHEMAS_H

#include "base/text.h"

/* Takes NULL. */
bool lt_is_standard_namespace(const char *ns);

/* Empty for a namespace that has none, or needs none. */
struct lt_text lt_standard_document(struct lt_arena *arena, const char *ns);

#endif
