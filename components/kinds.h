/* The kinds of component that an app can use. Adding one is a new file and a new row. */
#ifndef LT_COMPONENTS_KINDS_H
#define LT_COMPONENTS_KINDS_H

#include "workflow/component.h"

extern const struct lt_component_kind lt_exec_kind;
extern const struct lt_component_kind lt_sql_kind;
extern const struct lt_component_kind lt_template_kind;
extern const struct lt_component_kind lt_javascript_kind;
extern const struct lt_component_kind lt_xslt_kind;
extern const struct lt_component_kind lt_native_kind;
extern const struct lt_component_kind lt_http_kind;
extern const struct lt_component_kind lt_soap_kind;
extern const struct lt_component_kind lt_smtp_kind;
extern const struct lt_component_kind lt_worker_kind;
extern const struct lt_component_kind lt_sign_kind;
extern const struct lt_component_kind lt_stub_kind;

/* Ends with NULL. */
extern const struct lt_component_kind *const lt_component_kinds[];

#endif
