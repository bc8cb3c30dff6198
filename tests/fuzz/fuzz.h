/* What the fuzzing targets share. An input's first byte chooses one of its target's parsers, and form feeds cut the
 * rest into that parser's parts. A broken promise aborts the process. */
#ifndef LT_TESTS_FUZZ_FUZZ_H
#define LT_TESTS_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "base/expression/expression.h"
#include "base/xml.h"

struct fuzz_parser {
    char letter; /* seeds.py and the findings name it, so it keeps its meaning */
    void (*run)(struct lt_text input);
};

struct fuzz_target {
    const struct fuzz_parser *parsers; /* ends with a zeroed one */
    void (*start)(void);               /* or NULL */
};

/* These last for one input. */
extern struct lt_arena *fuzz_arena;
extern struct lt_error fuzz_error;
extern const struct lt_value *fuzz_files; /* a record of paths and bytes: all that can be read below fuzz_folder */

/* These last as long as the process. The limits are low enough for a small input to reach. */
extern struct lt_arena *fuzz_lasting_arena;
extern struct lt_limits fuzz_limits;
extern struct lt_environment fuzz_environment;
extern const char *fuzz_folder; /* temporary, with an empty lather.yaml */

void fuzz_start(const struct fuzz_target *target);

/* Also fails where the input takes memory out of proportion to its size. */
void fuzz_run(const struct fuzz_target *target, struct lt_text input);

_Noreturn void fuzz_fail(const char *format, ...) LT_PRINTF(1, 2);

/* Tells the reason of the last error too. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail("%s:%d: %s", __FILE__, __LINE__, #condition))

#define REQUIRE_SAME(left, right) fuzz_require_same(left, right, __FILE__, __LINE__)
#define REQUIRE_IDENTICAL(left, right) fuzz_require_identical(left, right, __FILE__, __LINE__)
void fuzz_require_same(struct lt_text left, struct lt_text right, const char *file, int line);
void fuzz_require_identical(const struct lt_value *left, const struct lt_value *right, const char *file, int line);

/* Returns `is_accepted`. A refusal must have left a reason that is fit to show in fuzz_error, which is then cleared. */
bool fuzz_accepts(bool is_accepted);
void fuzz_check_reason(const char *reason);

/* Takes the input's next part. No byte follows the first one's result, so a sanitizer sees any read past it. */
struct lt_text fuzz_part(struct lt_text *input);
const char *fuzz_string(struct lt_text *input);

/* Takes the next few bytes, likewise. The same input is always cut in the same way. */
struct lt_text fuzz_piece(struct lt_text *rest);

/* The root of a document, or NULL where fuzz_accepts() its refusal. */
xmlNode *fuzz_xml(struct lt_text bytes);

const struct lt_value *fuzz_json(struct lt_text json);

/* Offers what one of our writers made as a seed: it is saved where $FUZZ_SOW names a folder. `before` has the letter
 * of a parser of the running target, and any parts that precede the bytes. */
void fuzz_sow(const char *before, struct lt_text bytes);

/* walls.c. Reads a file of the project's, as nothing else can. */
bool fuzz_read_own_file(struct lt_arena *arena, const char *path, struct lt_text *content, struct lt_error *error);

/* walls.c. For the rest of the process fuzz_folder is read as it is, no app has a component that reaches outside, no
 * draft is saved, and an internal error or one in the log is a broken promise. */
void fuzz_wall_in_server(void);

#endif
