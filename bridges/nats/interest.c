/* Greetings. One is a record whose `wants` is a record of patterns, each with the time until which its site wants it.
 * Only that site heeds the times: they carry its interest over its restarts, and join that of its nodes. To the others
 * a greeting holds until the next, however long its site is away. */
#include "eventing/interest.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/pack.h"
#include "bridges/nats/network.h"
#include "bridges/parcel.h"

enum {
    MOST_SURVEYED = 128,
    LONGEST_PATTERNS = LT_LONGEST_FILTER - 1,
    SURVEYS_PER_LINGER = 3,
    IDLE_TIME_PER_SURVEY_TIME = 20, /* a survey takes the hub's time, which grows with the subscriptions */
};

static int64_t time_of_day(const struct lt_network *network)
{
    return lt_clock_now(network->quay->app->environment.clock);
}

static bool is_wantable(const char *pattern, struct lt_arena *arena)
{
    return lt_pattern_check(pattern, &(struct lt_error){arena}) && !strchr(pattern, '|') &&
           !lt_text_starts_with(lt_text_of(pattern), LT_OWN_TOPICS);
}

static const struct lt_value *wants_of(struct lt_arena *arena, const natsMsg *greeting)
{
    const struct lt_value *wants = lt_record_get(lt_message_content(arena, greeting), "wants");
    return wants && wants->kind == LT_RECORD && wants->record.count <= LT_MOST_WANTED_PATTERNS ? wants : NULL;
}

static void want(struct lt_network *network, const char *pattern, int64_t until)
{
    struct lt_arena *arena = network->interest_arena;
    if (until <= lt_record_long(network->interest, pattern) || !is_wantable(pattern, arena))
        return;
    network->owes_greeting |= !lt_record_get(network->interest, pattern);
    lt_record_set(arena, network->interest, lt_arena_string(arena, pattern), lt_value_long(arena, until));
}

static void want_all_of(struct lt_network *network, const struct lt_value *wants, int64_t after)
{
    for (size_t i = 0; wants && i < wants->record.count; i++) {
        const struct lt_member *member = &wants->record.members[i];
        if (member->value->kind == LT_LONG && member->value->integer > after)
            want(network, member->name, member->value->integer);
    }
}

/* Makes the interest anew, of that part of the old one which lasts beyond `after`. */
static void renew(struct lt_network *network, int64_t after)
{
    struct lt_arena *old_arena = network->interest_arena;
    const struct lt_value *old = network->interest;
    bool owed = network->owes_greeting;
    network->interest_arena = lt_arena_new();
    network->interest = lt_record_new(network->interest_arena);
    want_all_of(network, old, after);
    network->owes_greeting = owed || !old || old->record.count != network->interest->record.count;
    lt_arena_free(old_arena);
}

bool lt_interest_recall(struct lt_network *network, struct lt_error *error)
{
    natsMsg *last = NULL;
    natsStatus status =
        lt_nats.js_GetLastMsg(&last, network->jetstream, network->site_stream,
                              lt_subject(network, error->arena, "site", NULL, network->site), NULL, NULL);
    if (status != NATS_NOT_FOUND && !lt_nats_check(status, "this site's last greeting cannot be read", error))
        return false;
    renew(network, 0);
    /* Subscribers that were cut off with the site get their time to come back. */
    const struct lt_value *wants = last ? wants_of(error->arena, last) : NULL;
    for (size_t i = 0; wants && i < wants->record.count; i++)
        want(network, wants->record.members[i].name, time_of_day(network) + network->plan->linger);
    lt_nats.natsMsg_Destroy(last);
    network->owes_greeting = true;
    network->surveyed_at = network->next_survey = 0;
    return true;
}

static void survey(struct lt_network *network, struct lt_arena *arena)
{
    const struct lt_value *standing = network->plan->interest;
    int64_t now = time_of_day(network);
    /* What is wanted now may go just after this, and the next survey may be a third of `linger` away. */
    int64_t until = now + network->plan->linger + network->plan->linger / SURVEYS_PER_LINGER;
    const struct lt_value *wanted = lt_interest_survey(network->quay->events, arena, LT_LINK_COURIER, MOST_SURVEYED);
    for (size_t i = 0; i < wanted->record.count; i++)
        want(network, wanted->record.members[i].name, until);
    for (size_t i = 0; standing && i < standing->list.count; i++)
        want(network, standing->list.items[i]->text.data, until);
    renew(network, now);
    if (network->interest->record.count > LT_MOST_WANTED_PATTERNS) {
        renew(network, INT64_MAX);
        want(network, LT_ALL_TOPICS, until);
    }
}

