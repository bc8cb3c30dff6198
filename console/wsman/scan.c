/* Reads a listing from a cursor on, and keeps the resources that the filter passes.
 *
 * A listing's own cursor stands only between its pages. So where just a part of a page is wanted, the listing is asked
 * again for that many. One that takes no `maxCount` is read in the order of its keys, from the last that was passed. */
#include <stdlib.h>

#include "base/xml_writer.h"
#include "console/wsman/cursor.h"
#include "eventing/match/dialect.h"

#define BAD_FILTER ((struct lt_name){LT_NS_ENUMERATION, "CannotProcessFilter"})

enum {
    LARGEST_PAGE = 100,
    MOST_ASKS = 50,              /* of one Pull */
    MOST_HELD = 4 * 1024 * 1024, /* of the pages that it has read, which last as long as its exchange */
};

static const struct lt_schema_type *inputs_of(const struct lt_scan *scan)
{
    return lt_wsman_inputs(&scan->call, scan->call.resource->list);
}

static bool is_paging(const char *input)
{
    return lt_same(input, "maxCount") || lt_same(input, "after");
}

static bool sort_selectors(struct lt_scan *scan)
{
    const struct lt_wsman_call *call = &scan->call;
    const struct lt_value *selectors = scan->cursor.selectors;
    for (size_t i = 0; i < selectors->record.count; i++) {
        const struct lt_member *selector = &selectors->record.members[i];
        bool is_input = !is_paging(selector->name) && lt_wsman_field(inputs_of(scan), selector->name);
        if (!is_input && !lt_wsman_field(call->element.type, selector->name))
            return lt_wsman_fail(call, "InvalidSelectors", "UnexpectedSelectors", "a %s has no %s",
                                 call->resource->name, lt_quote(call->arena, lt_text_of(selector->name)));
        lt_record_add(call->arena, is_input ? scan->request : scan->wanted, selector->name, selector->value);
    }
    return true;
}

/* To a filter of events, a misspelt name is a field that this one lacks. The expression is known to parse. */
static bool check_names(const struct lt_scan *scan)
{
    const struct lt_wsman_call *call = &scan->call;
    const struct lt_expression *expression =
        lt_expression_parse(call->arena, lt_text_of(scan->cursor.filter.text), &(size_t){0}, call->error);
    struct lt_type *members = lt_type_record_new(call->arena);
    for (size_t i = 0; i < call->element.type->field_count; i++)
        lt_type_set_field(call->arena, members, call->element.type->fields[i]->key, lt_type_builtin(LT_TYPE_ANY));
    lt_expression_check(expression, &(struct lt_inspection){
                                        call->service->setup.environment,
                                        &(struct lt_type_scope){.variables = members},
                                        call->arena,
                                        lt_arena_format(call->arena, "is no member of a %s", call->element.name.local),
                                        lt_keep_first_mistake,
                                        call->error,
                                        &(struct lt_allowance){LT_TRIAL_WORK},
                                    });
    return !call->error->kind;
}

static bool compile_filter(struct lt_scan *scan)
{
    const struct lt_wsman_call *call = &scan->call;
    if (!scan->cursor.filter.text)
        return true;
    struct lt_value *filters = lt_list_new(call->arena);
    lt_filters_add(call->arena, filters, &scan->cursor.filter);
    scan->selector = lt_selector_compile(call->arena, filters, call->service->setup.environment, NULL, call->error);
    bool is_sound = scan->selector && (!lt_same(scan->cursor.filter.dialect, "sql") || check_names(scan));
    return is_sound || lt_wsman_fault(call, BAD_FILTER, NULL);
}

static bool has_wanted_members(const struct lt_scan *scan, const struct lt_value *resource)
{
    for (size_t i = 0; i < scan->wanted->record.count; i++) {
        const struct lt_member *wanted = &scan->wanted->record.members[i];
        if (!lt_same(lt_wsman_text(&scan->call, resource, wanted->name), wanted->value->text.data))
            return false;
    }
    return true;
}

/* The filters are those of events, whose body the resource plays. */
static enum lt_selection test(const struct lt_scan *scan, struct lt_text xml)
{
    if (!scan->selector)
        return LT_SELECTED;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_event event = {"resource", lt_value_text(scratch, LT_XML, lt_text_copy(scratch, xml))};
    struct lt_event_view view = {scratch, &event, scan->call.service->setup.environment};
    enum lt_selection selection = lt_selector_test(scan->selector, &view);
    lt_arena_free(scratch);
    return selection;
}

static void add_item(struct lt_scan *scan, const struct lt_value *resource, struct lt_text xml)
{
    const char *mode = scan->cursor.mode;
    bool has_both = lt_same(mode, "EnumerateObjectAndEPR");
    struct lt_xml_writer writer = {.out = &scan->items};
    if (has_both) {
        lt_xml_start(&writer, "wsman:Item");
        lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    }
    if (has_both || !mode)
        lt_xml_add_markup(&writer, xml);
    if (mode)
        lt_wsman_write_reference(&scan->call, &scan->items, "wsa:EndpointReference",
                                 lt_wsman_text(&scan->call, resource, scan->call.resource->key));
    if (has_both)
        lt_xml_end(&writer, "wsman:Item");
}

