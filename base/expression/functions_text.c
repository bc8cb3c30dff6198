#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#include "base/blob.h"
#include "base/buffer.h"
#include "base/expression/functions.h"
#include "base/unicode.h"

enum variant {
    UPPER,
    LOWER,
    PREFIX,
    SUFFIX,
};

static locale_t unicode;

/* Where the system lacks C.UTF-8, only ASCII changes case. */
static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        unicode = lt_allocated(newlocale(LC_CTYPE_MASK, "C", (locale_t)0));
}

static const struct lt_value *copy_string(struct lt_arena *arena, struct lt_text text)
{
    return lt_value_text(arena, LT_STRING, lt_text_copy(arena, text));
}

static bool give_buffer(struct lt_expression_call *call, struct lt_buffer *buffer)
{
    return lt_call_give(call, lt_value_text(call->arena, LT_STRING, lt_buffer_finish(buffer, call->arena)));
}

static bool run_change_case(struct lt_expression_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode);
    wint_t (*change)(wint_t, locale_t) = call->function->variant == UPPER ? towupper_l : towlower_l;
    struct lt_text text = call->arguments[0]->text;
    struct lt_buffer out = {0};
    for (size_t offset = 0; offset < text.size;) {
        int32_t character = lt_utf8_next(text, &offset);
        lt_utf8_write(&out, character < 0 ? 0xFFFD : (int32_t)change((wint_t)character, unicode));
    }
    return give_buffer(call, &out);
}

static bool run_trim(struct lt_expression_call *call)
{
    return lt_call_give(call, copy_string(call->arena, lt_text_trim(call->arguments[0]->text)));
}

static bool run_length(struct lt_expression_call *call)
{
    const struct lt_value *value = call->arguments[0];
    if (value->kind == LT_BLOB)
        return lt_call_give(call, lt_value_long(call->arena, lt_blob_size(value->text)));
    if (value->kind == LT_BYTES)
        return lt_call_give(call, lt_value_long(call->arena, (int64_t)value->text.size));
    struct lt_text text = lt_as_string(call->arena, value)->text;
    int64_t length = 0;
    for (size_t offset = 0; offset < text.size; length++)
        lt_utf8_next(text, &offset);
    return lt_call_give(call, lt_value_long(call->arena, length));
}

/* The byte at which the character at `position` starts, counting from 1 and staying within the text. */
static size_t offset_of(struct lt_text text, int64_t position)
{
    size_t offset = 0;
    for (; position > 1 && offset < text.size; position--)
        lt_utf8_next(text, &offset);
    return offset;
}

/* SQL-92 §6.7: positions before the first character count towards the length. */
static bool run_substring(struct lt_expression_call *call)
{
    struct lt_text text = call->arguments[0]->text;
    int64_t start = call->arguments[1]->integer;
    if (call->count > 2) {
        int64_t length = call->arguments[2]->integer;
        int64_t end;
        if (length < 0)
            return lt_evaluation_fail(call->evaluation, "the length is %" PRId64 ", and cannot be negative", length);
        if (!__builtin_add_overflow(start, length, &end))
            text.size = offset_of(text, end);
    }
    return lt_call_give(call, copy_string(call->arena, lt_text_from(text, offset_of(text, start))));
}

static bool run_has_affix(struct lt_expression_call *call)
{
    struct lt_text text = call->arguments[0]->text;
    struct lt_text affix = call->arguments[1]->text;
    if (affix.size > text.size)
        return lt_call_give(call, lt_value_boolean(false));
    size_t start = call->function->variant == PREFIX ? 0 : text.size - affix.size;
    return lt_call_give(call, lt_value_boolean(lt_text_equal((struct lt_text){text.data + start, affix.size}, affix)));
}

/* Takes from `rest` the piece before the next separator, and that separator. False when there is no other. */
static bool cut(struct lt_text *rest, struct lt_text separator, struct lt_text *piece)
{
    const char *found = memmem(rest->data, rest->size, separator.data, separator.size);
    if (!found)
        return false;
    *piece = (struct lt_text){rest->data, (size_t)(found - rest->data)};
    *rest = lt_text_from(*rest, piece->size + separator.size);
    return true;
}

static size_t count_occurrences(struct lt_text text, struct lt_text part)
{
    size_t count = 0;
    for (struct lt_text piece; cut(&text, part, &piece);)
        count++;
    return count;
}

