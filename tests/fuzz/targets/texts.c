/* The small parsers of one line: scalars, times, schedules, addresses, header fields and SQL. */
#include "auth/subject.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "base/period.h"
#include "base/quantity.h"
#include "base/ranges.h"
#include "base/scalar.h"
#include "base/secrets.h"
#include "bridges/address.h"
#include "client/callbacks.h"
#include "client/mail/header.h"
#include "client/nodes.h"
#include "components/sql/statement.h"
#include "container/admission.h"
#include "container/listeners.h"
#include "contract/contract.h"
#include "eventing/service.h"
#include "eventing/sources/lease.h"
#include "io/datagram.h"
#include "message/compression.h"
#include "message/html.h"
#include "space/space.h"
#include "tests/fuzz/fuzz.h"
#include "workflow/schedule/cron.h"
#include "workflow/schedule/zone_rule.h"

#define NOW INT64_C(1710072000)

static void run_scalar(struct lt_text input)
{
    for (enum lt_kind kind = LT_BOOLEAN; kind <= LT_BYTES; kind++) {
        const struct lt_value *value = lt_scalar_parse(fuzz_arena, kind, input);
        if (value)
            REQUIRE_SAME(
                lt_scalar_text(fuzz_arena, lt_scalar_parse(fuzz_arena, kind, lt_scalar_text(fuzz_arena, value))),
                lt_scalar_text(fuzz_arena, value));
    }
    const struct lt_value *decimal = lt_decimal_from_scientific(fuzz_arena, input);
    if (decimal)
        REQUIRE_IDENTICAL(lt_scalar_parse(fuzz_arena, LT_DECIMAL, decimal->text), decimal);
    struct lt_moment moment;
    struct lt_moment again;
    struct lt_buffer out = {0};
    bool has_time = memchr(input.data, 'T', input.size);
    if (lt_moment_parse(input, has_time, &moment) && lt_moment_write(&out, &moment))
        REQUIRE(lt_moment_parse(lt_buffer_finish(&out, fuzz_arena), has_time, &again) &&
                lt_moment_compare(&moment, &again) == 0);
}

/* Two decimals. */
static void run_decimals(struct lt_text input)
{
    const struct lt_value *left = lt_scalar_parse(fuzz_arena, LT_DECIMAL, fuzz_part(&input));
    const struct lt_value *right = lt_scalar_parse(fuzz_arena, LT_DECIMAL, input);
    if (!left || !right)
        return;
    const struct lt_value *sum = lt_decimal_add(fuzz_arena, left->text, right->text);
    const struct lt_value *back = sum ? lt_decimal_subtract(fuzz_arena, sum->text, right->text) : NULL;
    REQUIRE(!back || lt_decimal_compare(back->text, left->text) == 0);
    const struct lt_value *product = lt_decimal_multiply(fuzz_arena, left->text, right->text);
    back =
        product && !lt_decimal_is_zero(right->text) ? lt_decimal_divide(fuzz_arena, product->text, right->text) : NULL;
    REQUIRE(!back || left->text.size > LT_QUOTIENT_DIGITS || lt_decimal_compare(back->text, left->text) == 0);
}

static void run_quantity(struct lt_text input)
{
    int64_t amount;
    int64_t again;
    if (lt_parse_duration(input, &amount))
        REQUIRE(lt_parse_duration(lt_text_of(lt_duration_text(fuzz_arena, amount)), &again) && again == amount);
    if (lt_parse_size(input, &amount))
        REQUIRE(amount >= 0 && *lt_size_text(fuzz_arena, amount));
    if (lt_period_parse(input, NOW * 1000, &amount) && amount >= 0 && amount < NOW * 1000)
        REQUIRE(lt_period_parse(lt_text_of(lt_period_text(fuzz_arena, amount)), 0, &again) && again == amount);
    lt_time_parse(input, &amount);
    const char *string = fuzz_string(&input);
    struct lt_start start;
    struct lt_receipt receipt;
    lt_device_time_parse(string, &amount);
    fuzz_accepts(lt_start_parse(string, &start, &fuzz_error));
    if (fuzz_accepts(lt_receipt_parse(string, &receipt, &fuzz_error)))
        REQUIRE(lt_receipt_parse(lt_receipt_text(fuzz_arena, receipt), &receipt, &fuzz_error));
}

