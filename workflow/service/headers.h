/* An app's `headers`: tasks that process header blocks, on every SOAP route and before the Body is served. */
#ifndef LT_WORKFLOW_SERVICE_HEADERS_H
#define LT_WORKFLOW_SERVICE_HEADERS_H

#include "message/exchange.h"
#include "workflow/jobs.h"

/* After the tasks, into the reader's arena. NULL where `node` names none, or is NULL. */
const struct lt_header_tasks *lt_header_tasks_read(struct lt_reader *reader, const struct lt_node *node,
                                                   const struct lt_app *app);

/* Gives a request the app's, before the chain runs, and holds the app for as long as the exchange lives. */
void lt_header_tasks_lend(struct lt_app *app, struct lt_exchange *exchange);

struct lt_handler lt_header_tasks_handler(struct lt_jobs *jobs);

#endif
