#include "base/calendar.h"

#include <time.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    DAYS_BEFORE_1970 = 719162,
    LARGEST_OFFSET = 14 * HOUR,
    LONGEST_FRACTION = 64,
};

/* Reads `text` against a pattern in which `#` is a digit, and stores each run of digits in `numbers`. */
static bool take_pattern(struct lt_text *text, const char *pattern, int *numbers)
{
    size_t size = strlen(pattern);
    if (text->size < size)
        return false;
    for (size_t i = 0; i < size; i++) {
        if (pattern[i] != '#') {
            if (text->data[i] != pattern[i])
                return false;
        } else if (!lt_is_digit(text->data[i])) {
            return false;
        } else {
            *numbers = *numbers * 10 + (text->data[i] - '0');
            numbers += pattern[i + 1] != '#';
        }
    }
    *text = lt_text_from(*text, size);
    return true;
}

/* Counted from 1970, for a month from 1 to 13. timegm() would take a lock that all threads share. */
static int64_t first_day(int year, int month)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int past_februaries = month > 2 ? year : year - 1;
    int leap_days = past_februaries / 4 - past_februaries / 100 + past_februaries / 400;
    return 365 * (year - 1) + leap_days + days_before[month - 1] - DAYS_BEFORE_1970;
}

static bool take_date(struct lt_text *text, struct lt_moment *moment)
{
    int parts[3] = {0};
    if (!take_pattern(text, "####-##-##", parts) || parts[0] == 0)
        return false;
    if (parts[1] < 1 || parts[1] > 12)
        return false;
    int64_t day = first_day(parts[0], parts[1]) + parts[2] - 1;
    moment->seconds = day * DAY;
    return parts[2] > 0 && day < first_day(parts[0], parts[1] + 1);
}

static bool take_time(struct lt_text *text, struct lt_moment *moment)
{
    int parts[3] = {0};
    if (!take_pattern(text, "T##:##:##", parts))
        return false;
    bool is_whole = true;
    if (lt_text_starts_with(*text, ".")) {
        struct lt_text *fraction = &moment->fraction;
        fraction->data = text->data + 1;
        while (1 + fraction->size < text->size && lt_is_digit(fraction->data[fraction->size]))
            is_whole &= fraction->data[fraction->size++] == '0';
        if (fraction->size == 0 || fraction->size > LONGEST_FRACTION)
            return false;
        *text = lt_text_from(*text, 1 + fraction->size);
    }
    moment->seconds += parts[0] * HOUR + parts[1] * MINUTE + parts[2];
    bool is_end_of_day = parts[0] == 24 && parts[1] == 0 && parts[2] == 0 && is_whole;
    return is_end_of_day || (parts[0] < 24 && parts[1] < 60 && parts[2] < 60);
}

static bool read_zone(struct lt_text text, struct lt_moment *moment)
{
    moment->zone = text;
    if (text.size == 0 || lt_text_is(text, "Z"))
        return true;
    int parts[2] = {0};
    bool is_west = text.data[0] == '-';
    if (!take_pattern(&text, is_west ? "-##:##" : "+##:##", parts) || text.size)
        return false;
    int offset = parts[0] * HOUR + parts[1] * MINUTE;
    moment->offset = is_west ? -offset : offset;
    moment->seconds -= moment->offset;
    return parts[1] < 60 && offset <= LARGEST_OFFSET;
}

bool lt_moment_parse(struct lt_text text, bool has_time, struct lt_moment *moment)
{
    *moment = (struct lt_moment){.has_time = has_time};
    return take_date(&text, moment) && (!has_time || take_time(&text, moment)) && read_zone(text, moment);
}

bool lt_moment_write(struct lt_buffer *out, const struct lt_moment *moment)
{
    time_t local = moment->seconds + moment->offset;
    struct tm parts;
    if (!gmtime_r(&local, &parts) || parts.tm_year < 1 - 1900 || parts.tm_year > 9999 - 1900)
        return false;
    lt_buffer_format(out, "%04d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
    if (moment->has_time)
        lt_buffer_format(out, "T%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
    if (moment->has_time && moment->fraction.size) {
        lt_buffer_add_byte(out, '.');
        lt_buffer_add_text(out, moment->fraction);
    }
    lt_buffer_add_text(out, moment->zone);
    return true;
}

int lt_moment_compare(const struct lt_moment *left, const struct lt_moment *right)
{
    if (left->seconds != right->seconds)
        return left->seconds < right->seconds ? -1 : 1;
    for (size_t i = 0; i < left->fraction.size || i < right->fraction.size; i++) {
        int one = i < left->fraction.size ? left->fraction.data[i] : '0';
        int other = i < right->fraction.size ? right->fraction.data[i] : '0';
        if (one != other)
            return one < other ? -1 : 1;
    }
    return 0;
}

const struct lt_value *lt_date_time_at(struct lt_arena *arena, int64_t milliseconds)
{
    milliseconds = milliseconds < LT_FIRST_TIME  ? LT_FIRST_TIME
                   : milliseconds > LT_LAST_TIME ? LT_LAST_TIME
                                                 : milliseconds;
    int fraction = (int)(milliseconds % 1000 + 1000) % 1000;
    struct lt_moment moment = {
        .seconds = (milliseconds - fraction) / 1000,
        .fraction = lt_text_of(lt_arena_format(arena, "%03d", fraction)),
        .zone = LT_TEXT("Z"),
        .has_time = true,
    };
    struct lt_buffer out = {0};
    lt_moment_write(&out, &moment);
    return lt_value_text(arena, LT_DATE_TIME, lt_buffer_finish(&out, arena));
}
