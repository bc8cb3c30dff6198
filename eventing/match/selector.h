/* Which events a subscriber wants: filters, all of which must hold. A selector lives in the arena that it was compiled
 * into. One thread uses it at a time, though any may ask about its topics. */
#ifndef LT_EVENTING_MATCH_SELECTOR_H
#define LT_EVENTING_MATCH_SELECTOR_H

#include "eventing/match/view.h"

/* A dialect's name follows. */
#define LT_FILTER_DIALECTS "urn:lather:filter:"

/* That of the filter which the server adds for a subscriber's rights. */
#define LT_RIGHTS_DIALECT "rights"

enum {
    LT_LONGEST_FILTER = 16 * 1024,
    LT_MOST_FILTERS = 16, /* of one selector */
};

struct lt_filter {
    const char *dialect; /* topic (patterns, with | between each two), xpath, sql, regex or tags */
    const char *text;
    const struct lt_value *namespaces; /* a record of XPath prefixes and their URIs, or NULL */
    const struct lt_value *variables;  /* for sql, or NULL: a record of the only names that it reads beside $event */
    bool may_read_envelope; /* an XPath that names a SOAP envelope's parts reads the notification's (WS-Eventing
                               2004/08) */
};

/* Adds a copy of the filter to a list, as a record: a subscription is stored with such a list. */
void lt_filters_add(struct lt_arena *arena, struct lt_value *filters, const struct lt_filter *filter);

struct lt_selector;

/* Keeps `filters` and `environment`. With no topic filter, it selects among all topics. On failure returns NULL with an
 * LT_INVALID_INPUT or LT_LIMIT_EXCEEDED, and sets `*bad`, unless that is NULL, to the index of the filter. */
struct lt_selector *lt_selector_compile(struct lt_arena *arena, const struct lt_value *filters,
                                        const struct lt_environment *environment, size_t *bad, struct lt_error *error);

/* Patterns of which one matches the topic of each event that it selects. There is at least one. */
const char *const *lt_selector_patterns(const struct lt_selector *selector, size_t *count);

/* The topic of all that it selects, where those patterns are that alone; or NULL. */
const char *lt_selector_sole_topic(const struct lt_selector *selector);
/* Whether its topic filters hold. */
bool lt_selector_covers(const struct lt_selector *selector, const char *topic);

enum lt_selection {
    LT_PASSED_OVER, /* also where a filter comes out unknown, or does not fit the event */
    LT_SELECTED,
    LT_CUT_OFF, /* a filter reached its limit of work */
};

enum lt_selection lt_selector_test(struct lt_selector *selector, struct lt_event_view *view);

#endif
