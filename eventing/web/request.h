/* What these routes read from a request: a publisher's event, and named options from a URL or a JSON object. Failures
 * go to the exchange's error. */
#ifndef LT_EVENTING_WEB_REQUEST_H
#define LT_EVENTING_WEB_REQUEST_H

#include "eventing/rights.h"
#include "eventing/web/web.h"

/* The event that is posted below `path`. */
bool lt_posted_event_read(const struct lt_event_service *service, struct lt_exchange *exchange, const char *path,
                          struct lt_event *event);

/* The options of the URL, or of the body; or NULL. `known` has their names, with a space between each two. */
const struct lt_value *lt_options_of_query(const struct lt_event_service *service, struct lt_exchange *exchange,
                                           const char *known);
const struct lt_value *lt_options_of_body(struct lt_exchange *exchange, const char *known);

/* Each leaves its result as it is where the option is absent. */
bool lt_option_string(struct lt_exchange *exchange, const struct lt_value *options, const char *name,
                      const char **string);
bool lt_option_count(struct lt_exchange *exchange, const struct lt_value *options, const char *name, int64_t least,
                     int64_t most, int64_t *count);
bool lt_option_duration(struct lt_exchange *exchange, const struct lt_value *options, const char *name, int64_t most,
                        int64_t *duration);

#define LT_SELECTION_OPTIONS "topic xpath sql regex tags namespaces from order"

/* Sets the filters, the start, the order, the caller and the owner. `pattern` may be NULL. */
bool lt_options_select(const struct lt_event_service *service, struct lt_exchange *exchange,
                       const struct lt_value *options, const char *pattern, struct lt_terms *terms);

/* Finds what a subscriber of those filters misses after its start. Call it once the subscription is made, or is in the
 * exchange's unit, which this may commit. `conclude` gives the answer, also after a failure; `gap` may be NULL. */
enum lt_move lt_gap_serve(const struct lt_event_service *service, struct lt_exchange *exchange,
                          const struct lt_terms *terms, void *state,
                          enum lt_move (*conclude)(void *state, const struct lt_value *gap));

#endif
