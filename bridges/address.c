#include "bridges/address.h"

#include <curl/curl.h>

static const char *part_of(struct lt_arena *arena, CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    curl_url_get(url, which, &part, flags);
    const char *copy = lt_arena_string(arena, part);
    curl_free(part);
    return copy;
}

bool lt_broker_address_read(struct lt_arena *arena, const char *url, struct lt_broker_address *address)
{
    CURLU *parts = lt_allocated(curl_url());
    bool is_read = curl_url_set(parts, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
                   lt_same(part_of(arena, parts, CURLUPART_PATH, 0), "/") && !part_of(arena, parts, CURLUPART_QUERY, 0);
    *address = (struct lt_broker_address){
        part_of(arena, parts, CURLUPART_SCHEME, 0),
        part_of(arena, parts, CURLUPART_HOST, 0),
        part_of(arena, parts, CURLUPART_PORT, 0),
        part_of(arena, parts, CURLUPART_USER, CURLU_URLDECODE),
        part_of(arena, parts, CURLUPART_PASSWORD, CURLU_URLDECODE),
    };
    curl_url_cleanup(parts);
    if (address->host && *address->host == '[')
        address->host = lt_arena_copy(arena, address->host + 1, strlen(address->host) - 2);
    return is_read && address->host;
}
