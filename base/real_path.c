#include "base/real_path.h"

#include <stdlib.h>

char *lt_real_path(struct lt_arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    char *copy = lt_arena_string(arena, real);
    free(real);
    return copy;
}
