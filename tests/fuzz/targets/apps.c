/* A whole app, through the checker. */
#include "base/config/files.h"
#include "container/load.h"
#include "tests/fuzz/messages.h"

static struct lt_value *files_of(struct lt_text input)
{
    struct lt_value *files = lt_record_new(fuzz_arena);
    lt_record_add(fuzz_arena, files, "lather.yaml", lt_value_text(fuzz_arena, LT_BYTES, LT_TEXT("name: test")));
    while (input.size) {
        struct lt_text content = lt_text_split(&input, '\f');
        const char *path = lt_path_within(fuzz_arena, lt_text_copy(fuzz_arena, lt_text_split(&content, '\n')).data);
        if (path && lt_is_utf8(lt_text_of(path)))
            lt_record_set(fuzz_arena, files, path,
                          lt_value_text(fuzz_arena, LT_BYTES, lt_text_copy(fuzz_arena, content)));
    }
    return files;
}

/* Files, each with its path as its first line. They are read as a deployed version's are, so nothing is fetched. */
static void run_app(struct lt_text input)
{
    fuzz_files = files_of(input);
    struct lt_loading loading = {fuzz_arena, fuzz_folder, .home = fuzz_folder, .drafts = fuzz_files};
    lt_app_load(&loading);
    bool has_failed = false;
    for (size_t i = 0; i < loading.mistake_count; i++) {
        const struct lt_mistake *mistake = &loading.mistakes[i];
        fuzz_check_reason(mistake->message);
        REQUIRE(mistake->place.file && mistake->place.line >= 1 && mistake->place.column >= 1);
        has_failed |= !mistake->is_warning;
    }
    REQUIRE(has_failed == !loading.app);
    if (!loading.app)
        return;
    if (loading.app->contract)
        fuzz_check_examples(loading.app->contract, true);
    lt_app_free(loading.app, NULL);
}

const struct fuzz_target fuzz_apps = {(const struct fuzz_parser[]){{'a', run_app}, {0}}};
