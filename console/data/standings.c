#include "console/data/standings.h"

#include "base/secrets.h"
#include "client/url.h"
#include "console/data.h"
#include "eventing/oversight.h"
#include "eventing/soap/binding.h"

enum {
    LONGEST_FILTER = 1024
};

bool lt_subscription_has_token(const char *id)
{
    static const char *const prefixes[] = {"site:", "bridge:", "flow:"};
    for (size_t i = 0; i < LT_COUNT(prefixes); i++)
        if (lt_text_starts_with(lt_text_of(id), prefixes[i]))
            return true;
    return false;
}

const char *lt_shown_subscription(struct lt_arena *arena, const char *key)
{
    const char *token = lt_subscription_has_token(key) ? strrchr(key, '@') : NULL;
    return lt_arena_copy(arena, key, token ? (size_t)(token - key) : strlen(key));
}

static const char *kind_of(const struct lt_sighting *sighting)
{
    const struct lt_terms *terms = &sighting->standing.terms;
    if (!sighting->is_stored)
        return terms->caller ? "connection" : "wait";
    if (!terms->courier)
        return lt_record_get(terms->details, "protocol") ? LT_SOAP_PULL_COURIER : "pull";
    return lt_same(terms->courier, LT_SOAP_COURIER) ? "soap-push" : terms->courier;
}

/* The rest of an address may be secret. The ids of the app's own subscriptions are their kind and their target. */
static const char *target_of(struct lt_arena *arena, const struct lt_terms *terms, const char *id)
{
    const char *address = lt_record_string(terms->details, "url");
    struct lt_url url;
    if (address)
        return lt_url_read(address, &url, &(struct lt_error){arena}) ? url.origin : NULL;
    if (lt_record_string(terms->details, "job"))
        return lt_record_string(terms->details, "job");
    const char *separator = terms->caller ? NULL : strpbrk(id, "/:");
    return separator ? separator + 1 : NULL;
}

/* Their variables are left out, as a job's may be sensitive. */
static void add_filters(struct lt_arena *arena, struct lt_value *record, const struct lt_value *filters)
{
    const char *topics = NULL;
    struct lt_value *others = lt_list_new(arena);
    for (size_t i = 0; i < filters->list.count; i++) {
        const char *dialect = lt_record_string(filters->list.items[i], "dialect");
        char *text = (char *)lt_mask_settings(arena, lt_record_string(filters->list.items[i], "text"));
        text = lt_wire_abridged(arena, text, LONGEST_FILTER);
        if (lt_same(dialect, "topic") && !topics)
            topics = text;
        else if (!lt_same(dialect, LT_RIGHTS_DIALECT))
            lt_list_add(arena, others, lt_value_string(arena, lt_arena_format(arena, "%s: %s", dialect, text)));
    }
    lt_record_add_string(arena, record, "topics", topics ? topics : LT_ALL_TOPICS);
    lt_record_add(arena, record, "filter", others);
}

static void add_progress(struct lt_arena *arena, struct lt_value *record, const struct lt_sighting *sighting)
{
    const struct lt_standing *standing = &sighting->standing;
    const char *problem = sighting->ending ? sighting->ending : standing->failure;
    lt_record_add_string(arena, record, "state",
                         sighting->ending      ? "ended"
                         : standing->is_paused ? "paused"
                         : standing->failures  ? "failing"
                                               : "active");
    lt_record_add(arena, record, "cursor", sighting->ending ? NULL : lt_value_long(arena, standing->cursor));
    lt_record_add(arena, record, "lag", lt_value_long(arena, sighting->lag));
    lt_record_add(arena, record, "lagExact", lt_value_boolean(sighting->is_lag_exact));
    lt_record_add(arena, record, "owedSince", lt_value_long(arena, sighting->owed_since));
    lt_record_add(arena, record, "failures", lt_value_long(arena, standing->failures));
    lt_record_add_string(arena, record, "problem", problem ? lt_mask_settings(arena, problem) : NULL);
}

const struct lt_value *lt_standing_record(const struct lt_events *events, struct lt_arena *arena, const char *key)
{
    struct lt_sighting sighting;
    if (!lt_events_sight(events, key, &sighting))
        return NULL;
    const struct lt_terms *terms = &sighting.standing.terms;
    const char *id = lt_shown_subscription(arena, key);
    struct lt_value *record = lt_record_new(arena);
    lt_record_add_string(arena, record, "key", key);
    lt_record_add_string(arena, record, "id", id);
    lt_record_add_string(arena, record, "kind", kind_of(&sighting));
    lt_record_add_string(arena, record, "protocol", lt_record_string(terms->details, "protocol"));
    lt_record_add_string(arena, record, "target", target_of(arena, terms, id));
    lt_record_add_string(arena, record, "owner", terms->owner && *terms->owner ? terms->owner : NULL);
    lt_record_add_string(arena, record, "host", terms->caller);
    lt_record_add(arena, record, "ofApp", lt_value_boolean(!terms->caller));
    lt_record_add(arena, record, "expires", lt_value_long(arena, terms->expires_at));
    add_filters(arena, record, terms->filters);
    add_progress(arena, record, &sighting);
    return record;
}

static void consider(void *self, struct lt_errand *petition)
{
    (void)self;
    struct lt_value *records = lt_list_new(petition->arena);
    for (size_t i = 0; i < petition->petition->list.count; i++) {
        const struct lt_value *record =
            lt_standing_record(petition->hub, petition->arena, petition->petition->list.items[i]->text.data);
        if (record)
            lt_list_add(petition->arena, records, record);
    }
    petition->grant = records;
    lt_petition_finish(petition);
}

struct lt_courier lt_standings_courier(void)
{
    return (struct lt_courier){LT_STANDINGS_COURIER, .consider = consider};
}
