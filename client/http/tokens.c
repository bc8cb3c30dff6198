#include "client/http/tokens.h"

#include <stdlib.h>

#include "base/convert.h"
#include "base/form.h"
#include "base/json.h"
#include "client/http/status.h"
#include "client/round_trip.h"

enum {
    FETCH_TIME = 30 * 1000,
    LONGEST_MARGIN = 30 * 1000,
    LONGEST_LIFE_SECONDS = 365 * 24 * 3600,
};

struct fetch {
    struct lt_tokens *tokens;
    struct lt_request request;
    struct lt_outcome outcome;
    struct lt_round_trip trip;
    struct lt_timer timer;
    int64_t started;
};

struct lt_tokens {
    char *token;
    int64_t expiry;
    struct fetch *fetch; /* under way exactly while someone waits */
    struct lt_link waits;
};

struct lt_tokens *lt_tokens_new(void)
{
    struct lt_tokens *tokens = lt_allocate(sizeof *tokens);
    lt_link_init(&tokens->waits);
    return tokens;
}

void lt_tokens_free(struct lt_tokens *tokens)
{
    if (tokens)
        free(tokens->token);
    free(tokens);
}

const char *lt_tokens_current(const struct lt_tokens *tokens, int64_t now)
{
    return now < tokens->expiry ? tokens->token : NULL;
}

void lt_tokens_refuse(struct lt_tokens *tokens, const char *token)
{
    if (lt_same(tokens->token, token))
        tokens->expiry = 0;
}

/* A token is given up a little early, so that it does not expire on its way. Without `expires_in`, which some servers
 * write as text, it serves until it is refused. */
static int64_t useful_life(struct lt_arena *arena, const struct lt_value *grant)
{
    const struct lt_value *given = lt_record_get(grant, "expires_in");
    const struct lt_value *seconds = given ? lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_LONG), given) : NULL;
    bool is_usable = seconds && seconds->integer >= 0 && seconds->integer < LONGEST_LIFE_SECONDS;
    int64_t life = (is_usable ? seconds->integer : LONGEST_LIFE_SECONDS) * 1000;
    return life - (life / 10 < LONGEST_MARGIN ? life / 10 : LONGEST_MARGIN);
}

/* The body may hold a token, so a message shows only the code of RFC 6749 §5.2. */
static const char *read_grant(struct fetch *fetch)
{
    struct lt_error *error = &fetch->outcome.error;
    const struct lt_wire *reply = &fetch->outcome.reply;
    const struct lt_value *grant = lt_json_read(error->arena, lt_buffer_text(&reply->body),
                                                fetch->request.client.limits, &(struct lt_error){error->arena});
    const char *token = lt_record_string(grant, "access_token");
    if (!lt_status_is_success(reply->status) || !token || !*token) {
        const char *code = lt_record_string(grant, "error");
        lt_error_set(error, LT_COMPONENT_FAILED, "%s answered %d with %s", fetch->trip.url.origin, reply->status,
                     code ? lt_quote(error->arena, lt_text_of(code)) : "no access_token");
        return NULL;
    }
    struct lt_tokens *tokens = fetch->tokens;
    free(tokens->token);
    tokens->token = lt_allocated(strdup(token));
    tokens->expiry = fetch->started + useful_life(error->arena, grant);
    return token;
}

static void free_fetch(struct fetch *fetch)
{
    lt_buffer_free(&fetch->outcome.reply.body);
    lt_arena_free(fetch->outcome.error.arena);
}

