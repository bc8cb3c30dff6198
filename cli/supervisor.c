#include "cli/supervisor.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"

/* Returns 0, or the number of an error. A name that starts with @ is in the abstract namespace. */
static int send_state(const char *name, const char *state)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path);
    if (length == sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, name, length);
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return errno;
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    int failure = sendto(descriptor, state, strlen(state), 0, (struct sockaddr *)&address, size) < 0 ? errno : 0;
    close(descriptor);
    return failure;
}

void lt_supervisor_tell_ready(void)
{
    const char *name = getenv("NOTIFY_SOCKET");
    int failure = name && *name ? send_state(name, "READY=1") : 0;
    if (failure)
        lt_log(LT_WARNING, "cannot tell NOTIFY_SOCKET that the server is ready: %s", strerror(failure));
}
