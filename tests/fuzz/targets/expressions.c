/* The expression language, and templates. */
#include "base/layout/layout.h"
#include "components/template/template.h"
#include "tests/fuzz/fuzz.h"

#define TYPES                                                                                                  \
    "n:long,i:int,d:decimal,x:double,s:string,b:boolean,day:date,t:dateTime,bin:bytes,doc:xml,l:list of long," \
    "rows:list of {name:string,price:decimal},o:optional string,a:any"
#define VALUES                                                                                         \
    "{\"n\":9223372036854775807,\"i\":-3,\"d\":\"12.50\",\"x\":1e308,\"s\":\"Grüße 12\",\"b\":true," \
    "\"day\":\"2024-02-29\",\"t\":\"9999-12-31T23:59:59.9999999+02:00\",\"bin\":\"AP8=\","             \
    "\"doc\":\"<a xmlns:o='urn:orders' n='1'><b>1</b><o:b>x y</o:b></a>\",\"l\":[3,1,2],"              \
    "\"rows\":[{\"name\":\"a\",\"price\":\"0.1\"},{\"name\":\"\",\"price\":\"-7\"}],\"a\":{\"b\":[1,null,\"2\"]}}"

enum {
    WORK = 2 * 1000 * 1000
};

static struct lt_type_scope types;
static struct lt_scope values;

static void start(void)
{
    struct lt_conversion conversion = {fuzz_lasting_arena, &fuzz_error, &fuzz_limits, LT_FROM_CALLER};
    const struct lt_layout *layout = lt_layout_read(fuzz_lasting_arena, LT_TEXT(TYPES), &fuzz_error);
    REQUIRE(layout);
    types.variables = layout->type;
    REQUIRE(lt_convert(&conversion, layout->type, lt_value_copy(fuzz_lasting_arena, fuzz_json(LT_TEXT(VALUES))), NULL,
                       &values.variables));
}

struct mistakes {
    size_t source_size;
    size_t count;
};

static void note_mistake(void *reporter, size_t offset, const char *mistake)
{
    struct mistakes *mistakes = reporter;
    REQUIRE(offset <= mistakes->source_size);
    fuzz_check_reason(mistake);
    mistakes->count++;
}

/* NULL after a mistake. */
static const struct lt_type *checked_type(const struct lt_expression *expression, size_t source_size)
{
    struct mistakes mistakes = {source_size};
    struct lt_inspection inspection = {&fuzz_environment,           &types, fuzz_arena, NULL, note_mistake, &mistakes,
                                       &(struct lt_allowance){WORK}};
    const struct lt_type *type = lt_expression_check(expression, &inspection);
    REQUIRE(type);
    return mistakes.count ? NULL : type;
}

static const struct lt_expression *in_braces(const char *source)
{
    struct lt_text braced = lt_text_of(lt_arena_format(fuzz_arena, "${%s}", source));
    size_t offset = strlen("${");
    const struct lt_expression *expression = lt_expression_parse_braced(fuzz_arena, braced, &offset, &fuzz_error);
    REQUIRE(expression && offset == braced.size);
    return expression;
}

/* The expression, and perhaps a JSON object of further variables. */
static void run_expression(struct lt_text input)
{
    struct lt_text source = fuzz_part(&input);
    size_t offset = 0;
    const struct lt_expression *expression = lt_expression_parse(fuzz_arena, source, &offset, &fuzz_error);
    if (!fuzz_accepts(expression)) {
        REQUIRE(offset <= source.size);
        return;
    }
    const struct lt_type *type = checked_type(expression, source.size);
    const struct lt_value *further = input.size ? fuzz_json(input) : NULL;
    struct lt_scope outer = {NULL, further && further->kind == LT_RECORD ? further : &lt_empty_record};
    struct lt_evaluation evaluation = {&fuzz_environment, &(struct lt_scope){&outer, values.variables}, fuzz_arena,
                                       &fuzz_error, &(struct lt_allowance){WORK}};
    const struct lt_value *result;
    if (!fuzz_accepts(lt_expression_evaluate(expression, &evaluation, &result)))
        return;
    REQUIRE(!result || result->kind != LT_STRING || lt_is_utf8(result->text));
    REQUIRE(lt_value_is_null(result) || !lt_expression_needs(expression, "o"));

    const struct lt_value *other;
    struct lt_conversion conversion = {fuzz_arena, &fuzz_error, &lt_default_limits, LT_FROM_APP};
    if (type && !lt_value_is_null(result) && lt_type_is_scalar(lt_type_required(type)))
        REQUIRE(lt_convert(&conversion, type, result, NULL, &other));

    /* Neither braces nor the counting of work change a result. */
    if (memchr(source.data, '\0', source.size) || lt_allowance_is_spent(evaluation.work))
        return;
    evaluation.work = NULL;
    if (fuzz_accepts(lt_expression_evaluate(in_braces(lt_text_copy(fuzz_arena, source).data), &evaluation, &other)))
        REQUIRE_IDENTICAL(other, result);
}

static size_t count_text(const struct lt_piece *piece)
{
    size_t size = 0;
    for (; piece; piece = piece->next)
        size +=
            piece->kind == LT_PIECE_TEXT ? piece->text.size : count_text(piece->body) + count_text(piece->otherwise);
    return size;
}

static void run_template(struct lt_text input)
{
    struct lt_reader reader = {.arena = fuzz_arena, .environment = &fuzz_environment};
    struct lt_node source = {.place = {"t", 1, 1}, .text = lt_text_of(fuzz_string(&input)), .is_block = true};
    if (!lt_is_utf8(source.text))
        return;
    REQUIRE(count_text(lt_template_parse(&reader, &source, types.variables)) <= source.text.size);
    for (size_t i = 0; i < reader.mistake_count; i++) {
        fuzz_check_reason(reader.mistakes[i].message);
        REQUIRE(reader.mistakes[i].place.line >= 1 && reader.mistakes[i].place.column >= 1);
    }
}

const struct fuzz_target fuzz_expressions = {
    (const struct fuzz_parser[]){{'e', run_expression}, {'t', run_template}, {0}},
    start,
};
