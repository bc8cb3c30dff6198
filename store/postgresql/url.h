/* The store's URL, which is libpq's. */
#ifndef LT_STORE_POSTGRESQL_URL_H
#define LT_STORE_POSTGRESQL_URL_H

#include "base/error.h"

/* Refuses one whose password libpq might repeat in a complaint. */
bool lt_postgresql_url_check(const char *url, struct lt_error *error);

/* libpq's three lists. One that is NULL stays as the URL has it. */
struct lt_hosts {
    const char *names;
    const char *addresses;
    const char *ports;
};

/* The URL's hosts, in an order in which this one is tried last. */
struct lt_hosts lt_hosts_ending_with(struct lt_arena *arena, const char *url, const char *name, const char *port);

#endif
