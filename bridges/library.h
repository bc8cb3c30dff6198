/* A broker's library, loaded when it is first needed, so that it costs other servers no memory. */
#ifndef LT_BRIDGES_LIBRARY_H
#define LT_BRIDGES_LIBRARY_H

#include "base/error.h"

/* For a list of functions: the members of a structure that has a pointer to each, and their names. */
#define LT_FUNCTION_POINTER(name) __typeof__(name) *(name);
#define LT_FUNCTION_NAME(name) #name,

/* Fills `pointers`, which is such a structure. `names` ends with NULL. The library is never unloaded, and its
 * threads may outlive a reload, so a second call writes nothing. */
bool lt_library_load(const char *file, const char *const *names, void *pointers, struct lt_error *error);

#endif
