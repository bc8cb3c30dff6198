/* WS-Enumeration 2004/09, with what WS-Management adds to it (DSP0226, clause 8). */
#include "eventing/soap/enumeration.h"
#include "base/identity.h"
#include "base/period.h"
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "console/wsman/cursor.h"
#include "eventing/soap/expiry.h"
#include "eventing/soap/filters.h"

#define SELECTOR_DIALECT LT_WSMAN "SelectorFilter"
#define SQL_DIALECT LT_FILTER_DIALECTS "sql"

enum {
    LONGEST_LIFE = 24 * 3600 * 1000,
    MOST_ELEMENTS = 1000,
    MOST_BYTES = 4 * 1024 * 1024, /* of the resources in one reply */
};

/* NULL after a fault. */
static struct lt_scan *begin(struct lt_stub_call *stub)
{
    struct lt_scan *scan = LT_NEW(stub->exchange->arena, struct lt_scan);
    scan->stub = stub;
    return lt_wsman_begin(&scan->call, stub->self, stub->exchange) ? scan : NULL;
}

static struct lt_scan *go_on(struct lt_stub_call *stub, const struct wsen__Context *context)
{
    struct lt_scan *scan = begin(stub);
    return scan && lt_cursor_read(&scan->call, lt_enumeration_context_text(context), &scan->cursor) ? scan : NULL;
}

static bool refuse(const struct lt_scan *scan, const char *fault, const char *detail)
{
    return lt_wsman_fault(&scan->call, (struct lt_name){LT_NS_ENUMERATION, fault}, detail);
}

static int64_t now_of(const struct lt_scan *scan)
{
    return lt_clock_now(scan->call.service->setup.environment->clock);
}

static bool grant_life(struct lt_scan *scan, const char *wish)
{
    int64_t now = now_of(scan);
    int64_t life = LONGEST_LIFE;
    struct lt_text text = lt_text_trim(lt_text_of(wish ? wish : ""));
    if (wish && !lt_period_parse(text, now, &life))
        life = lt_time_parse(text, &life) ? life - now : 0;
    scan->cursor.expires_at = now + (life < LONGEST_LIFE ? life : LONGEST_LIFE);
    if (life > 0)
        return true;
    lt_error_set(scan->call.error, LT_INVALID_INPUT, "Expires: expected a duration or a time to come, found %s",
                 lt_quote(scan->call.arena, text));
    return refuse(scan, "InvalidExpirationTime", NULL);
}

static char *expiry_of(const struct lt_scan *scan)
{
    return lt_time_text(scan->call.arena, scan->cursor.expires_at);
}

/* Leaves `*number` alone where there is no text, or where that is greater. */
static bool read_at_most(const struct lt_scan *scan, const char *name, const char *text, int64_t *number)
{
    int64_t given = *number;
    if (text && (!lt_parse_integer(lt_text_of(text), &given) || given < 1))
        return lt_wsman_fail(&scan->call, "SchemaValidationError", NULL, "%s: expected a number of 1 or more, found %s",
                             name, lt_quote(scan->call.arena, lt_text_of(text)));
    *number = given < *number ? given : *number;
    return true;
}

static bool read_amounts(struct lt_scan *scan, const char *elements, const char *characters)
{
    int64_t beside = scan->call.room - 2 * (int64_t)strlen(lt_cursor_write(&scan->call, &scan->cursor));
    scan->room = scan->call.room && beside < MOST_BYTES ? beside : MOST_BYTES;
    scan->most = elements ? MOST_ELEMENTS : 1;
    return read_at_most(scan, "MaxElements", elements, &scan->most) &&
           read_at_most(scan, "MaxCharacters", characters, &scan->room);
}

