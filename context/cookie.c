/* The context that follows a browser. A person cannot mend a stale cookie, so that gets a new context and no fault. */
#include "context/service.h"

#define COOKIE "lather-context"

/* It lives in its exchange's arena. */
struct visit {
    const struct lt_context_service *service;
    struct lt_exchange *exchange;
    int64_t timeout;
    enum lt_move (*proceed)(void *argument);
    void *argument;
    const struct lt_context_action *action;
};

/* RFC 6265 §4.2.1 */
static const char *cookie_of(struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    for (size_t i = 0; i < wire->field_count; i++) {
        if (!lt_text_is_any_case(lt_text_of(wire->fields[i].name), "Cookie"))
            continue;
        for (struct lt_text rest = lt_text_of(wire->fields[i].value); rest.size;) {
            struct lt_text pair = lt_text_trim(lt_text_split(&rest, ';'));
            if (lt_text_is(lt_text_split(&pair, '='), COOKIE))
                return lt_text_copy(exchange->arena, pair).data;
        }
    }
    return NULL;
}

static enum lt_move go_on(const struct visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    const char *id = lt_record_string(exchange->context, "id");
    bool is_secure = lt_text_starts_with(lt_text_of(visit->service->root(visit->service->server, exchange)), "https:");
    if (!lt_same(id, cookie_of(exchange)))
        lt_wire_add(exchange->arena, &exchange->out.wire, "Set-Cookie",
                    lt_arena_format(exchange->arena, COOKIE "=%s; Path=/; HttpOnly; SameSite=Lax%s", id,
                                    is_secure ? "; Secure" : ""));
    lt_wire_add(exchange->arena, &exchange->out.wire, "Cache-Control", "private, no-cache");
    return visit->proceed(visit->argument);
}

static enum lt_move submit(struct visit *visit, const struct lt_context_use *use, void (*done)(struct lt_unit *unit))
{
    if (!visit->action) {
        lt_unit_free(use->unit);
        return lt_context_fault(visit->exchange);
    }
    lt_store_submit(lt_contexts_setup(use->contexts)->store, use->unit, visit->exchange->loop, done, visit);
    return LT_SUSPEND;
}

/* The unit's last action has read the context. */
static void opened(struct lt_unit *unit)
{
    struct visit *visit = unit->owner;
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_context_action *read = (const struct lt_context_action *)unit->last;
    if (lt_context_succeeded(unit, visit->action, &exchange->error))
        exchange->context = lt_context_as_served(visit->service, exchange, &read->context);
    lt_unit_free(unit);
    lt_exchange_resume(exchange, exchange->context ? go_on(visit) : lt_context_fault(exchange));
}

/* Begins a context where there is no `id`, and otherwise renews that one. */
static enum lt_move open_session(struct visit *visit, const char *id)
{
    const struct lt_context_service *service = visit->service;
    struct lt_context_use use = lt_context_use_of(service, visit->exchange, lt_unit_new(), id);
    struct lt_new_context session = {LT_SESSION_CONTEXT_TYPE, service->host(service->server, visit->exchange),
                                     visit->timeout};
    use.caller = id ? NULL : use.caller;
    visit->action = id ? lt_context_set_timeout(&use, visit->timeout) : lt_context_begin(&use, &session);
    if (visit->action) {
        use.id = visit->action->given.id;
        lt_context_read(&use);
    }
    return submit(visit, &use, opened);
}

/* A renewal is a write, so it waits until half of the time has gone. */
static enum lt_move judge_cookie(struct visit *visit, const struct lt_unit *unit)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_context_action *read = visit->action;
    if (unit->outcome != LT_COMMITTED) {
        lt_unit_error(unit, &exchange->error);
        return LT_FAULT;
    }
    if (read->verdict)
        return open_session(visit, NULL);
    if (lt_same(read->context.type, LT_SESSION_CONTEXT_TYPE) &&
        read->context.expires_at - read->now < visit->timeout / 2)
        return open_session(visit, read->context.id);
    exchange->context = lt_context_as_served(visit->service, exchange, &read->context);
    return go_on(visit);
}

static void cookie_read(struct lt_unit *unit)
{
    struct visit *visit = unit->owner;
    enum lt_move move = judge_cookie(visit, unit);
    lt_unit_free(unit);
    lt_exchange_resume(visit->exchange, move);
}

enum lt_move lt_context_follow_browser(const struct lt_context_service *service, struct lt_exchange *exchange,
                                       int64_t timeout, enum lt_move (*proceed)(void *argument), void *argument)
{
    struct visit *visit = LT_NEW(exchange->arena, struct visit);
    *visit = (struct visit){service, exchange, timeout, proceed, argument};
    if (exchange->context)
        return go_on(visit);
    const char *id = cookie_of(exchange);
    if (!id)
        return open_session(visit, NULL);
    struct lt_context_use use = lt_context_use_of(service, exchange, lt_unit_new(), id);
    visit->action = lt_context_read(&use);
    return submit(visit, &use, cookie_read);
}
