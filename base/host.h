/* Hosts as people write them. */
#ifndef LT_BASE_HOST_H
#define LT_BASE_HOST_H

#include <stdbool.h>

/* Whether it is `localhost`, or a loopback address in digits, with or without IPv6's brackets. Nothing is looked up.
 * Takes NULL. */
bool lt_host_is_loopback(const char *host);

#endif
