#include "eventing/interest.h"

#include "eventing/hub/company.h"

enum {
    MOST_LEVELS_WHEN_WIDENED = 2,
    MOST_REPORTED = 256,
};

struct survey {
    struct lt_events *hub;
    struct lt_arena *arena;
    const char *courier;
    size_t most;
    struct lt_value *patterns;
};

int64_t lt_interest_edition(const struct lt_events *events)
{
    return events->census_edition;
}

/* What follows the first `levels` becomes a wildcard. */
static void note(struct survey *survey, const char *pattern, int levels, struct lt_buffer *name)
{
    name->size = 0;
    struct lt_text rest = lt_text_of(pattern);
    for (; levels && rest.size; levels--) {
        lt_buffer_add_text(name, lt_text_split(&rest, '/'));
        lt_buffer_add_string(name, rest.size ? "/" : "");
    }
    lt_buffer_add_string(name, rest.size ? LT_ALL_TOPICS : "");
    if (!lt_record_get(survey->patterns, lt_buffer_string(name)))
        lt_record_add(survey->arena, survey->patterns, lt_arena_string(survey->arena, name->data), &lt_null);
}

static bool fits(struct survey *survey, int levels)
{
    struct lt_buffer name = {0};
    survey->patterns = lt_record_new(survey->arena);
    LT_EACH_LINK (link, &survey->hub->all) {
        const struct lt_subscriber *subscriber = LT_CONTAINER(link, struct lt_subscriber, link);
        if (survey->patterns->record.count > survey->most)
            break;
        if (subscriber->ending || lt_same(subscriber->terms.courier, survey->courier) ||
            (subscriber->terms.details && lt_record_get(subscriber->terms.details, LT_STAYS_LOCAL)))
            continue;
        size_t count;
        const char *const *patterns = lt_selector_patterns(subscriber->selector, &count);
        for (size_t i = 0; i < count; i++)
            if (!lt_text_starts_with(lt_text_of(patterns[i]), LT_OWN_TOPICS))
                note(survey, patterns[i], levels, &name);
    }
    const struct lt_value *others =
        survey->hub->company && survey->hub->is_steward ? survey->hub->company->interest : NULL;
    for (size_t i = 0; others && i < others->record.count; i++)
        note(survey, others->record.members[i].name, levels, &name);
    lt_buffer_free(&name);
    return survey->patterns->record.count <= survey->most;
}

static void run_survey(void *survey)
{
    for (int levels = LT_MOST_LEVELS; !fits(survey, levels) && levels;)
        levels = levels > MOST_LEVELS_WHEN_WIDENED ? MOST_LEVELS_WHEN_WIDENED : levels - 1;
}

struct lt_value *lt_interest_survey(struct lt_events *events, struct lt_arena *arena, const char *courier, size_t most)
{
    struct survey survey = {events, arena, courier, most};
    lt_loop_call(events->client.loop, run_survey, &survey);
    return survey.patterns;
}

const struct lt_value *lt_interest_of_node(struct lt_events *hub, struct lt_arena *arena)
{
    struct survey survey = {hub, arena, "", MOST_REPORTED};
    run_survey(&survey);
    return survey.patterns;
}

void lt_interest_share(struct lt_events *events)
{
    if (events->company)
        events->company->shares_interest = true;
    lt_report_soon(events);
}

bool lt_interest_covers(const struct lt_events *events, const struct lt_stored_subscription *stored, const char *topic)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_terms terms;
    const struct lt_selector *selector =
        lt_terms_unpack(arena, stored, &terms)
            ? lt_selector_compile(arena, terms.filters, events->setup.environment, NULL, &(struct lt_error){arena})
            : NULL;
    bool is_covered = selector && lt_selector_covers(selector, topic);
    lt_arena_free(arena);
    return is_covered;
}
