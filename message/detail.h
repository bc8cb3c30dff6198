/* The details of the standards' faults. */
#ifndef LT_MESSAGE_DETAIL_H
#define LT_MESSAGE_DETAIL_H

#include "base/xml.h"

/* An element of that name for each of `texts`, which ends with NULL. */
const char *lt_detail_of(struct lt_arena *arena, struct lt_name name, const char *const *texts);

#endif
