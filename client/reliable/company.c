/* Among several nodes a channel is a duty, which its first commit claims (store/calls.h). */
#include <stdlib.h>

#include "client/reliable/channel.h"
#include "store/duties.h"

enum {
    RELEASE_PAUSE = 500
};

/* It lives in its unit's arena. */
struct release {
    struct lt_duty_action action;
    struct lt_unit *unit;
    struct lt_timer timer;
};

static void released(struct lt_unit *unit);

/* A channel that is in use again keeps its duty. */
static void release_again(struct lt_timer *timer)
{
    struct release *release = LT_CONTAINER(timer, struct release, timer);
    struct lt_sender *sender = release->unit->owner;
    if (lt_channel_find(sender, release->action.name))
        lt_unit_truncate(release->unit, NULL);
    lt_store_submit(sender->setup.store, release->unit, sender->setup.client.loop, released, sender);
}

static void released(struct lt_unit *unit)
{
    struct lt_sender *sender = unit->owner;
    if (unit->outcome != LT_COMMITTED && unit->first && !sender->stopped) {
        lt_timer_start(unit->loop, &((struct release *)unit->first)->timer, RELEASE_PAUSE, release_again);
        return;
    }
    lt_unit_free(unit);
    sender->releases--;
    lt_sender_check_stopped(sender);
}

void lt_channel_release(struct lt_sender *sender, const char *name)
{
    struct lt_unit *unit = lt_unit_new();
    struct release *release = LT_ADD(unit, LT_DUTY_RELEASE, struct release);
    release->action.name = lt_arena_string(unit->arena, name);
    release->unit = unit;
    sender->releases++;
    lt_store_submit(sender->setup.store, unit, sender->setup.client.loop, released, sender);
}

struct news {
    struct lt_letter letter;
    struct lt_sender *sender;
    int64_t key;
};

static void tell(struct lt_outgoing_channel *channel)
{
    channel->has_news = true;
    lt_channel_stir(channel);
}

static void news_arrives(struct lt_letter *letter)
{
    struct news *news = LT_CONTAINER(letter, struct news, letter);
    struct lt_sender *sender = news->sender;
    struct lt_entry *entry = news->key ? lt_table_find(&sender->by_name, (uint64_t)news->key) : NULL;
    for (; entry; entry = lt_table_find_next(entry)) {
        struct lt_outgoing_channel *channel = LT_CONTAINER(entry, struct lt_outgoing_channel, entry);
        channel->is_wanted = true;
        tell(channel);
    }
    if (!news->key)
        LT_EACH_LINK (link, &sender->channels)
            tell(LT_CONTAINER(link, struct lt_outgoing_channel, link));
    free(news);
}

void lt_sender_hear(struct lt_sender *sender, int64_t key)
{
    struct news *news = lt_allocate(sizeof *news);
    *news = (struct news){.sender = sender, .key = key};
    lt_loop_post(sender->setup.client.loop, &news->letter, news_arrives);
}