static bool refuse_dialect(const struct lt_scan *scan, const char *dialect)
{
    struct lt_arena *arena = scan->call.arena;
    lt_error_set(scan->call.error, LT_INVALID_INPUT,
                 "the filter dialect %s is unknown; use " LT_XPATH_DIALECT ", " SELECTOR_DIALECT " or " SQL_DIALECT,
                 lt_quote(arena, lt_text_of(dialect)));
    return refuse(scan, "FilterDialectRequestedUnavailable",
                  lt_detail_of(arena, (struct lt_name){LT_NS_ENUMERATION, "SupportedDialect"},
                               (const char *[]){LT_XPATH_DIALECT, SELECTOR_DIALECT, SQL_DIALECT, NULL}));
}

static bool read_filter(struct lt_scan *scan, const xmlNode *request)
{
    const struct lt_wsman_call *call = &scan->call;
    const xmlNode *plain = lt_xml_child(request, LT_NS_ENUMERATION, "Filter");
    const xmlNode *filter = lt_xml_child(request, LT_NS_WSMAN, "Filter");
    if (plain && filter)
        return lt_wsman_fail(call, "CannotProcessFilter", NULL, "give one Filter, not one of each standard");
    filter = filter ? filter : plain;
    if (!filter)
        return true;
    const char *dialect = lt_xml_attribute(filter, NULL, "Dialect");
    const xmlNode *set = lt_xml_child(filter, LT_NS_WSMAN, "SelectorSet");
    if (lt_same(dialect, SELECTOR_DIALECT))
        return set ? lt_wsman_read_selectors(call, set, scan->cursor.selectors)
                   : lt_wsman_fail(call, "CannotProcessFilter", NULL, "a SelectorFilter holds a SelectorSet");
    if (dialect && !lt_same(dialect, LT_XPATH_DIALECT) && !lt_same(dialect, SQL_DIALECT))
        return refuse_dialect(scan, dialect);
    const char *text = lt_xml_token(call->arena, filter);
    if (strlen(text) > LT_LONGEST_FILTER)
        return lt_wsman_fail(call, "CannotProcessFilter", NULL, "a filter has at most %d bytes", LT_LONGEST_FILTER);
    scan->cursor.filter = (struct lt_filter){lt_same(dialect, SQL_DIALECT) ? "sql" : "xpath", text,
                                             lt_filter_prefixes(call->arena, filter, text)};
    return true;
}

static bool read_mode(struct lt_scan *scan, const xmlNode *request)
{
    const char *mode = lt_xml_token(scan->call.arena, lt_xml_child(request, LT_NS_WSMAN, "EnumerationMode"));
    scan->cursor.mode = mode;
    return !mode || lt_same(mode, "EnumerateEPR") || lt_same(mode, "EnumerateObjectAndEPR") ||
           lt_wsman_fail(&scan->call, "UnsupportedFeature", "EnumerationMode",
                         "the EnumerationMode is EnumerateEPR or EnumerateObjectAndEPR");
}

/* No enumeration is kept, so none could be told to have ended (DSP0226 §8.2). */
static bool check_end_to(const struct lt_scan *scan, const xmlNode *request)
{
    return !lt_xml_child(request, LT_NS_ENUMERATION, "EndTo") ||
           lt_wsman_fail(&scan->call, "UnsupportedFeature", "AddressingMode",
                         "no EnumerationEnd is ever sent; leave EndTo out");
}

/* To count would cost a reading of the whole listing, and nil says that there is no estimate. */
static void decline_to_count(const struct lt_wsman_call *call)
{
    struct lt_xml_writer writer = {.out = &call->exchange->out.blocks};
    if (lt_wsman_header(call, "RequestTotalItemsCountEstimate"))
        LT_XML_ADD_EMPTY(&writer, "TotalItemsCountEstimate", "xmlns", LT_NS_WSMAN, "xmlns:xsi", LT_NS_INSTANCE,
                         "xsi:nil", "true");
}

static char *items_of(struct lt_scan *scan)
{
    return (char *)lt_text_copy(scan->call.arena, lt_buffer_text(&scan->items)).data;
}

static struct wsen__Context *context_of(const struct lt_scan *scan)
{
    return lt_enumeration_context(scan->call.arena, scan->is_at_end ? "" : lt_cursor_write(&scan->call, &scan->cursor));
}

