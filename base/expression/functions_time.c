#include <time.h>

#include "base/calendar.h"
#include "base/expression/functions.h"

enum {
    DAY = 24 * 60 * 60,
    MONTHS_IN_CALENDAR = 12 * 10000,
};

enum part {
    YEAR_PART,
    MONTH_PART,
    DAY_PART,
};

/* A unit is a count of seconds or a count of months. */
static const struct unit {
    const char *singular;
    const char *plural;
    int64_t seconds;
    int64_t months;
} units[] = {
    {"second", "seconds", .seconds = 1}, {"minute", "minutes", .seconds = 60},  {"hour", "hours", .seconds = 60 * 60},
    {"day", "days", .seconds = DAY},     {"week", "weeks", .seconds = 7 * DAY}, {"month", "months", .months = 1},
    {"year", "years", .months = 12},
};

static const struct unit *find_unit(struct lt_text name, struct lt_error *error)
{
    for (size_t i = 0; i < LT_COUNT(units); i++)
        if (lt_text_is_any_case(name, units[i].plural) || lt_text_is_any_case(name, units[i].singular))
            return &units[i];
    lt_error_set(error, LT_EXPRESSION_FAILED,
                 "%s is not a unit; use 'seconds', 'minutes', 'hours', 'days', 'weeks', 'months' or 'years'",
                 lt_quote(error->arena, name));
    return NULL;
}

static bool is_part_of_day(const struct unit *unit)
{
    return unit->seconds % DAY != 0;
}

static struct lt_moment moment_of(const struct lt_value *value)
{
    struct lt_moment moment;
    lt_moment_parse(value->text, value->kind == LT_DATE_TIME, &moment);
    return moment;
}

/* The moment as a clock and a calendar show it at `offset` seconds east of UTC. */
static struct tm parts_at(const struct lt_moment *moment, int offset)
{
    time_t local = moment->seconds + offset;
    struct tm parts = {0};
    gmtime_r(&local, &parts);
    return parts;
}

static bool give_moment(struct lt_expression_call *call, const struct lt_moment *moment)
{
    struct lt_buffer out = {0};
    if (!lt_moment_write(&out, moment))
        return lt_evaluation_fail(call->evaluation, "the result is outside the years 0001 to 9999");
    enum lt_kind kind = moment->has_time ? LT_DATE_TIME : LT_DATE;
    return lt_call_give(call, lt_value_text(call->arena, kind, lt_buffer_finish(&out, call->arena)));
}

static bool run_now(struct lt_expression_call *call)
{
    return lt_call_give(call, lt_date_time_at(call->arena, lt_clock_now(call->evaluation->environment->clock)));
}

static bool run_today(struct lt_expression_call *call)
{
    struct lt_moment today = {.seconds = lt_clock_now(call->evaluation->environment->clock) / 1000};
    return give_moment(call, &today);
}

/* A day that the new month lacks becomes its last. */
static struct lt_moment add_months(struct lt_moment moment, int months)
{
    struct tm parts = parts_at(&moment, moment.offset);
    parts.tm_mon += months;
    struct tm last_day = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon + 1, .tm_mday = 0};
    timegm(&last_day);
    if (parts.tm_mday > last_day.tm_mday)
        parts.tm_mday = last_day.tm_mday;
    moment.seconds = timegm(&parts) - moment.offset;
    return moment;
}

static int64_t clamp(int64_t number, int64_t bound)
{
    return number > bound ? bound : number < -bound ? -bound : number;
}

static bool run_date_add(struct lt_expression_call *call)
{
    const struct unit *unit = find_unit(call->arguments[2]->text, call->evaluation->error);
    if (!unit)
        return false;
    /* A count that is clamped still leads out of the calendar, but overflows nothing on the way. */
    int64_t count = clamp(call->arguments[1]->integer, (int64_t)MONTHS_IN_CALENDAR * 31 * DAY);
    struct lt_moment moment = moment_of(call->arguments[0]);
    if (unit->months)
        moment = add_months(moment, (int)clamp(count * unit->months, MONTHS_IN_CALENDAR));
    moment.seconds += count * unit->seconds;
    moment.has_time |= is_part_of_day(unit);
    return give_moment(call, &moment);
}

/* The most months that can be added to `from` without passing `to`. */
static int64_t months_between(const struct lt_moment *from, const struct lt_moment *to)
{
    struct tm start = parts_at(from, from->offset);
    struct tm end = parts_at(to, from->offset);
    int months = (end.tm_year - start.tm_year) * 12 + end.tm_mon - start.tm_mon;
    int direction = lt_moment_compare(to, from);
    struct lt_moment reached = add_months(*from, months);
    return lt_moment_compare(&reached, to) == direction ? months - direction : months;
}

