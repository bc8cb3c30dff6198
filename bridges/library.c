#include "bridges/library.h"

#include <dlfcn.h>
#include <string.h>

bool lt_library_load(const char *file, const char *const *names, void *pointers, struct lt_error *error)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return lt_fail(error, LT_UNAVAILABLE, "install %s, which does not load: %s", file, dlerror());
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return lt_fail(error, LT_UNAVAILABLE, "%s lacks %s; build lather again", file, names[i]);
        void *place = (char *)pointers + i * sizeof function;
        if (memcmp(place, &function, sizeof function) != 0)
            memcpy(place, &function, sizeof function);
    }
    return true;
}
