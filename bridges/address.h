/* A broker's URL: `SCHEME://[USER[:PASSWORD]@]HOST[:PORT]`. */
#ifndef LT_BRIDGES_ADDRESS_H
#define LT_BRIDGES_ADDRESS_H

#include "base/text.h"

struct lt_broker_address {
    const char *scheme;
    const char *host; /* without the brackets of an IPv6 address */
    const char *port; /* each of these may be NULL */
    const char *user;
    const char *password;
};

bool lt_broker_address_read(struct lt_arena *arena, const char *url, struct lt_broker_address *address);

#endif