/* Takes or passes over one, unless it sets `is_full`. */
static bool offer(struct lt_scan *scan, const struct lt_value *resource)
{
    if (!has_wanted_members(scan, resource))
        return true;
    struct lt_buffer xml = {0};
    bool is_written = lt_wsman_write_resource(&scan->call, &xml, resource);
    enum lt_selection selection = is_written ? test(scan, lt_buffer_text(&xml)) : LT_PASSED_OVER;
    if (selection == LT_SELECTED) {
        size_t size = scan->items.size;
        add_item(scan, resource, lt_buffer_text(&xml));
        scan->is_full = scan->count == scan->most || (int64_t)scan->items.size > scan->room;
        scan->count += !scan->is_full;
        scan->items.size = scan->is_full ? size : scan->items.size;
    }
    lt_buffer_free(&xml);
    if (selection != LT_CUT_OFF)
        return is_written;
    lt_error_set(scan->call.error, LT_LIMIT_EXCEEDED, "the filter needs more than its limit of work; make it simpler");
    return lt_wsman_fault(&scan->call, BAD_FILTER, NULL);
}

struct keyed {
    const char *key;
    const struct lt_value *resource;
};

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct keyed *)left)->key, ((const struct keyed *)right)->key);
}

static bool offer_by_key(struct lt_scan *scan, const struct lt_value *page)
{
    struct keyed *all = LT_NEW_ARRAY(scan->call.arena, struct keyed, page->list.count + 1);
    for (size_t i = 0; i < page->list.count; i++)
        all[i] = (struct keyed){lt_wsman_text(&scan->call, page->list.items[i], scan->call.resource->key),
                                page->list.items[i]};
    qsort(all, page->list.count, sizeof *all, compare_keys);
    for (size_t i = 0; i < page->list.count && !scan->is_full; i++) {
        if (scan->cursor.last_key && strcmp(all[i].key, scan->cursor.last_key) <= 0)
            continue;
        if (!offer(scan, all[i].resource))
            return false;
        scan->cursor.last_key = scan->is_full ? scan->cursor.last_key : all[i].key;
    }
    return true;
}

static enum lt_move ask(struct lt_scan *scan, int64_t page_size);

static enum lt_move finish(struct lt_scan *scan)
{
    if (!scan->is_full || scan->count || !scan->most)
        return scan->answer(scan);
    lt_error_set(scan->call.error, LT_LIMIT_EXCEEDED,
                 "the next %s does not fit in MaxEnvelopeSize or MaxCharacters; allow more", scan->call.resource->name);
    lt_wsman_refuse(scan->call.exchange, "EncodingLimit", "MaxEnvelopeSize");
    return LT_FAULT;
}

static int64_t next_page_size(const struct lt_scan *scan)
{
    int64_t lacking = scan->most - scan->count;
    if (scan->selector || scan->wanted->record.count || lacking > LARGEST_PAGE)
        return scan->most ? LARGEST_PAGE : 1;
    return lacking ? lacking : 1;
}

static enum lt_move turn_page(struct lt_scan *scan, const struct lt_value *response)
{
    scan->cursor.page = lt_wsman_text(&scan->call, response, "next");
    scan->cursor.last_key = NULL;
    scan->is_at_end = !scan->cursor.page;
    bool has_enough = scan->is_at_end || scan->count == scan->most || scan->asks >= MOST_ASKS ||
                      lt_arena_held(scan->call.arena) > MOST_HELD;
    return has_enough ? finish(scan) : ask(scan, next_page_size(scan));
}

static enum lt_move read_whole_page(struct lt_scan *scan, const struct lt_value *response, const struct lt_value *page)
{
    size_t size = scan->items.size;
    int64_t count = scan->count;
    size_t fitting = 0;
    for (; fitting < page->list.count; fitting++) {
        if (!offer(scan, page->list.items[fitting]))
            return LT_FAULT;
        if (scan->is_full)
            break;
    }
    if (!scan->is_full)
        return turn_page(scan, response);
    scan->items.size = size;
    scan->count = count;
    scan->is_full = !fitting;
    return fitting ? ask(scan, (int64_t)fitting) : finish(scan);
}

static enum lt_move read_page(void *asker, struct lt_exchange *exchange, const struct lt_value *response)
{
    (void)exchange;
    struct lt_scan *scan = asker;
    if (!response) {
        lt_wsman_translate(&scan->call, BAD_FILTER, "Concurrency");
        return LT_FAULT;
    }
    const struct lt_value *page = lt_record_get(response, scan->call.member);
    page = page ? page : &lt_empty_list;
    if (!scan->most)
        return finish(scan);
    if (lt_wsman_field(inputs_of(scan), "maxCount"))
        return read_whole_page(scan, response, page);
    if (!offer_by_key(scan, page))
        return LT_FAULT;
    return scan->is_full ? finish(scan) : turn_page(scan, response);
}

static enum lt_move ask(struct lt_scan *scan, int64_t page_size)
{
    const struct lt_wsman_call *call = &scan->call;
    const struct lt_schema_type *inputs = inputs_of(scan);
    if (lt_wsman_field(inputs, "maxCount"))
        lt_record_set(call->arena, scan->request, "maxCount", lt_value_long(call->arena, page_size));
    if (scan->cursor.page)
        lt_record_set(call->arena, scan->request, "after", lt_value_string(call->arena, scan->cursor.page));
    scan->asks++;
    return lt_stub_ask(call->service->setup.management, call->exchange, call->resource->list, scan->request, read_page,
                       scan);
}

static void free_items(void *items)
{
    lt_buffer_free(items);
}

enum lt_move lt_scan_run(struct lt_scan *scan)
{
    scan->call.element = scan->call.listed;
    scan->wanted = lt_record_new(scan->call.arena);
    scan->request = lt_record_new(scan->call.arena);
    lt_arena_on_free(scan->call.arena, free_items, &scan->items);
    return sort_selectors(scan) && compile_filter(scan) ? ask(scan, next_page_size(scan)) : LT_FAULT;
}
