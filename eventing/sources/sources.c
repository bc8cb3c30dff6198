/* The roster: which devices there are, from start to stop. */
#include <stdlib.h>

#include "base/identity.h"
#include "eventing/sources/memory.h"

enum {
    /* For the answer to a Subscribe, without which the device would keep a subscription that we do not know of. */
    PATIENCE_AT_STOP = 2000
};

struct change {
    struct lt_sources *sources;
    const struct lt_device_plans *plans;
};

static struct lt_edition *new_edition(const struct lt_sources *sources, const struct lt_device_plan *plan)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_edition *edition = LT_NEW(arena, struct lt_edition);
    *edition = (struct lt_edition){arena, lt_device_plan_copy(arena, plan)};
    if (plan->delivery == LT_SOURCE_PULL)
        edition->plan.sink_url = NULL;
    else if (!plan->sink_url)
        edition->plan.sink_url = sources->setup.root;
    edition->terms = lt_device_plan_terms(arena, &edition->plan);
    edition->tokens = plan->access.login == LT_LOGIN_OAUTH2 ? lt_tokens_new() : NULL;
    return edition;
}

void lt_edition_free(struct lt_edition *edition)
{
    if (!edition)
        return;
    lt_tokens_free(edition->tokens);
    lt_arena_free(edition->arena);
}

/* A device begins as one that is removed, with a plan that serves only to unsubscribe. */
static struct lt_device *add_device(struct lt_sources *sources, const struct lt_value *memory)
{
    struct lt_device *device = lt_allocate(sizeof *device);
    device->sources = sources;
    device->name = lt_allocated(strdup(lt_record_string(memory, "name")));
    device->is_removed = true;
    device->plan = new_edition(sources, &(struct lt_device_plan){.name = device->name,
                                                                 .protocol = lt_source_protocol_named("poll"),
                                                                 .soap = &lt_soap_12,
                                                                 .fields = &lt_empty_record,
                                                                 .lease = LT_USUAL_SOURCE_LEASE,
                                                                 .check = LT_USUAL_SOURCE_CHECK,
                                                                 .timeout = LT_USUAL_SOURCE_TIMEOUT});
    lt_keep(&device->memory, memory);
    lt_keep(&device->batch, lt_record_get(memory, "batch"));
    lt_memory_set(device, "batch", NULL);
    device->is_unsaved = false;
    device->is_batch_saved = device->batch.value;
    device->health.since = lt_device_time(device);
    lt_table_add(&sources->by_name, &device->by_name, lt_hash(lt_text_of(device->name)));
    lt_table_add(&sources->by_secret, &device->by_secret, lt_hash(lt_record_get(memory, "secret")->text));
    pthread_mutex_lock(&sources->lock);
    lt_link_add(&sources->devices, &device->link);
    pthread_mutex_unlock(&sources->lock);
    return device;
}

void lt_sources_remove(struct lt_device *device)
{
    struct lt_sources *sources = device->sources;
    pthread_mutex_lock(&sources->lock);
    lt_link_remove(&device->link);
    pthread_mutex_unlock(&sources->lock);
    lt_table_remove(&sources->by_name, &device->by_name);
    lt_table_remove(&sources->by_secret, &device->by_secret);
    lt_edition_free(device->plan);
    lt_edition_free(device->next_plan);
    lt_keep(&device->memory, NULL);
    lt_keep(&device->batch, NULL);
    free(device->health.error);
    free(device->name);
    free(device);
}

struct lt_device *lt_sources_find_sink(struct lt_sources *sources, const char *secret)
{
    struct lt_entry *entry = lt_table_find(&sources->by_secret, lt_hash(lt_text_of(secret)));
    for (; entry; entry = lt_table_find_next(entry)) {
        struct lt_device *device = LT_CONTAINER(entry, struct lt_device, by_secret);
        if (lt_same(lt_record_string(device->memory.value, "secret"), secret))
            return device;
    }
    return NULL;
}

static struct lt_device *find_or_add(struct lt_sources *sources, const char *name)
{
    struct lt_entry *entry = lt_table_find(&sources->by_name, lt_hash(lt_text_of(name)));
    for (; entry; entry = lt_table_find_next(entry))
        if (lt_same(LT_CONTAINER(entry, struct lt_device, by_name)->name, name))
            return LT_CONTAINER(entry, struct lt_device, by_name);
    struct lt_arena *arena = lt_arena_new();
    struct lt_value *memory = lt_record_new(arena);
    lt_record_add(arena, memory, "name", lt_value_string(arena, name));
    const char *secret = lt_arena_format(arena, "%016lx%016lx%016lx", lt_random(), lt_random(), lt_random());
    lt_record_add(arena, memory, "secret", lt_value_string(arena, secret));
    struct lt_device *device = add_device(sources, memory);
    lt_arena_free(arena);
    return device;
}

