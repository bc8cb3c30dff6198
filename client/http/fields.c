#include "client/http/fields.h"

#include <strings.h>

#include "base/scalar.h"

static const char *const framing_fields[] = {
    "Connection", "Content-Length", "Expect", "Host", "TE", "Trailer", "Transfer-Encoding", "Upgrade",
};

bool lt_is_http_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!lt_is_letter(*at) && !lt_is_digit(*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text != '\0';
}

bool lt_field_check_name(const char *name, struct lt_error *error)
{
    if (!lt_is_http_token(name))
        return lt_fail(error, LT_INVALID_INPUT, "%s cannot be the name of a header: use letters, digits and dashes",
                       lt_quote(error->arena, lt_text_of(name)));
    for (size_t i = 0; i < LT_COUNT(framing_fields); i++)
        if (strcasecmp(name, framing_fields[i]) == 0)
            return lt_fail(error, LT_INVALID_INPUT, "the header %s follows from the request, and cannot be set", name);
    return true;
}

bool lt_field_check_value(const char *name, struct lt_text value, struct lt_error *error)
{
    for (size_t i = 0; i < value.size; i++)
        if (((unsigned char)value.data[i] < ' ' && value.data[i] != '\t') || value.data[i] == '\x7f')
            return lt_fail(error, LT_INVALID_INPUT, "the header %s cannot hold a line break or a control character",
                           name);
    return true;
}

const char *lt_login_credential(struct lt_arena *arena, const struct lt_access *access)
{
    if (access->login != LT_LOGIN_BASIC)
        return access->login == LT_LOGIN_BEARER ? access->password : NULL;
    const char *pair = lt_arena_format(arena, "%s:%s", access->user, access->password);
    return lt_scalar_text(arena, lt_value_text(arena, LT_BYTES, lt_text_of(pair))).data;
}

/* The first offer of a name counts, also one without a value. */
static bool offer(struct lt_wire *chosen, const char *name, const char *value, struct lt_error *error)
{
    if (value && !lt_field_check_value(name, lt_text_of(value), error))
        return false;
    for (size_t i = 0; i < chosen->field_count; i++)
        if (strcasecmp(chosen->fields[i].name, name) == 0)
            return true;
    lt_wire_add(error->arena, chosen, name, value);
    return true;
}

static bool choose(const struct lt_request *request, struct lt_wire *chosen, struct lt_error *error)
{
    if (request->field_count > LT_MOST_FIELDS)
        return lt_fail(error, LT_INVALID_INPUT, "the request has more than the limit of %d headers", LT_MOST_FIELDS);
    if (request->access.login == LT_LOGIN_BEARER &&
        !offer(chosen, "Authorization", lt_arena_format(error->arena, "Bearer %s", request->access.password), error))
        return false;
    for (size_t i = request->field_count; i-- > 0;) {
        const struct lt_wire_field *field = &request->fields[i];
        if (!lt_field_check_name(field->name, error) || !offer(chosen, field->name, field->value, error))
            return false;
    }
    return offer(chosen, "Content-Type", request->content_type, error);
}

struct curl_slist *lt_fields_for_curl(const struct lt_request *request, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct lt_wire chosen = {0};
    struct curl_slist *lines = NULL;
    /* libcurl would wait a second for the 100 that many servers never send. */
    if (!choose(request, &chosen, error) || !offer(&chosen, "Expect", NULL, error))
        return NULL;
    for (size_t i = 0; i < chosen.field_count; i++) {
        const char *name = chosen.fields[i].name;
        const char *value = chosen.fields[i].value;
        /* To libcurl, `Name:` takes a field away and `Name;` is one that is empty. */
        bool is_blank = !value || !lt_text_trim(lt_text_of(value)).size;
        lt_transfer_list_add(arena, &lines,
                             is_blank ? lt_arena_format(arena, "%s%c", name, value ? ';' : ':')
                                      : lt_arena_format(arena, "%s: %s", name, value));
    }
    return lines;
}

bool lt_fields_without_curl(const struct lt_request *request, struct lt_wire *wire, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_access *access = &request->access;
    struct lt_wire chosen = {0};
    if (access->login == LT_LOGIN_DIGEST)
        return lt_fail(error, LT_INVALID_INPUT, "a Digest login needs an http or https URL");
    if (!choose(request, &chosen, error))
        return false;
    if (access->login == LT_LOGIN_BASIC)
        offer(&chosen, "Authorization", lt_arena_format(arena, "Basic %s", lt_login_credential(arena, access)), error);
    for (size_t i = 0; i < chosen.field_count; i++)
        if (chosen.fields[i].value)
            lt_wire_add(arena, wire, chosen.fields[i].name, chosen.fields[i].value);
    return true;
}
