#include "streams/csv/csv.h"
#include "streams/markup.h"
#include "tests/unit/support.h"

enum {
    ROUNDS = 400
};

static const char *pick(const char *const *choices, size_t count)
{
    return choices[test_random(count)];
}

static void write_random_fields(struct lt_buffer *out, int depth);

/* XML cannot tell an optional list that is empty from one that is absent, so there is none of those. */
static void write_random_type(struct lt_buffer *out, int depth, bool may_be_list)
{
    static const char *const scalars[] = {"boolean", "int", "long", "double", "string", "bytes", "decimal", "date"};
    uint64_t shape = depth > 2 ? 3 : test_random(8);
    if (shape == 0) {
        lt_buffer_add_byte(out, '{');
        write_random_fields(out, depth + 1);
        lt_buffer_add_byte(out, '}');
    } else if (may_be_list && shape <= 2) {
        lt_buffer_add_string(out, shape == 1 ? "list of " : "optional ");
        write_random_type(out, depth + 1, shape == 1);
    } else {
        lt_buffer_add_string(out, pick(scalars, LT_COUNT(scalars)));
    }
}

static void write_random_fields(struct lt_buffer *out, int depth)
{
    for (uint64_t i = 0, count = 1 + test_random(4); i < count; i++) {
        lt_buffer_format(out, "%sf%lu:", i ? "," : "", i);
        write_random_type(out, depth, true);
    }
}

static const struct lt_layout *layout_of(const char *text)
{
    return lt_layout_read(test_arena, lt_text_of(text), &test_error);
}

static const struct lt_layout *random_layout(void)
{
    struct lt_buffer text = {0};
    write_random_fields(&text, 0);
    const struct lt_layout *layout = layout_of(lt_buffer_string(&text));
    assert_string_equal(layout->text, text.data);
    lt_buffer_free(&text);
    return layout;
}

static const struct lt_value *random_value(const struct lt_type *type)
{
    static const char *const texts[] = {"", " ", "a,b;c\td", "\"", "x\r\ny\r", "<&>", "\xC3\xA9", "[1]", "sep=;x"};
    struct lt_value *tree = type->kind == LT_TYPE_LIST ? lt_list_new(test_arena) : lt_record_new(test_arena);
    switch (type->kind) {
    case LT_TYPE_OPTIONAL:
        return test_random(3) ? random_value(type->item) : NULL;
    case LT_TYPE_LIST:
        for (uint64_t count = test_random(4); count; count--)
            lt_list_add(test_arena, tree, random_value(type->item));
        return tree;
    case LT_TYPE_RECORD:
        for (size_t i = 0; i < type->field_count; i++)
            lt_record_add(test_arena, tree, type->fields[i].name, random_value(type->fields[i].type));
        return tree;
    case LT_TYPE_BOOLEAN:
        return lt_value_boolean(test_random(2));
    case LT_TYPE_DOUBLE:
        return lt_value_double(test_arena, (double)test_random(UINT32_MAX) / 7);
    case LT_TYPE_DATE:
        return lt_value_string(test_arena, "2024-02-29");
    case LT_TYPE_STRING:
    case LT_TYPE_BYTES:
        return lt_value_text(test_arena, lt_type_value_kind(type), lt_text_of(pick(texts, LT_COUNT(texts))));
    default:
        return lt_value_long(test_arena, (int64_t)test_random(UINT32_MAX) + INT32_MIN);
    }
}

static struct lt_text encode(const struct lt_layout *layout, const struct lt_value *value)
{
    struct lt_buffer out = {0};
    assert_true(lt_record_encode(&out, layout, value,
                                 &(struct lt_conversion){test_arena, &test_error, &lt_default_limits, LT_FROM_CALLER}));
    return lt_buffer_finish(&out, test_arena);
}

static void assert_same_bytes(struct lt_text found, struct lt_text expected)
{
    assert_int_equal(found.size, expected.size);
    assert_memory_equal(found.data, expected.data, found.size);
}

TEST(a_layout_has_one_spelling)
{
    assert_string_equal(layout_of(" t : long, v:double[]?, p:{a: list of optional int}[] ")->text,
                        "t:long,v:optional list of double,p:list of {a:list of optional int}");
}

