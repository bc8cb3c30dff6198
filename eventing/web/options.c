#include "base/form.h"
#include "base/quantity.h"
#include "base/scalar.h"
#include "base/words.h"
#include "eventing/web/request.h"

/* The field of HTTP in which a publisher says what it has tried to say in the URL; or NULL. */
static const char *field_for(const char *option)
{
    static const char *const fields[][2] = {{"id", "Lather-Id"},
                                            {"publisher", "Lather-Publisher"},
                                            {"tags", "Lather-Tags"},
                                            {"priority", "Lather-Priority"},
                                            {"lifetime", "Lather-Lifetime"},
                                            {"expires", "Lather-Lifetime"},
                                            {"occurred", "Lather-Occurred"},
                                            {"follows", "Lather-Follows"},
                                            {"replyTo", "Lather-Reply-To"}};
    for (size_t i = 0; i < LT_COUNT(fields); i++)
        if (lt_same(option, fields[i][0]))
            return fields[i][1];
    return NULL;
}

static const struct lt_value *check_names(struct lt_exchange *exchange, const struct lt_value *options,
                                          const char *known)
{
    for (size_t i = 0; i < options->record.count; i++) {
        struct lt_nearest nearest = {.wanted = options->record.members[i].name};
        if (lt_is_among_words(lt_text_of(nearest.wanted), known))
            continue;
        for (struct lt_text rest = lt_text_of(known); rest.size;)
            lt_nearest_offer(&nearest, lt_text_copy(exchange->arena, lt_text_split(&rest, ' ')).data);
        const char *hint = lt_nearest_hint(exchange->arena, &nearest);
        if (field_for(nearest.wanted) &&
            (lt_path_below(exchange, LT_PUBLISH_PATH) || lt_path_below(exchange, LT_ASK_PATH)))
            hint = lt_arena_format(exchange->arena, "; give it in the HTTP field %s", field_for(nearest.wanted));
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "unknown option %s%s%s",
                     lt_quote(exchange->arena, lt_text_of(nearest.wanted)), *hint ? hint : "; there are: ",
                     *hint    ? ""
                     : *known ? known
                              : "none");
        return NULL;
    }
    return options;
}

const struct lt_value *lt_options_of_query(const struct lt_event_service *service, struct lt_exchange *exchange,
                                           const char *known)
{
    struct lt_value *options = lt_record_new(exchange->arena);
    const char *query = exchange->in.wire.query;
    if (query &&
        !lt_form_read(exchange->arena, options, lt_text_of(query), service->environment->limits, &exchange->error))
        return NULL;
    return check_names(exchange, options, known);
}

const struct lt_value *lt_options_of_body(struct lt_exchange *exchange, const char *known)
{
    const struct lt_value *options = exchange->in.value;
    if (options && options->kind == LT_RECORD)
        return check_names(exchange, options, known);
    lt_error_set(&exchange->error, LT_INVALID_INPUT, "expected a JSON object with some of: %s", known);
    return NULL;
}

static bool refuse(struct lt_exchange *exchange, const struct lt_value *options, const char *name, const char *expected)
{
    return lt_fail(&exchange->error, LT_INVALID_INPUT, "%s: expected %s, found %s", name, expected,
                   lt_value_describe(exchange->arena, lt_record_get(options, name)));
}

bool lt_option_string(struct lt_exchange *exchange, const struct lt_value *options, const char *name,
                      const char **string)
{
    const struct lt_value *value = lt_record_get(options, name);
    if (lt_value_is_null(value))
        return true;
    struct lt_text text = value->kind < LT_LIST ? lt_scalar_text(exchange->arena, value) : (struct lt_text){0};
    if (!text.data || strlen(text.data) != text.size)
        return refuse(exchange, options, name, "one text");
    *string = text.data;
    return true;
}

bool lt_option_count(struct lt_exchange *exchange, const struct lt_value *options, const char *name, int64_t least,
                     int64_t most, int64_t *count)
{
    const char *text = NULL;
    if (!lt_option_string(exchange, options, name, &text))
        return false;
    return !text || (lt_parse_integer(lt_text_of(text), count) && *count >= least && *count <= most) ||
           refuse(exchange, options, name, lt_arena_format(exchange->arena, "a number from %ld to %ld", least, most));
}

bool lt_option_duration(struct lt_exchange *exchange, const struct lt_value *options, const char *name, int64_t most,
                        int64_t *duration)
{
    const char *text = NULL;
    if (!lt_option_string(exchange, options, name, &text))
        return false;
    if (text && !lt_parse_duration(lt_text_of(text), duration))
        return refuse(exchange, options, name, LT_DURATION_FORMS);
    return !text || *duration <= most ||
           refuse(exchange, options, name,
                  lt_arena_format(exchange->arena, "%s at most", lt_duration_text(exchange->arena, most)));
}

static bool read_namespaces(struct lt_exchange *exchange, const struct lt_value *options,
                            const struct lt_value **namespaces)
{
    const struct lt_value *given = *namespaces = lt_record_get(options, "namespaces");
    bool is_sound = !given || given->kind == LT_RECORD;
    for (size_t i = 0; given && is_sound && i < given->record.count; i++)
        is_sound = given->record.members[i].value->kind == LT_STRING;
    return is_sound || refuse(exchange, options, "namespaces", "prefixes with their URIs");
}

static bool read_filters(struct lt_exchange *exchange, const struct lt_value *options, struct lt_value *filters)
{
    static const char *const dialects[] = {"topic", "tags", "sql", "xpath", "regex"};
    for (size_t i = 0; i < LT_COUNT(dialects); i++) {
        struct lt_filter filter = {dialects[i]};
        if (!lt_option_string(exchange, options, dialects[i], &filter.text) ||
            (lt_same(dialects[i], "xpath") && !read_namespaces(exchange, options, &filter.namespaces)))
            return false;
        if (filter.text)
            lt_filters_add(exchange->arena, filters, &filter);
    }
    return true;
}

bool lt_options_select(const struct lt_event_service *service, struct lt_exchange *exchange,
                       const struct lt_value *options, const char *pattern, struct lt_terms *terms)
{
    struct lt_value *filters = lt_list_new(exchange->arena);
    const char *from = "now";
    const char *order = "offset";
    if (pattern)
        lt_filters_add(exchange->arena, filters, &(struct lt_filter){"topic", pattern});
    if (!read_filters(exchange, options, filters) || !lt_option_string(exchange, options, "from", &from) ||
        !lt_option_string(exchange, options, "order", &order) || !lt_start_parse(from, &terms->start, &exchange->error))
        return false;
    terms->filters = filters;
    terms->by_priority = lt_same(order, "priority");
    terms->caller = service->caller(service->server, exchange);
    terms->owner = lt_caller_as_owner(&exchange->caller);
    return terms->by_priority || lt_same(order, "offset") || refuse(exchange, options, "order", "offset or priority");
}