bool lt_interest_announce(struct lt_network *network, struct lt_error *error)
{
    int64_t now = lt_steady_now();
    int64_t edition = lt_interest_edition(network->quay->events);
    bool is_stale = !network->surveyed_at || now - network->surveyed_at > network->plan->linger / SURVEYS_PER_LINGER;
    if (now < network->next_survey || (!is_stale && edition == network->edition && !network->owes_greeting))
        return true;
    survey(network, error->arena);
    network->edition = edition;
    network->next_survey = now + (lt_steady_now() - now) * IDLE_TIME_PER_SURVEY_TIME;
    if (!network->owes_greeting && !(is_stale && network->interest->record.count))
        return true;
    network->surveyed_at = now;
    network->owes_greeting = false;
    struct lt_value *greeting = lt_record_new(error->arena);
    lt_record_add(error->arena, greeting, "wants", network->interest);
    lt_record_add(error->arena, greeting, "backlog", lt_value_long(error->arena, network->plan->backlog));
    struct lt_text bytes = lt_pack(error->arena, greeting);
    return lt_nats_check(lt_nats.js_Publish(NULL, network->jetstream,
                                            lt_subject(network, error->arena, "site", NULL, network->site), bytes.data,
                                            (int)bytes.size, NULL, NULL),
                         "this site's greeting was not taken", error);
}

/* The text of a topic filter that covers them. */
static const char *patterns_of(struct lt_arena *arena, const struct lt_value *wants)
{
    struct lt_buffer patterns = {0};
    for (size_t i = 0; i < wants->record.count; i++)
        if (is_wantable(wants->record.members[i].name, arena))
            lt_buffer_format(&patterns, "%s%s", patterns.size ? "|" : "", wants->record.members[i].name);
    struct lt_text text = lt_buffer_finish(&patterns, arena);
    return text.size > LONGEST_PATTERNS ? LT_ALL_TOPICS : text.data;
}

static bool subscribe(struct lt_peer *peer, const char *patterns, struct lt_error *error)
{
    const struct lt_quay *quay = peer->network->quay;
    struct lt_unit *unit = lt_unit_new();
    struct lt_value *filters = lt_list_new(unit->arena);
    lt_filters_add(unit->arena, filters, &(struct lt_filter){"topic", patterns});
    struct lt_terms terms = {peer->subscription, LT_LINK_COURIER, filters, .follows_links = true};
    if (!*patterns)
        lt_events_unsubscribe(quay->events, unit, peer->subscription, false);
    else if (!lt_events_subscribe(quay->events, unit, &terms, &(struct lt_error){unit->arena}))
        lt_log(LT_WARNING, "site %s wants patterns that are none, and keeps its earlier ones", peer->site);
    bool is_stored = !unit->first || lt_quay_commit(quay, unit, error);
    lt_unit_free(unit);
    if (is_stored) {
        free(peer->patterns);
        peer->patterns = lt_allocated(strdup(patterns));
    }
    return is_stored;
}

/* Another node of this site may have written it, and have left out what this one wants. */
static void hear_own(struct lt_network *network, const struct lt_value *wants)
{
    bool owed = network->owes_greeting;
    int64_t now = time_of_day(network);
    want_all_of(network, wants, now);
    for (size_t i = 0; i < network->interest->record.count; i++) {
        const struct lt_member *member = &network->interest->record.members[i];
        owed |= member->value->integer > now && !lt_record_get(wants, member->name);
    }
    network->owes_greeting = owed;
}

bool lt_interest_hear(struct lt_network *network, const natsMsg *greeting, struct lt_error *error)
{
    const struct lt_value *wants = wants_of(error->arena, greeting);
    if (wants && lt_same(lt_message_sender(greeting), network->site))
        hear_own(network, wants);
    struct lt_peer *peer = wants ? lt_network_peer(network, lt_message_sender(greeting)) : NULL;
    if (!peer)
        return true;
    const char *patterns = patterns_of(error->arena, wants);
    if (!lt_same(patterns, peer->patterns) && !subscribe(peer, patterns, error))
        return false;
    peer->wants = (int64_t)wants->record.count;
    peer->backlog = lt_record_long(lt_message_content(error->arena, greeting), "backlog");
    lt_porter_ring(&peer->outbound);
    return peer->outbound.quay || !*patterns ||
           lt_porter_start(&peer->outbound, network->quay, lt_carry_outbound, error);
}
