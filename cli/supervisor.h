/* Talks to a service manager that has set $NOTIFY_SOCKET, by the protocol of sd_notify(3). */
#ifndef LT_CLI_SUPERVISOR_H
#define LT_CLI_SUPERVISOR_H

/* Does nothing without such a manager, and logs a failure. */
void lt_supervisor_tell_ready(void);

#endif
