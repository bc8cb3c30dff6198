/* What the files behind workflow/chart/chart.h share. */
#ifndef LT_WORKFLOW_CHART_PARTS_H
#define LT_WORKFLOW_CHART_PARTS_H

#include "workflow/chart/chart.h"

enum {
    LT_HEAD_HEIGHT = 44,
    LT_ROW_HEIGHT = 18,
    LT_TEXT_INSET = 12,

    /* Sizes of type. */
    LT_SMALL_TYPE = 10,
    LT_PORT_TYPE = 11,
    LT_LABEL_TYPE = 13,
};

/* lettering.c. No font is at hand, so widths are those of a wide sans-serif. */

int lt_lettering_width(const char *text, int size);

/* On one line, and with an ellipsis where it is wider than `room`. NULL stays NULL. */
const char *lt_lettering_fit(struct lt_arena *arena, const char *text, int size, int room);

/* The start of a value in YAML's flow style; NULL for one that is absent. */
const char *lt_lettering_of(struct lt_arena *arena, const struct lt_node *value);

/* The same, with what is written for anything sensitive in the field masked. `field` may be NULL. */
const char *lt_lettering_of_field(struct lt_arena *arena, const struct lt_node *value, const struct lt_field *field);

/* faces.c. Gives a node that has its kind, path and source its texts and ports. */
void lt_chart_describe(const struct lt_chart *chart, struct lt_chart_node *node, const struct lt_app *app);

/* sizes.c. Then gives it its size, and cuts its texts to fit. */
void lt_chart_size(struct lt_arena *arena, struct lt_chart_node *node);

/* layout.c */
void lt_chart_lay_out(struct lt_chart *chart, struct lt_chart_lane *steps);

/* wires.c */
void lt_chart_wire(struct lt_chart *chart);

#endif
