/* Prints an example request for each operation of a contract. */
#include <stdio.h>

#include "base/json.h"
#include "cli/wsdl.h"
#include "contract/example.h"
#include "contract/messages.h"

static const struct lt_value *example_of(struct lt_arena *arena, const struct lt_contract_operation *operation,
                                         struct lt_error *error)
{
    struct lt_outbound out = {0};
    struct lt_buffer whole = {0};
    const struct lt_value *input = NULL;
    if (operation->obstacle)
        lt_error_set(error, LT_INVALID_INPUT, "it %s", operation->obstacle);
    else
        input = lt_message_example(arena, &operation->request, error);
    bool is_made =
        input && lt_message_encode(&out, &operation->request, operation->soap, input, &lt_default_limits, error);
    lt_envelope_write(&whole, operation->soap, lt_buffer_finish(&out.blocks, arena),
                      lt_buffer_finish(&out.payload, arena));
    struct lt_value *line = lt_record_new(arena);
    lt_record_add_string(arena, line, "name", operation->name);
    lt_record_add_string(arena, line, "binding", operation->binding);
    lt_record_add_string(arena, line, "action", operation->action);
    lt_record_add(arena, line, "input", input);
    lt_record_add(arena, line, "envelope", lt_value_text(arena, LT_STRING, lt_buffer_finish(&whole, arena)));
    return is_made ? line : NULL;
}

bool lt_print_examples(const struct lt_contract *contract, const char *name)
{
    bool are_made = true;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (name && !lt_same(name, operation->name))
            continue;
        struct lt_error error = {.arena = lt_arena_new()};
        const struct lt_value *line = example_of(error.arena, operation, &error);
        struct lt_buffer out = {0};
        if (line) {
            lt_json_write(&out, line);
            puts(lt_buffer_string(&out));
        } else {
            lt_say(lt_arena_format(error.arena, "%s: %s", operation->name, error.reason));
        }
        are_made &= line != NULL;
        lt_buffer_free(&out);
        lt_arena_free(error.arena);
    }
    return are_made;
}
