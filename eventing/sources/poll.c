/* Suppliers that are asked for a document every so often. */
#include <http_parser.h>

#include "client/http/status.h"
#include "eventing/sources/call.h"
#include "eventing/sources/document.h"
#include "eventing/sources/memory.h"

enum {
    LONGEST_TAG = 1024
};

/* It lives in its document's arena, which becomes the batch's. */
struct poll {
    struct lt_device *device;
    struct lt_http_call http;
    struct lt_work work;
    struct lt_polled_document document;
    int64_t sent_at;
};

static const struct lt_value *remembered(const struct lt_device *device, const char *name)
{
    return lt_record_get(lt_record_get(device->memory.value, "polled"), name);
}

/* A restart must not bring a daily document a second time. */
int64_t lt_device_first_poll(const struct lt_device *device)
{
    const struct lt_value *time = remembered(device, "time");
    int64_t passed = time ? lt_device_time(device) - time->integer : -1;
    return passed < 0 ? 0 : lt_device_now(device) + lt_plan_of(device)->check - passed;
}

/* Polls keep their rhythm, and those that were missed are not made up for. */
static void succeed(const struct poll *poll)
{
    struct lt_device *device = poll->device;
    int64_t every = lt_plan_of(device)->check;
    int64_t due = device->lease.check_at;
    device->lease.check_at = (poll->sent_at - due < every / 2 ? due : poll->sent_at) + every;
    device->failures = 0;
    lt_device_note_contact(device);
}

static void fail(const struct poll *poll, enum lt_device_answer answer, const char *reason)
{
    if (answer == LT_CALLED_OFF)
        return;
    lt_device_enter(poll->device, answer == LT_NO_ANSWER ? LT_DEVICE_DOWN : LT_DEVICE_REFUSED, reason);
    lt_device_back_off(poll->device);
}

static void remember(const struct poll *poll)
{
    struct lt_device *device = poll->device;
    const struct lt_polled_document *document = &poll->document;
    struct lt_arena *arena = document->arena;
    const char *tag = document->plan->only_changes ? lt_wire_get(&poll->http.outcome.reply, "ETag") : NULL;
    struct lt_value *polled = lt_record_new(arena);
    lt_record_add(arena, polled, "time",
                  document->items->list.count ? lt_value_long(arena, lt_device_time(device))
                                              : remembered(device, "time"));
    lt_record_add(arena, polled, "tag", tag && strlen(tag) <= LONGEST_TAG ? lt_value_string(arena, tag) : NULL);
    lt_record_add(arena, polled, "seen", lt_value_text(arena, LT_BYTES, document->seen));
    lt_memory_set(device, "polled", polled);
}

/* A feed that is empty for now looks the same in XML, so this is no failure, and is said once. */
static void check_split(const struct poll *poll)
{
    const struct lt_polled_document *document = &poll->document;
    if (document->fits_split)
        return;
    const char *complaint = lt_arena_format(
        document->arena,
        "split %s finds nothing in the document; its first name is a child of the root element, or a member",
        lt_quote(document->arena, lt_text_of(document->plan->split)));
    if (!lt_same(poll->device->health.error, complaint))
        lt_device_complain(poll->device, "%s", complaint);
}

static void read_document(struct lt_work *work)
{
    lt_polled_document_read(&LT_CONTAINER(work, struct poll, work)->document);
}

static void on_read(struct lt_work *work)
{
    struct poll *poll = LT_CONTAINER(work, struct poll, work);
    struct lt_device *device = poll->device;
    struct lt_polled_document *document = &poll->document;
    if (document->error.kind) {
        lt_error_locate(&document->error, "the document of %s", poll->http.origin);
        lt_device_count(device, &device->health.rejects, 1);
        fail(poll, LT_DECLINED, document->error.reason);
    } else {
        remember(poll);
        succeed(poll);
        check_split(poll);
    }
    lt_device_take_batch(device, document->arena, document->items);
    lt_device_finish(device);
}

static void on_reply(struct lt_http_call *http)
{
    struct poll *poll = LT_CONTAINER(http, struct poll, http);
    struct lt_device *device = poll->device;
    struct lt_polled_document *document = &poll->document;
    struct lt_wire *reply = &http->outcome.reply;
    device->http = NULL;
    if (lt_status_is_success(reply->status) && reply->body.size) {
        const char *type = lt_wire_get(reply, "Content-Type");
        document->charset = type ? lt_field_parameter(document->arena, type, "charset") : NULL;
        document->bytes = lt_buffer_finish(&reply->body, document->arena);
        poll->work = (struct lt_work){read_document, on_read, device->sources->setup.loop};
        lt_pool_submit(device->sources->setup.parsers, &poll->work);
        return;
    }
    if (lt_status_is_success(reply->status) || reply->status == HTTP_STATUS_NOT_MODIFIED) {
        succeed(poll);
    } else {
        if (reply->status)
            lt_status_explain(reply, http->origin, &http->outcome.error);
        fail(poll, lt_device_judge(&http->outcome), http->outcome.error.reason);
    }
    lt_buffer_free(&reply->body);
    lt_arena_free(document->arena);
    lt_device_finish(device);
}

void lt_device_poll(struct lt_device *device)
{
    const struct lt_device_plan *plan = lt_plan_of(device);
    const struct lt_value *tag = plan->only_changes ? remembered(device, "tag") : NULL;
    const struct lt_value *seen = remembered(device, "seen");
    struct lt_arena *arena = lt_arena_new();
    struct poll *poll = LT_NEW(arena, struct poll);
    struct lt_wire wire = {0};
    lt_wire_add(arena, &wire, "Accept", "application/xml, application/json, */*;q=0.1");
    if (tag)
        lt_wire_add(arena, &wire, "If-None-Match", lt_arena_string(arena, tag->text.data));
    poll->device = device;
    poll->sent_at = lt_device_now(device);
    poll->document = (struct lt_polled_document){arena, plan, device->sources->client.limits};
    poll->document.seen = seen ? lt_text_copy(arena, seen->text) : (struct lt_text){0};
    poll->http.request = lt_device_request(device, arena, &wire, plan->url);
    poll->http.request.method = "GET";
    poll->http.request.is_idempotent = true;
    poll->http.outcome.error.arena = arena;
    device->is_busy = device->is_interruptible = true;
    device->http = &poll->http;
    if (!lt_http_start(&poll->http, on_reply))
        on_reply(&poll->http);
}
