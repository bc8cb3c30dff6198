#include "container/admission.h"

#include "base/form.h"
#include "base/quantity.h"

enum {
    MOST_UNCOUNTED = 16 * 1024 /* of one connection's requests, against limits.buffered */
};

static int64_t counted(const struct lt_admission *admission)
{
    return admission->held > MOST_UNCOUNTED ? admission->held : 0;
}

/* Returns what the server holds now, or 0 where this connection has no part in that. */
static int64_t count(struct lt_admission *admission, int64_t change)
{
    int64_t before = counted(admission);
    admission->held += change;
    change = counted(admission) - before;
    return change ? atomic_fetch_add(&admission->setup->occupancy->buffered, change) + change : 0;
}

bool lt_admission_hold(struct lt_admission *admission, struct lt_exchange *exchange, int64_t *held, size_t size)
{
    int64_t limit = admission->setup->limits->buffered;
    int64_t all = count(admission, (int64_t)size);
    *held += (int64_t)size;
    if (all <= limit || all == *held)
        return true;
    exchange->out.wire.status = 503;
    return lt_fail(&exchange->error, LT_UNAVAILABLE,
                   "the requests under way fill limits.buffered, %s, so this was not accepted; try again later",
                   lt_size_text(exchange->arena, limit));
}

void lt_admission_let_go(struct lt_admission *admission, int64_t *held)
{
    count(admission, -*held);
    *held = 0;
}

bool lt_admission_check_size(const struct lt_admission *admission, struct lt_exchange *exchange, uint64_t size)
{
    int64_t limit = admission->setup->limits->envelope;
    if (size <= (uint64_t)limit)
        return true;
    exchange->out.wire.status = 413;
    return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "the message is larger than limits.envelope, %s",
                   lt_size_text(exchange->arena, limit));
}

bool lt_admission_add_body(struct lt_admission *admission, struct lt_exchange *exchange, int64_t *held,
                           struct lt_text bytes)
{
    struct lt_buffer *body = &exchange->in.wire.body;
    if (!lt_admission_check_size(admission, exchange, body->size + bytes.size) ||
        !lt_admission_hold(admission, exchange, held, bytes.size))
        return false;
    lt_buffer_add_text(body, bytes);
    return true;
}

/* A proxy's client sends the whole URL (RFC 9112 §3.2.2). */
void lt_target_read(const struct lt_listener_setup *setup, struct lt_arena *arena, struct lt_wire *wire,
                    const char *target)
{
    const char *authority = target[0] == '/' ? NULL : strstr(target, "://");
    if (authority)
        target = authority + 3 + strcspn(authority + 3, "/?");
    struct lt_text path = {target, strcspn(target, "?")};
    wire->query = target[path.size] ? target + path.size + 1 : NULL;
    if (path.size > 1 && lt_text_ends_with(path, "/") &&
        !(setup->keeps_slash && setup->keeps_slash(setup->router, path)))
        path.size--;
    struct lt_text decoded = lt_percent_decode(arena, path, false);
    /* A NUL would hide the rest of the path. */
    wire->path = !path.size ? "/" : strlen(decoded.data) < decoded.size ? lt_text_copy(arena, path).data : decoded.data;
}
