#include "eventing/topic.h"

static bool check_level(struct lt_text level, bool is_last, bool is_pattern, const char **problem)
{
    bool is_wildcard = lt_text_is(level, "*") || (is_last && lt_text_is(level, "**"));
    if (!level.size)
        *problem = "has an empty level";
    else if (lt_text_is(level, ".") || lt_text_is(level, ".."))
        *problem = "has a level of dots, which no URL can hold";
    else if (is_pattern && lt_text_is(level, "#"))
        *problem = "has MQTT's #; write ** for any levels";
    else if (is_pattern && lt_text_is(level, "+"))
        *problem = "has MQTT's +; write * for one level";
    else if (!memchr(level.data, '*', level.size) || (is_pattern && is_wildcard))
        return true;
    else if (!is_pattern)
        *problem = "has a *, which only a subscriber's pattern may";
    else
        *problem = "misplaces a *: write * as a whole level, and ** as the last";
    return false;
}

static const char *find_problem(struct lt_arena *arena, struct lt_text text, bool is_pattern)
{
    if (text.size > LT_LONGEST_TOPIC)
        return lt_arena_format(arena, "is longer than the limit of %d bytes", LT_LONGEST_TOPIC);
    for (size_t at = 0; at < text.size;) {
        int32_t character = lt_utf8_next(text, &at);
        if (character < ' ' || character == 0x7F || character == 0xFFFE || character == 0xFFFF)
            return "has a control character, or is not UTF-8";
        if (character == '|')
            return "has a |, which stands between the patterns of a filter";
    }
    if (!text.size || lt_text_ends_with(text, "/"))
        return "has an empty level";
    const char *problem = NULL;
    for (int levels = 1; text.size; levels++) {
        struct lt_text level = lt_text_split(&text, '/');
        if (levels > LT_MOST_LEVELS)
            return lt_arena_format(arena, "has more than the limit of %d levels", LT_MOST_LEVELS);
        if (!check_level(level, !text.size, is_pattern, &problem))
            break;
    }
    return problem;
}

static bool check(const char *name, bool is_pattern, struct lt_error *error)
{
    const char *problem = find_problem(error->arena, lt_text_of(name), is_pattern);
    return !problem ||
           lt_fail(error, LT_INVALID_INPUT, "the topic %s %s", lt_quote(error->arena, lt_text_of(name)), problem);
}

bool lt_topic_check(const char *topic, struct lt_error *error)
{
    return check(topic, false, error);
}

bool lt_pattern_check(const char *pattern, struct lt_error *error)
{
    return check(pattern, true, error);
}

bool lt_topic_check_publishable(const char *topic, struct lt_error *error)
{
    struct lt_text text = lt_text_of(topic);
    if (lt_text_starts_with(text, LT_OWN_TOPICS) && !lt_text_starts_with(text, LT_REPLY_TOPICS))
        return lt_fail(error, LT_INVALID_INPUT, "the topics below " LT_OWN_TOPICS " are the server's own");
    return lt_topic_check(topic, error);
}

static bool are_apart(struct lt_text one, struct lt_text other)
{
    return lt_text_starts_with(one, LT_OWN_TOPICS) != lt_text_starts_with(other, LT_OWN_TOPICS);
}

/* Passes the levels that agree, and leaves the rest of each. False where two differ. */
static bool pass_levels(struct lt_text *pattern, struct lt_text *topic)
{
    if (are_apart(*pattern, *topic))
        return false;
    while (pattern->size && topic->size && !lt_text_is(*pattern, "**")) {
        struct lt_text wanted = lt_text_split(pattern, '/');
        struct lt_text level = lt_text_split(topic, '/');
        if (!lt_text_is(wanted, "*") && !lt_text_equal(wanted, level))
            return false;
    }
    return true;
}

bool lt_topic_matches(const char *pattern, const char *topic)
{
    struct lt_text wanted = lt_text_of(pattern);
    struct lt_text rest = lt_text_of(topic);
    return pass_levels(&wanted, &rest) && (lt_text_is(wanted, "**") || (!wanted.size && !rest.size));
}

bool lt_patterns_meet(struct lt_text left, struct lt_text right)
{
    if (are_apart(left, right))
        return false;
    while (!lt_text_is(left, "**") && !lt_text_is(right, "**")) {
        if (!left.size || !right.size)
            return left.size == right.size;
        struct lt_text one = lt_text_split(&left, '/');
        struct lt_text other = lt_text_split(&right, '/');
        if (!lt_text_equal(one, other) && !lt_text_is(one, "*") && !lt_text_is(other, "*"))
            return false;
    }
    return true;
}

bool lt_pattern_reaches(const char *pattern, const char *prefix)
{
    struct lt_text wanted = lt_text_of(pattern);
    struct lt_text rest = lt_text_of(prefix);
    return pass_levels(&wanted, &rest) && wanted.size;
}

bool lt_pattern_may_begin(const char *pattern, struct lt_text stem)
{
    size_t fixed = strcspn(pattern, "*");
    /* A last level of two stars may stand for none, and then the topic lacks the slash before it too. */
    fixed -= fixed && pattern[fixed];
    return strncmp(pattern, stem.data, fixed < stem.size ? fixed : stem.size) == 0;
}
