/* What the operations on users, groups and rights share. */
#ifndef LT_CONSOLE_PEOPLE_PEOPLE_H
#define LT_CONSOLE_PEOPLE_PEOPLE_H

#include "console/aside.h"
#include "console/listing.h"

/* users.c. It copies into the exchange's arena, and is NULL on failure. */
const struct lt_value *lt_group_names_read(struct lt_exchange *exchange, struct management__GroupNames names);

/* rights.c. All the app's rights, in the scratch arena; with `user`, they say which that one holds. */
struct _management__ListRightsResponse lt_rights_survey(const struct lt_aside *aside, const struct lt_caller *user);

#endif
