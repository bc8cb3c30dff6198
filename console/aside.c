#include "console/aside.h"

#include "workflow/service/invocation.h"

static void run(struct lt_work *work)
{
    struct lt_aside *aside = LT_CONTAINER(work, struct lt_aside, work);
    aside->scratch = lt_arena_new();
    aside->move = aside->serve(aside);
    lt_arena_free(aside->scratch);
}

static void resume(struct lt_work *work)
{
    const struct lt_aside *aside = LT_CONTAINER(work, struct lt_aside, work);
    lt_exchange_resume(aside->call->exchange, aside->move);
}

enum lt_move lt_serve_aside(struct lt_stub_call *call, enum lt_move (*serve)(const struct lt_aside *aside),
                            const void *wish, size_t size)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_management *management = call->self;
    struct lt_aside *aside = LT_NEW(exchange->arena, struct lt_aside);
    *aside = (struct lt_aside){
        .call = call,
        .management = management,
        .app = lt_exchange_app(management->service.jobs, exchange),
        .error = &exchange->error,
        .wish = memcpy(lt_arena_allocate(exchange->arena, size), wish, size),
        .serve = serve,
        .work = {run, resume, exchange->loop},
    };
    lt_pool_submit(management->pool, &aside->work);
    return LT_SUSPEND;
}
