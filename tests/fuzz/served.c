#include "tests/fuzz/served.h"

#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <openssl/ssl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "container/server.h"

#define APP_FOLDER FUZZ_SOURCE_FOLDER "/tests/fuzz/app/"

static struct lt_arena *arena;
static struct lt_server *server;

static void tell_kernel(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    REQUIRE(file >= 0 && lt_file_write_all(file, lt_text_of(text)));
    close(file);
}

static void leave_the_machine(void)
{
    const char *user = lt_arena_format(fuzz_arena, "0 %u 1", geteuid());
    const char *group = lt_arena_format(fuzz_arena, "0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS) != 0)
        fuzz_fail("the server runs only in namespaces of its own, which this machine refuses: %m");
    tell_kernel("/proc/self/setgroups", "deny");
    tell_kernel("/proc/self/uid_map", user);
    tell_kernel("/proc/self/gid_map", group);
    int any = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(ioctl(any, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
    close(any);
}

static void copy_app(void)
{
    struct lt_error error = {arena};
    glob_t found = {0};
    glob(APP_FOLDER "*.yaml", 0, NULL, &found);
    glob(APP_FOLDER "*/*.yaml", GLOB_APPEND, NULL, &found);
    REQUIRE(lt_folder_create(lt_path_join(arena, fuzz_folder, "tasks"), 0700, &error) &&
            lt_folder_create(lt_path_join(arena, fuzz_folder, "components"), 0700, &error));
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct lt_text text;
        REQUIRE(fuzz_read_own_file(arena, found.gl_pathv[i], &text, &error) &&
                lt_file_create(lt_path_join(arena, fuzz_folder, found.gl_pathv[i] + strlen(APP_FOLDER)), text, &error));
    }
    globfree(&found);
}

static void start(void)
{
    arena = lt_arena_new();
    struct lt_error error = {arena};
    REQUIRE(mount("tmpfs", fuzz_folder, "tmpfs", MS_NOEXEC, "size=256m") == 0);
    copy_app();
    struct lt_server_options options = {fuzz_folder, lt_path_join(arena, fuzz_folder, "data"), .keeps_to_folder = true};
    const char *listen = lt_arena_format(arena, "127.0.0.1:%d,soap.tcp://127.0.0.1:%d", FUZZ_HTTP_PORT, FUZZ_TCP_PORT);
    struct lt_loading *loading = LT_NEW(arena, struct lt_loading);
    *loading = (struct lt_loading){arena, fuzz_folder};
    lt_app_load(loading);

    /* Its threads inherit the mask, and so leave libFuzzer's signals to this one. */
    sigset_t signals;
    sigset_t earlier;
    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, &earlier);
    if (!lt_loading_check(loading, &error) || !lt_entrances_read(listen, listen, &options.entrances, &error) ||
        !(server = lt_server_start(&options, loading, &error)))
        fuzz_fail("the server does not start: %s", error.reason);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static void check_journal(const char *name)
{
    struct lt_error error = {arena};
    struct lt_text lines = {0};
    fuzz_read_own_file(arena, lt_arena_format(arena, "%s/data/%s", fuzz_folder, name), &lines, &error);
    while (lines.size) {
        struct lt_text line = lt_text_split(&lines, '\n');
        if (!lt_json_read(arena, line, &lt_default_limits, &error))
            fuzz_fail("%s has a line that is no JSON: %s: %.*s", name, error.reason, (int)line.size, line.data);
    }
}

static void stop(void)
{
    lt_server_stop(server);
    check_journal(LT_MESSAGE_LOG_FILE);
    check_journal(LT_AUDIT_FILE);
    REQUIRE(umount(fuzz_folder) == 0);
    lt_arena_free(arena);
}

void fuzz_serve(void)
{
    leave_the_machine();
    signal(SIGPIPE, SIG_IGN);
    fuzz_wall_in_server();
    start();
    /* So that OpenSSL cleans up after the server has stopped. */
    OPENSSL_init_ssl(0, NULL);
    atexit(stop);
}

void fuzz_serve_afresh(void)
{
    stop();
    start();
}
