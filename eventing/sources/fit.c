/* From a device's topic, such as `tns1:RuleEngine/axis:Motion`, to one of ours. */
#include "eventing/soap/topics.h"
#include "eventing/sources/batch.h"

/* Adds whole characters, as long as the topic has room. */
static void add_level(struct lt_buffer *topic, struct lt_text level)
{
    size_t start = topic->size;
    lt_buffer_add_byte(topic, '/');
    for (size_t at = 0; at < level.size;) {
        size_t from = at;
        int32_t character = lt_utf8_next(level, &at);
        bool is_fit = character >= ' ' && character != 0x7F && character != 0xFFFE && character != 0xFFFF &&
                      character != '*' && character != '|';
        struct lt_text spelt = is_fit ? (struct lt_text){level.data + from, at - from} : LT_TEXT("_");
        if (topic->size + spelt.size > LT_LONGEST_TOPIC)
            break;
        lt_buffer_add_text(topic, spelt);
    }
    struct lt_text added = lt_text_from(lt_buffer_text(topic), start + 1);
    if (!added.size || lt_text_is(added, ".") || lt_text_is(added, ".."))
        topic->size = start;
}

const char *lt_topic_fit(struct lt_arena *arena, const char *base, const char *own, bool has_prefixes)
{
    struct lt_buffer topic = {0};
    lt_buffer_add_string(&topic, base);
    int levels = 1;
    for (const char *slash = base; (slash = strchr(slash, '/')); slash++)
        levels++;
    for (struct lt_text rest = lt_text_of(own ? own : ""); rest.size && levels < LT_MOST_LEVELS;) {
        struct lt_text level = lt_text_split(&rest, '/');
        size_t before = topic.size;
        add_level(&topic, lt_text_trim(has_prefixes ? lt_without_prefix(level) : level));
        levels += topic.size > before;
    }
    return lt_buffer_finish(&topic, arena).data;
}
