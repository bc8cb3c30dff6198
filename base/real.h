/* Doubles and floats as text, whatever locale a program that links the library has set. Nothing else may give them to
 * printf() or take them from strtod(). */
#ifndef LT_BASE_REAL_H
#define LT_BASE_REAL_H

#include "base/buffer.h"

/* The double that is nearest to the number with which the string begins. */
double lt_real_read(const char *number);

/* These two write the fewest digits that read back the same; or INF, -INF or NaN. */
void lt_real_write(struct lt_buffer *out, double real);
void lt_real_write_float(struct lt_buffer *out, float real);
/* With an exponent, and so many places after the point. */
void lt_real_write_scientific(struct lt_buffer *out, double real, int places);

#endif
