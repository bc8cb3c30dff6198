#include "bridges/address.h"

#include "io/transfer.h"

bool lt_broker_address_read(struct lt_arena *arena, const char *url, struct lt_broker_address *address)
{
    CURLU *parts = lt_allocated(curl_url());
    bool is_read = curl_url_set(parts, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
                   lt_same(lt_url_part(arena, parts, CURLUPART_PATH, 0), "/") &&
                   !lt_url_part(arena, parts, CURLUPART_QUERY, 0);
    *address = (struct lt_broker_address){
        lt_url_part(arena, parts, CURLUPART_SCHEME, 0),
        lt_url_part(arena, parts, CURLUPART_HOST, 0),
        lt_url_part(arena, parts, CURLUPART_PORT, 0),
        lt_url_part(arena, parts, CURLUPART_USER, CURLU_URLDECODE),
        lt_url_part(arena, parts, CURLUPART_PASSWORD, CURLU_URLDECODE),
    };
    curl_url_cleanup(parts);
    if (address->host && *address->host == '[')
        address->host = lt_arena_copy(arena, address->host + 1, strlen(address->host) - 2);
    return is_read && address->host;
}
