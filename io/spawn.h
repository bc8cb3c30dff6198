/* Starts a program in a session of its own, tied to this process by a lifeline: a pair of sockets that only this
 * process holds. While that is armed, closing either makes the kernel send SIGKILL to the other's owner, which is the
 * program's group. That holds however this process dies, and unlike PR_SET_PDEATHSIG it reaches the program's own
 * children. The caller owns every descriptor, and reaps the program. */
#ifndef LT_IO_SPAWN_H
#define LT_IO_SPAWN_H

#include <sys/types.h>

#include "io/program.h"

struct lt_spawning {
    const struct lt_program *program;
    const char *path;    /* from lt_program_find() */
    const int *streams;  /* the three that become its standard ones */
    const int *lifeline; /* the two sockets */
};

/* Returns an errno, or 0. The lifeline is armed before the program's first instruction. */
int lt_spawn(const struct lt_spawning *spawning, pid_t *id);
void lt_lifeline_disarm(const int lifeline[static 2]);

#endif
