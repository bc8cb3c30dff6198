#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "base/json.h"

enum {
    MEMORY_OF_ANY_INPUT = 32 << 20,
    MEMORY_OF_A_BYTE = 1024,
    LONGEST_SHOWN = 4096,
};

/* gcc has no header for these. */
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *memory, size_t size),
                                              void (*freed)(const volatile void *memory));
size_t __sanitizer_get_allocated_size(const volatile void *memory);
int __sanitizer_get_ownership(const volatile void *memory);

struct lt_arena *fuzz_arena;
struct lt_error fuzz_error;
const struct lt_value *fuzz_files;
struct lt_arena *fuzz_lasting_arena;
struct lt_limits fuzz_limits;
struct lt_environment fuzz_environment;
const char *fuzz_folder;

static const char *seed_folder;
static uint64_t cutting;
static _Thread_local int64_t memory_held;
static _Thread_local int64_t most_memory_held;

static void note_allocated(const volatile void *memory, size_t size)
{
    (void)memory;
    memory_held += (int64_t)size;
    if (memory_held > most_memory_held)
        most_memory_held = memory_held;
}

static void note_freed(const volatile void *memory)
{
    if (__sanitizer_get_ownership(memory))
        memory_held -= (int64_t)__sanitizer_get_allocated_size(memory);
}

static int64_t read_fixed_clock(const struct lt_clock *clock)
{
    (void)clock;
    return INT64_C(1710072000000);
}

static const char *manifest_path(void)
{
    return lt_path_join(fuzz_lasting_arena, fuzz_folder, "lather.yaml");
}

static void remove_folder(void)
{
    unlink(manifest_path());
    rmdir(fuzz_folder);
}

static void start_process(void)
{
    static const struct lt_clock clock = {read_fixed_clock};
    struct lt_arena *arena = fuzz_lasting_arena = lt_arena_new();
    lt_xml_start_up();
    seed_folder = getenv("FUZZ_SOW");

    fuzz_limits = lt_default_limits;
    fuzz_limits.envelope = fuzz_limits.attachment = fuzz_limits.job_memory = fuzz_limits.output = 256 * 1024;
    fuzz_limits.event = fuzz_limits.fragments = fuzz_limits.fragments_per_caller = 16 * 1024;
    fuzz_limits.head = 1024;
    fuzz_limits.nodes = 10 * 1000;
    fuzz_limits.nesting = 64;
    fuzz_limits.attachments = fuzz_limits.connections = 8;
    struct lt_value *namespaces = lt_record_new(arena);
    lt_record_add_string(arena, namespaces, "p", "urn:p");
    lt_record_add_string(arena, namespaces, "o", "urn:orders");
    lt_record_add_string(arena, namespaces, "x", "urn:shop");
    lt_record_add_string(arena, namespaces, "s12", "http://www.w3.org/2003/05/soap-envelope");
    fuzz_environment = (struct lt_environment){&clock, &fuzz_limits, namespaces};

    const char *temporary = getenv("TMPDIR");
    fuzz_folder = mkdtemp(lt_arena_format(arena, "%s/lather-fuzz-XXXXXX", temporary ? temporary : "/tmp"));
    REQUIRE(fuzz_folder && lt_file_create(manifest_path(), LT_TEXT(""), &(struct lt_error){arena}));
    atexit(remove_folder);
    __sanitizer_install_malloc_and_free_hooks(note_allocated, note_freed);
}

static void begin_input(void)
{
    fuzz_arena = lt_arena_new();
    fuzz_error = (struct lt_error){fuzz_arena};
    fuzz_files = NULL;
}

void fuzz_start(const struct fuzz_target *target)
{
    if (!fuzz_lasting_arena)
        start_process();
    begin_input();
    if (target->start)
        target->start();
    lt_arena_free(fuzz_arena);
}

