/* The operations of store/browse.h. */
#ifndef LT_STORE_TABLES_BROWSE_H
#define LT_STORE_TABLES_BROWSE_H

#include "store/browse.h"
#include "store/tables/operations.h"

enum {
    LT_MOST_BROWSED_BYTES = 1024 * 1024 /* after which a page takes no further item */
};

bool lt_tables_browse_operation(struct lt_database *database, struct lt_operation *operation);

/* In log.c. */
void lt_tables_browse_events(struct lt_database *database, struct lt_browse_events *list);

#endif
