/* The header fields of a request: none can forge another, or change how the message is framed. */
#ifndef LT_CLIENT_HTTP_FIELDS_H
#define LT_CLIENT_HTTP_FIELDS_H

#include "client/request.h"

enum {
    LT_MOST_FIELDS = 200
};

/* Whether `text` may be a method or a field's name (RFC 9110 §5.6.2). */
bool lt_is_http_token(const char *text);

/* Failures are LT_INVALID_INPUT, and never show a value. */
bool lt_field_check_name(const char *name, struct lt_error *error);
bool lt_field_check_value(const char *name, struct lt_text value, struct lt_error *error);

/* The request's fields for libcurl, which the error's arena frees. Of several with one name, the last counts, and one
 * without a value is left out. NULL on failure. */
struct curl_slist *lt_fields_for_curl(const struct lt_request *request, struct lt_error *error);

/* The same for another transport, added to `wire`, with a login as Authorization. */
bool lt_fields_without_curl(const struct lt_request *request, struct lt_wire *wire, struct lt_error *error);

/* What follows the scheme in the Authorization field of a Basic or bearer login; or NULL. */
const char *lt_login_credential(struct lt_arena *arena, const struct lt_access *access);

#endif
