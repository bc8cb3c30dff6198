#include "services/backend.h"

extern const struct lt_backend_kind lt_gsoap_backend;
extern const struct lt_backend_kind lt_proxy_backend;
extern const struct lt_backend_kind lt_task_backend;
extern const struct lt_backend_kind lt_mock_backend;

const struct lt_backend_kind *const lt_backend_kinds[] = {
    &lt_task_backend, &lt_mock_backend, &lt_proxy_backend, &lt_gsoap_backend, NULL,
};
