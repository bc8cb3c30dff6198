#include "container/trial/trial.h"

#include "base/blob.h"
#include "base/scalar.h"
#include "container/routes.h"
#include "services/service.h"
#include "workflow/service/invocation.h"

/* It lives in the outer exchange's arena. */
struct run {
    struct lt_server *server;
    struct lt_soap_trial *trial;
    const struct lt_app *app;
    struct lt_exchange *exchange; /* NULL once it has finished */
    struct lt_log_rules *rules;   /* the message log's, or NULL */
    struct lt_sightings seen;
    uint64_t since; /* when the present handler began */
    bool has_suspended;
    struct lt_text reply;
    struct lt_work masking;
};

static struct lt_soap_route *list_routes(void *self, const struct lt_app *app, struct lt_arena *arena, size_t *count)
{
    const struct lt_server *server = self;
    const struct lt_value *paths = lt_routes_soap_paths(server->routes, app, arena);
    struct lt_soap_route *routes = LT_NEW_ARRAY(arena, struct lt_soap_route, paths->list.count);
    for (*count = 0; *count < paths->list.count; ++*count) {
        const char *path = paths->list.items[*count]->text.data;
        const struct lt_service *service = lt_service_at(app, path);
        struct lt_soap_route *route = &routes[*count];
        const char *guard = service ? service->name : path + 1;
        if (service)
            *route = (struct lt_soap_route){service->name, path, service->description, .contract = service->contract};
        else if (lt_same(path, "/tasks"))
            *route = (struct lt_soap_route){path + 1, path, app->description, .contract = app->contract};
        else
            *route =
                (struct lt_soap_route){path + 1, path, .wsdl = lt_routes_wsdl(server->routes, path, arena, &guard)};
        route->policy = lt_app_policy(app, guard, guard);
    }
    return routes;
}

/* NULL for one that has no function for this way. */
static const char *mover_of(const struct lt_exchange *exchange)
{
    static const char *const names[] = {
        [LT_PHASE_CODING] = "coding",
        [LT_PHASE_LOG] = "log",
        [LT_PHASE_TRANSPORT] = "transport",
        [LT_PHASE_REPRESENTATION] = "representation",
        [LT_PHASE_SECURITY] = "security",
        [LT_PHASE_ACCESS] = "access",
        [LT_PHASE_REPLAY] = "replay",
        [LT_PHASE_ADDRESSING] = "addressing",
        [LT_PHASE_RELIABLE] = "reliable",
        [LT_PHASE_CONTEXT] = "context",
        [LT_PHASE_APP] = "app",
        [LT_PHASE_COMMIT] = "commit",
    };
    if (exchange->stage == LT_STAGE_ENDPOINT)
        return exchange->service;
    const struct lt_handler *handler = &exchange->chain->handlers[exchange->position];
    if (!(exchange->stage == LT_STAGE_INBOUND    ? handler->on_inbound
          : exchange->stage == LT_STAGE_OUTBOUND ? handler->on_outbound
                                                 : handler->on_fault))
        return NULL;
    /* The message log has a second handler, which sees a request once it is decrypted. */
    bool is_of_log = handler->phase == LT_PHASE_SECURITY && handler[-1].phase == LT_PHASE_SECURITY;
    return names[is_of_log ? LT_PHASE_LOG : handler->phase];
}

/* While it is suspended, the exchange may be another thread's. */
static void observe(struct lt_exchange *exchange, enum lt_move move)
{
    struct run *run = exchange->owner;
    struct lt_soap_trial *trial = run->trial;
    if (move == LT_SUSPEND) {
        run->has_suspended = true;
        return;
    }
    int64_t taken = (int64_t)(uv_hrtime() - run->since);
    const char *mover = mover_of(exchange);
    if (mover) {
        struct lt_recorded_move *recorded = LT_PUSH(run->seen.arena, trial->moves, trial->move_count);
        *recorded = (struct lt_recorded_move){lt_arena_string(run->seen.arena, mover), exchange->stage, move,
                                              run->has_suspended, taken};
        lt_note_changes(&run->seen, exchange, recorded);
    }
    run->has_suspended = false;
    run->since = uv_hrtime();
}

static void mask(struct lt_work *work)
{
    struct run *run = LT_CONTAINER(work, struct run, masking);
    if (!run->rules) {
        run->rules = lt_log_rules_new();
        lt_log_rules_add_sensitive(run->rules, run->app);
    }
    lt_soap_trial_show(run->trial, run->rules, &run->server->settings.limits, run->reply);
    lt_log_rules_let_go(run->rules);
}

static void masked(struct lt_work *work)
{
    struct run *run = LT_CONTAINER(work, struct run, masking);
    run->trial->done(run->trial);
}

