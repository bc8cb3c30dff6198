#include "workflow/step.h"

#include "base/buffer.h"

enum {
    LONGEST_LABEL = 60
};

static const struct lt_step_kind *const kinds[] = {
    &lt_call_step, &lt_set_step,   &lt_if_step,    &lt_while_step, &lt_for_each_step, &lt_fork_step,    &lt_try_step,
    &lt_fail_step, &lt_sleep_step, &lt_write_step, &lt_read_step,  &lt_take_step,     &lt_publish_step, &lt_wait_step,
};

struct lt_step *lt_step_add(struct lt_reading *reading, struct lt_step *parent, const struct lt_step_kind *kind,
                            const char *suffix)
{
    struct lt_step *step = LT_NEW(reading->arena, struct lt_step);
    *step = (struct lt_step){kind, reading->task, parent->place};
    step->path = lt_arena_format(reading->arena, "%s%s", parent->path, suffix);
    *LT_PUSH(reading->arena, parent->children, parent->child_count) = step;
    return step;
}

/* The kind of step whose list of steps goes under `key`, or NULL. */
static const char *owner_of_block(const char *key)
{
    if (lt_same(key, "then") || lt_same(key, "else"))
        return "`if`";
    if (lt_same(key, "catch") || lt_same(key, "finally"))
        return "`try`";
    return lt_same(key, "do") ? "`while` or `for_each`" : NULL;
}

static const struct lt_step_kind *find_kind(struct lt_reader *reader, const struct lt_node *node)
{
    for (size_t i = 0; node->kind == LT_NODE_MAPPING && i < node->count; i++)
        for (size_t j = 0; j < LT_COUNT(kinds); j++)
            if (lt_text_is(node->children[i]->key->text, kinds[j]->name))
                return kinds[j];
    bool has_keys = node->kind == LT_NODE_MAPPING && node->count;
    struct lt_nearest nearest = {.wanted = has_keys ? node->children[0]->key->text.data : ""};
    if (owner_of_block(nearest.wanted)) {
        lt_mistake(reader, node->place, "`%s` is no step of its own: remove the dash, and line it up with its %s",
                   nearest.wanted, owner_of_block(nearest.wanted));
        return NULL;
    }
    struct lt_buffer names = {0};
    for (size_t i = 0; i < LT_COUNT(kinds); i++) {
        lt_nearest_offer(&nearest, kinds[i]->name);
        lt_buffer_format(&names, "%s%s", i ? ", " : "", kinds[i]->name);
    }
    lt_mistake(reader, node->place, "expected a step, which has one of the keys %s%s", lt_buffer_string(&names),
               lt_nearest_hint(reader->arena, &nearest));
    lt_buffer_free(&names);
    return NULL;
}

const struct lt_step_kind *lt_step_kind_read(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_step_kind *kind = find_kind(reader, node);
    if (kind)
        lt_read_keys(reader, node,
                     lt_arena_format(reader->arena, "%s %s%stimeout description", kind->name,
                                     kind->keys ? kind->keys : "", kind->keys ? " " : ""));
    return kind;
}

static const char *label_of(struct lt_arena *arena, const struct lt_node *head)
{
    struct lt_buffer label = {0};
    lt_buffer_add_text(&label, head->key->text);
    for (size_t i = 0; lt_text_is(head->key->text, "set") && head->kind == LT_NODE_MAPPING && i < head->count; i++)
        lt_buffer_format(&label, "%s%s", i ? ", " : " ", head->children[i]->key->text.data);
    if (lt_text_is(head->key->text, "wait") && lt_node_get(head, "topic"))
        head = lt_node_get(head, "topic");
    struct lt_text text = head->kind == LT_NODE_SCALAR ? lt_text_trim(head->text) : LT_TEXT("");
    if (text.size) {
        lt_buffer_add_byte(&label, ' ');
        if (lt_buffer_add_printable(&label, text, LONGEST_LABEL) < text.size)
            lt_buffer_add_string(&label, "...");
    }
    return lt_buffer_finish(&label, arena).data;
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *block, size_t index)
{
    struct lt_arena *arena = reading->arena;
    const struct lt_step_kind *kind = lt_step_kind_read(reading->reader, node);
    if (!kind)
        return;
    struct lt_step *step = lt_step_add(reading, block, kind, lt_arena_format(arena, "[%zu]", index));
    step->place = node->place;
    step->label = label_of(arena, lt_node_get(node, kind->name));
    step->timeout = lt_read_duration(reading->reader, lt_node_get(node, "timeout"), 0);
    kind->read(reading, node, step);
}

void lt_steps_read(struct lt_reading *reading, const struct lt_node *list, struct lt_step *block)
{
    if (!lt_read_sequence(reading->reader, list))
        return;
    bool is_reported = reading->flow.is_dead;
    for (size_t i = 0; i < list->count; i++) {
        if (reading->flow.is_dead && !is_reported) {
            lt_mistake(reading->reader, list->children[i]->place,
                       "this step is unreachable: every path before it fails, or loops without end");
            is_reported = true;
        }
        read_step(reading, list->children[i], block, i);
    }
}

struct lt_step *lt_block_read(struct lt_reading *reading, const struct lt_node *node, const char *key,
                              struct lt_step *parent)
{
    struct lt_step *block = lt_step_add(reading, parent, &lt_block_step, lt_arena_format(reading->arena, ".%s", key));
    lt_steps_read(reading, lt_node_get(node, key), block);
    return block;
}

void lt_loop_rehearse(struct lt_reading *reading, const struct lt_node *node, const struct lt_field *item)
{
    if (reading->is_rehearsal)
        return;
    size_t mistake_count = reading->reader->mistake_count;
    struct lt_reading rehearsal = *reading;
    rehearsal.is_rehearsal = true;
    rehearsal.flow = lt_name_flow_copy(reading->arena, &reading->flow);
    rehearsal.made_count = rehearsal.use_count = 0;
    if (item)
        lt_name_flow_declare(reading->arena, &rehearsal.flow, *item, false);
    lt_steps_read(&rehearsal, lt_node_get(node, "do"), &(struct lt_step){.path = ""});
    reading->reader->mistake_count = mistake_count;
    lt_reading_allow_made(&rehearsal, &reading->flow, 0);
}

void lt_step_read_as(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step, const char *fallback,
                     const struct lt_type *type)
{
    const struct lt_node *as = lt_node_get(node, "as");
    step->makes = as ? lt_read_identifier(reading->reader, as) : fallback;
    if (step->makes)
        lt_reading_make(reading, (struct lt_made_name){step->makes, (as ? as : node)->place}, type, false);
}

const char *lt_step_name(struct lt_arena *arena, const struct lt_step *step)
{
    if (!step->label)
        return lt_arena_format(arena, "task %s", step->task->name);
    return lt_arena_format(arena, "step \"%s\" (%s, line %d)", step->label, step->task->name, step->place.line);
}
