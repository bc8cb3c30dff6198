#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/secret.h"
#include "cli/wsdl.h"
#include "client/http/proxy.h"
#include "client/soap/loading.h"
#include "container/client_chain.h"

enum {
    TIME_FOR_A_GROUP = 2000
};

static bool set_proxy(const struct lt_invocation *invocation, struct lt_blocking *client)
{
    const char *url = lt_option(invocation, "proxy", NULL);
    if (!url)
        return true;
    struct lt_proxy *proxy = lt_proxy_new(url, invocation->error);
    if (!proxy) {
        lt_error_locate(invocation->error, "--proxy");
        return false;
    }
    proxy->user = getenv("LATHER_PROXY_USER");
    proxy->password = proxy->user ? getenv(LT_PROXY_PASSWORD_VARIABLE) : NULL;
    lt_blocking_set_proxy(client, proxy);
    return true;
}

static bool read_options(const struct lt_invocation *invocation, struct lt_request *request)
{
    request->timeout = lt_option(invocation, "all", NULL) ? TIME_FOR_A_GROUP : LT_TIME_FOR_ANSWER;
    if (!lt_duration_option(invocation, "timeout", &request->timeout))
        return false;
    if (lt_option(invocation, "refresh", NULL) && lt_option(invocation, "offline", NULL))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "give --refresh or --offline, not both");
    return lt_read_login(invocation, false, &request->access);
}

struct lt_blocking *lt_wsdl_client(const struct lt_invocation *invocation, struct lt_request *request)
{
    struct lt_chain chain = lt_client_chain();
    struct lt_blocking *client = read_options(invocation, request) ? lt_command_client(invocation, &chain) : NULL;
    return client && set_proxy(invocation, client) ? client : NULL;
}

/* XDG Base Directory Specification: a relative path in the variable is to be ignored. */
static const char *imports_folder(const struct lt_invocation *invocation)
{
    const char *given = lt_option(invocation, "imports", NULL);
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (given)
        return lt_same(given, "none") ? NULL : given;
    if (cache && cache[0] == '/')
        return lt_path_join(invocation->arena, cache, "lather/" LT_IMPORTS_FOLDER);
    return home && *home ? lt_path_join(invocation->arena, home, ".cache/lather/" LT_IMPORTS_FOLDER) : NULL;
}

const struct lt_contract *lt_wsdl_load(const struct lt_invocation *invocation, struct lt_blocking *client,
                                       const struct lt_request *request, const char *location)
{
    return lt_wsdl_load_noting(invocation, client, request, location, NULL);
}

const struct lt_contract *lt_wsdl_load_noting(const struct lt_invocation *invocation, struct lt_blocking *client,
                                              const struct lt_request *request, const char *location,
                                              struct lt_loaded_documents *documents)
{
    struct lt_error *error = invocation->error;
    struct lt_contract_loading loading = {
        .client = client,
        .access = request->access,
        .timeout = request->timeout,
        .folder = imports_folder(invocation),
        .is_offline = lt_option(invocation, "offline", NULL) != NULL,
        .refreshes = lt_option(invocation, "refresh", NULL) != NULL,
        .documents = documents,
    };
    if (lt_is_url(location) && !lt_option(invocation, "verbose", NULL))
        lt_progress_show("fetching the WSDL");
    const struct lt_contract *contract = lt_contract_load(invocation->arena, &loading, location, error);
    lt_progress_end();
    if (loading.warning)
        lt_say(loading.warning);
    /* A service's address is often given in place of its WSDL's. */
    if (!contract && lt_is_url(location) && !strchr(location, '?') && !strcasestr(location, "wsdl") &&
        error->kind != LT_UNAVAILABLE && error->kind != LT_TIMEOUT)
        error->reason =
            lt_arena_format(invocation->arena, "%s; if this is the service's address, add ?wsdl to it", error->reason);
    return contract;
}
