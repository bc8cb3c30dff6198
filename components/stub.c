/* The kind `stub`: a component that is not yet written, and answers every call with its `sample`. */
#include "base/config/types.h"
#include "base/convert.h"
#include "components/kinds.h"

static void read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    lt_warning(reader, lt_node_get(node, "kind")->place, "%s is a stub, which only answers with its sample",
               component->name);
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    const struct lt_node *sample = lt_node_get(node, "sample");
    const struct lt_value **outputs = method->settings = LT_NEW(reader->arena, const struct lt_value *);
    method->outputs = method->outputs ? method->outputs : lt_type_builtin(LT_TYPE_ANY);
    *outputs = lt_read_mapping(reader, sample) ? lt_read_literal(reader, sample, method->outputs) : &lt_empty_record;
    struct lt_error error = {.arena = reader->arena};
    struct lt_conversion conversion = {reader->arena, &error, reader->environment->limits, LT_FROM_CALLER};
    if (!lt_convert(&conversion, method->outputs, *outputs, &(struct lt_path){.name = "sample"}, outputs))
        lt_mistake(reader, (sample ? sample : node)->place, "%s", error.reason);
}

static void start(struct lt_call *call)
{
    call->outputs = *(const struct lt_value **)call->method->settings;
    lt_call_finish(call);
}

const struct lt_component_kind lt_stub_kind = {
    .name = "stub",
    .method_keys = "sample",
    .instances = 1000,
    .read = read_component,
    .read_method = read_method,
    .start = start,
};
