/* What the listings of the management service share. */
#ifndef LT_CONSOLE_LISTING_H
#define LT_CONSOLE_LISTING_H

#include "console/management.h"
#include "store/browse.h"

/* Reads an `after` that is a number, and leaves `*number` alone where there is none. */
bool lt_page_read_number(struct lt_stub_call *call, const char *after, int64_t *number);

enum lt_move lt_page_refuse(struct lt_stub_call *call, const char *after);

/* The `next` of such a page; NULL for 0. */
char *lt_page_number(struct lt_arena *arena, int64_t number);

/* Reads a request for a page of names, of which each part may be NULL. */
bool lt_page_read_range(struct lt_stub_call *call, const char *prefix, const char *after, const int *most,
                        struct lt_name_range *range);

/* A page that begins with this name, if there is such a one. */
struct lt_name_range lt_page_of_one(struct lt_stub_call *call, const char *name);

/* Says that there is no such `thing`. */
enum lt_move lt_manage_miss(struct lt_stub_call *call, const char *thing, const char *name);

/* These make the parts of gSOAP's structures. */

/* NULL for 0. */
char *lt_wire_time_if_any(struct lt_arena *arena, int64_t time);

/* The milliseconds that have passed since `time`; NULL for 0. */
LONG64 *lt_wire_age(const struct lt_stub_call *call, int64_t time);

/* Takes NULL for the list of strings. */
char **lt_wire_strings(struct lt_arena *arena, const struct lt_value *list, int *count);

/* Of a record's members: a string or NULL; a scalar's text or NULL; an integer or 0; and whether one is true. */
char *lt_wire_string_in(struct lt_arena *arena, const struct lt_value *record, const char *name);
char *lt_wire_scalar_in(struct lt_arena *arena, const struct lt_value *record, const char *name);
bool lt_truth_in(const struct lt_value *record, const char *name);

#endif