TEST(what_is_no_layout_is_named)
{
    static const char *const cases[][2] = {
        {"", "expected NAME:TYPE"},
        {"t", "found \"t\""},
        {"t:long,t:int", "each name once"},
        {"t:", "expected a type"},
        {"t:{a:int", "a comma or }"},
        {"t:list int", "list of T"},
        {"1t:int", "cannot name a field"},
        {"t:int x:int", "expected a comma"},
        {"t:{}", "expected NAME:TYPE"},
        {"t:int[][][][][][][][][][][][][][][][][][][][][][][][][][][][][][][][][]", "nest 32 deep"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        assert_null(layout_of(cases[i][0]));
        assert_contains(test_error.reason, cases[i][1]);
    }
}

TEST(a_record_has_the_bytes_that_the_manual_gives)
{
    const struct lt_layout *layout = layout_of("t:long,x:double[]");
    struct lt_text bytes = encode(layout, test_value("{\"t\": 7, \"x\": [0.5]}"));
    assert_same_bytes(bytes, LT_TEXT("\7\0\0\0\0\0\0\0\1\0\0\0\0\0\0\xE0\x3F"));
    assert_int_equal(lt_record_measure(layout, bytes).weight, bytes.size + (size_t)3 * (8 + 1));
}

TEST(a_record_survives_its_value_and_its_xml)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct lt_layout *layout = random_layout();
        struct lt_text bytes = encode(layout, random_value(layout->type));
        assert_int_equal(lt_record_check(layout, bytes, &test_error).size, bytes.size);
        assert_same_bytes(encode(layout, lt_record_decode(test_arena, layout, bytes, false)), bytes);

        const struct lt_value *markup =
            lt_run_markup(test_arena, &(struct lt_record_run){1, 0, 1, layout, bytes}, (struct lt_name){0});
        const xmlNode *element = lt_xml_parse_into(
            test_arena, &(struct lt_xml_source){markup->list.items[0]->text, NULL, &lt_default_limits}, &test_error);
        struct lt_buffer back = {0};
        assert_true(lt_record_of_markup(&back, layout, element, &lt_default_limits, NULL, &test_error));
        assert_same_bytes(lt_buffer_finish(&back, test_arena), bytes);
    }
}

TEST(damaged_bytes_are_refused_or_make_a_value_of_the_layout)
{
    for (int round = 0; round < 5 * ROUNDS; round++) {
        const struct lt_layout *layout = random_layout();
        struct lt_text bytes = encode(layout, random_value(layout->type));
        assert_int_equal(lt_record_measure(layout, (struct lt_text){bytes.data, test_random(bytes.size)}).size, 0);
        ((char *)bytes.data)[test_random(bytes.size)] = (char)test_random(256);
        const struct lt_value *value = lt_record_decode(test_arena, layout, bytes, false);
        if (lt_record_check(layout, bytes, &test_error).size)
            encode(layout, value);
    }
}

TEST(rows_read_back_however_they_are_cut)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct lt_layout *layout = random_layout();
        struct lt_buffer records = {0};
        struct lt_buffer text = {0};
        if (test_random(2))
            lt_csv_write_header(&text, layout);
        for (int i = 0; i < 4; i++) {
            struct lt_text bytes = encode(layout, random_value(layout->type));
            size_t start = text.size;
            lt_csv_write(&text, layout, lt_record_decode(test_arena, layout, bytes, false));
            /* A lone optional string that is absent is written as the empty one. */
            if (lt_text_is(lt_text_from(lt_buffer_text(&text), start), "\"\"\n"))
                text.size = start;
            else
                lt_buffer_add_text(&records, bytes);
        }
        struct lt_csv_reader reader = {layout};
        struct lt_buffer back = {0};
        for (size_t at = 0; !reader.has_ended;) {
            size_t size = test_random(text.size - at + 1);
            lt_buffer_add(&reader.input, lt_buffer_text(&text).data + at, size);
            reader.has_ended = (at += size) == text.size;
            while (lt_csv_read(&reader, &back, &test_error) == LT_CSV_ROW)
                continue;
            if (test_error.kind)
                fail_msg("%s in %s of %s", test_error.reason, lt_buffer_string(&text), layout->text);
        }
        assert_same_bytes(lt_buffer_finish(&back, test_arena), lt_buffer_finish(&records, test_arena));
        lt_buffer_free(&text);
        lt_csv_reader_free(&reader);
    }
}

TEST(any_text_ends_in_rows_or_in_a_line_that_is_named)
{
    static const char letters[] = "12.,;\t\"\"\r\n\n at\0\xEF\xFF";
    const struct lt_layout *layout = layout_of("a:string,t:double?");
    for (int round = 0; round < 10 * ROUNDS; round++) {
        struct lt_csv_reader reader = {layout, .has_ended = true};
        struct lt_buffer records = {0};
        for (uint64_t size = test_random(16); size; size--)
            lt_buffer_add_byte(&reader.input, letters[test_random(sizeof letters - 1)]);
        enum lt_csv_result result;
        for (; (result = lt_csv_read(&reader, &records, &test_error)) == LT_CSV_ROW; records.size = 0)
            assert_int_equal(lt_record_measure(layout, lt_buffer_text(&records)).size, records.size);
        if (result == LT_CSV_BAD)
            assert_contains(test_error.reason, "line ");
        lt_buffer_free(&records);
        lt_csv_reader_free(&reader);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_layout_has_one_spelling),
        CASE(what_is_no_layout_is_named),
        CASE(a_record_has_the_bytes_that_the_manual_gives),
        CASE(a_record_survives_its_value_and_its_xml),
        CASE(damaged_bytes_are_refused_or_make_a_value_of_the_layout),
        CASE(rows_read_back_however_they_are_cut),
        CASE(any_text_ends_in_rows_or_in_a_line_that_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
