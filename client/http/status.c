#include "client/http/status.h"

#include <curl/curl.h>
#include <http_parser.h>

#include "base/scalar.h"
#include "message/html.h"

enum {
    SHOWN_BYTES = 200,
    SECOND = 1000,
    MOST_SECONDS_TO_WAIT = 3600,
};

enum lt_effect lt_status_effect(const struct lt_wire *reply, bool only_reads)
{
    switch (reply->status) {
    case HTTP_STATUS_REQUEST_TIMEOUT:
    case HTTP_STATUS_TOO_MANY_REQUESTS:
        return LT_NOT_SENT;
    case HTTP_STATUS_SERVICE_UNAVAILABLE:
        /* Proxies also answer 503 when the server behind them dies in the middle of a request, but then they do not
         * invite another. */
        return only_reads || lt_wire_get(reply, "Retry-After") ? LT_NOT_SENT : LT_OUTCOME_UNKNOWN;
    case HTTP_STATUS_NOT_IMPLEMENTED:
    case HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED:
        return LT_REJECTED;
    case HTTP_STATUS_FOUND:
    case HTTP_STATUS_SEE_OTHER:
        /* These lead to the result of a POST as often as to a login page. */
        return only_reads ? LT_REJECTED : LT_OUTCOME_UNKNOWN;
    default:
        return reply->status >= 300 && reply->status < 500 ? LT_REJECTED : LT_OUTCOME_UNKNOWN;
    }
}

/* RFC 9110 §10.2.3: seconds, or a date. */
int64_t lt_status_retry_after(const struct lt_wire *reply, int64_t now)
{
    const char *field = lt_wire_get(reply, "Retry-After");
    int64_t seconds = 0;
    if (field && !lt_parse_integer(lt_text_of(field), &seconds))
        seconds = curl_getdate(field, NULL) - now / SECOND;
    return seconds < 0 ? 0 : SECOND * (seconds < MOST_SECONDS_TO_WAIT ? seconds : MOST_SECONDS_TO_WAIT);
}

void lt_status_explain(const struct lt_wire *reply, const char *origin, struct lt_error *error)
{
    const char *phrase = http_status_str((enum http_status)reply->status);
    struct lt_text body = lt_text_trim(lt_buffer_text(&reply->body));
    struct lt_buffer reason = {0};
    lt_buffer_format(&reason, "%s answered %d", origin, reply->status);
    if (lt_is_letter(phrase[0]))
        lt_buffer_format(&reason, " %s", phrase);
    const char *page = lt_html_page_words(error->arena, body);
    if (page)
        lt_buffer_format(&reason, " with %s", page);
    /* A part of the body could end in the middle of a secret, which masking would then miss. */
    if (body.size && body.size <= SHOWN_BYTES && body.data[0] != '<' && lt_is_utf8(body)) {
        lt_buffer_add_string(&reason, ": ");
        lt_buffer_add_printable(&reason, body, SIZE_MAX);
    }
    lt_error_set(error, LT_COMPONENT_FAILED, "%s", lt_buffer_string(&reason));
    error->code = lt_arena_format(error->arena, "Http%d", reply->status);
    lt_buffer_free(&reason);
}
