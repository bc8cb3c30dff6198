/* Finds a value of a simple type by trying texts that its kind and its facets suggest. The type itself is the judge. */
#include "contract/example/parts.h"

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/scalar.h"

enum {
    ATTEMPTS_AT_PATTERN = 300,
    STEPS_AT_PATTERN = 1000000,
    LONGEST = 100000,
    SECONDS_IN_DAY = 86400,
};

struct search {
    struct lt_arena *arena;
    const struct lt_simple *simple;
    unsigned variant;
    const struct lt_value *found;
};

static const struct usual {
    const char *builtin;
    const char *texts; /* those after the first are for narrow bounds and patterns */
} usual[] = {
    {"boolean", "true false"},
    {"date", "2024-01-15 2024-01-15Z 2024-01-15+01:00"},
    {"dateTime", "2024-01-15T12:30:00Z 2024-01-15T12:30:00 2024-01-15T12:30:00+01:00 2024-01-15T12:30:00.125Z "
                 "2024-01-15T12:30:00.125 2024-01-15T12:30:00.125+01:00 2024-01-15T12:30:00.125001Z"},
    {"time", "12:30:00 12:30:00Z 12:30:00+01:00 12:30:00.125 00:00:01 06:00:00 18:00:00 23:59:58"},
    {"duration", "PT1H PT1S PT30S PT5M P1D P7D P1M P1Y P100Y -PT1S"},
    {"dateTimeStamp", "2024-01-15T12:30:00Z"},
    {"timeInstant", "2024-01-15T12:30:00Z"},
    {"dayTimeDuration", "PT1H"},
    {"yearMonthDuration", "P1M"},
    {"gYear", "2024 1970 2100 9999"},
    {"gYearMonth", "2024-01 1970-01 2100-01"},
    {"gMonth", "--01 --06 --12"},
    {"gMonthDay", "--01-15 --06-15 --12-30"},
    {"gDay", "---15 ---02 ---30"},
    {"language", "en en-GB"},
    {"anyURI", "http://example.org/ urn:a"},
};

/* A value must also be one that can be written again. */
static bool try_value(struct search *search, const struct lt_value *value)
{
    const struct lt_simple *member = search->simple;
    if (!search->found && value)
        search->found = lt_simple_fit(search->arena, &member, value);
    return search->found != NULL;
}

static bool try_text(struct search *search, struct lt_text text)
{
    if (search->found || !text.data)
        return search->found != NULL;
    return try_value(search, lt_simple_read(search->arena, search->simple, text, NULL));
}

static struct lt_text decimal_of(struct lt_arena *arena, const struct lt_value *number)
{
    const struct lt_value *decimal = number ? lt_decimal_from_scientific(arena, lt_scalar_text(arena, number)) : NULL;
    return decimal ? decimal->text : (struct lt_text){0};
}

static bool try_decimal(struct search *search, const struct lt_value *decimal)
{
    return decimal && try_text(search, decimal->text);
}

static void try_numbers(struct search *search)
{
    struct lt_arena *arena = search->arena;
    struct lt_text lowest = decimal_of(arena, search->simple->lowest.value);
    struct lt_text highest = decimal_of(arena, search->simple->highest.value);
    const char *steps[] = {lt_arena_format(arena, "%u", search->variant), "0", "1", "0.1", "0.01", "0.001"};
    if (try_text(search, lt_text_of(lt_arena_format(arena, "%u", search->variant + 1))))
        return;
    for (size_t i = 0; i < LT_COUNT(steps); i++)
        if ((lowest.data && try_decimal(search, lt_decimal_add(arena, lowest, lt_text_of(steps[i])))) ||
            (highest.data && try_decimal(search, lt_decimal_subtract(arena, highest, lt_text_of(steps[i])))))
            return;
    const struct lt_value *sum = lowest.data && highest.data ? lt_decimal_add(arena, lowest, highest) : NULL;
    if (!sum || !try_decimal(search, lt_decimal_divide(arena, sum->text, LT_TEXT("2"))))
        try_text(search, LT_TEXT("0"));
}

/* `side` is 1 to step up from a lower bound, and -1 to step down from an upper one. */
static void try_near(struct search *search, const struct lt_value *bound, int side)
{
    struct lt_moment moment;
    if (!bound || try_value(search, bound) || (bound->kind != LT_DATE && bound->kind != LT_DATE_TIME) ||
        !lt_moment_parse(bound->text, bound->kind == LT_DATE_TIME, &moment))
        return;
    struct lt_buffer out = {0};
    moment.seconds += (int64_t)side * (moment.has_time ? 1 : SECONDS_IN_DAY);
    lt_moment_write(&out, &moment);
    try_text(search, lt_buffer_finish(&out, search->arena));
}