static void run_ranges(struct lt_text input)
{
    struct lt_ranges ranges = {0};
    struct lt_ranges again = {0};
    struct lt_buffer out = {0};
    if (lt_ranges_read(&ranges, input)) {
        lt_ranges_write(&out, &ranges);
        REQUIRE(lt_ranges_read(&again, lt_buffer_finish(&out, fuzz_arena)) && again.count == ranges.count);
        REQUIRE(!again.count || memcmp(again.items, ranges.items, again.count * sizeof *again.items) == 0);
    }
    lt_ranges_free(&ranges);
    lt_ranges_free(&again);
}

static void run_cron(struct lt_text input)
{
    struct lt_cron cron;
    size_t offset = 0;
    if (!fuzz_accepts(lt_cron_parse(input, &cron, &offset, &fuzz_error))) {
        REQUIRE(offset <= input.size);
        return;
    }
    int64_t next = lt_cron_next(&cron, &lt_utc, NOW);
    REQUIRE(next > NOW && next % 60 == 0 && cron.allowed[LT_CRON_MINUTE] >> (next / 60 % 60) & 1);
    REQUIRE(lt_cron_next(&cron, &lt_utc, next - 1) == next);
}

/* A zone's file, or the rule that ends one. */
static void run_zone(struct lt_text input)
{
    const struct lt_zone *zone = lt_zone_parse(fuzz_arena, input);
    if (zone) {
        int offset = lt_zone_offset(zone, NOW);
        REQUIRE(offset >= -LT_LARGEST_OFFSET && offset <= LT_LARGEST_OFFSET);
        REQUIRE(lt_zone_latest_shown(zone, NOW) >= NOW + offset);
        REQUIRE(lt_zone_first_showing(zone, NOW, NOW + 200 * LT_SECONDS_PER_DAY) > NOW);
    }
    struct lt_zone_rule rule;
    if (lt_zone_rule_parse(fuzz_string(&input), &rule))
        REQUIRE(lt_zone_rule_span(&rule, NOW).end > NOW);
}

/* A URL or an address, and perhaps a reference from it, or a rule of `callbacks.allow`. */
static void run_url(struct lt_text input)
{
    const char *text = fuzz_string(&input);
    const char *other = fuzz_string(&input);
    struct lt_url url;
    if (fuzz_accepts(lt_url_read(text, &url, &fuzz_error))) {
        REQUIRE(url.target[0] == '/' && !strchr(url.origin, '@'));
        struct lt_reader reader = {.arena = fuzz_arena, .environment = &fuzz_environment};
        const struct lt_node *rule = &(struct lt_node){LT_NODE_SCALAR, {"f", 1, 1}, .text = lt_text_of(other)};
        const struct lt_value *rules = lt_hosts_read(
            &reader, &(struct lt_node){LT_NODE_SEQUENCE, rule->place, rule, .children = &rule, .count = 1});
        if (!reader.mistake_count)
            lt_guard_allows(&(struct lt_guard){&(struct lt_callbacks){rules}, "127.0.0.1"}, &url, "::1");
    }
    fuzz_accepts(lt_nodes_read(text, &(struct lt_nodes){0}, &fuzz_error));
    fuzz_accepts(lt_entrances_read(text, "127.0.0.1:1", &(struct lt_entrances){0}, &fuzz_error));
    fuzz_accepts(lt_multicast_read(other, &(struct lt_multicast){0}, &fuzz_error));
    lt_broker_address_read(fuzz_arena, text, &(struct lt_broker_address){0});
    lt_contract_resolve(fuzz_arena, text, other);
    REQUIRE(lt_location_shown(fuzz_arena, text));
    struct lt_wire wire = {0};
    lt_target_read(&(struct lt_listener_setup){0}, fuzz_arena, &wire, text);
    REQUIRE(wire.path);
}

/* A field's value, and a name to look for in it. */
static void run_field(struct lt_text input)
{
    const char *field = fuzz_string(&input);
    const char *name = fuzz_string(&input);
    const char *parameter = lt_field_parameter(fuzz_arena, field, name);
    REQUIRE(lt_field_media_type(field).size <= strlen(field) && (!parameter || strlen(parameter) < strlen(field)));
    int weight = lt_field_weight(field, name);
    REQUIRE(weight >= -1 && weight <= 1000);
    lt_field_has_token(field, name);
    lt_compression_choose(field);
    lt_packaging_of_reply(fuzz_arena, lt_packaging_of(field), field);
}