/* Likewise for seconds. */
static int64_t seconds_between(const struct lt_moment *from, const struct lt_moment *to)
{
    int64_t seconds = to->seconds - from->seconds;
    int direction = lt_moment_compare(to, from);
    struct lt_moment reached = *from;
    reached.seconds = to->seconds;
    return lt_moment_compare(&reached, to) == direction ? seconds - direction : seconds;
}

static bool run_date_diff(struct lt_expression_call *call)
{
    const struct unit *unit = find_unit(call->arguments[2]->text, call->evaluation->error);
    if (!unit)
        return false;
    struct lt_moment from = moment_of(call->arguments[0]);
    struct lt_moment to = moment_of(call->arguments[1]);
    int64_t count =
        unit->months ? months_between(&from, &to) / unit->months : seconds_between(&from, &to) / unit->seconds;
    return lt_call_give(call, lt_value_long(call->arena, count));
}

/* Sets `*unit`, which is NULL unless the third argument is a literal. */
static bool check_unit(const struct lt_typed_call *call, const struct unit **unit)
{
    const struct lt_value *literal = lt_expression_literal(call->arguments[2]);
    *unit = NULL;
    if (lt_value_is_null(literal))
        return true;
    *unit = find_unit(lt_as_string(call->arena, literal)->text, call->error);
    return *unit;
}

static const struct lt_type *infer_date_add(const struct lt_typed_call *call)
{
    const struct unit *unit;
    if (!check_unit(call, &unit))
        return NULL;
    enum lt_type_kind kind = lt_type_required(call->types[0])->kind;
    if (kind == LT_TYPE_DATE_TIME || (unit && is_part_of_day(unit)))
        return lt_type_builtin(LT_TYPE_DATE_TIME);
    return lt_type_builtin(kind == LT_TYPE_DATE && unit ? LT_TYPE_DATE : LT_TYPE_ANY);
}

static const struct lt_type *infer_date_diff(const struct lt_typed_call *call)
{
    const struct unit *unit;
    return check_unit(call, &unit) ? lt_type_builtin(LT_TYPE_LONG) : NULL;
}

static bool run_part(struct lt_expression_call *call)
{
    struct lt_moment moment = moment_of(call->arguments[0]);
    struct tm parts = parts_at(&moment, moment.offset);
    int numbers[] = {[YEAR_PART] = parts.tm_year + 1900, [MONTH_PART] = parts.tm_mon + 1, [DAY_PART] = parts.tm_mday};
    return lt_call_give(call, lt_value_long(call->arena, numbers[call->function->variant]));
}

/* A dateTime gives the day on its own calendar, without the zone, so that it equals a plain date. */
static bool run_date(struct lt_expression_call *call)
{
    struct lt_moment moment = moment_of(call->arguments[0]);
    if (!moment.has_time)
        return lt_call_give(call, call->arguments[0]);
    return give_moment(call, &(struct lt_moment){.seconds = moment.seconds + moment.offset});
}

static bool run_date_time(struct lt_expression_call *call)
{
    struct lt_moment moment = moment_of(call->arguments[0]);
    if (moment.has_time)
        return lt_call_give(call, call->arguments[0]);
    moment.has_time = true;
    return give_moment(call, &moment);
}

const struct lt_function lt_time_functions[] = {
    {"now", 0, 0, {0}, LT_TYPE_DATE_TIME, run_now},
    {"today", 0, 0, {0}, LT_TYPE_DATE, run_today},
    {"date_add", 3, 3, {LT_TAKES_MOMENT, LT_TAKES_LONG, LT_TAKES_TEXT}, LT_TYPE_ANY, run_date_add, infer_date_add},
    {"date_diff",
     3,
     3,
     {LT_TAKES_MOMENT, LT_TAKES_MOMENT, LT_TAKES_TEXT},
     LT_TYPE_LONG,
     run_date_diff,
     infer_date_diff},
    {"year", 1, 1, {LT_TAKES_MOMENT}, LT_TYPE_LONG, run_part, .variant = YEAR_PART},
    {"month", 1, 1, {LT_TAKES_MOMENT}, LT_TYPE_LONG, run_part, .variant = MONTH_PART},
    {"day", 1, 1, {LT_TAKES_MOMENT}, LT_TYPE_LONG, run_part, .variant = DAY_PART},
    {"date", 1, 1, {LT_TAKES_MOMENT}, LT_TYPE_DATE, run_date},
    {"dateTime", 1, 1, {LT_TAKES_MOMENT}, LT_TYPE_DATE_TIME, run_date_time},
    {0},
};
