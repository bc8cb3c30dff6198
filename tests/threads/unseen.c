/* Part of the build with ThreadSanitizer, which learns here what it cannot see in libc and libuv. */
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ARGUMENTS = 6,
    BELLS = 4096,
};

typedef long system_call(long number, ...);

static system_call *libc_syscall(void)
{
    static _Atomic(system_call *) known;
    system_call *found = atomic_load_explicit(&known, memory_order_relaxed);
    if (!found) {
        found = (system_call *)dlsym(RTLD_NEXT, "syscall");
        atomic_store_explicit(&known, found, memory_order_relaxed);
    }
    return found;
}

/* A signal's handler must not be the first to ask. */
__attribute__((constructor)) static void find_syscall(void)
{
    libc_syscall();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* libuv closes by this. Unseen, a socket's last read would race with the end of the next file that has its number. */
__attribute__((visibility("default"))) long syscall(long number, ...)
{
    long words[MOST_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_close)
        return close((int)words[0]);
    return libc_syscall()(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* The tests have it take no order from descriptors (io_sync=0), but a loop relies on that of its doorbell. */
static char bells[BELLS];

int eventfd_write(int bell, eventfd_t value)
{
    __tsan_release(&bells[(unsigned)bell % BELLS]);
    return syscall(SYS_write, bell, &value, sizeof value) < 0 ? -1 : 0;
}

int eventfd_read(int bell, eventfd_t *value)
{
    if (syscall(SYS_read, bell, value, sizeof *value) < 0)
        return -1;
    __tsan_acquire(&bells[(unsigned)bell % BELLS]);
    return 0;
}

/* gcc 12's sanitizer knows sem_post(), and every way to wait but this. */
int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    __typeof__(sem_clockwait) *wait = (__typeof__(sem_clockwait) *)dlsym(RTLD_NEXT, "sem_clockwait");
    int result = wait(semaphore, clock, deadline);
    if (result == 0)
        __tsan_acquire(semaphore);
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