/* A traceparent and a tracestate. */
static void run_trace(struct lt_text input)
{
    const char *parent = fuzz_string(&input);
    struct lt_trace trace = lt_trace_read(fuzz_arena, parent, fuzz_string(&input));
    struct lt_trace next = lt_trace_next(fuzz_arena, trace);
    struct lt_trace again = lt_trace_read(fuzz_arena, next.parent, next.state);
    REQUIRE(lt_same(again.parent, next.parent) && lt_same(again.state, trace.state));
    REQUIRE_SAME(lt_trace_id(again), lt_trace_id(trace));
    REQUIRE(!trace.state || !strpbrk(trace.state, "\r\n"));
}

/* No text makes a further field of a mail, or a line that is not ASCII. */
static void run_mail(struct lt_text input)
{
    struct lt_buffer out = {0};
    struct lt_mailbox mailbox;
    struct lt_text text = lt_text_copy(fuzz_arena, input);
    if (!lt_is_utf8(text))
        return;
    if (fuzz_accepts(lt_mailbox_read(text, &mailbox, &fuzz_error)))
        lt_mail_write_mailboxes(&out, (struct lt_mailboxes){&mailbox, 1});
    if (fuzz_accepts(lt_mail_check_line(text, &fuzz_error))) {
        lt_mail_write_subject(&out, text.data);
        lt_mail_write_disposition(&out, text.data);
    }
    if (fuzz_accepts(lt_mail_check_media_type(text, &fuzz_error)))
        lt_buffer_add_text(&out, text);
    struct lt_text fields = lt_buffer_finish(&out, fuzz_arena);
    for (const char *at = fields.data; at < fields.data + fields.size; at++) {
        at += strncmp(at, "\r\n ", 3) == 0 ? 2 : 0;
        REQUIRE((*at >= ' ' && *at <= '~') || *at == '\t');
    }
}

static void run_subject(struct lt_text input)
{
    const char *subject = fuzz_string(&input);
    REQUIRE(strlen(lt_subject_unescape(fuzz_arena, subject)) <= strlen(subject));
    lt_subject_respell(fuzz_arena, subject);
}

static void run_page(struct lt_text input)
{
    const char *words = lt_html_page_words(fuzz_arena, input);
    if (words)
        fuzz_check_reason(words);
}

/* A text, and a secret. */
static void run_secret(struct lt_text input)
{
    const char *text = fuzz_string(&input);
    const char *secret = fuzz_string(&input);
    const char *masked = lt_mask(fuzz_arena, text, secret);
    REQUIRE(strlen(secret) < 4 || strchr(secret, '*') || !strstr(masked, secret));
}

static void run_sql(struct lt_text input)
{
    static const struct lt_sql_dialect dialects[] = {{"?", true, true}, {"$", true, false, true, true}, {"?"}};
    const char *source = fuzz_string(&input);
    for (size_t i = 0; i < LT_COUNT(dialects); i++) {
        struct lt_sql_script script = {0};
        size_t offset = 0;
        unsigned reading = i ? LT_SQL_PARAMETERS : LT_SQL_PARAMETERS | LT_SQL_SPLIT;
        fuzz_accepts(lt_sql_scan(fuzz_arena, &dialects[i], source, reading, &script, &offset, &fuzz_error));
        REQUIRE(offset <= strlen(source));
        for (const struct lt_sql_statement *at = script.statements; script.count--; at++) {
            for (size_t j = 0; j < at->parameter_count; j++)
                REQUIRE(strstr(source + at->parameters[j].offset, at->parameters[j].name));
            for (const struct lt_sql_comparand *one = at->comparands; one && one < at->comparands + at->comparand_count;
                 one++)
                REQUIRE(one->parameter < at->parameter_count && one->start < one->end && one->end <= strlen(at->text));
        }
    }
}

const struct fuzz_target fuzz_texts = {
    (const struct fuzz_parser[]){{'s', run_scalar},
                                 {'d', run_decimals},
                                 {'q', run_quantity},
                                 {'r', run_ranges},
                                 {'c', run_cron},
                                 {'z', run_zone},
                                 {'u', run_url},
                                 {'f', run_field},
                                 {'t', run_trace},
                                 {'m', run_mail},
                                 {'n', run_subject},
                                 {'h', run_page},
                                 {'k', run_secret},
                                 {'l', run_sql},
                                 {0}},
};
