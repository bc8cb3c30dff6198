/* How subscriptions stand, as records with the members of a Subscription. They hold nothing secret but `key`, the id
 * that the hub knows. Nodes of different versions exchange them. */
#ifndef LT_CONSOLE_DATA_STANDINGS_H
#define LT_CONSOLE_DATA_STANDINGS_H

#include "eventing/events.h"

/* Its petition is a list of the hub's ids, and it grants a list of the records of those that it has. */
#define LT_STANDINGS_COURIER "standings"

/* The hub's id for a link, a route or a stage ends with `@` and a token, which operators are not shown. */
bool lt_subscription_has_token(const char *id);

/* The id by which an operator knows a subscription: the hub's, without that token. */
const char *lt_shown_subscription(struct lt_arena *arena, const char *key);

/* Call on the hub's loop. NULL where it has no such subscription. */
const struct lt_value *lt_standing_record(const struct lt_events *events, struct lt_arena *arena, const char *key);

#endif
