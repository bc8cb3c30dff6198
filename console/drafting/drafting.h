/* What the operations on tasks' files share: a visit to the pool, and charts as gSOAP's structures. */
#ifndef LT_CONSOLE_DRAFTING_DRAFTING_H
#define LT_CONSOLE_DRAFTING_DRAFTING_H

#include "console/resources.h"
#include "console/workshop.h"
#include "workflow/chart/chart.h"

/* It lives as long as its exchange, in an arena of its own. */
struct lt_workshop_visit {
    struct lt_arena *arena;
    struct lt_stub_call *call;
    struct lt_workshop *workshop;
    struct lt_drafting drafting;
    const char *task;                                          /* or NULL */
    void *state;                                               /* the operation's */
    bool (*run)(struct lt_workshop_visit *visit);              /* on the pool; fails with the drafting's error */
    enum lt_move (*conclude)(struct lt_workshop_visit *visit); /* then on the exchange's loop, unless that failed */
    struct lt_work work;
};

/* workshop.c. NULL when too many are under way. */
struct lt_workshop_visit *lt_workshop_visit_new(struct lt_stub_call *call);

/* Returns LT_SUSPEND. */
enum lt_move lt_workshop_visit_start(struct lt_workshop_visit *visit);

/* Adds a copy of the draft, unless its path or its size is refused. */
bool lt_workshop_visit_add(struct lt_workshop_visit *visit, const struct management__Draft *draft);

/* charts.c. That of a task's text, in the error's arena. NULL where that is no YAML, or is past a limit. */
const struct lt_chart *lt_chart_of_draft(const struct lt_draft *draft, const struct lt_app *app,
                                         struct lt_error *error);

/* Takes NULL. */
struct management__Chart *lt_wire_chart(struct lt_arena *arena, const struct lt_chart *chart);

#endif
