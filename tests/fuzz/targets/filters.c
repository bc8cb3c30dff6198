/* What subscribers write: XPath and its rewriter, filters of each dialect, topics and patterns. */
#include <libxml/xpathInternals.h>

#include "base/xpath/xpath.h"
#include "eventing/match/dialect.h"
#include "eventing/soap/topics.h"
#include "eventing/topic.h"
#include "tests/fuzz/fuzz.h"

#define DOCUMENT                                                                                                     \
    "<a xmlns:p='urn:p' xml:lang='en' n='1'><b n='2'>1<a>2</a><p:b>x y</p:b></b><div>3</div><!--c--><b><b>2</b></b>" \
    "<or n='x'/></a>"

enum {
    WORK = 2 * 1000 * 1000
};

static xmlNode *document;

static void start(void)
{
    struct lt_xml_source source = {LT_TEXT(DOCUMENT), NULL, &fuzz_limits};
    document = lt_xml_parse_into(fuzz_lasting_arena, &source, &fuzz_error);
    REQUIRE(document);
    lt_xpath_survey(document->doc);
}

/* Frees the result. */
static struct lt_text describe(xmlXPathObject *result)
{
    struct lt_buffer out = {0};
    xmlChar *text = xmlXPathCastToString(result);
    lt_buffer_format(&out, "type %d, %s", result->type, (char *)text);
    if (result->type == XPATH_NODESET)
        lt_buffer_format(&out, ", %d nodes", xmlXPathNodeSetGetLength(result->nodesetval));
    xmlFree(text);
    xmlXPathFreeObject(result);
    return lt_buffer_finish(&out, fuzz_arena);
}

static void pass_over(void *context, xmlError *error)
{
    (void)context;
    (void)error;
}

/* In parentheses, libxml2 takes no short cut for a plain path. */
static xmlXPathObject *evaluate_plainly(const char *expression)
{
    xmlXPathContext *context = xmlXPathNewContext(document->doc);
    const struct lt_value *namespaces = fuzz_environment.namespaces;
    for (size_t i = 0; i < namespaces->record.count; i++)
        xmlXPathRegisterNs(context, BAD_CAST namespaces->record.members[i].name,
                           BAD_CAST namespaces->record.members[i].value->text.data);
    context->node = document;
    context->contextSize = context->proximityPosition = 1;
    context->error = pass_over;
    xmlXPathObject *result = xmlXPathEval(BAD_CAST lt_arena_format(fuzz_arena, "(%s)", expression), context);
    xmlXPathFreeContext(context);
    return result;
}

/* Meters change no result. */
static void run_xpath(struct lt_text input)
{
    const char *expression = fuzz_string(&input);
    struct lt_xpath_source source = {lt_xpath_tokens(fuzz_arena, expression), {fuzz_environment.namespaces}};
    struct lt_xpath_run run = {.node = document, .work = &(struct lt_allowance){WORK}};
    if (!fuzz_accepts(lt_xpath_rewrite(fuzz_arena, &source, &run.program, &fuzz_error)))
        return;
    run.context = lt_xpath_context(fuzz_arena);
    xmlXPathObject *metered = lt_xpath_evaluate(&run);
    if (!metered)
        return;
    struct lt_text found = describe(metered);
    xmlXPathObject *plain = evaluate_plainly(expression);
    if (plain)
        REQUIRE_SAME(found, describe(plain));
}

static bool may_have(const struct lt_tree_key *key, struct lt_event_view *view)
{
    struct lt_findings findings = {fuzz_arena};
    if (!key->dialect->probe(key->probe, view, &findings))
        return true;
    for (size_t i = 0; i < key->count; i++)
        for (size_t j = 0; j < findings.count; j++)
            if (key->hashes[i] == findings.hashes[j])
                return true;
    return false;
}

static const struct lt_value *body_of(struct lt_text text)
{
    if (!lt_text_starts_with(text, "<"))
        return fuzz_json(text);
    return lt_xml_element_value(fuzz_arena, fuzz_xml(text));
}

/* A dialect, a filter, and an event's body. The keys by which the hub finds a subscriber hide no event from it. */
static void run_filter(struct lt_text input)
{
    struct lt_filter filter = {.namespaces = fuzz_environment.namespaces, .may_read_envelope = input.size % 2};
    filter.dialect = fuzz_string(&input);
    filter.text = fuzz_string(&input);
    if (lt_same(filter.dialect, lt_rights_dialect.name))
        return;
    struct lt_value *filters = lt_list_new(fuzz_arena);
    lt_filters_add(fuzz_arena, filters, &filter);
    struct lt_selector *selector = lt_selector_compile(fuzz_arena, filters, &fuzz_environment, NULL, &fuzz_error);
    if (!fuzz_accepts(selector))
        return;
    struct lt_value *tags = lt_record_new(fuzz_arena);
    lt_record_add_string(fuzz_arena, tags, "region", "north");
    lt_record_add_string(fuzz_arena, tags, "total", "1");
    struct lt_event event = {"shop/orders", body_of(input), .tags = tags, .offset = 7};
    struct lt_event_view view = {fuzz_arena, &event, &fuzz_environment};
    if (!event.body || lt_selector_test(selector, &view) != LT_SELECTED)
        return;
    struct lt_tree_keys keys = {fuzz_arena};
    lt_selector_add_keys(selector, &keys);
    REQUIRE(lt_selector_covers(selector, event.topic));
    for (size_t i = 0; i < keys.count; i++)
        REQUIRE(may_have(&keys.items[i], &view));
}

/* A pattern, and a topic. */
static void run_topic(struct lt_text input)
{
    const char *pattern = fuzz_string(&input);
    const char *topic = fuzz_string(&input);
    if (!fuzz_accepts(lt_pattern_check(pattern, &fuzz_error)) || !fuzz_accepts(lt_topic_check(topic, &fuzz_error)))
        return;
    REQUIRE(lt_topic_matches(topic, topic));
    if (!lt_topic_matches(pattern, topic))
        return;
    REQUIRE(lt_patterns_meet(lt_text_of(pattern), lt_text_of(topic)));
    REQUIRE(lt_patterns_meet(lt_text_of(topic), lt_text_of(pattern)));
    for (size_t size = 1; size <= strlen(topic); size++) {
        REQUIRE(lt_pattern_may_begin(pattern, (struct lt_text){topic, size}));
        REQUIRE(topic[size - 1] != '/' || lt_pattern_reaches(pattern, lt_arena_copy(fuzz_arena, topic, size)));
    }
}

/* A topic expression of WS-Topics. */
static void run_topic_expression(struct lt_text input)
{
    size_t count = 1;
    while (lt_topic_dialects[count])
        count++;
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {&out};
    lt_xml_start(&writer, "TopicExpression");
    lt_xml_set(&writer, "xmlns:tns1", "urn:topics");
    lt_xml_set(&writer, "Dialect", lt_topic_dialects[input.size % count]);
    lt_xml_add_text(&writer, input);
    lt_xml_end(&writer, "TopicExpression");
    const xmlNode *element = fuzz_xml(lt_buffer_finish(&out, fuzz_arena));
    REQUIRE(element);
    fuzz_accepts(lt_topics_read(element, &(struct lt_topic_style){0}, &fuzz_error));
}

const struct fuzz_target fuzz_filters = {
    (const struct fuzz_parser[]){
        {'x', run_xpath}, {'f', run_filter}, {'t', run_topic}, {'w', run_topic_expression}, {0}},
    start,
};
