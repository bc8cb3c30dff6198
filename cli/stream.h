/* What the subcommands of `lather stream` share. */
#ifndef LT_CLI_STREAM_H
#define LT_CLI_STREAM_H

#include "cli/command.h"
#include "streams/client/client.h"

/* Each takes a stream that has begun, and closes it unless the server is away. It prints its own failures. */
enum lt_exit lt_send_rows(const struct lt_invocation *invocation, struct lt_stream_client *client);
enum lt_exit lt_receive_rows(const struct lt_invocation *invocation, struct lt_stream_client *client, int64_t count);

#endif
