#include "io/traffic.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/socket.h>

static atomic_int_fast64_t sent;

void lt_traffic_add(int64_t bytes)
{
    atomic_fetch_add_explicit(&sent, bytes, memory_order_relaxed);
}

void lt_traffic_add_connection(int socket)
{
    struct tcp_info figures = {0};
    socklen_t size = sizeof figures;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &figures, &size) == 0)
        lt_traffic_add((int64_t)(figures.tcpi_bytes_sent - figures.tcpi_bytes_retrans + figures.tcpi_notsent_bytes));
}

int64_t lt_traffic_sent(void)
{
    return sent;
}
