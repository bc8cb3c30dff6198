#include "base/period.h"

#include <inttypes.h>
#include <time.h>

#include "base/calendar.h"
#include "base/scan.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MOST_MONTHS = 360000,
};

static const int64_t LONGEST = 1000000000000000;

/* In the order in which they are written (XML Schema Part 2 §3.2.6.1). */
static const struct unit {
    char letter;
    bool is_of_time;
    int64_t months;
    int64_t milliseconds;
} units[] = {
    {'Y', false, 12},     {'M', false, 1},        {'D', false, 0, DAY},
    {'H', true, 0, HOUR}, {'M', true, 0, MINUTE}, {'S', true, 0, SECOND},
};

static int64_t number_up_to(struct lt_text digits, int64_t most)
{
    int64_t number = 0;
    for (size_t i = 0; i < digits.size && number < most; i++)
        number = number * 10 + (digits.data[i] - '0');
    return number < most ? number : most;
}

static int64_t thousandths(struct lt_text fraction)
{
    int64_t number = 0;
    for (size_t i = 0; i < 3; i++)
        number = number * 10 + (i < fraction.size ? fraction.data[i] - '0' : 0);
    return number;
}

static int64_t length_of_months(int64_t from, int64_t months)
{
    time_t start = from / SECOND;
    struct tm date;
    gmtime_r(&start, &date);
    int day = date.tm_mday;
    date.tm_mon += (int)months;
    time_t end = timegm(&date);
    /* A day that the last month lacks becomes its last. */
    return (end - start) * SECOND - (date.tm_mday == day ? 0 : (int64_t)date.tm_mday * DAY);
}

bool lt_period_parse(struct lt_text text, int64_t from, int64_t *milliseconds)
{
    text = lt_text_trim(text);
    int sign = lt_take_character(&text, '-') ? -1 : 1;
    if (!lt_take_character(&text, 'P') || !text.size)
        return false;
    int64_t months = 0;
    int64_t rest = 0;
    bool is_in_time = false;
    for (const struct unit *unit = units; text.size; unit++) {
        is_in_time = is_in_time || lt_take_character(&text, 'T');
        struct lt_text digits = lt_take_digits(&text);
        bool has_point = lt_take_character(&text, '.');
        struct lt_text fraction = lt_take_digits(&text);
        while (unit < units + LT_COUNT(units) &&
               !(unit->is_of_time == is_in_time && lt_take_character(&text, unit->letter)))
            unit++;
        if (!digits.size || unit == units + LT_COUNT(units) || (has_point && (!fraction.size || unit->letter != 'S')))
            return false;
        if (unit->months)
            months += unit->months * number_up_to(digits, MOST_MONTHS / unit->months);
        else
            rest += unit->milliseconds * number_up_to(digits, LONGEST / unit->milliseconds);
        rest += thousandths(fraction) + (fraction.size > 3 ? number_up_to(lt_text_from(fraction, 3), 1) : 0);
    }
    *milliseconds = sign * (length_of_months(from, months) + rest);
    return true;
}

const char *lt_period_text(struct lt_arena *arena, int64_t milliseconds)
{
    if (milliseconds % SECOND)
        return lt_arena_format(arena, "PT%" PRId64 ".%03dS", milliseconds / SECOND, (int)(milliseconds % SECOND));
    return lt_arena_format(arena, "PT%" PRId64 "S", milliseconds / SECOND);
}

bool lt_time_parse(struct lt_text text, int64_t *time)
{
    struct lt_moment moment;
    if (!lt_moment_parse(lt_text_trim(text), true, &moment))
        return false;
    *time = moment.seconds * SECOND + thousandths(moment.fraction);
    return true;
}
