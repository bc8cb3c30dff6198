/* /console/: the files of console/web, which the build puts into the program (web.cmake). */
#ifndef LT_CONSOLE_FILES_H
#define LT_CONSOLE_FILES_H

#include "message/exchange.h"

#define LT_CONSOLE_PATH "/console"

/* For that path and those below it. It takes no `self`. */
enum lt_move lt_serve_console(void *self, struct lt_exchange *exchange);

#endif
