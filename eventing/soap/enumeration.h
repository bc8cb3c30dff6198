/* An EnumerationContext is text, which is all that clients of WS-Management keep. In the standard's schema it is mixed
 * content, of which clients such as zeep keep all but the text. So an attribute has a copy. */
#ifndef LT_EVENTING_SOAP_ENUMERATION_H
#define LT_EVENTING_SOAP_ENUMERATION_H

#include "stubs/codec.h"

static inline struct wsen__Context *lt_enumeration_context(struct lt_arena *arena, char *text)
{
    struct wsen__Context *context = LT_NEW(arena, struct wsen__Context);
    *context = (struct wsen__Context){text, *text ? text : NULL};
    return context;
}

/* NULL where it has none. */
static inline const char *lt_enumeration_context_text(const struct wsen__Context *context)
{
    return context->__item && *context->__item ? context->__item : context->events__context;
}

#endif
