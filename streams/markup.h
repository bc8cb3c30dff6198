/* Records as XML, for peers that speak plain SOAP. A record is an element as a subscriber would get it, but a field of
 * the type any holds JSON, so that nothing is lost. */
#ifndef LT_STREAMS_MARKUP_H
#define LT_STREAMS_MARKUP_H

#include "base/xml.h"
#include "streams/frames.h"

/* A list of XML values. `element.local` may be NULL. */
const struct lt_value *lt_run_markup(struct lt_arena *arena, const struct lt_record_run *run, struct lt_name element);

/* Adds the record that the element holds, by its children's local names; or fails by name, and adds nothing. `work`
 * may be NULL. */
bool lt_record_of_markup(struct lt_buffer *out, const struct lt_layout *layout, const xmlNode *element,
                         const struct lt_limits *limits, struct lt_allowance *work, struct lt_error *error);

#endif