static void on_fetched(struct lt_round_trip *trip)
{
    struct fetch *fetch = LT_CONTAINER(trip, struct fetch, trip);
    struct lt_error *error = &fetch->outcome.error;
    lt_timer_stop(fetch->request.client.loop, &fetch->timer);
    if (error->kind == LT_CANCELLED)
        lt_error_set(error, LT_TIMEOUT, "%s did not answer within %d seconds", trip->url.origin, FETCH_TIME / 1000);
    const char *token = error->kind ? NULL : read_grant(fetch);
    if (!token)
        lt_error_locate(error, "no OAuth2 token");

    /* A waiter's `done` may start another fetch, or free the tokens, so the waiters move to a list of their own. */
    struct lt_link waits;
    lt_link_add(&fetch->tokens->waits, &waits);
    lt_link_remove(&fetch->tokens->waits);
    fetch->tokens->fetch = NULL;
    while (!lt_link_is_empty(&waits)) {
        struct lt_token_wait *wait = LT_CONTAINER(waits.next, struct lt_token_wait, link);
        lt_link_remove(&wait->link);
        wait->done(wait, token, error);
    }
    free_fetch(fetch);
}

static void on_fetch_late(struct lt_timer *timer)
{
    lt_round_trip_cancel(&LT_CONTAINER(timer, struct fetch, timer)->trip);
}

static void add_parameter(struct lt_buffer *form, const char *name, const char *value)
{
    lt_buffer_add_byte(form, '&');
    lt_percent_encode(form, lt_text_of(name));
    lt_buffer_add_byte(form, '=');
    lt_percent_encode(form, lt_text_of(value));
}

static const char *encoded(struct lt_arena *arena, const char *text)
{
    struct lt_buffer out = {0};
    lt_percent_encode(&out, lt_text_of(text));
    return lt_buffer_finish(&out, arena).data;
}

static struct lt_request request_for_token(struct lt_arena *arena, const struct lt_request *request)
{
    static const struct lt_wire_field accept = {"Accept", "application/json"};
    const struct lt_access *access = &request->access;
    struct lt_access login = {.tls = access->tls, .proxy = access->proxy};
    struct lt_buffer form = {0};
    lt_buffer_add_string(&form, "grant_type=client_credentials");
    for (size_t i = 0; access->token_parameters && i < access->token_parameters->record.count; i++) {
        const struct lt_member *parameter = &access->token_parameters->record.members[i];
        add_parameter(&form, parameter->name, parameter->value->text.data);
    }
    if (access->has_secret_in_body) {
        add_parameter(&form, "client_id", access->user);
        add_parameter(&form, "client_secret", access->password);
    } else {
        /* RFC 6749 §2.3.1: both are form-encoded before Basic joins them. */
        login.login = LT_LOGIN_BASIC;
        login.user = encoded(arena, access->user);
        login.password = encoded(arena, access->password);
    }
    return (struct lt_request){
        .client = request->client,
        .access = login,
        .method = "POST",
        .url = access->token_url,
        .fields = &accept,
        .field_count = 1,
        .content_type = "application/x-www-form-urlencoded",
        .body = lt_buffer_finish(&form, arena),
        .is_idempotent = true,
    };
}

static bool start_fetch(const struct lt_request *request, struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct fetch *fetch = LT_NEW(arena, struct fetch);
    fetch->tokens = request->tokens;
    fetch->request = request_for_token(arena, request);
    fetch->outcome.error.arena = arena;
    fetch->started = lt_loop_now(request->client.loop);
    if (!lt_round_trip_start(&fetch->trip, &fetch->request, &fetch->outcome, on_fetched)) {
        lt_error_copy(error, &fetch->outcome.error);
        free_fetch(fetch);
        return false;
    }
    lt_timer_start(request->client.loop, &fetch->timer, FETCH_TIME, on_fetch_late);
    request->tokens->fetch = fetch;
    return true;
}

bool lt_tokens_wait(const struct lt_request *request, struct lt_token_wait *wait, struct lt_error *error)
{
    if (!request->tokens->fetch && !start_fetch(request, error))
        return false;
    lt_link_add(&request->tokens->waits, &wait->link);
    return true;
}

void lt_tokens_stop_waiting(struct lt_tokens *tokens, struct lt_token_wait *wait)
{
    lt_link_remove(&wait->link);
    if (tokens->fetch && lt_link_is_empty(&tokens->waits))
        lt_round_trip_cancel(&tokens->fetch->trip);
}
