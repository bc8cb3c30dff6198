/* A whole server in this process, which serves tests/fuzz/app. The process moves into namespaces of its own, where the
 * only network is loopback and fuzz_folder is a tmpfs. An internal error, or one in the log, is a broken promise.
 * With $FUZZ_VERBOSE the log is shown. */
#ifndef LT_TESTS_FUZZ_SERVED_H
#define LT_TESTS_FUZZ_SERVED_H

#include "tests/fuzz/fuzz.h"

enum fuzz_port {
    FUZZ_HTTP_PORT = 8080,
    FUZZ_TCP_PORT = 8081,
};

/* The process must have no other thread yet. */
void fuzz_serve(void);

/* Stops the server, checks the logs that it wrote, and starts another with an empty store. */
void fuzz_serve_afresh(void);

#endif
