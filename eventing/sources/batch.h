/* A device's message, split into an item for each event. Devices bend their schemas, so parts are found by their local
 * names, in any order.
 *
 * An item is a record, which the store may keep: `topic` and `body`, with those of `id`, `action`, `occurred`,
 * `priority` and `tags` that it has; or else `problem`, which says why the event cannot be read. */
#ifndef LT_EVENTING_SOURCES_BATCH_H
#define LT_EVENTING_SOURCES_BATCH_H

#include "eventing/sources/device.h"

enum {
    LT_MOST_IN_A_BATCH = 10000
};

/* Whether the element is PullMessagesResponse or PullResponse. Takes NULL. */
bool lt_batch_is_pulled(const xmlNode *payload);

/* The list of items, which shares nothing with the envelope. Events past the limit make one problem. */
const struct lt_value *lt_batch_split(struct lt_arena *arena, const struct lt_device *device,
                                      const struct lt_envelope *envelope, bool is_pushed);

/* For an endpoint's `mend`. */
bool lt_batch_mend(struct lt_exchange *exchange, const struct lt_limits *limits);

/* It keeps what it is given. */
struct lt_value *lt_item_new(struct lt_arena *arena, const char *topic, const struct lt_value *body);

/* `base`, and below it what is left of a device's own topic when that has been made one of ours. */
const char *lt_topic_fit(struct lt_arena *arena, const char *base, const char *own, bool has_prefixes);

#endif
