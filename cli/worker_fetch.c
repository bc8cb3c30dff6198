#include "cli/worker_fetch.h"

#include <unistd.h>

#include "base/convert.h"
#include "base/file.h"
#include "base/json.h"
#include "base/real_path.h"
#include "cli/commands.h"
#include "client/blocking.h"
#include "client/http/status.h"
#include "container/deployment/unpack.h"

enum {
    ATTEMPTS = 10,
    SECONDS_BETWEEN_ATTEMPTS = 1,
};

struct fetcher {
    struct lt_repository repository;
    struct lt_blocking *client;
    const struct lt_runner_setup *setup;
};

static bool ask(const struct fetcher *fetcher, const struct lt_value *question, struct lt_text *content,
                struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct lt_http_call call = {
        .request = {.access = fetcher->setup->access,
                    .method = "POST",
                    .url = lt_arena_format(arena, "%s/workers/fetch", fetcher->setup->url),
                    .content_type = "application/json",
                    .body = lt_json_text(arena, question),
                    .timeout = LT_TIME_FOR_ANSWER,
                    .is_idempotent = true},
        .outcome.error.arena = arena,
    };
    lt_blocking_send(fetcher->client, &call);
    struct lt_text body = lt_buffer_finish(&call.outcome.reply.body, arena);
    if (call.outcome.error.kind)
        return lt_fail(error, LT_UNAVAILABLE, "%s", call.outcome.error.reason);
    const struct lt_value *reply = lt_json_read(arena, body, &lt_default_limits, &call.outcome.error);
    const struct lt_value *bytes = lt_record_get(reply, "content");
    if (!lt_status_is_success(call.outcome.reply.status) || lt_value_is_null(bytes)) {
        const char *reason = lt_record_string(lt_record_get(reply, "fault"), "reason");
        return lt_fail(error, call.outcome.reply.status >= 500 ? LT_UNAVAILABLE : LT_INVALID_OUTPUT,
                       "the server answered %d: %s", call.outcome.reply.status,
                       reason ? reason : lt_quote(arena, body));
    }
    if (!lt_convert(&(struct lt_conversion){arena, error, &lt_default_limits}, lt_type_builtin(LT_TYPE_BYTES), bytes,
                    NULL, &bytes))
        return false;
    *content = bytes->text;
    return true;
}

static bool fetch(void *fetcher, const char *version, const char *digest, struct lt_text *content,
                  struct lt_error *error)
{
    struct lt_value *question = lt_record_new(error->arena);
    lt_record_add_string(error->arena, question, "version", version);
    lt_record_add_string(error->arena, question, "piece", digest);
    for (int attempt = 1; !ask(fetcher, question, content, error); attempt++) {
        if (error->kind != LT_UNAVAILABLE || attempt == ATTEMPTS)
            return false;
        lt_error_clear(error);
        sleep(SECONDS_BETWEEN_ATTEMPTS);
    }
    return true;
}

static struct lt_app *load(void *fetcher, const char *version, const char *label, struct lt_error *error)
{
    return lt_version_load_label(&((const struct fetcher *)fetcher)->repository, version, label, NULL, error);
}

bool lt_worker_fetch_from_server(const struct lt_invocation *invocation, const char *home,
                                 struct lt_runner_setup *setup)
{
    struct lt_arena *arena = invocation->arena;
    const char *whole = lt_real_path(arena, home);
    if (!whole)
        return lt_fail(invocation->error, LT_INVALID_INPUT, "cannot use the folder %s: %m", home);
    struct fetcher *fetcher = LT_NEW(arena, struct fetcher);
    *fetcher = (struct fetcher){
        {fetch, fetcher, lt_path_join(arena, whole, LT_DEFAULT_DATA_FOLDER "/" LT_VERSIONS_FOLDER), whole},
        lt_command_client(invocation, setup->chain),
        setup,
    };
    setup->load = load;
    setup->loader = fetcher;
    return fetcher->client != NULL;
}
