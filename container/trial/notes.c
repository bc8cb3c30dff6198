/* What a handler changed or found, told by looking at the exchange after each move. So no handler knows of trials. */

#include "container/trial/trial.h"
#include "io/keys.h"

enum {
    MOST_NAMES = 16, /* in one note */
    LARGEST_BLOCKS = 64 * 1024,
};

struct noting {
    struct lt_sightings *seen;
    struct lt_arena *arena;
    struct lt_recorded_move *move;
};

static void add_note(const struct noting *noting, const char *label, const char *text)
{
    *LT_PUSH(noting->arena, noting->move->notes, noting->move->note_count) =
        lt_arena_format(noting->arena, "%s: %s", label, text);
}

/* Takes NULL, which is no news: a service may free its input. */
static void note(const struct noting *noting, const char *label, const char *text)
{
    if (!text || lt_same(lt_record_string(noting->seen->facts, label), text))
        return;
    lt_record_set(noting->arena, noting->seen->facts, label, lt_value_string(noting->arena, text));
    add_note(noting, label, text);
}

static void note_count(const struct noting *noting, const char *label, size_t count, const char *unit)
{
    if (count)
        note(noting, label, lt_arena_format(noting->arena, "%zu %s%s", count, unit, count == 1 ? "" : "s"));
}

static void add_name(struct lt_buffer *names, size_t index, const char *name)
{
    if (index <= MOST_NAMES)
        lt_buffer_format(names, "%s%s", index ? ", " : "", index < MOST_NAMES ? name : "...");
}

static const char *finish_names(const struct noting *noting, struct lt_buffer *names)
{
    return names->size ? lt_buffer_finish(names, noting->arena).data : NULL;
}

/* Takes NULL. */
static const char *joined(const struct noting *noting, const struct lt_value *list)
{
    struct lt_buffer names = {0};
    for (size_t i = 0; list && i < list->list.count; i++)
        add_name(&names, i, list->list.items[i]->text.data);
    return finish_names(noting, &names);
}

static void note_request(const struct noting *noting, const struct lt_exchange *exchange)
{
    const struct lt_inbound *in = &exchange->in;
    const xmlNode *payload = in->envelope.payload;
    struct lt_buffer blocks = {0};
    for (size_t i = 0; i < in->envelope.block_count; i++)
        add_name(&blocks, i, lt_xml_local(in->envelope.blocks[i].element));
    note(noting, "media type", in->media_type);
    note(noting, "SOAP", exchange->soap ? exchange->soap->name : NULL);
    note(noting, in->is_action_binding ? "action by WS-Addressing" : "action", in->action);
    note(noting, "header blocks", finish_names(noting, &blocks));
    note(noting, "body", payload ? lt_name_text(noting->arena, lt_xml_name(payload)) : NULL);
    note(noting, "context", lt_record_string(exchange->context, "id"));
    note(noting, "trace", exchange->traceparent);
}

static void note_caller(const struct noting *noting, const struct lt_exchange *exchange)
{
    const struct lt_caller *caller = &exchange->caller;
    const X509 *signer = exchange->credentials.signer;
    /* A name that was not accepted may be a password in the wrong field. */
    note(noting, "UsernameToken",
         !exchange->credentials.user      ? NULL
         : exchange->credentials.password ? "with a password"
                                          : "with a digest");
    note(noting, "signed by", signer ? lt_certificate_subject(noting->arena, signer) : NULL);
    note(noting, "caller", caller->name ? caller->name : caller->rights ? "a stranger" : NULL);
    note(noting, "groups", joined(noting, caller->groups));
    note(noting, "rights asked for", joined(noting, caller->deeds));
}

static void note_work(const struct noting *noting, const struct lt_exchange *exchange)
{
    size_t count = 0;
    for (const struct lt_operation *next = exchange->unit ? exchange->unit->first : NULL; next; next = next->next)
        count++;
    if (count || lt_record_get(noting->seen->facts, "to commit"))
        note(noting, "to commit",
             count ? lt_arena_format(noting->arena, "%zu operation%s", count, count == 1 ? "" : "s") : "nothing more");
    note(noting, "takes effect",
         exchange->once.is_repeat     ? "no more, as it is a repeat"
         : exchange->once.is_promised ? "exactly once"
                                      : NULL);
    note(noting, "job", exchange->caller.job ? exchange->caller.job : exchange->fault.job);
    if (exchange->error.kind)
        note(noting, "fault", lt_arena_format(noting->arena, "%s, %s", exchange->error.code, exchange->error.reason));
}

static void note_added_blocks(const struct noting *noting, const struct lt_exchange *exchange)
{
    struct lt_text blocks = lt_buffer_text(&exchange->out.blocks);
    struct lt_text added =
        lt_text_from(blocks, noting->seen->blocks_size <= blocks.size ? noting->seen->blocks_size : 0);
    noting->seen->blocks_size = blocks.size;
    if (!added.size)
        return;
    struct lt_error error = {lt_arena_new()};
    const xmlNode *root = NULL;
    if (added.size <= LARGEST_BLOCKS) {
        const char *header =
            lt_arena_format(error.arena, "<Header xmlns:soap='urn:soap'>%.*s</Header>", (int)added.size, added.data);
        root = lt_xml_parse_into(error.arena, &(struct lt_xml_source){lt_text_of(header), NULL, &lt_default_limits},
                                 &error);
    }
    struct lt_buffer names = {0};
    size_t count = 0;
    for (const xmlNode *block = lt_xml_element_from(root ? root->children : NULL); block;
         block = lt_xml_element_from(block->next))
        add_name(&names, count++, lt_xml_local(block));
    add_note(noting, "added header blocks",
             count ? finish_names(noting, &names) : lt_arena_format(noting->arena, "%zu bytes", added.size));
    lt_arena_free(error.arena);
}

static void note_reply(const struct noting *noting, const struct lt_exchange *exchange)
{
    const struct lt_outbound *out = &exchange->out;
    struct lt_buffer fields = {0};
    for (size_t i = noting->seen->field_count; i < out->wire.field_count; i++)
        add_name(&fields, i - noting->seen->field_count, out->wire.fields[i].name);
    noting->seen->field_count = out->wire.field_count;
    note(noting, "reply's action", exchange->error.kind ? NULL : out->action);
    note_count(noting, "reply's body", out->payload.size, "byte");
    note(noting, "reply", out->is_empty ? "none on this connection" : out->is_sealed ? "secured" : NULL);
    note_added_blocks(noting, exchange);
    note_count(noting, "written", out->wire.body.size, "byte");
    note(noting, "content type", out->content_type);
    note(noting, "added HTTP fields", finish_names(noting, &fields));
    note(noting, "status", out->wire.status ? lt_arena_format(noting->arena, "%d", out->wire.status) : NULL);
}

void lt_note_changes(struct lt_sightings *seen, const struct lt_exchange *exchange, struct lt_recorded_move *move)
{
    struct noting noting = {seen, seen->arena, move};
    seen->facts = seen->facts ? seen->facts : lt_record_new(seen->arena);
    note_request(&noting, exchange);
    note_caller(&noting, exchange);
    note_work(&noting, exchange);
    note_reply(&noting, exchange);
}
