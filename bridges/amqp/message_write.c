/* Events and the outcomes of jobs as messages of AMQP. Text goes as a string, which to JMS is a TextMessage. */
#include "base/blob.h"
#include "base/json.h"
#include "bridges/amqp/route.h"
#include "workflow/jobs.h"

static pn_bytes_t bytes_of(struct lt_text text)
{
    return (pn_bytes_t){text.size, text.data};
}

static pn_msgid_t id_of(const char *text)
{
    return (pn_msgid_t){PN_STRING, .u.as_bytes = bytes_of(lt_text_of(text))};
}

static void put_property(pn_data_t *properties, const char *name, const char *text)
{
    if (!text)
        return;
    lt_proton.pn_data_put_string(properties, bytes_of(lt_text_of(name)));
    lt_proton.pn_data_put_string(properties, bytes_of(lt_text_of(text)));
}

/* NULL where the body names a blob. Its properties are an open map. */
static pn_message_t *new_message(struct lt_arena *arena, const char *id, const struct lt_value *body)
{
    bool is_text = body->kind == LT_XML || body->kind == LT_STRING;
    struct lt_text text = is_text || body->kind == LT_BYTES ? body->text : lt_json_text(arena, body);
    if (lt_text_without_blobs(arena, text).data != text.data)
        return NULL;
    pn_message_t *message = lt_allocated(lt_proton.pn_message());
    lt_proton.pn_message_set_durable(message, true);
    lt_proton.pn_message_set_id(message, id_of(id));
    lt_proton.pn_message_set_content_type(message, body->kind == LT_XML      ? "application/xml"
                                                   : body->kind == LT_STRING ? "text/plain"
                                                   : body->kind == LT_BYTES  ? "application/octet-stream"
                                                                             : "application/json");
    lt_proton.pn_message_set_inferred(message, body->kind == LT_BYTES);
    (body->kind == LT_BYTES ? lt_proton.pn_data_put_binary
                            : lt_proton.pn_data_put_string)(lt_proton.pn_message_body(message), bytes_of(text));
    lt_proton.pn_data_put_map(lt_proton.pn_message_properties(message));
    lt_proton.pn_data_enter(lt_proton.pn_message_properties(message));
    return message;
}

static bool is_property(const char *tag)
{
    return !lt_same(tag, "correlationId") && !lt_same(tag, "latherTopic") && !lt_same(tag, "latherId") &&
           !lt_same(tag, "latherPublisher");
}

pn_message_t *lt_amqp_of_event(struct lt_arena *arena, const struct lt_amqp_route *route, const struct lt_event *event)
{
    /* A restored store uses its offsets again, but not its times. */
    const char *sender = lt_arena_format(arena, "%s %ld", route->subscription, event->time);
    pn_message_t *message =
        new_message(arena, lt_event_message_id(arena, sender, event->offset), lt_event_body(arena, event));
    if (!message)
        return NULL;
    pn_data_t *properties = lt_proton.pn_message_properties(message);
    put_property(properties, "latherTopic", event->topic);
    put_property(properties, "latherId", event->id);
    put_property(properties, "latherPublisher", event->publisher);
    for (size_t i = 0; event->tags && i < event->tags->record.count; i++)
        if (is_property(event->tags->record.members[i].name))
            put_property(properties, event->tags->record.members[i].name,
                         event->tags->record.members[i].value->text.data);
    if (lt_record_string(event->tags, "correlationId"))
        lt_proton.pn_message_set_correlation_id(message, id_of(lt_record_string(event->tags, "correlationId")));
    lt_proton.pn_message_set_subject(message, event->action);
    lt_proton.pn_message_set_priority(message, (uint8_t)event->priority);
    lt_proton.pn_message_set_creation_time(message, event->occurred_at ? event->occurred_at : event->time);
    if (event->expires_at) {
        int64_t left = event->expires_at - lt_clock_now(route->porter.quay->app->environment.clock);
        lt_proton.pn_message_set_expiry_time(message, event->expires_at);
        lt_proton.pn_message_set_ttl(message, left < 1 ? 1 : left < UINT32_MAX ? (pn_millis_t)left : UINT32_MAX);
    }
    return message;
}

static const struct lt_value *fault_body(struct lt_arena *arena, const char *job, const char *code, const char *reason)
{
    struct lt_value *fault = lt_record_new(arena);
    struct lt_value *body = lt_record_new(arena);
    lt_record_add_string(arena, fault, "code", code);
    lt_record_add_string(arena, fault, "reason", reason);
    lt_record_add_string(arena, fault, "job", job);
    lt_record_add(arena, body, "fault", fault);
    return body;
}

pn_message_t *lt_amqp_of_job(struct lt_arena *arena, const struct lt_job_status *job, pn_message_t *request)
{
    const char *id = lt_arena_format(arena, "urn:uuid:%s", job->id);
    const char *code = job->state == LT_JOB_DONE ? NULL : lt_record_string(job->fault, "code");
    const struct lt_value *outputs = job->outputs ? job->outputs : &lt_empty_record;
    pn_message_t *message = new_message(
        arena, id,
        job->state == LT_JOB_DONE ? outputs : fault_body(arena, job->id, code, lt_record_string(job->fault, "reason")));
    if (!message) {
        code = "LimitExceeded";
        message = new_message(arena, id, fault_body(arena, job->id, code, "the outputs have an attachment on disk"));
    }
    pn_msgid_t correlation = lt_proton.pn_message_get_correlation_id(request);
    lt_proton.pn_message_set_correlation_id(message, correlation.type == PN_NULL ? lt_proton.pn_message_get_id(request)
                                                                                 : correlation);
    put_property(lt_proton.pn_message_properties(message), "latherJob", job->id);
    put_property(lt_proton.pn_message_properties(message), "latherFault", code);
    return message;
}
