#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/unit/support.h"

static const char *folder;
static int drafts_seen;
static mode_t draft_mode;

static mode_t mode_of(const char *name)
{
    struct stat status = {0};
    stat(lt_path_join(test_arena, folder, name), &status);
    return status.st_mode & ALLPERMS;
}

/* The signal comes from the test's own write(), so any call is safe here. */
static void look_at_draft(int number)
{
    (void)number;
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (lt_text_starts_with(lt_text_of(entry->d_name), ".draft-")) {
            draft_mode = mode_of(entry->d_name);
            drafts_seen++;
        }
    }
    if (entries)
        closedir(entries);
}

TEST(the_draft_of_a_private_file_is_private_while_it_is_written)
{
    umask(0022);
    folder = test_folder();
    const char *path = lt_path_join(test_arena, folder, "key");
    assert_true(lt_key_file_create(path, LT_TEXT("old"), &test_error));
    assert_int_equal(mode_of("key"), 0600);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = look_at_draft}, NULL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    bool is_replaced = lt_file_replace(path, LT_TEXT("new"), &test_error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(is_replaced);
    assert_int_equal(drafts_seen, 1);
    assert_int_equal(draft_mode, 0600);

    struct lt_text content;
    assert_true(lt_file_read(test_arena, path, 100, &content, &test_error));
    assert_string_equal(content.data, "old");
}

TEST(a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask)
{
    umask(0022);
    folder = test_folder();
    const char *path = lt_path_join(test_arena, folder, "script");
    assert_true(lt_file_replace(path, LT_TEXT("first"), &test_error));
    assert_int_equal(mode_of("script"), 0644);
    chmod(path, 0775);
    assert_true(lt_file_replace(path, LT_TEXT("second"), &test_error));
    assert_int_equal(mode_of("script"), 0775);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_draft_of_a_private_file_is_private_while_it_is_written),
        CASE(a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
