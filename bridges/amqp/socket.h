/* The bytes of a line: its socket, and TLS. A failure sets the line's error, unless the porter has been dismissed. */
#ifndef LT_BRIDGES_AMQP_SOCKET_H
#define LT_BRIDGES_AMQP_SOCKET_H

#include "bridges/amqp/route.h"

enum {
    LT_TIME_TO_ANSWER = 10 * 1000 /* milliseconds for the broker to take a connection, and to attach a link */
};

bool lt_socket_open(struct lt_amqp_line *line);
void lt_socket_close(struct lt_amqp_line *line);

/* Passes on as much of what Proton has to say as the socket takes. The rest waits in the line's `output`. */
bool lt_socket_write(struct lt_amqp_line *line);

/* Gives Proton some of what has come. */
bool lt_socket_read(struct lt_amqp_line *line);

#endif
