/* The forms of an event's body, whether it was published as XML, as another value or as a binary record. A view makes
 * each when it is first asked for, and keeps it in its arena. It starts zeroed but for the first four members, and
 * stays on one thread. */
#ifndef LT_EVENTING_MATCH_VIEW_H
#define LT_EVENTING_MATCH_VIEW_H

#include "base/expression/expression.h"
#include "eventing/event.h"

struct lt_event_view {
    struct lt_arena *arena;
    const struct lt_event *event;
    const struct lt_environment *environment;
    const struct lt_rights *rights; /* the app's, or NULL where it restricts nothing */

    struct lt_event_forms *forms;
};

/* The body as a value that is no XML: of an element, a record of its children and attributes by their local names. */
const struct lt_value *lt_view_fields(struct lt_event_view *view);

/* `$event`: lt_event_value(), with lt_view_fields() as `body`. */
const struct lt_value *lt_view_value(struct lt_event_view *view);

#endif
