/* What Duktape asks of us. */
#ifndef LT_COMPONENTS_JAVASCRIPT_HOOKS_H
#define LT_COMPONENTS_JAVASCRIPT_HOOKS_H

#include <stdbool.h>

/* Does not return if the call whose script runs on this thread has been cancelled. */
void lt_javascript_stop_if_cancelled(void);

/* The same. A heap that must outlive its script, as the shell's does, is stopped by errors that no script can catch
 * for as long as this is true. */
bool lt_javascript_is_to_stop(void);

/* What answers that on this thread. */
void lt_javascript_stop_when(bool (*is_to_stop)(void));

/* From 0 up to 1. */
double lt_javascript_random(void);

#endif
