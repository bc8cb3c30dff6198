/* A camera that puts a name into XML unescaped, or in Latin-1, spoils the whole message. Each NotificationMessage is
 * then tried alone in the message's frame, and those that fail give way to an empty one that says why. */
#include "base/quantity.h"
#include "eventing/sources/batch.h"

#define HOLDER "NotificationMessage"

enum {
    LONGEST_PREFIX = 64,
    LARGEST_MESSAGE = 4 * 1024 * 1024,
    MOST_PASSES = 16, /* bounds the work, as a multiple of the message's size */
};

struct mending {
    struct lt_exchange *exchange;
    const struct lt_limits *limits;
    struct lt_text head;
    struct lt_text tail;
    struct lt_text *holders;
    size_t count;
};

/* Where the next start tag or end tag of that name begins, or NULL. `*end` is then just past its name. */
static const char *find_tag(struct lt_text text, bool is_end_tag, const char **end)
{
    const char *last = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(last - at), HOLDER, strlen(HOLDER))); at = *end) {
        *end = at + strlen(HOLDER);
        const char *start = at;
        while (start > text.data && at - start < LONGEST_PREFIX && !strchr("</> \t\r\n", start[-1]))
            start--;
        size_t opening = is_end_tag ? 2 : 1;
        bool is_whole = (start == at || at[-1] == ':') && *end < last && (**end == '>' || lt_is_space(**end));
        if (is_whole && (size_t)(start - text.data) >= opening && memcmp(start - opening, "</", opening) == 0)
            return start - opening;
    }
    return NULL;
}

static void find_holders(struct mending *mending, struct lt_text message)
{
    const char *last = message.data + message.size;
    const char *end;
    mending->tail = message;
    for (const char *start; (start = find_tag(mending->tail, false, &end));) {
        if (!find_tag((struct lt_text){end, (size_t)(last - end)}, true, &end) ||
            !(end = memchr(end, '>', (size_t)(last - end))))
            return;
        if (!mending->count)
            mending->head = (struct lt_text){message.data, (size_t)(start - message.data)};
        end++;
        *LT_PUSH(mending->exchange->arena, mending->holders, mending->count) =
            (struct lt_text){start, (size_t)(end - start)};
        mending->tail = (struct lt_text){end, (size_t)(last - end)};
    }
}

static bool parses(const struct mending *mending, struct lt_text holder, struct lt_error *error)
{
    struct lt_buffer trial = {0};
    lt_buffer_add_text(&trial, mending->head);
    lt_buffer_add_text(&trial, holder);
    lt_buffer_add_text(&trial, mending->tail);
    xmlDoc *document = lt_xml_parse(
        &(struct lt_xml_source){lt_buffer_text(&trial), mending->exchange->in.charset, mending->limits}, error);
    bool is_sound = document != NULL;
    xmlFreeDoc(document);
    lt_buffer_free(&trial);
    return is_sound;
}

static void add_stand_in(struct lt_buffer *out, const char *problem)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, HOLDER);
    lt_xml_set(&writer, "xmlns:events", LT_NS_EVENTS);
    lt_xml_set(&writer, "events:problem", problem);
    lt_xml_end(&writer, HOLDER);
}

bool lt_batch_mend(struct lt_exchange *exchange, const struct lt_limits *limits)
{
    struct lt_buffer *body = &exchange->in.wire.body;
    struct mending mending = {exchange, limits};
    struct lt_error error = {.arena = exchange->arena};
    if (body->size > LARGEST_MESSAGE) {
        lt_error_locate(&exchange->error, "no event is saved from a message of over %s",
                        lt_size_text(exchange->arena, LARGEST_MESSAGE));
        return false;
    }
    find_holders(&mending, lt_buffer_text(body));
    if (!mending.count || mending.count > LT_MOST_IN_A_BATCH ||
        mending.count * (mending.head.size + mending.tail.size) > MOST_PASSES * body->size ||
        !parses(&mending, LT_TEXT(""), &error))
        return false;
    struct lt_buffer mended = {0};
    lt_buffer_add_text(&mended, mending.head);
    for (size_t i = 0; i < mending.count; i++) {
        if (parses(&mending, mending.holders[i], &error))
            lt_buffer_add_text(&mended, mending.holders[i]);
        else
            add_stand_in(&mended, error.reason);
    }
    lt_buffer_add_text(&mended, mending.tail);
    lt_buffer_free(body);
    *body = mended;
    return true;
}
