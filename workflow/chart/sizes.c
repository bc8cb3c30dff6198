/* How large a node is, and how much of its texts it has room for. */
#include "workflow/chart/parts.h"

enum {
    NARROWEST = 240,
    WIDEST = 400,
    GRID = 20,
    SPACE_BETWEEN_TEXTS = 8,
    SPACE_BELOW_ROWS = 8,
};

/* Cuts its texts to the widest node, and returns the room that they then need. */
static int fit_texts(struct lt_arena *arena, const char **first, const char **second, int size)
{
    int room = WIDEST - 2 * LT_TEXT_INSET;
    *first = lt_lettering_fit(arena, *first, size, *second ? room / 2 : room);
    int taken = lt_lettering_width(*first, size) + (*second ? SPACE_BETWEEN_TEXTS : 0);
    *second = lt_lettering_fit(arena, *second, size, room - taken);
    return taken + lt_lettering_width(*second, size);
}

static void widen(struct lt_chart_node *node, int room)
{
    while (node->box.width < WIDEST && node->box.width < room + 2 * LT_TEXT_INSET)
        node->box.width += GRID;
}

void lt_chart_size(struct lt_arena *arena, struct lt_chart_node *node)
{
    node->box.width = NARROWEST;
    node->box.height = LT_HEAD_HEIGHT + node->rows * LT_ROW_HEIGHT + (node->rows ? SPACE_BELOW_ROWS : 0);
    node->label = node->title;
    /* One size more allows for bold type, and for capitals. */
    widen(node, fit_texts(arena, &node->label, &(const char *){NULL}, LT_LABEL_TYPE + 1));
    widen(node, fit_texts(arena, &(const char *){node->kind}, &node->detail, LT_SMALL_TYPE + 1));
    for (size_t i = 0; i < node->input_count; i++)
        widen(node, fit_texts(arena, &node->inputs[i].label, &node->inputs[i].note, LT_PORT_TYPE));
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i].note = node->outputs[i].type;
        widen(node, fit_texts(arena, &node->outputs[i].label, &node->outputs[i].note, LT_PORT_TYPE));
    }
}
