/* uv_spawn() would copy the server's page tables, and leave open the descriptors of libraries. posix_spawn() could not
 * arm the lifeline, which takes the program's id, until the program runs. */
#include "io/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 127
};

/* sigaction() refuses glibc's own two signals, which this process may have been started with ignored. In the kernel's
 * structure, which differs between machines, all zero is the default. */
static void reset_signals(void)
{
    static const uint64_t usual[8] = {0};
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, usual, NULL, (size_t)NSIG / 8);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static bool arm(int socket, pid_t group)
{
    return fcntl(socket, F_SETOWN, -group) == 0 && fcntl(socket, F_SETSIG, SIGKILL) == 0 &&
           fcntl(socket, F_SETFL, O_ASYNC) == 0;
}

void lt_lifeline_disarm(const int lifeline[static 2])
{
    fcntl(lifeline[0], F_SETFL, 0);
    fcntl(lifeline[1], F_SETFL, 0);
}

/* Runs in the child, in its parent's memory, and so makes only system calls. If the parent has died by now, the child's
 * copies of the lifeline are the last, and closing them ends it. Returns an errno. */
static int become_program(const struct lt_spawning *spawning)
{
    pid_t group = setsid();
    if (group < 0 || !arm(spawning->lifeline[0], group) || !arm(spawning->lifeline[1], group) ||
        chdir(spawning->program->folder) != 0)
        return errno;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        if (dup2(spawning->streams[i], i) < 0 || fcntl(i, F_SETFD, 0) != 0)
            return errno;
    closefrom(STDERR_FILENO + 1);
    reset_signals();
    execve(spawning->path, spawning->program->arguments, spawning->program->environment);
    return errno;
}

int lt_spawn(const struct lt_spawning *spawning, pid_t *id)
{
    /* None of our handlers may run in the child. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    volatile int failure = 0;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        failure = become_program(spawning);
        _exit(CANNOT_RUN);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (child < 0)
        failure = errno;
    else if (failure)
        waitpid(child, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *id = child;
    return failure;
}
