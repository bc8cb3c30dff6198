/* WS-Topics 1.3 and our topics. A name's prefix is dropped: `tns1:Device/Door` is the topic `Device/Door`. */
#ifndef LT_EVENTING_SOAP_TOPICS_H
#define LT_EVENTING_SOAP_TOPICS_H

#include "base/xml_writer.h"
#include "eventing/channel.h"

/* How a subscriber wrote its topics, and so how it is sent them. Each may be NULL. */
struct lt_topic_style {
    const char *dialect;
    const char *prefix;
    const char *ns;
};

static inline struct lt_text lt_without_prefix(struct lt_text name)
{
    const char *colon = memchr(name.data, ':', name.size);
    return colon ? lt_text_from(name, (size_t)(colon - name.data) + 1) : name;
}

/* Ends with NULL. */
extern const char *const lt_topic_dialects[];

/* Whether the element's Dialect, if it has one, is among those. */
bool lt_topics_check_dialect(const xmlNode *element, struct lt_error *error);

/* The patterns that a topic expression stands for, with | between each two; or NULL. All is in the error's arena. */
const char *lt_topics_read(const xmlNode *element, struct lt_topic_style *style, struct lt_error *error);

/* Adds the element wsnt:Topic. One that WS-Topics cannot spell has the dialect of our own topic filters. */
void lt_topic_write(struct lt_arena *arena, struct lt_xml_writer *writer, const char *topic,
                    const struct lt_topic_style *style);

/* The content of a TopicSet: the channels' patterns, as far as their levels are XML names. */
char *lt_topic_set(struct lt_arena *arena, const struct lt_channels *channels);

#endif
