/* A PCRE2 pattern that is sought in the body's text. PCRE2's limit on matching starts afresh at each place where a
 * search tries, and a run of characters counts as one. So it also calls us before each item, and we keep the total. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "eventing/match/dialect.h"

enum {
    DEEPEST_GROUP = 64,
    MOST_BACKTRACKING_POINTS = 100 * 1000,
    MOST_HEAP_KIB = 16 * 1024,
    ITEM_COST = 8,
    BYTES_PER_UNIT = 16, /* of what is only copied or compared */
};

struct regex {
    pcre2_code *code;
    const char *text;
    uint32_t item_cost;
    bool refers_back;
};

struct search {
    const struct regex *regex;
    struct lt_allowance *work;
    size_t position;
    size_t item_size;
};

static void free_code(void *code)
{
    pcre2_code_free(code);
}

static pcre2_code *compile_code(const char *text, struct lt_error *error)
{
    int problem;
    size_t offset;
    pcre2_compile_context *context = lt_allocated(pcre2_compile_context_create(NULL));
    pcre2_set_parens_nest_limit(context, DEEPEST_GROUP);
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                      &problem, &offset, context);
    pcre2_compile_context_free(context);
    if (code)
        return code;
    if (problem == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP) {
        lt_error_set(error, LT_LIMIT_EXCEEDED, "its groups are nested deeper than the limit of %d", DEEPEST_GROUP);
        return NULL;
    }
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(problem, message, sizeof message);
    bool is_limit = problem == PCRE2_ERROR_PATTERN_TOO_LARGE;
    lt_error_set(error, is_limit ? LT_LIMIT_EXCEEDED : LT_INVALID_INPUT, "at byte %zu: %s", offset + 1,
                 (char *)message);
    return NULL;
}

static void *compile(const struct lt_compilation *compilation)
{
    pcre2_code *code = compile_code(compilation->filter->text, compilation->error);
    if (!code)
        return NULL;
    lt_arena_on_free(compilation->arena, free_code, code);
    size_t frame_size;
    uint32_t look_behind;
    uint32_t last_reference;
    pcre2_pattern_info(code, PCRE2_INFO_FRAMESIZE, &frame_size);
    pcre2_pattern_info(code, PCRE2_INFO_MAXLOOKBEHIND, &look_behind);
    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &last_reference);
    struct regex *regex = LT_NEW(compilation->arena, struct regex);
    *regex = (struct regex){code, compilation->filter->text,
                            ITEM_COST + (uint32_t)(frame_size / BYTES_PER_UNIT / BYTES_PER_UNIT) + look_behind / 2,
                            last_reference > 0};
    return regex;
}

/* How often the item must match: an `a{1000}` that fails at its last `a` shows no movement. */
static size_t least_repeats(struct lt_text item)
{
    size_t most = 1;
    for (size_t i = 1; i < item.size; i++) {
        size_t count = item.data[i - 1] == '{' && lt_is_digit(item.data[i]) ? strtoul(item.data + i, NULL, 10) : 0;
        bool is_code_point = i >= 3 && item.data[i - 3] == '\\' && strchr("xo", item.data[i - 2]);
        most = count > most && count <= UINT16_MAX && !is_code_point ? count : most;
    }
    return most;
}

/* Nor does a reference to a group that fails at its last character. */
static size_t longest_capture(const pcre2_callout_block *block)
{
    size_t longest = 0;
    for (size_t i = 1; i < block->capture_top; i++) {
        const size_t *ends = &block->offset_vector[2 * i];
        longest = ends[1] > ends[0] && ends[1] - ends[0] > longest ? ends[1] - ends[0] : longest;
    }
    return longest + block->capture_top;
}

static int before_item(pcre2_callout_block *block, void *argument)
{
    struct search *search = argument;
    const struct regex *regex = search->regex;
    struct lt_text item = {regex->text + block->pattern_position, block->next_item_length};
    size_t passed = block->current_position > search->position ? block->current_position - search->position : 0;
    size_t ahead = item.size > 3 ? least_repeats(item) : 1;
    if (regex->refers_back && item.size > 1 && (item.data[0] == '\\' || item.data[0] == '('))
        ahead *= longest_capture(block);
    size_t rest = block->subject_length - block->current_position;
    ahead = ahead < rest ? ahead : rest;

    /* A class is a list that each character may be held against. */
    uint64_t cost = regex->item_cost + passed * (1 + search->item_size / BYTES_PER_UNIT) +
                    (ahead + 1) * (item.size / BYTES_PER_UNIT) + ahead;
    search->position = block->current_position;
    search->item_size = item.size;
    return lt_allowance_spend(search->work, cost) ? 0 : PCRE2_ERROR_CALLOUT;
}

static bool holds(void *compiled, struct lt_event_view *view, struct lt_allowance *work)
{
    struct search search = {compiled, work};
    struct lt_text text = lt_view_text(view);
    if (!lt_allowance_spend(work, text.size))
        return false;
    pcre2_match_context *context = lt_allocated(pcre2_match_context_create(NULL));
    pcre2_match_data *match = lt_allocated(pcre2_match_data_create(1, NULL));
    int64_t items = work->left / ITEM_COST;
    pcre2_set_match_limit(context, items < UINT32_MAX ? (uint32_t)items : UINT32_MAX);
    pcre2_set_depth_limit(context, MOST_BACKTRACKING_POINTS);
    pcre2_set_heap_limit(context, MOST_HEAP_KIB);
    pcre2_set_callout(context, before_item, &search);
    int result = pcre2_match(search.regex->code, (PCRE2_SPTR)text.data, text.size, 0, 0, match, context);
    pcre2_match_data_free(match);
    pcre2_match_context_free(context);
    if (result == PCRE2_ERROR_MATCHLIMIT || result == PCRE2_ERROR_DEPTHLIMIT || result == PCRE2_ERROR_HEAPLIMIT ||
        result == PCRE2_ERROR_NOMEMORY || result == PCRE2_ERROR_RECURSELOOP)
        lt_allowance_spend(work, UINT64_MAX);
    return result >= 0;
}

const struct lt_dialect lt_regex_dialect = {"regex", compile, holds};
