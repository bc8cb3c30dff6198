/* The parts of deployed versions that are in memory: for each, the components of one label. The list holds each app
 * once, so one with no other holder is idle. */
#include "components/worker/runner/parts.h"

enum {
    LONGEST_IDLE_TIME = 60 * 1000
};

/* It lives in its error's arena. */
struct part {
    struct lt_link link;
    struct lt_runner *runner;
    const char *version;
    const char *label;
    struct lt_app *app; /* NULL while it loads */
    int64_t used_at;

    struct lt_link requests;
    struct lt_work work;
    struct lt_app *loaded;
    struct lt_error error;
};

static void free_part(struct part *part)
{
    if (part->app)
        lt_app_free(part->app, &part->runner->host);
    lt_link_remove(&part->link);
    lt_arena_free(part->error.arena);
}

static void load(struct lt_work *work)
{
    struct part *part = LT_CONTAINER(work, struct part, work);
    const struct lt_runner_setup *setup = &part->runner->setup;
    part->loaded = setup->load(setup->loader, part->version, part->label, &part->error);
}

static void answer_requests(struct lt_work *work)
{
    struct part *part = LT_CONTAINER(work, struct part, work);
    part->app = part->loaded ? lt_app_hold(part->loaded) : NULL;
    part->used_at = lt_loop_now(work->loop);
    LT_EACH_LINK (link, &part->requests) {
        struct lt_part_request *request = LT_CONTAINER(link, struct lt_part_request, link);
        lt_link_remove(link);
        request->done(request, part->app, part->error.reason);
    }
    if (!part->app)
        free_part(part);
}

void lt_parts_request(struct lt_runner *runner, const char *version, const char *label, struct lt_part_request *request)
{
    LT_EACH_LINK (link, &runner->parts) {
        struct part *part = LT_CONTAINER(link, struct part, link);
        if (!lt_same(part->version, version) || !lt_same(part->label, label))
            continue;
        part->used_at = lt_loop_now(runner->host.loop);
        if (part->app)
            request->done(request, part->app, NULL);
        else
            lt_link_add(&part->requests, &request->link);
        return;
    }
    struct lt_arena *arena = lt_arena_new();
    struct part *part = LT_NEW(arena, struct part);
    *part = (struct part){.runner = runner,
                          .version = lt_arena_string(arena, version),
                          .label = label,
                          .work = {load, answer_requests, runner->host.loop},
                          .error.arena = arena};
    lt_link_init(&part->requests);
    lt_link_add(&part->requests, &request->link);
    lt_link_add(&runner->parts, &part->link);
    lt_pool_submit(runner->host.pool, &part->work);
}

void lt_parts_sweep(struct lt_runner *runner, bool all)
{
    LT_EACH_LINK (link, &runner->parts) {
        struct part *part = LT_CONTAINER(link, struct part, link);
        if (all || (part->app && part->app->holders == 1 &&
                    lt_loop_now(runner->host.loop) - part->used_at > LONGEST_IDLE_TIME))
            free_part(part);
    }
}