static char *wsman_element(struct lt_arena *arena, const char *name, struct lt_text content)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, name);
    lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    lt_xml_add_markup(&writer, content);
    lt_xml_end(&writer, name);
    return (char *)lt_buffer_finish(&out, arena).data;
}

static enum lt_move answer_enumerate(struct lt_scan *scan)
{
    char *optimised[] = {
        wsman_element(scan->call.arena, "wsman:Items", lt_buffer_text(&scan->items)),
        wsman_element(scan->call.arena, "wsman:EndOfSequence", LT_TEXT("")),
    };
    decline_to_count(&scan->call);
    return lt_stub_reply(scan->stub, &(struct _wsen__EnumerateResponse){expiry_of(scan), *context_of(scan),
                                                                        (scan->most > 0) + scan->is_at_end, optimised});
}

enum lt_move lt_wsman_enumerate(struct lt_stub_call *stub, const void *request)
{
    const xmlNode *given = stub->exchange->in.envelope.payload;
    struct lt_scan *scan = begin(stub);
    if (!scan || !lt_wsman_address(&scan->call, NULL))
        return LT_FAULT;
    const struct lt_wsman_call *call = &scan->call;
    scan->cursor = (struct lt_cursor){lt_random(), .selectors = lt_record_new(call->arena)};
    scan->answer = answer_enumerate;
    const char *elements = lt_xml_token(call->arena, lt_xml_child(given, LT_NS_WSMAN, "MaxElements"));
    bool is_sound = check_end_to(scan, given) &&
                    grant_life(scan, ((const struct _wsen__Enumerate *)request)->Expires) &&
                    lt_wsman_read_selectors(call, lt_wsman_header(call, "SelectorSet"), scan->cursor.selectors) &&
                    read_filter(scan, given) && read_mode(scan, given) &&
                    (!lt_xml_child(given, LT_NS_WSMAN, "OptimizeEnumeration") || read_amounts(scan, elements, NULL));
    return is_sound ? lt_scan_run(scan) : LT_FAULT;
}

static enum lt_move answer_pull(struct lt_scan *scan)
{
    decline_to_count(&scan->call);
    return lt_stub_reply(scan->stub, &(struct _wsen__PullResponse){
                                         scan->is_at_end ? NULL : context_of(scan),
                                         scan->count || !scan->is_at_end ? items_of(scan) : NULL,
                                         scan->is_at_end ? &(struct wsen__EmptyType){} : NULL,
                                     });
}

enum lt_move lt_wsman_pull_resources(struct lt_stub_call *stub, const void *request)
{
    const struct _wsen__Pull *pull = request;
    struct lt_scan *scan = go_on(stub, &pull->EnumerationContext);
    if (!scan || !read_amounts(scan, pull->MaxElements, pull->MaxCharacters))
        return LT_FAULT;
    scan->answer = answer_pull;
    return lt_scan_run(scan);
}

enum lt_move lt_wsman_renew(struct lt_stub_call *stub, const void *request)
{
    const struct _wsen__Renew *renew = request;
    struct lt_scan *scan = go_on(stub, &renew->EnumerationContext);
    if (!scan || !grant_life(scan, renew->Expires))
        return LT_FAULT;
    return lt_stub_reply(stub, &(struct _wsen__RenewResponse){expiry_of(scan), *context_of(scan)});
}

enum lt_move lt_wsman_get_status(struct lt_stub_call *stub, const void *request)
{
    const struct lt_scan *scan = go_on(stub, &((const struct _wsen__GetStatus *)request)->EnumerationContext);
    return scan ? lt_stub_reply(stub, &(struct _wsen__GetStatusResponse){expiry_of(scan)}) : LT_FAULT;
}

enum lt_move lt_wsman_release_enumeration(struct lt_stub_call *stub, const void *request)
{
    const struct lt_scan *scan = go_on(stub, &((const struct _wsen__Release *)request)->EnumerationContext);
    if (scan)
        lt_cursor_release(&scan->call, &scan->cursor);
    return scan ? LT_NEXT : LT_FAULT;
}
