#include "eventing/soap/topics.h"

#include "eventing/events.h"
#include "eventing/soap/protocol.h"

#define SIMPLE "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple"
#define CONCRETE "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Concrete"
#define FULL LT_FULL_TOPIC_DIALECT
#define OURS LT_FILTER_DIALECTS "topic"

enum {
    LONGEST_EXPRESSION = 8192,
    MOST_SKIPPED_LEVELS = 8, /* that a `//` before a name stands for */
};

const char *const lt_topic_dialects[] = {SIMPLE, CONCRETE, FULL, LT_CONCRETE_SET, (OURS), NULL};

static const char *dialect_of(const xmlNode *element)
{
    const char *given = lt_xml_attribute(element, NULL, "Dialect");
    if (!given)
        return FULL;
    const char *const *known = lt_topic_dialects;
    while (*known && !lt_text_is(lt_text_trim(lt_text_of(given)), *known))
        known++;
    return *known;
}

bool lt_topics_check_dialect(const xmlNode *element, struct lt_error *error)
{
    return dialect_of(element) ||
           lt_fail(error, LT_INVALID_INPUT,
                   "the topic dialect %s is unknown; use WS-Topics' Simple, Concrete or Full, ONVIF's ConcreteSet, "
                   "or " OURS,
                   lt_quote(error->arena, lt_text_of(lt_xml_attribute(element, NULL, "Dialect"))));
}

/* A path, with a place where it may skip levels. */
struct path {
    struct lt_buffer parts[2]; /* before and after that place; each level follows a slash */
    bool skips;
};

/* WS-Topics §8.3. Returns what is wrong, or NULL. */
static const char *read_path(struct lt_text text, struct path *path)
{
    if (!text.size || lt_text_ends_with(text, "/"))
        return "has an empty level";
    const char *root = memmem(text.data, text.size, "://", 3);
    if (root && !memchr(text.data, '/', (size_t)(root - text.data)))
        text = lt_without_prefix(text);
    if (lt_text_starts_with(text, "//"))
        text = lt_text_from(text, 1);
    else if (text.data[0] == '/')
        return "begins with a slash";
    while (text.size) {
        struct lt_text step = lt_text_split(&text, '/');
        bool descends = !step.size;
        step = lt_without_prefix(descends ? lt_text_split(&text, '/') : step);
        if (descends && !text.size && (lt_text_is(step, ".") || lt_text_is(step, "*"))) {
            lt_buffer_add_string(&path->parts[path->skips], lt_text_is(step, ".") ? "/**" : "/*/**");
            break;
        }
        if (descends && path->skips)
            return "has // before more than one name of a path";
        path->skips |= descends;
        if (!lt_text_is(step, "."))
            lt_buffer_format(&path->parts[path->skips], "/%.*s", (int)step.size, step.data);
    }
    return NULL;
}

static const char *add_patterns(struct lt_buffer *patterns, struct lt_text text)
{
    struct path path = {0};
    const char *problem = read_path(text, &path);
    if (!problem && !path.parts[0].size && !path.parts[1].size)
        problem = "names no topic";
    for (int skipped = 0; !problem && skipped <= (path.skips ? MOST_SKIPPED_LEVELS : 0); skipped++) {
        size_t start = patterns->size;
        lt_buffer_add_text(patterns, lt_buffer_text(&path.parts[0]));
        for (int i = 0; i < skipped; i++)
            lt_buffer_add_string(patterns, "/*");
        lt_buffer_add_text(patterns, lt_buffer_text(&path.parts[1]));
        patterns->data[start] = '|';
    }
    lt_buffer_free(&path.parts[0]);
    lt_buffer_free(&path.parts[1]);
    return problem;
}

/* ONVIF's clients often leave their prefix undeclared. */
static void note_prefix(struct lt_arena *arena, const xmlNode *element, struct lt_text text,
                        struct lt_topic_style *style)
{
    const char *prefix = lt_text_copy(arena, lt_text_split(&text, ':')).data;
    if (!text.size || lt_same(prefix, "wsnt") || lt_same(prefix, "xml"))
        return;
    const xmlNs *declared = xmlSearchNs(element->doc, (xmlNode *)element, (const xmlChar *)prefix);
    if (!declared && !lt_same(prefix, "tns1"))
        return;
    style->prefix = prefix;
    style->ns = declared ? lt_arena_string(arena, (const char *)declared->href) : LT_NS_ONVIF_TOPICS;
}

static const char *find_problem(struct lt_arena *arena, const char *expression, const char *dialect)
{
    if (strlen(expression) > LONGEST_EXPRESSION)
        return lt_arena_format(arena, "is longer than the limit of %d bytes", LONGEST_EXPRESSION);
    if (!*expression || lt_text_ends_with(lt_text_of(expression), "|"))
        return "names no topic";
    if ((lt_same(dialect, SIMPLE) || lt_same(dialect, CONCRETE)) &&
        (strpbrk(expression, "*|") || strstr(expression, "//")))
        return "has *, | or //, which need the Full dialect";
    return NULL;
}

