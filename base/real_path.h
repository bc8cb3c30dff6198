/* Where a path leads. It asks the file system, so no loop calls it. */
#ifndef LT_BASE_REAL_PATH_H
#define LT_BASE_REAL_PATH_H

#include "base/arena.h"

/* From the root and without links, in `arena`; or NULL, with the cause in errno. */
char *lt_real_path(struct lt_arena *arena, const char *path);

#endif
