#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "cli/shell/shell.h"

enum {
    SIGNALLED = 128, /* and the signal's number make an exit status */
    NO_STATUS = -1,
};

static atomic_bool is_stopping;
static atomic_int exit_status = NO_STATUS;
static int alarm_bell = -1; /* ends a wait, whichever thread a signal comes to */

static void stop(void)
{
    is_stopping = true;
    eventfd_write(alarm_bell, 1);
}

void lt_shell_exit(int status)
{
    atomic_compare_exchange_strong(&exit_status, &(int){NO_STATUS}, status);
    stop();
}

static void on_signal(int number)
{
    int cause = errno;
    if (number == SIGINT)
        stop();
    else
        lt_shell_exit(SIGNALLED + number);
    errno = cause;
}

/* One that is ignored, as under nohup, stays so. */
void lt_shell_heed_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    alarm_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (size_t i = 0; i < LT_COUNT(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

bool lt_shell_is_stopping(void)
{
    return is_stopping;
}

enum lt_shell_outcome lt_shell_resume(void)
{
    bool was_stopping = atomic_exchange(&is_stopping, false);
    if (exit_status != NO_STATUS)
        return LT_SHELL_EXITING;
    return was_stopping ? LT_SHELL_INTERRUPTED : LT_SHELL_DONE;
}

int lt_shell_exit_status(int usual)
{
    return exit_status == NO_STATUS ? usual : exit_status;
}

bool lt_shell_await(int descriptor, short events, int64_t deadline)
{
    while (!is_stopping) {
        struct pollfd watched[] = {{descriptor, events}, {alarm_bell, POLLIN}};
        int64_t left = deadline - lt_steady_now();
        int count = poll(watched, LT_COUNT(watched), left < 0 ? 0 : left < INT_MAX ? (int)left : INT_MAX);
        if (watched[1].revents)
            eventfd_read(alarm_bell, &(eventfd_t){0});
        else if (watched[0].revents)
            return true;
        else if (count == 0 && left < INT_MAX)
            return false;
    }
    return false;
}
