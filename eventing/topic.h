/* Topics, and the patterns that stand for them. Both are levels with a slash between each two. In a pattern, a level
 * that is one star stands for any one level, and a last level of two stars for all the rest, or for none.
 *
 * The topics below LT_OWN_TOPICS are the server's. They and the patterns below it match only one another. */
#ifndef LT_EVENTING_TOPIC_H
#define LT_EVENTING_TOPIC_H

#include "base/error.h"
#include "base/text.h"

#define LT_ALL_TOPICS "**"
#define LT_OWN_LEVEL "lather"
#define LT_OWN_TOPICS LT_OWN_LEVEL "/"
#define LT_JOB_TOPICS LT_OWN_TOPICS "jobs/"
#define LT_SPACE_TOPICS LT_OWN_TOPICS "space/"
#define LT_CONTEXT_TOPICS LT_OWN_TOPICS "contexts/"
#define LT_REGISTRY_TOPICS LT_OWN_TOPICS "registry/"
#define LT_REPLY_TOPICS LT_OWN_TOPICS "replies/"

enum {
    LT_LONGEST_TOPIC = 1024,
    LT_MOST_LEVELS = 32,
};

/* Failures are LT_INVALID_INPUT. */
bool lt_topic_check(const char *topic, struct lt_error *error);
bool lt_pattern_check(const char *pattern, struct lt_error *error);

/* Also refuses the server's own topics, but for those of replies. */
bool lt_topic_check_publishable(const char *topic, struct lt_error *error);

bool lt_topic_matches(const char *pattern, const char *topic);

/* Whether some topic matches both. */
bool lt_patterns_meet(struct lt_text left, struct lt_text right);

/* Whether the pattern matches some topic that begins with `prefix`, which ends with a slash. */
bool lt_pattern_reaches(const char *pattern, const char *prefix);

/* False only where the pattern matches no topic that begins with `stem`, which may end anywhere. */
bool lt_pattern_may_begin(const char *pattern, struct lt_text stem);

static inline bool lt_pattern_is_topic(const char *pattern)
{
    return !strchr(pattern, '*');
}

#endif
