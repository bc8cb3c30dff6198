/* Blobs in the table `blob_pieces`. store/tables/blobs.c says how long each stays. */
#ifndef LT_STORE_POSTGRESQL_DEPOT_H
#define LT_STORE_POSTGRESQL_DEPOT_H

#include "io/depot.h"

/* It connects when it is used. `url` outlasts it. */
struct lt_depot *lt_postgresql_depot_new(const char *url, int64_t node);
void lt_postgresql_depot_free(struct lt_depot *depot);

#endif
