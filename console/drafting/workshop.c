/* An operation's way to the pool and back, with its drafts. */
#include "base/identity.h"
#include "console/drafting/drafting.h"
#include "workflow/inventory.h"

enum {
    MOST_VISITS = 32,
    MOST_DRAFTS = 64,
    LONGEST_NAME = 200,
    REVISION_DIGITS = 16,
};

const char *lt_revision_of(struct lt_arena *arena, struct lt_text file)
{
    return lt_arena_copy(arena, lt_digest(arena, file), REVISION_DIGITS);
}

static void end_visit(void *argument)
{
    struct lt_workshop_visit *visit = argument;
    atomic_fetch_sub(&visit->workshop->visitors, 1);
    if (visit->drafting.app)
        lt_app_free(visit->drafting.app, NULL);
}

struct lt_workshop_visit *lt_workshop_visit_new(struct lt_stub_call *call)
{
    const struct lt_management *management = call->self;
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = lt_arena_new();
    lt_arena_adopt(exchange->arena, arena);
    struct lt_workshop_visit *visit = LT_NEW(arena, struct lt_workshop_visit);
    *visit = (struct lt_workshop_visit){arena, call, management->workshop};
    visit->drafting.error.arena = arena;
    visit->drafting.served = lt_app_hold_in(arena, lt_jobs_app(management->service.jobs, exchange->loop));
    visit->drafting.author = lt_arena_string(arena, exchange->caller.name);
    lt_arena_on_free(arena, end_visit, visit);
    if (atomic_fetch_add(&visit->workshop->visitors, 1) < MOST_VISITS)
        return visit;
    lt_error_set(&exchange->error, LT_UNAVAILABLE, "%d operations on charts and drafts are under way; try again later",
                 MOST_VISITS);
    return NULL;
}

static bool is_definition(const char *path)
{
    struct lt_text rest = lt_text_of(path);
    struct lt_text folder = lt_text_split(&rest, '/');
    size_t size = rest.size ? strspn(rest.data, LT_NAME_CHARACTERS) : 0;
    return (lt_text_is(folder, "tasks") || lt_text_is(folder, "components")) && size && size <= LONGEST_NAME &&
           (lt_text_is_any_case(lt_text_from(rest, size), ".yaml") ||
            lt_text_is_any_case(lt_text_from(rest, size), ".yml"));
}

bool lt_workshop_visit_add(struct lt_workshop_visit *visit, const struct management__Draft *draft)
{
    struct lt_error *error = &visit->call->exchange->error;
    struct lt_drafting *drafting = &visit->drafting;
    if (!is_definition(draft->path))
        return lt_fail(error, LT_INVALID_INPUT,
                       "expected tasks/NAME.yaml or components/NAME.yaml, with a name of up to %d letters, digits, _ "
                       "and -; found %s",
                       LONGEST_NAME, lt_quote(error->arena, lt_text_of(draft->path)));
    if (drafting->count == MOST_DRAFTS || strlen(draft->text) > LT_PIECE_SIZE)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "%s: a request has at most %d drafts, each of up to %d KiB",
                       draft->path, MOST_DRAFTS, LT_PIECE_SIZE / 1024);
    for (size_t i = 0; i < drafting->count; i++)
        if (lt_same(drafting->drafts[i].path, draft->path))
            return lt_fail(error, LT_INVALID_INPUT, "%s is given twice", draft->path);
    *LT_PUSH(visit->arena, drafting->drafts, drafting->count) = (struct lt_draft){
        lt_arena_string(visit->arena, draft->path), lt_text_copy(visit->arena, lt_text_of(draft->text)),
        lt_arena_string(visit->arena, draft->revision)};
    return true;
}

static void run(struct lt_work *work)
{
    struct lt_workshop_visit *visit = LT_CONTAINER(work, struct lt_workshop_visit, work);
    if (visit->run(visit))
        lt_error_clear(&visit->drafting.error);
}

static void come_back(struct lt_work *work)
{
    struct lt_workshop_visit *visit = LT_CONTAINER(work, struct lt_workshop_visit, work);
    struct lt_exchange *exchange = visit->call->exchange;
    if (visit->drafting.error.kind)
        lt_error_copy(&exchange->error, &visit->drafting.error);
    enum lt_move move = visit->drafting.error.kind ? LT_FAULT : visit->conclude(visit);
    if (move != LT_SUSPEND)
        lt_exchange_resume(exchange, move);
}

enum lt_move lt_workshop_visit_start(struct lt_workshop_visit *visit)
{
    visit->work = (struct lt_work){run, come_back, visit->call->exchange->loop};
    lt_pool_submit(visit->workshop->pool, &visit->work);
    return LT_SUSPEND;
}