static void give_plan(struct lt_device *device, const struct lt_device_plan *plan)
{
    struct lt_edition *edition = new_edition(device->sources, plan);
    bool is_same = lt_device_plan_equal(&edition->plan, &lt_newest_plan(device)->plan);
    lt_edition_free(is_same ? edition : device->next_plan);
    device->next_plan = is_same ? device->next_plan : edition;
    device->is_removed = false;
}

/* A pull can last long, and a device that is to leave its subscription has no use for it. */
static void stir(struct lt_device *device)
{
    bool is_leaving = device->is_removed || !lt_same(lt_newest_plan(device)->terms, device->plan->terms);
    if (device->http && device->is_interruptible && is_leaving)
        lt_http_cancel(device->http);
    else
        lt_device_advance(device);
}

static void configure(void *argument)
{
    const struct change *change = argument;
    struct lt_sources *sources = change->sources;
    LT_EACH_LINK (link, &sources->devices)
        LT_CONTAINER(link, struct lt_device, link)->is_removed = true;
    struct lt_device **kept = lt_allocate((change->plans->count + 1) * sizeof *kept);
    for (size_t i = 0; i < change->plans->count; i++) {
        kept[i] = find_or_add(sources, change->plans->items[i].name);
        give_plan(kept[i], &change->plans->items[i]);
    }
    pthread_mutex_lock(&sources->lock);
    for (size_t i = 0; i < change->plans->count; i++) {
        lt_link_remove(&kept[i]->link);
        lt_link_add(&sources->devices, &kept[i]->link);
    }
    LT_EACH_LINK (link, &sources->devices) {
        struct lt_device *device = LT_CONTAINER(link, struct lt_device, link);
        device->health.protocol = device->is_removed ? NULL : lt_newest_plan(device)->plan.protocol->name;
    }
    pthread_mutex_unlock(&sources->lock);
    free(kept);
    sources->is_configured = true;
    LT_EACH_LINK (link, &sources->devices)
        stir(LT_CONTAINER(link, struct lt_device, link));
}

void lt_sources_configure(struct lt_sources *sources, const struct lt_device_plans *plans)
{
    lt_loop_call(sources->setup.loop, configure, &(struct change){sources, plans});
}

struct lt_sources *lt_sources_new(const struct lt_sources_setup *setup)
{
    struct lt_sources *sources = lt_allocate(sizeof *sources);
    sources->setup = *setup;
    sources->working = 1;
    sources->client = (struct lt_client){setup->loop, lt_transfers_new(setup->loop), setup->chain,
                                         setup->environment->limits, setup->proxy};
    pthread_mutex_init(&sources->lock, NULL);
    sem_init(&sources->stopped, 0, 0);
    lt_link_init(&sources->devices);
    return sources;
}

bool lt_sources_load(struct lt_sources *sources, struct lt_error *error)
{
    const struct lt_value *memories = lt_memories_load(sources->setup.store, error);
    for (size_t i = 0; memories && i < memories->list.count; i++)
        add_device(sources, memories->list.items[i]);
    return memories != NULL;
}

void lt_sources_count_down(struct lt_sources *sources)
{
    if (--sources->working)
        return;
    lt_timer_stop(sources->setup.loop, &sources->patience);
    sem_post(&sources->stopped);
}

void lt_sources_note_rest(struct lt_device *device)
{
    if (device->is_resting)
        return;
    device->is_resting = true;
    lt_sources_count_down(device->sources);
}

static void cancel_calls(struct lt_timer *timer)
{
    LT_EACH_LINK (link, &LT_CONTAINER(timer, struct lt_sources, patience)->devices) {
        struct lt_device *device = LT_CONTAINER(link, struct lt_device, link);
        if (device->http)
            lt_http_cancel(device->http);
    }
}

static void stop(void *argument)
{
    struct lt_sources *sources = argument;
    sources->is_stopping = true;
    sources->working += sources->by_name.count;
    lt_timer_start(sources->setup.loop, &sources->patience, PATIENCE_AT_STOP, cancel_calls);
    LT_EACH_LINK (link, &sources->devices) {
        struct lt_device *device = LT_CONTAINER(link, struct lt_device, link);
        if (device->http && device->is_interruptible)
            lt_http_cancel(device->http);
        else
            lt_device_advance(device);
    }
    lt_sources_count_down(sources);
}

static void free_devices(void *argument)
{
    struct lt_sources *sources = argument;
    LT_EACH_LINK (link, &sources->devices)
        lt_sources_remove(LT_CONTAINER(link, struct lt_device, link));
    lt_transfers_free(sources->client.transfers);
}

void lt_sources_free(struct lt_sources *sources)
{
    if (!sources)
        return;
    lt_loop_call(sources->setup.loop, stop, sources);
    while (sem_wait(&sources->stopped) != 0)
        continue;
    lt_loop_call(sources->setup.loop, free_devices, sources);
    lt_table_free(&sources->by_name);
    lt_table_free(&sources->by_secret);
    sem_destroy(&sources->stopped);
    pthread_mutex_destroy(&sources->lock);
    free(sources);
}
