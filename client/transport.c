#include "client/transport.h"

#include <strings.h>

#include "base/buffer.h"

static const struct lt_transport *const transports[] = {
    &lt_http_transport, &lt_https_transport, &lt_tcp_transport, &lt_tcps_transport, &lt_udp_transport,
};

const struct lt_transport *lt_transport_of(const char *url)
{
    for (size_t i = 0; i < LT_COUNT(transports); i++) {
        size_t size = strlen(transports[i]->scheme);
        if (strncasecmp(url, transports[i]->scheme, size) == 0 && lt_text_starts_with(lt_text_of(url + size), "://"))
            return transports[i];
    }
    return lt_text_starts_with(lt_text_of(url), "soap.udps://") ? &lt_udps_transport : NULL;
}

const char *lt_transport_schemes(struct lt_arena *arena)
{
    struct lt_buffer list = {0};
    for (size_t i = 0; i < LT_COUNT(transports); i++)
        lt_buffer_format(&list, "%s%s://",
                         !i                             ? ""
                         : i + 1 < LT_COUNT(transports) ? ", "
                                                        : " or ",
                         transports[i]->scheme);
    return lt_buffer_finish(&list, arena).data;
}
