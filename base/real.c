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

void lt_real_write(struct lt_buffer *out, double real)
{
    if (!isfinite(real)) {
        lt_buffer_add_string(out, isnan(real) ? "NaN" : real > 0 ? "INF" : "-INF");
        return;
    }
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
