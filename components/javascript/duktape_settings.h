/* Read before Duktape's source. Debian's library is built without these hooks, so its scripts cannot be stopped. */
#ifndef LT_COMPONENTS_JAVASCRIPT_DUKTAPE_SETTINGS_H
#define LT_COMPONENTS_JAVASCRIPT_DUKTAPE_SETTINGS_H

#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#include "components/javascript/hooks.h"

/* `ctr` is the executor's count of instructions until it asks again. Its default of 256 K is too many where each one
 * walks a string of megabytes. */
#define DUK_USE_INTERRUPT_COUNTER
#define DUK_USE_EXEC_TIMEOUT_CHECK(heap_data) (ctr = 256, lt_javascript_is_to_stop())

/* Built-in functions run no bytecode. A regular expression that backtracks asks for room on the stack, a search or a
 * sort of strings compares memory, and a walk through a sparse array allocates. */
#define DUK_USE_NATIVE_STACK_CHECK() lt_javascript_is_to_stop()
#undef DUK_MEMCMP
#define DUK_MEMCMP(left, right, size) (lt_javascript_stop_if_cancelled(), memcmp(left, right, size))

/* A call that takes its caller's place would leave an error without that caller's line. */
#undef DUK_USE_TAILCALL

/* Its own generator has its state in the heap, which is the same at the start of every call. */
#define DUK_USE_GET_RANDOM_DOUBLE(heap_data) lt_javascript_random()

#endif
