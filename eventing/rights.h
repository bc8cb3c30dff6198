/* What a caller may do with topics. The first rule of `allow.topics` whose pattern matches decides. Where none does,
 * the server's own topics are for its managers, and the others follow the app's default. */
#ifndef LT_EVENTING_RIGHTS_H
#define LT_EVENTING_RIGHTS_H

#include "auth/rights.h"
#include "eventing/subscription.h"

/* Reports the patterns of `allow.topics` that are none. Takes NULL. */
void lt_topic_rules_check(struct lt_reader *reader, const struct lt_node *rules);

/* Also puts the caller's name into the event's publisher, so that nobody can use up another's ids. */
bool lt_permit_publishing(struct lt_exchange *exchange, struct lt_event *event);

/* Only the owner reads it, but its messages take room in the log, so it needs the right to publish to some topic. */
bool lt_permit_filling_pull_point(struct lt_exchange *exchange);

bool lt_caller_publishes(const struct lt_caller *caller, const char *topic);
bool lt_caller_reads(const struct lt_caller *caller, const char *topic);
bool lt_permit_reading(struct lt_exchange *exchange, const char *topic);

/* Adds to the terms a filter that passes only what the caller may read. It refuses those that could pass nothing. */
bool lt_permit_subscribing(struct lt_exchange *exchange, struct lt_terms *terms);

#endif
