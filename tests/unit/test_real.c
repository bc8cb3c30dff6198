#include <locale.h>
#include <stdlib.h>

#include "base/expression/operators.h"
#include "base/file.h"
#include "base/scalar.h"
#include "message/infoset/encodings.h"
#include "tests/unit/support.h"

/* Few machines have such a locale installed, so it is compiled here. */
static bool use_decimal_comma(void)
{
    const char *folder = test_folder();
    struct lt_text source =
        LT_TEXT("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    assert_true(lt_file_create(lt_path_join(test_arena, folder, "source"), source, &test_error));
    /* Its status says that the other categories are missing. */
    const char *command = lt_arena_format(test_arena, "cd '%s' && localedef -c -i ./source ./comma 2>&-", folder);
    int status = system(command); /* NOLINT(cert-env33-c) */
    setenv("LOCPATH", folder, true);
    bool is_set = status != -1 && setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    return is_set;
}

TEST(numbers_keep_their_point_where_the_locale_has_a_comma)
{
    enum {
        FLOAT_ALGORITHM = 6
    };
    if (!use_decimal_comma())
        skip();
    assert_string_equal(lt_arena_format(test_arena, "%.1f", 1.5), "1,5");

    assert_true(lt_number_real(lt_scalar_parse(test_arena, LT_DECIMAL, LT_TEXT("1.5"))) == 1.5);
    assert_string_equal(test_json(test_value("[0.30000000000000004,1.5e300]")), "[0.30000000000000004,1.5e+300]");
    struct lt_buffer out = {0};
    assert_true(lt_infoset_decode(&out, LT_BY_ALGORITHM, FLOAT_ALGORITHM, LT_TEXT("\x3D\xCC\xCC\xCD"), SIZE_MAX));
    assert_string_equal(lt_buffer_finish(&out, test_arena).data, "0.1");
    setlocale(LC_NUMERIC, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_keep_their_point_where_the_locale_has_a_comma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
