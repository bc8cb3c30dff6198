/* Preloaded into a server, it fails writes to the store while the file $FAIL_WRITE_WHILE exists, as a full disk does,
 * and syncs while $FAIL_SYNC_WHILE does. A sync that finds the file $STALL_NEXT_SYNC renames it to $STALLED_WHILE, and
 * returns only when that is gone. The file $DISK_SIZES says how many MiB the disk has, and how many are free. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(const char *variable, int error)
{
    const char *flag = getenv(variable);
    if (!flag || access(flag, F_OK) != 0)
        return false;
    errno = error;
    return true;
}

static int synchronise(long call, int file)
{
    const char *wish = getenv("STALL_NEXT_SYNC");
    const char *stalled = getenv("STALLED_WHILE");
    if (wish && stalled && rename(wish, stalled) == 0)
        while (access(stalled, F_OK) == 0)
            usleep(1000);
    return fails("FAIL_SYNC_WHILE", EIO) ? -1 : (int)syscall(call, file);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones. */
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    return fails("FAIL_WRITE_WHILE", ENOSPC) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file)
{
    return synchronise(SYS_fsync, file);
}

int fdatasync(int file)
{
    return synchronise(SYS_fdatasync, file);
}

int fstatvfs(int file, struct statvfs *disk)
{
    (void)file;
    const char *path = getenv("DISK_SIZES");
    FILE *sizes = path ? fopen(path, "re") : NULL;
    char line[64] = "100 50";
    if (sizes) {
        (void)!fgets(line, sizeof line, sizes);
        fclose(sizes);
    }
    char *rest;
    *disk = (struct statvfs){.f_frsize = 1 << 20, .f_blocks = strtoul(line, &rest, 10)};
    disk->f_bavail = strtoul(rest, NULL, 10);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
