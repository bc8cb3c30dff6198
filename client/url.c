#include "client/url.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/text.h"
#include "io/transfer.h"

enum {
    LONGEST_URL = 64 * 1024
};

bool lt_is_url(const char *location)
{
    return lt_transport_of(location) != NULL;
}

static bool read_parts(CURLU *parsed, const char *text, struct lt_url *url, struct lt_error *error)
{
    CURLUcode result = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (result != CURLUE_OK)
        return lt_fail(error, LT_INVALID_INPUT, "the URL is not valid: %s", curl_url_strerror(result));
    const char *scheme = lt_url_part(error->arena, parsed, CURLUPART_SCHEME, 0);
    const char *host = lt_url_part(error->arena, parsed, CURLUPART_HOST, 0);
    const char *port = lt_url_part(error->arena, parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    const char *query = lt_url_part(error->arena, parsed, CURLUPART_QUERY, 0);
    const char *path = lt_url_part(error->arena, parsed, CURLUPART_PATH, 0);
    const struct lt_transport *transport = lt_transport_of(text);
    if (!host || !*host)
        return lt_fail(error, LT_INVALID_INPUT, "the URL names no host");
    if (!port && !transport->usual_port)
        return lt_fail(error, LT_INVALID_INPUT, "the URL must name a port, as in %s://HOST:PORT/PATH", scheme);
    *url = (struct lt_url){
        .origin = lt_arena_format(error->arena, "%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : ""),
        .host = host[0] == '[' ? lt_arena_copy(error->arena, host + 1, strlen(host) - 2) : host,
        .port = port ? (int)strtol(port, NULL, 10) : transport->usual_port,
        .is_secure = transport->is_secure,
        .is_loopback = lt_host_is_loopback(host),
        .transport = transport,
        .target = query ? lt_arena_format(error->arena, "%s?%s", path, query) : path,
    };
    return true;
}

bool lt_url_read(const char *text, struct lt_url *url, struct lt_error *error)
{
    if (!lt_is_url(text))
        return lt_fail(error, LT_INVALID_INPUT, "the URL must begin with %s", lt_transport_schemes(error->arena));
    if (strlen(text) > LONGEST_URL)
        return lt_fail(error, LT_INVALID_INPUT, "the URL is longer than the limit of %d bytes", LONGEST_URL);
    CURLU *parsed = lt_allocated(curl_url());
    bool is_read = read_parts(parsed, text, url, error);
    curl_url_cleanup(parsed);
    return is_read;
}
