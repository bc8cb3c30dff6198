/* A reply or a fault as the store keeps it, which is in no version of SOAP: a list of the parts below. */
#include "base/pack.h"
#include "handlers/reliable/visit.h"
#include "message/once.h"

/* The store holds the parts in this order. */
enum part {
    KIND, /* of the error */
    ACTION,
    BLOCKS,
    CONTENT, /* the payload, or a fault's detail; nil for no message */

    /* Of a fault. */
    CODE,
    REASON,
    JOB,
    NAMES, /* two each for the two subcodes and the element */
    WHOLE = NAMES + 6,
    FAULT_PARTS,
};

static void add_text(struct lt_arena *arena, struct lt_value *list, struct lt_text text)
{
    lt_list_add(arena, list, text.data ? lt_value_text(arena, LT_BYTES, text) : NULL);
}

static void add_string(struct lt_arena *arena, struct lt_value *list, const char *string)
{
    add_text(arena, list, string ? lt_text_of(string) : (struct lt_text){0});
}

struct lt_text lt_reply_pack(struct lt_arena *arena, const struct lt_exchange *exchange)
{
    const struct lt_outbound *out = &exchange->out;
    const struct lt_fault *fault = &exchange->fault;
    const struct lt_error *error = &exchange->error;
    struct lt_value *list = lt_list_new(arena);
    lt_list_add(arena, list, lt_value_long(arena, error->kind));
    add_string(arena, list, error->kind ? fault->action : out->action);
    add_text(arena, list, lt_buffer_text(&out->blocks));
    if (!error->kind) {
        add_text(arena, list, out->is_empty ? (struct lt_text){0} : lt_buffer_text(&out->payload));
        return lt_pack(arena, list);
    }
    add_text(arena, list, fault->detail);
    const char *strings[] = {error->code,
                             error->reason,
                             fault->job,
                             fault->subcodes[0].ns,
                             fault->subcodes[0].local,
                             fault->subcodes[1].ns,
                             fault->subcodes[1].local,
                             fault->element.ns,
                             fault->element.local};
    for (size_t i = 0; i < LT_COUNT(strings); i++)
        add_string(arena, list, strings[i]);
    add_text(arena, list, fault->whole);
    return lt_pack(arena, list);
}

static struct lt_text text_at(const struct lt_value *list, size_t part)
{
    const struct lt_value *item = part < list->list.count ? list->list.items[part] : NULL;
    return item && item->kind == LT_BYTES ? item->text : (struct lt_text){0};
}

static struct lt_name name_at(const struct lt_value *list, size_t part)
{
    return (struct lt_name){text_at(list, part).data, text_at(list, part + 1).data};
}

enum lt_move lt_reply_restore(struct lt_exchange *exchange, struct lt_text packed)
{
    const struct lt_value *list = lt_unpack(exchange->arena, packed);
    if (!list || list->kind != LT_LIST || list->list.count <= CONTENT || list->list.items[KIND]->kind != LT_LONG)
        return lt_reply_is_lost(exchange);
    struct lt_outbound *out = &exchange->out;
    lt_buffer_add_text(&out->blocks, text_at(list, BLOCKS));
    if (list->list.count < FAULT_PARTS) {
        out->action = text_at(list, ACTION).data;
        out->is_empty = !text_at(list, CONTENT).data;
        lt_buffer_add_text(&out->payload, text_at(list, CONTENT));
        return LT_REPLY;
    }
    exchange->error = (struct lt_error){exchange->arena, lt_error_kind_of(list->list.items[KIND]->integer),
                                        text_at(list, CODE).data, text_at(list, REASON).data};
    exchange->fault = (struct lt_fault){{name_at(list, NAMES), name_at(list, NAMES + 2)},
                                        text_at(list, ACTION).data,
                                        text_at(list, CONTENT),
                                        name_at(list, NAMES + 4),
                                        text_at(list, JOB).data,
                                        .whole = text_at(list, WHOLE)};
    return LT_FAULT;
}
