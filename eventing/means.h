/* What the hub lends a courier that sends a delivery out. Use it on the hub's loop, and copy `tls` and `policy` before
 * waiting for anything, as a reload replaces them. */
#ifndef LT_EVENTING_MEANS_H
#define LT_EVENTING_MEANS_H

#include "client/request.h"
#include "eventing/subscription.h"

struct lt_policy;
struct lt_sender;

struct lt_delivery_means {
    const struct lt_client *client;
    struct lt_sender *sender;
    const struct lt_tls_client *tls;
    const struct lt_policy *policy; /* or NULL */
    const struct lt_callbacks *callbacks;
    const struct lt_limits *limits;
};

struct lt_delivery_means lt_delivery_means(const struct lt_delivery *delivery);

#endif
