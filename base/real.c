#include "base/real.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

/* glibc allocates nothing for the C locale. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", NULL);
}

double lt_real_read(const char *number)
{
    return strtod_l(number, NULL, plain_locale());
}

/* Most doubles began as a few digits. Of the decimals with at most DBL_DIG digits only one reads as a given double, so
 * this writes what printf() would, at a tenth of the cost. Dividing rounds as strtod() does (Clinger, 1990). */
static bool write_short(struct lt_buffer *out, double real)
{
    const double smallest_plain = 1e-4;
    const double past_largest = 1e15;
    double size = fabs(real);
    if (FLT_EVAL_METHOD != 0 || size < smallest_plain)
        return false;
    for (int64_t scale = 1; size * (double)scale < past_largest - 1; scale *= 10) {
        int64_t digits = llround(size * (double)scale);
        if ((double)digits / (double)scale == size) {
            lt_buffer_add_string(out, real < 0 ? "-" : "");
            lt_buffer_add_integer(out, digits / scale);
            if (scale == 1)
                return true;
            /* The leading 1 keeps the fraction's zeros, and gives way to the point. */
            size_t point = out->size;
            lt_buffer_add_integer(out, scale + digits % scale);
            out->data[point] = '.';
            return true;
        }
        if (scale > INT64_MAX / 100)
            break;
    }
    return false;
}

void lt_real_write(struct lt_buffer *out, double real)
{
    if (!isfinite(real)) {
        lt_buffer_add_string(out, isnan(real) ? "NaN" : real > 0 ? "INF" : "-INF");
        return;
    }
    if (write_short(out, real))
        return;
    locale_t own = uselocale(plain_locale());
    size_t start = out->size;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        out->size = start;
        lt_buffer_format(out, "%.*g", digits, real);
        if (strtod(out->data + start, NULL) == real)
            break;
    }
    uselocale(own);
}

void lt_real_write_float(struct lt_buffer *out, float real)
{
    if (!isfinite(real)) {
        lt_real_write(out, real);
        return;
    }
    locale_t own = uselocale(plain_locale());
    size_t start = out->size;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        out->size = start;
        lt_buffer_format(out, "%.*G", digits, (double)real);
        if (strtof(out->data + start, NULL) == real)
            break;
    }
    uselocale(own);
}

void lt_real_write_scientific(struct lt_buffer *out, double real, int places)
{
    locale_t own = uselocale(plain_locale());
    lt_buffer_format(out, "%.*e", places, real);
    uselocale(own);
}
