#include "support.h"
#include "workflow/retries.h"

static const struct lt_retries three_times = {.count = 3, .period = INT64_MAX, .delay = 200, .longest_delay = 200};
static const struct lt_retries for_a_second = {.count = INT64_MAX, .period = 1000, .delay = 200, .longest_delay = 200};

static void retries_end_with_their_count_or_their_period(void **state)
{
    (void)state;
    assert_int_equal(lt_retries_delay(&three_times, 2, 5000, 0), 200);
    assert_int_equal(lt_retries_delay(&three_times, 3, 5000, 0), -1);
    assert_int_equal(lt_retries_delay(&for_a_second, 9, 950, 0), 50);
    assert_int_equal(lt_retries_delay(&for_a_second, 9, 1000, 0), -1);
}

static void a_clock_that_went_back_costs_no_retry_and_adds_no_time(void **state)
{
    (void)state;
    assert_int_equal(lt_retries_delay(&three_times, 0, -1, 0), 200);
    assert_int_equal(lt_retries_delay(&for_a_second, 0, -5000, 2000), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(retries_end_with_their_count_or_their_period),
        CASE(a_clock_that_went_back_costs_no_retry_and_adds_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
