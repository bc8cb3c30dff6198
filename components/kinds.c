#include "components/kinds.h"

const struct lt_component_kind *const lt_component_kinds[] = {
    &lt_exec_kind, &lt_sql_kind,  &lt_template_kind, &lt_javascript_kind, &lt_xslt_kind, &lt_native_kind,
    &lt_http_kind, &lt_soap_kind, &lt_smtp_kind,     &lt_worker_kind,     &lt_sign_kind, &lt_stub_kind,
    NULL,
};
