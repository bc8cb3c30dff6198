#include "components/worker/offer.h"

#include "base/pack.h"

const char *lt_work_space(struct lt_arena *arena, const char *component)
{
    return lt_arena_format(arena, LT_PRIVATE_SPACE "workers/%s", component);
}

const char *lt_offer_queue(struct lt_arena *arena, const struct lt_offer *offer)
{
    struct lt_text label = lt_text_of(offer->label);
    return offer->place ? lt_arena_format(arena, LT_LABEL_MARK "%s", offer->place)
                        : lt_text_copy(arena, lt_text_split(&label, '.')).data;
}

const struct lt_value *lt_offer_fields(struct lt_arena *arena, const struct lt_offer *offer)
{
    struct lt_value *rest = lt_record_new(arena);
    lt_record_add(arena, rest, "expires_at", lt_value_long(arena, offer->expires_at));
    lt_record_add(arena, rest, "label", lt_value_string(arena, offer->label));
    lt_record_add(arena, rest, "version", lt_value_string(arena, offer->version));
    lt_record_add_string(arena, rest, "place", offer->place);
    lt_record_add(arena, rest, "attempt", lt_value_long(arena, offer->attempt));
    lt_trace_add_to_record(arena, rest, offer->trace);
    lt_record_add(arena, rest, "lease", lt_value_long(arena, offer->lease));
    lt_record_add(arena, rest, "at_most_once", lt_value_boolean(offer->is_at_most_once));
    lt_record_add(arena, rest, "taken", lt_value_boolean(offer->was_taken));
    lt_record_add_string(arena, rest, "worker", offer->worker);
    lt_record_add(arena, rest, "inputs", offer->inputs);
    lt_record_add(arena, rest, "outputs", offer->outputs);
    lt_record_add(arena, rest, "fault", offer->fault);
    lt_record_add(arena, rest, "effect", lt_value_long(arena, offer->effect));
    struct lt_value *fields = lt_list_new(arena);
    lt_list_add(arena, fields, lt_value_string(arena, offer->key));
    lt_list_add(arena, fields, lt_value_text(arena, LT_BYTES, lt_pack(arena, rest)));
    return fields;
}

struct lt_offer lt_offer_read(struct lt_arena *arena, const struct lt_value *fields)
{
    const struct lt_value *rest = lt_unpack(arena, fields->list.items[1]->text);
    return (struct lt_offer){
        .key = fields->list.items[0]->text.data,
        .expires_at = lt_record_get(rest, "expires_at")->integer,
        .label = lt_record_string(rest, "label"),
        .version = lt_record_string(rest, "version"),
        .place = lt_record_string(rest, "place"),
        .attempt = lt_record_get(rest, "attempt")->integer,
        .trace = lt_trace_of_record(arena, rest),
        .lease = lt_record_get(rest, "lease")->integer,
        .is_at_most_once = lt_record_get(rest, "at_most_once")->boolean,
        .was_taken = lt_record_get(rest, "taken")->boolean,
        .worker = lt_record_string(rest, "worker"),
        .inputs = lt_record_get(rest, "inputs"),
        .outputs = lt_record_get(rest, "outputs"),
        .fault = lt_record_get(rest, "fault"),
        .effect = (enum lt_effect)lt_record_get(rest, "effect")->integer,
    };
}

void lt_offer_fail(struct lt_arena *arena, struct lt_offer *offer, const char *code, const char *reason,
                   enum lt_effect effect)
{
    struct lt_value *fault = lt_record_new(arena);
    lt_record_add(arena, fault, "code", lt_value_string(arena, code));
    lt_record_add(arena, fault, "reason", lt_value_string(arena, reason));
    offer->inputs = NULL;
    offer->fault = fault;
    offer->effect = effect;
}

struct lt_tuple_write *lt_offer_write(struct lt_space *space, struct lt_unit *unit, const struct lt_offer *offer,
                                      int64_t priority, struct lt_error *error)
{
    struct lt_arena *arena = unit->arena;
    struct lt_new_tuple tuple = {offer->inputs ? lt_work_space(arena, lt_offer_queue(arena, offer)) : LT_ANSWER_SPACE,
                                 lt_offer_fields(arena, offer), priority};
    struct lt_tuple_write *write = lt_space_write(space, unit, &tuple, error);
    if (write) {
        write->tuple.name = lt_arena_string(arena, offer->key);
        write->tuple.expires_at = offer->expires_at;
    }
    return write;
}

struct lt_named_tuple *lt_offer_reach(struct lt_unit *unit, enum lt_operation_kind kind, const char *key)
{
    struct lt_named_tuple *named = LT_ADD(unit, kind, struct lt_named_tuple);
    named->name = lt_arena_string(unit->arena, key);
    return named;
}