static void finish(struct lt_exchange *exchange)
{
    struct run *run = exchange->owner;
    struct lt_soap_trial *trial = run->trial;
    struct lt_arena *arena = run->seen.arena;
    struct lt_text reply = exchange->out.root.size ? exchange->out.root : lt_buffer_text(&exchange->out.wire.body);
    trial->status = exchange->out.wire.status;
    trial->fault = exchange->error.kind ? lt_arena_string(arena, exchange->error.code) : NULL;
    trial->omission = reply.size > LT_LARGEST_TRIAL ? "it has more than 1 MiB" : NULL;
    run->reply = trial->omission ? LT_TEXT("") : lt_text_without_blobs(arena, lt_text_copy(arena, reply));
    run->exchange = NULL;
    run->masking = (struct lt_work){mask, masked, exchange->loop};
    lt_exchange_free(exchange);
    lt_pool_submit(run->server->parsers, &run->masking);
}

static void pass_on_interruption(void *waiter, enum lt_interruption why)
{
    const struct run *run = waiter;
    if (run->exchange)
        lt_exchange_interrupt(run->exchange, why);
}

/* Those that are about the outer request's body, or about its reply. */
static bool is_of_outer_message(const char *field)
{
    static const char *const beginnings[] = {"Content-", "Accept", "SOAPAction",      "Transfer-",
                                             "Expect",   "Prefer", "Idempotency-Key", "MIME-"};
    for (size_t i = 0; i < LT_COUNT(beginnings); i++)
        if (strncasecmp(field, beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    return false;
}

/* A policy takes HTTP Basic wherever it takes a UsernameToken. A digest or a signature proves only its own message. */
static void lend_login(const struct lt_exchange *outer, struct lt_exchange *exchange)
{
    struct lt_arena *arena = exchange->arena;
    const struct lt_credentials *credentials = &outer->credentials;
    for (size_t i = 0; i < outer->in.wire.field_count; i++) {
        const struct lt_wire_field *field = &outer->in.wire.fields[i];
        bool is_outranked = credentials->user && lt_text_is_any_case(lt_text_of(field->name), "Authorization");
        if (!is_outranked && !is_of_outer_message(field->name))
            lt_wire_add(arena, &exchange->in.wire, field->name, field->value);
    }
    if (credentials->user && credentials->password) {
        struct lt_text pair = lt_text_of(lt_arena_format(arena, "%s:%s", credentials->user, credentials->password));
        const char *encoded = lt_scalar_text(arena, lt_value_text(arena, LT_BYTES, pair)).data;
        lt_wire_add(arena, &exchange->in.wire, "Authorization", lt_arena_format(arena, "Basic %s", encoded));
    }
    exchange->credentials.tls_peer = credentials->tls_peer;
    exchange->peer = outer->peer;
    exchange->root = outer->root;
    exchange->is_lossy = outer->is_lossy;
}

/* The envelope's own namespace is the first that it names. */
static void write_request(const struct lt_soap_trial *trial, struct lt_exchange *exchange)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_wire *wire = &exchange->in.wire;
    const char *at_11 = strstr(trial->envelope.data, lt_soap_11.ns);
    const char *at_12 = strstr(trial->envelope.data, lt_soap_12.ns);
    const struct lt_soap_version *soap = at_12 && (!at_11 || at_12 < at_11) ? &lt_soap_12 : &lt_soap_11;
    const char *action = trial->action ? trial->action : "";
    wire->method = "POST";
    wire->path = trial->path;
    lt_wire_add(arena, wire, "Content-Type",
                soap->has_action_parameter && *action
                    ? lt_arena_format(arena, "%s; action=\"%s\"", soap->content_type, action)
                    : soap->content_type);
    if (!soap->has_action_parameter)
        lt_wire_add(arena, wire, "SOAPAction", lt_arena_format(arena, "\"%s\"", action));
    lt_buffer_add_text(&wire->body, trial->envelope);
}

static bool start(void *self, struct lt_soap_trial *trial)
{
    struct lt_server *server = self;
    struct lt_exchange *outer = trial->outer;
    struct lt_exchange *exchange = lt_exchange_new(outer->loop, &server->chain);
    lend_login(outer, exchange);
    write_request(trial, exchange);
    exchange->endpoint = lt_route(server->routes, exchange);
    if (!exchange->endpoint->is_soap) {
        lt_exchange_free(exchange);
        return lt_fail(&outer->error, LT_NOT_FOUND, "no SOAP service is at %s",
                       lt_quote(outer->arena, lt_text_of(trial->path)));
    }
    struct run *run = LT_NEW(outer->arena, struct run);
    *run = (struct run){server,
                        trial,
                        lt_exchange_app(server->jobs, outer),
                        exchange,
                        lt_message_log_hold_rules(server->message_log),
                        {outer->arena},
                        uv_hrtime()};
    outer->interrupt = pass_on_interruption;
    outer->waiter = run;
    exchange->observe = observe;
    lt_exchange_start(exchange, finish, run);
    return true;
}

const struct lt_test_bed *lt_test_bed_new(struct lt_server *server)
{
    struct lt_test_bed *test_bed = LT_NEW(server->arena, struct lt_test_bed);
    *test_bed = (struct lt_test_bed){server, list_routes, start};
    return test_bed;
}
