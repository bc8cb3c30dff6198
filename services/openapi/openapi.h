/* Describes an app's JSON routes in OpenAPI 3.1: those of its tasks, and of the contracts that it serves. */
#ifndef LT_SERVICES_OPENAPI_OPENAPI_H
#define LT_SERVICES_OPENAPI_OPENAPI_H

#include "workflow/app.h"

struct lt_openapi_subject {
    const struct lt_app *app;
    const char *root;                 /* the server's URL */
    const struct lt_policy *of_tasks; /* these two are of the JSON routes, and may be NULL */
    const struct lt_policy *of_jobs;
};

/* Any thread may call it. */
void lt_openapi_write(struct lt_buffer *out, const struct lt_openapi_subject *subject);

#endif