const char *lt_topics_read(const xmlNode *element, struct lt_topic_style *style, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const char *expression = lt_xml_token(arena, element);
    *style = (struct lt_topic_style){.dialect = dialect_of(element)};
    if (lt_same(style->dialect, OURS))
        return expression;
    const char *problem = find_problem(arena, expression, style->dialect);
    struct lt_buffer patterns = {0};
    for (struct lt_text rest = lt_text_of(expression); !problem && rest.size;)
        problem = add_patterns(&patterns, lt_text_trim(lt_text_split(&rest, '|')));
    const char *joined = lt_buffer_finish(&patterns, arena).data;
    if (problem) {
        lt_error_set(error, LT_INVALID_INPUT, "the topic expression %s %s", lt_quote(arena, lt_text_of(expression)),
                     problem);
        return NULL;
    }
    note_prefix(arena, element, lt_text_of(expression), style);
    return joined + 1;
}

static bool is_name(const char *level)
{
    return xmlValidateNCName((const xmlChar *)level, 0) == 0;
}

static bool is_concrete(struct lt_arena *arena, const char *topic)
{
    for (struct lt_text rest = lt_text_of(topic); rest.size;)
        if (!is_name(lt_text_copy(arena, lt_text_split(&rest, '/')).data))
            return false;
    return true;
}

/* Its clients know these by their prefix, and compare the text. */
static bool is_onvifs(const char *topic)
{
    static const char *const roots[] = {
        "AccessControl",    "AccessPoint", "AudioAnalytics", "AudioEncoder",   "AudioSource",   "Configuration",
        "Device",           "Door",        "Media",          "Monitoring",     "PTZController", "RecordingConfig",
        "RecordingHistory", "RuleEngine",  "UserAlarm",      "VideoAnalytics", "VideoEncoder",  "VideoSource",
    };
    struct lt_text rest = lt_text_of(topic);
    struct lt_text root = lt_text_split(&rest, '/');
    for (size_t i = 0; i < LT_COUNT(roots); i++)
        if (lt_text_is(root, roots[i]))
            return true;
    return false;
}

static struct lt_topic_style style_for(struct lt_arena *arena, const char *topic, struct lt_topic_style style)
{
    if (lt_same(style.dialect, OURS) || !is_concrete(arena, topic))
        return (struct lt_topic_style){.dialect = OURS};
    if (!style.dialect || (lt_same(style.dialect, SIMPLE) && strchr(topic, '/')))
        style.dialect = strchr(topic, '/') ? CONCRETE : SIMPLE;
    if (!style.prefix && lt_same(style.dialect, LT_CONCRETE_SET) && is_onvifs(topic))
        return (struct lt_topic_style){LT_CONCRETE_SET, "tns1", LT_NS_ONVIF_TOPICS};
    return style;
}

void lt_topic_write(struct lt_arena *arena, struct lt_xml_writer *writer, const char *topic,
                    const struct lt_topic_style *style)
{
    struct lt_topic_style used = style_for(arena, topic, *style);
    lt_xml_start(writer, "wsnt:Topic");
    lt_xml_set(writer, "Dialect", used.dialect);
    if (used.prefix) {
        lt_xml_set(writer, lt_arena_format(arena, "xmlns:%s", used.prefix), used.ns);
        topic = lt_arena_format(arena, "%s:%s", used.prefix, topic);
    }
    lt_xml_add_text(writer, lt_text_of(topic));
    lt_xml_end(writer, "wsnt:Topic");
}

/* The tree is a record for each level, in which the member IS_TOPIC marks the end of a whole pattern. */
#define IS_TOPIC ""

static void add_to_tree(struct lt_arena *arena, struct lt_value *branch, const char *pattern)
{
    for (struct lt_text rest = lt_text_of(pattern); rest.size;) {
        const char *level = lt_text_copy(arena, lt_text_split(&rest, '/')).data;
        if (!is_name(level))
            return;
        if (!lt_record_get(branch, level))
            lt_record_add(arena, branch, level, lt_record_new(arena));
        branch = (struct lt_value *)lt_record_get(branch, level);
    }
    lt_record_set(arena, branch, IS_TOPIC, &lt_null);
}

/* WS-Topics §7: only a root topic has a namespace. */
static void write_branches(struct lt_arena *arena, struct lt_xml_writer *writer, const struct lt_value *branch)
{
    for (size_t i = 0; i < branch->record.count; i++) {
        struct lt_member child = branch->record.members[i];
        if (lt_same(child.name, IS_TOPIC))
            continue;
        bool is_root = writer->depth == 0;
        const char *name = is_root ? lt_arena_format(arena, "tns1:%s", child.name) : child.name;
        lt_xml_start(writer, name);
        lt_xml_set(writer, "xmlns:tns1", is_root ? LT_NS_ONVIF_TOPICS : NULL);
        lt_xml_set(writer, "wstop:topic", lt_record_get(child.value, IS_TOPIC) ? "true" : NULL);
        write_branches(arena, writer, child.value);
        lt_xml_end(writer, name);
    }
}

char *lt_topic_set(struct lt_arena *arena, const struct lt_channels *channels)
{
    struct lt_value *tree = lt_record_new(arena);
    for (size_t i = 0; i < channels->count; i++)
        add_to_tree(arena, tree, channels->items[i].pattern);
    struct lt_buffer out = {0};
    write_branches(arena, &(struct lt_xml_writer){.out = &out}, tree);
    return (char *)lt_buffer_finish(&out, arena).data;
}
