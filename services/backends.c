#include "services/backend.h"

extern const struct lt_backend_kind lt_task_backend;

const struct lt_backend_kind *const lt_backend_kinds[] = {
    &lt_task_backend,
    NULL,
};
