/* The line on stderr that says what a long command is doing. It appears half a second after the first call that sets
 * it, and only on a terminal whose foreground the command is in. A thread of its own draws it, so the command may
 * block. Any thread may set it, at little cost. Each `doing` is a literal.
 *
 * End it before printing anything but by lt_say(). */
#ifndef LT_CLI_PROGRESS_H
#define LT_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* With only the time that has passed. */
void lt_progress_show(const char *doing);

/* `total` is 0 where it is unknown. */
void lt_progress_count(const char *doing, int64_t done, int64_t total);
void lt_progress_bytes(const char *doing, int64_t done, int64_t total);

/* With the size of a file that is growing. */
void lt_progress_follow(const char *doing, const char *path);

/* With the bytes of the HTTP calls that start from now on, which go one at a time. */
void lt_progress_call(const char *doing);

/* Whether results that are printed meanwhile stay clear of the line: those in a pipe may still reach the terminal. */
bool lt_progress_suits_results(void);

/* Between these two the terminal is the caller's, who calls nothing else of this module. */
void lt_progress_pause(void);
void lt_progress_resume(void);

/* Wipes the line. Only the command's own thread calls it, when no other sets the line any more. */
void lt_progress_end(void);

#endif
