/* Which topics the subscribers of this server want, for whoever brings events from elsewhere. */
#ifndef LT_EVENTING_INTEREST_H
#define LT_EVENTING_INTEREST_H

#include "eventing/events.h"

/* The member of its details by which a subscription says that it wants nothing from elsewhere. */
#define LT_STAYS_LOCAL "staysLocal"

/* It differs once a subscription has come or gone. Any thread may ask. */
int64_t lt_interest_edition(const struct lt_events *events);

/* A record whose members name patterns that cover those of all subscriptions but the courier's, and none of the
 * server's own topics. So that there are at most `most`, it may widen them. Call it from a thread that is no loop's. */
struct lt_value *lt_interest_survey(struct lt_events *events, struct lt_arena *arena, const char *courier, size_t most);

/* Whether the patterns of a subscription that was read from the store match the topic. Any thread may ask. */
bool lt_interest_covers(const struct lt_events *events, const struct lt_stored_subscription *stored, const char *topic);

/* From now on, the steward's surveys include the subscribers of this node. Any thread may call it. */
void lt_interest_share(struct lt_events *events);

#endif
