/* From whole parcels of other sites to this site's log. */
#ifndef LT_BRIDGES_NATS_ARRIVALS_H
#define LT_BRIDGES_NATS_ARRIVALS_H

#include "bridges/nats/network.h"

struct lt_peer_arrival {
    struct lt_peer *peer; /* NULL once it is committed */
    int64_t store;
    const struct lt_value *items;
};

struct lt_arrivals {
    struct lt_peer_arrival *all;
    size_t count;
};

/* For the inbound porter. Commits together what each site has sent, and waits while a topic is held or the store is
 * away. False where the session ends first. */
bool lt_arrivals_commit(struct lt_network *network, struct lt_arrivals *arrivals);

#endif
