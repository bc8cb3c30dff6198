#include "handlers/reliable/settings.h"

#define USES "optional required none"
#define TERM_KEYS "use assurance in_order incomplete inactivity lifetime"
#define SERVICE_NAMES "tasks jobs space events workers management streams"
#define DAY (INT64_C(86400) * 1000)
#define LONGEST (36500 * DAY)

enum service {
    TASKS,
    JOBS,
    SPACE,
    EVENTS,
    WORKERS,
    MANAGEMENT,
    STREAMS,
};

static const char *const names[LT_RELIABLE_SERVICE_COUNT] = {"tasks",   "jobs",       "space",  "events",
                                                             "workers", "management", "streams"};

static int64_t read_time(struct lt_reader *reader, const struct lt_node *node, int64_t fallback)
{
    int64_t time = lt_read_duration(reader, node, fallback);
    return time < LONGEST ? time : LONGEST;
}

static struct lt_reliable_terms read_terms(struct lt_reader *reader, const struct lt_node *node, const char *keys,
                                           struct lt_reliable_terms terms)
{
    if (!node || node->kind != LT_NODE_MAPPING || lt_node_is_secret(node)) {
        terms.use = lt_read_choice(reader, node, USES, (int)terms.use);
        return terms;
    }
    lt_read_keys(reader, node, keys);
    terms.use = lt_read_choice(reader, lt_node_get(node, "use"), USES, (int)terms.use);
    terms.assurance = lt_read_choice(reader, lt_node_get(node, "assurance"), "exactly_once at_least_once at_most_once",
                                     (int)terms.assurance);
    terms.is_in_order = lt_read_boolean(reader, lt_node_get(node, "in_order"), terms.is_in_order);
    terms.incompleteness =
        lt_read_choice(reader, lt_node_get(node, "incomplete"),
                       "no_discard discard_following_first_gap discard_entire_sequence", (int)terms.incompleteness);
    terms.inactivity = read_time(reader, lt_node_get(node, "inactivity"), terms.inactivity);
    terms.lifetime = read_time(reader, lt_node_get(node, "lifetime"), terms.lifetime);
    if (terms.incompleteness &&
        !lt_destination_keeps(&(struct lt_destination_rules){terms.assurance, terms.is_in_order}))
        lt_mistake(reader, node->place,
                   "incomplete: only messages that wait for their turn can be discarded, and none does with "
                   "`in_order: false` or `at_most_once`");
    return terms;
}

struct lt_reliable_settings lt_reliable_settings_read(struct lt_reader *reader, const struct lt_node *node,
                                                      const char *others)
{
    struct lt_reliable_terms defaults = {.is_in_order = true, .inactivity = DAY};
    struct lt_reliable_settings settings = {read_terms(reader, node, TERM_KEYS " services", defaults)};
    const struct lt_node *services = node && node->kind == LT_NODE_MAPPING ? lt_node_get(node, "services") : NULL;
    if (lt_read_mapping(reader, services))
        lt_read_keys(reader, services, lt_arena_format(reader->arena, SERVICE_NAMES "%s", others));
    else
        services = NULL;
    for (int i = 0; i < LT_RELIABLE_SERVICE_COUNT; i++) {
        struct lt_reliable_terms terms = settings.usual;
        /* /jobs runs tasks too. Workers and operators are the app's own staff, and a worker makes plain calls. A stream
         * numbers its own records. */
        if (i == JOBS && settings.services[TASKS].use == LT_RELIABLE_REQUIRED)
            terms.use = LT_RELIABLE_REQUIRED;
        if (i >= WORKERS && terms.use == LT_RELIABLE_REQUIRED)
            terms.use = LT_RELIABLE_OPTIONAL;
        settings.services[i] = read_terms(reader, lt_node_get(services, names[i]), TERM_KEYS, terms);
    }
    return settings;
}

struct lt_reliable_terms lt_reliable_terms_read(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_reliable_settings *settings, const char *service)
{
    return read_terms(reader, lt_node_get(lt_node_get(node, "services"), service), TERM_KEYS, settings->usual);
}

static bool are_equal(const struct lt_reliable_terms *left, const struct lt_reliable_terms *right)
{
    return left->use == right->use && left->assurance == right->assurance && left->is_in_order == right->is_in_order &&
           left->incompleteness == right->incompleteness && left->inactivity == right->inactivity &&
           left->lifetime == right->lifetime;
}

bool lt_reliable_settings_equal(const struct lt_reliable_settings *left, const struct lt_reliable_settings *right)
{
    for (int i = 0; i < LT_RELIABLE_SERVICE_COUNT; i++)
        if (!are_equal(&left->services[i], &right->services[i]))
            return false;
    return are_equal(&left->usual, &right->usual);
}

const struct lt_reliable_terms *lt_reliable_terms_of(const struct lt_reliable_settings *settings, const char *service)
{
    for (int i = 0; i < LT_RELIABLE_SERVICE_COUNT; i++)
        if (lt_same(names[i], service))
            return &settings->services[i];
    return &settings->usual;
}
