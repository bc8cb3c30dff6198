/* Dates and times as XML Schema writes them, kept with the zone and the precision that their sender chose. */
#ifndef LT_BASE_CALENDAR_H
#define LT_BASE_CALENDAR_H

#include "base/buffer.h"
#include "base/value.h"

struct lt_moment {
    int64_t seconds;         /* since 1970-01-01T00:00:00Z; a time without a zone counts as UTC */
    struct lt_text fraction; /* the digits after the seconds' point, which point into the parsed text */
    struct lt_text zone;     /* "", "Z" or "+02:00", likewise */
    int offset;              /* the zone, in seconds east of UTC */
    bool has_time;           /* false for a date, which stands for its first instant */
};

/* Years run from 0001 to 9999. */
bool lt_moment_parse(struct lt_text text, bool has_time, struct lt_moment *moment);

/* Writes the moment in its own zone. False, with nothing written, when its year is out of range. */
bool lt_moment_write(struct lt_buffer *out, const struct lt_moment *moment);

/* Orders two moments as instants, by every digit. */
int lt_moment_compare(const struct lt_moment *left, const struct lt_moment *right);

/* A clock's readings at the start of the year 0001 and at the end of 9999. */
#define LT_FIRST_TIME INT64_C(-62135596800000)
#define LT_LAST_TIME INT64_C(253402300799999)

/* The dateTime, in UTC and to the millisecond, of a clock's reading, or of the nearer of those two. */
const struct lt_value *lt_date_time_at(struct lt_arena *arena, int64_t milliseconds);

#endif
