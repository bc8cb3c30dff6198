/* How many bytes this process has written to the sockets that it dialled. Any thread may use it. */
#ifndef LT_IO_TRAFFIC_H
#define LT_IO_TRAFFIC_H

#include <stdint.h>

void lt_traffic_add(int64_t bytes);

/* Adds all that a TCP socket has been given. Call it just before closing that. */
void lt_traffic_add_connection(int socket);

int64_t lt_traffic_sent(void);

#endif