/* The word, cut or filled up to a length that the type allows. */
static void try_word(struct search *search, const char *word)
{
    const struct lt_simple *simple = search->simple;
    const char *number = search->variant ? lt_arena_format(search->arena, "%u", search->variant + 1) : "";
    size_t room = simple->longest > strlen(number) ? simple->longest - strlen(number) : 0;
    struct lt_buffer out = {0};
    for (const char *at = word; out.size < room && (*at || out.size + strlen(number) < simple->shortest);
         at += *at != 0)
        lt_buffer_add_byte(&out, (char)(*at && (unsigned char)*at < 0x80 ? *at : 'x'));
    lt_buffer_add_string(&out, number);
    struct lt_text text = lt_buffer_finish(&out, search->arena);
    try_value(search, lt_value_text(search->arena, simple->kind == LT_TYPE_BYTES ? LT_BYTES : LT_STRING, text));
}

size_t lt_example_size(const struct lt_value *value)
{
    size_t size = 1 + (lt_kind_has_text(value->kind) ? value->text.size : 0);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        size += lt_example_size(value->list.items[i]);
    return size;
}

static void try_list(struct search *search, const char *word)
{
    const struct lt_simple *simple = search->simple;
    struct lt_value *list = lt_list_new(search->arena);
    size_t count = simple->shortest ? simple->shortest : simple->longest > 0;
    const struct lt_value *item = lt_simple_example(search->arena, simple->members[0], word, search->variant);
    if (item && count * lt_example_size(item) > 10 * (size_t)LONGEST)
        return;
    while (item && list->list.count < count)
        lt_list_add(search->arena, list, item);
    try_value(search, list);
}

static void try_kind(struct search *search, const char *word)
{
    const struct lt_simple *simple = search->simple;
    for (size_t i = 0; i < LT_COUNT(usual); i++) {
        struct lt_text rest = lt_text_of(lt_same(usual[i].builtin, simple->builtin) ? usual[i].texts : "");
        while (rest.size)
            try_text(search, lt_simple_next_word(&rest));
    }
    for (size_t i = 0; simple->form == LT_FORM_UNION && !search->found && i < simple->member_count; i++)
        try_value(search, lt_simple_example(search->arena, simple->members[i], word, search->variant));
    if (search->found || simple->form == LT_FORM_UNION)
        return;
    if (simple->form == LT_FORM_LIST)
        try_list(search, word);
    else if (simple->kind == LT_TYPE_STRING || simple->kind == LT_TYPE_BYTES)
        try_word(search, word);
    else if (simple->kind != LT_TYPE_DATE && simple->kind != LT_TYPE_DATE_TIME)
        try_numbers(search);
    try_near(search, simple->lowest.value, 1);
    try_near(search, simple->highest.value, -1);
}

static void try_pattern(struct search *search, const struct lt_schema_pattern *pattern)
{
    struct lt_arena *scratch = lt_arena_new();
    const struct lt_simple *simple = search->simple;
    const struct lt_sampler *sampler = lt_sampler_new(scratch, pattern->compiled);
    struct lt_allowance steps = {STEPS_AT_PATTERN};
    size_t length = simple->shortest ? simple->shortest * (simple->form == LT_FORM_HEX ? 2 : 1) : 1;
    for (unsigned i = 0; !search->found && !lt_allowance_is_spent(&steps) && i < ATTEMPTS_AT_PATTERN; i++) {
        struct search attempt = {scratch, simple};
        struct lt_text text = lt_pattern_sample(scratch, sampler, length + (i < 4 ? 0 : i % 12), i + search->variant);
        if (!text.data || lt_arena_held(scratch) > 10 * (size_t)LONGEST)
            break;
        if ((text.size || i > ATTEMPTS_AT_PATTERN / 2) && lt_simple_matches(simple, text, &steps) &&
            try_text(&attempt, text))
            search->found = lt_value_copy(search->arena, attempt.found);
    }
    lt_arena_free(scratch);
}

const struct lt_value *lt_simple_example(struct lt_arena *arena, const struct lt_simple *simple, const char *word,
                                         unsigned variant)
{
    struct search search = {arena, simple, variant};
    if (simple->shortest > LONGEST)
        return NULL;
    for (size_t i = 0; i < simple->choice_count; i++)
        if (try_value(&search, simple->choices[(simple->first_choice + variant + i) % simple->choice_count]))
            break;
    if (!simple->choice_count)
        try_kind(&search, word);
    for (const struct lt_schema_pattern *each = simple->pattern; each && !search.found; each = each->inherited)
        try_pattern(&search, each);
    if (!search.found && (variant || !lt_same(word, "text")))
        return lt_simple_example(arena, simple, "text", 0);
    try_text(&search, LT_TEXT(""));
    return search.found;
}