static bool run_replace(struct lt_expression_call *call)
{
    struct lt_text rest = call->arguments[0]->text;
    struct lt_text old = call->arguments[1]->text;
    struct lt_text replacement = call->arguments[2]->text;
    size_t count = old.size ? count_occurrences(rest, old) : 0;
    if (!count)
        return lt_call_give(call, call->arguments[0]);
    if (!lt_evaluation_has_room(call->evaluation, rest.size - count * old.size + count * replacement.size))
        return false;
    struct lt_buffer out = {0};
    for (struct lt_text piece; cut(&rest, old, &piece);) {
        lt_buffer_add_text(&out, piece);
        lt_buffer_add_text(&out, replacement);
    }
    lt_buffer_add_text(&out, rest);
    return give_buffer(call, &out);
}

static bool run_split(struct lt_expression_call *call)
{
    struct lt_text rest = call->arguments[0]->text;
    struct lt_text separator = call->arguments[1]->text;
    if (!separator.size)
        return lt_evaluation_fail(call->evaluation, "the separator is empty; give one such as ','");
    if (!rest.size)
        return lt_call_give(call, &lt_empty_list);
    size_t size = rest.size + count_occurrences(rest, separator) * (sizeof(struct lt_value) + sizeof(void *));
    struct lt_value *pieces = lt_list_new(call->arena);
    for (struct lt_text piece; cut(&rest, separator, &piece);) {
        if (!lt_evaluation_has_room(call->evaluation, size))
            return false;
        lt_list_add(call->arena, pieces, copy_string(call->arena, piece));
    }
    lt_list_add(call->arena, pieces, copy_string(call->arena, rest));
    return lt_call_give(call, pieces);
}

static bool run_join(struct lt_expression_call *call)
{
    const struct lt_value *list = call->arguments[0];
    struct lt_text separator = call->count > 1 ? call->arguments[1]->text : LT_TEXT("");
    struct lt_text *pieces = LT_NEW_ARRAY(call->arena, struct lt_text, list->list.count);
    size_t count = 0;
    size_t size = 0;
    for (size_t i = 0; i < list->list.count; i++) {
        const struct lt_value *item = list->list.items[i];
        if (item->kind == LT_NULL)
            continue;
        const struct lt_value *string = lt_as_string(call->arena, item);
        if (!string)
            return lt_evaluation_fail(call->evaluation, "item %zu is %s, not a scalar", i,
                                      lt_evaluation_describe(call->evaluation, item));
        size += (count ? separator.size : 0) + string->text.size;
        pieces[count++] = string->text;
        if (!lt_evaluation_has_room(call->evaluation, size))
            return false;
    }
    struct lt_buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        if (i)
            lt_buffer_add_text(&out, separator);
        lt_buffer_add_text(&out, pieces[i]);
    }
    return give_buffer(call, &out);
}

static const struct lt_type *infer_join(const struct lt_typed_call *call)
{
    return lt_check_items(call, LT_SCALAR_KINDS, "scalars") ? lt_type_builtin(LT_TYPE_STRING) : NULL;
}

const struct lt_function lt_text_functions[] = {
    {"upper", 1, 1, {LT_TAKES_TEXT}, LT_TYPE_STRING, run_change_case, .variant = UPPER},
    {"lower", 1, 1, {LT_TAKES_TEXT}, LT_TYPE_STRING, run_change_case, .variant = LOWER},
    {"trim", 1, 1, {LT_TAKES_TEXT}, LT_TYPE_STRING, run_trim},
    {"length", 1, 1, {LT_TAKES_SCALAR}, LT_TYPE_LONG, run_length},
    {"substring", 2, 3, {LT_TAKES_TEXT, LT_TAKES_LONG, LT_TAKES_LONG}, LT_TYPE_STRING, run_substring},
    {"starts_with", 2, 2, {LT_TAKES_TEXT, LT_TAKES_TEXT}, LT_TYPE_BOOLEAN, run_has_affix, .variant = PREFIX},
    {"ends_with", 2, 2, {LT_TAKES_TEXT, LT_TAKES_TEXT}, LT_TYPE_BOOLEAN, run_has_affix, .variant = SUFFIX},
    {"replace", 3, 3, {LT_TAKES_TEXT, LT_TAKES_TEXT, LT_TAKES_TEXT}, LT_TYPE_STRING, run_replace},
    {"split", 2, 2, {LT_TAKES_TEXT, LT_TAKES_TEXT}, LT_TYPE_STRING, run_split, lt_infer_list_of_result},
    {"join", 1, 2, {LT_TAKES_LIST, LT_TAKES_TEXT}, LT_TYPE_STRING, run_join, infer_join},
    {0},
};
