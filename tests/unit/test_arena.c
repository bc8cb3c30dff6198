#include "base/huge_page.h"
#include "tests/unit/support.h"

TEST(a_large_arena_keeps_what_is_written_and_hands_out_zeros)
{
    enum {
        COUNT = 20000,
        SIZE = 1000
    };
    static const char zeros[SIZE];
    char **blocks = LT_NEW_ARRAY(test_arena, char *, COUNT);
    /* The second has the pages that the first gave back. */
    for (int round = 0; round < 2; round++) {
        struct lt_arena *arena = lt_arena_new();
        for (int i = 0; i < COUNT; i++) {
            blocks[i] = lt_arena_allocate(arena, SIZE);
            assert_int_equal(memcmp(blocks[i], zeros, SIZE), 0);
            memset(blocks[i], 1 + i % 100, SIZE);
        }
        for (int i = 0; i < COUNT; i++)
            assert_true(blocks[i][0] == 1 + i % 100 && blocks[i][SIZE - 1] == 1 + i % 100);
        assert_in_range(lt_arena_held(arena), COUNT * SIZE, COUNT * SIZE + LT_HUGE_PAGE / 4);
        lt_arena_free(arena);
    }
}

TEST(a_huge_page_is_aligned_and_has_one_taker)
{
    char *pages[40];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < LT_COUNT(pages); i++) {
            pages[i] = lt_huge_page_take();
            assert_int_equal((uintptr_t)pages[i] % LT_HUGE_PAGE, 0);
            pages[i][LT_HUGE_PAGE - 1] = (char)i;
        }
        for (size_t i = 0; i < LT_COUNT(pages); i++) {
            assert_int_equal(pages[i][LT_HUGE_PAGE - 1], i);
            lt_huge_page_give_back(pages[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_large_arena_keeps_what_is_written_and_hands_out_zeros),
        CASE(a_huge_page_is_aligned_and_has_one_taker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