void fuzz_run(const struct fuzz_target *target, struct lt_text input)
{
    const struct fuzz_parser *parser = target->parsers;
    while (parser->letter && !(input.size && input.data[0] == parser->letter))
        parser++;
    if (!parser->letter)
        return;
    begin_input();
    memory_held = most_memory_held = 0;
    cutting = input.size;
    parser->run(lt_text_from(input, 1));
    lt_arena_free(fuzz_arena);
    fuzz_error = (struct lt_error){0};
    if (most_memory_held > MEMORY_OF_ANY_INPUT + MEMORY_OF_A_BYTE * (int64_t)input.size)
        fuzz_fail("%zu bytes of input took %ld bytes of memory", input.size, most_memory_held);
}

void fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("BROKEN PROMISE: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n  last error: %s\n", fuzz_error.reason ? fuzz_error.reason : "none");
    abort();
}

static const char *shown(struct lt_text text)
{
    struct lt_buffer out = {0};
    lt_buffer_add_printable(&out, text, LONGEST_SHOWN);
    return lt_buffer_finish(&out, fuzz_arena).data;
}

void fuzz_require_same(struct lt_text left, struct lt_text right, const char *file, int line)
{
    if (!lt_text_equal(left, right))
        fuzz_fail("%s:%d: these differ:\n  %s\n  %s", file, line, shown(left), shown(right));
}

static const char *value_shown(const struct lt_value *value)
{
    if (!value)
        return "nothing";
    return lt_arena_format(fuzz_arena, "%s %s", lt_kind_name(value->kind), shown(lt_json_text(fuzz_arena, value)));
}

void fuzz_require_identical(const struct lt_value *left, const struct lt_value *right, const char *file, int line)
{
    if (left != right && !(left && right && lt_value_identical(left, right)))
        fuzz_fail("%s:%d: these differ:\n  %s\n  %s", file, line, value_shown(left), value_shown(right));
}

void fuzz_check_reason(const char *reason)
{
    if (!reason || !*reason || !lt_is_utf8(lt_text_of(reason)))
        fuzz_fail("a reason is empty, or is not UTF-8: %s", shown(lt_text_of(reason ? reason : "")));
}

bool fuzz_accepts(bool is_accepted)
{
    if (!is_accepted) {
        REQUIRE(fuzz_error.kind != LT_NO_ERROR && fuzz_error.kind != LT_INTERNAL);
        fuzz_check_reason(fuzz_error.reason);
    }
    lt_error_clear(&fuzz_error);
    return is_accepted;
}

static struct lt_text exact_copy(struct lt_text text)
{
    return (struct lt_text){memcpy(lt_arena_allocate(fuzz_arena, text.size), text.data, text.size), text.size};
}

struct lt_text fuzz_part(struct lt_text *input)
{
    return exact_copy(lt_text_split(input, '\f'));
}

const char *fuzz_string(struct lt_text *input)
{
    return lt_text_copy(fuzz_arena, lt_text_split(input, '\f')).data;
}

struct lt_text fuzz_piece(struct lt_text *rest)
{
    static const size_t sizes[] = {1, 1, 1, 2, 3, 5, 17, 100};
    cutting = cutting * 6364136223846793005U + 1442695040888963407U;
    size_t size = sizes[(cutting >> 32) % LT_COUNT(sizes)];
    struct lt_text piece = exact_copy((struct lt_text){rest->data, size < rest->size ? size : rest->size});
    *rest = lt_text_from(*rest, piece.size);
    return piece;
}

xmlNode *fuzz_xml(struct lt_text bytes)
{
    xmlNode *root = lt_xml_parse_into(fuzz_arena, &(struct lt_xml_source){bytes, NULL, &fuzz_limits}, &fuzz_error);
    fuzz_accepts(root);
    return root;
}

const struct lt_value *fuzz_json(struct lt_text json)
{
    const struct lt_value *value = lt_json_read(fuzz_arena, json, &fuzz_limits, &fuzz_error);
    fuzz_accepts(value);
    return value;
}

void fuzz_sow(const char *before, struct lt_text bytes)
{
    if (!seed_folder)
        return;
    struct lt_buffer out = {0};
    lt_buffer_add_string(&out, before);
    lt_buffer_add_text(&out, bytes);
    struct lt_text seed = lt_buffer_finish(&out, fuzz_arena);
    lt_file_create(lt_path_join(fuzz_arena, seed_folder, lt_digest(fuzz_arena, seed)), seed,
                   &(struct lt_error){fuzz_arena});
}
