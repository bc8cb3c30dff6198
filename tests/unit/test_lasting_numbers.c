/* Numbers that outlive a version of lather, in the store or between nodes. A member that is put before the one that is
 * pinned here would change what they mean. */
#include "base/layout/layout.h"
#include "client/effect.h"
#include "eventing/hub/company.h"
#include "eventing/soap/subscriber.h"
#include "flows/parts.h"
#include "message/mime/packaging.h"
#include "message/reliable/destination.h"
#include "store/calls.h"
#include "store/contexts.h"
#include "store/jobs.h"
#include "tests/unit/support.h"

static void enums_grow_only_at_their_ends(void **state)
{
    (void)state;
    assert_int_equal(LT_DATA_ENCODING_UNKNOWN, 13);
    assert_int_equal(LT_INTERNAL, 71);
    assert_int_equal(LT_BLOB, 12);
    assert_int_equal(LT_IS_NIL, 2);
    assert_int_equal(LT_OUTCOME_UNKNOWN, 2);
    assert_int_equal(LT_SWA, 3);
    assert_int_equal(LT_CALL_FAILED, 2);
    assert_int_equal(LT_CONTEXT_EXPIRED, 2);
    assert_int_equal(LT_ITEM_PARTICIPANT, 3);
    assert_int_equal(LT_JOB_CANCELLED, 4);
    assert_int_equal(LT_CANCELLED_BY_FORCE, 2);
    assert_int_equal(LT_FROM_TIME, 2);
    assert_int_equal(LT_PETITION, 10);
    assert_int_equal(LT_MEMO_FOR_COURIER, 4);
    assert_int_equal(LT_PULL_POINT, 6);
    assert_int_equal(LT_OVERSIZE_CANCEL, 2);
    assert_int_equal(LT_SOURCE_CANCELLED, 2);
    assert_int_equal(LT_FLOW_PAUSED, 3);
    assert_int_equal(LT_STAGE_STAYS_OUT, 3);
    assert_int_equal(LT_AT_MOST_ONCE, 2);
    assert_int_equal(LT_DISCARD_ENTIRE_SEQUENCE, 2);
    assert_int_equal(LT_DESTINATION_ENDED, 2);
}

static struct lt_error answered_with(int64_t kind)
{
    struct lt_errand sent = {.error = {.kind = (enum lt_error_kind)kind, .reason = "no"}};
    struct lt_errand received = {.arena = test_arena, .error.arena = test_arena};
    lt_memo_read_answer(lt_memo_of_answer(test_arena, &sent), &received);
    assert_string_equal(received.error.reason, "no");
    return received.error;
}

static void a_newer_nodes_kind_of_error_keeps_its_blame(void **state)
{
    (void)state;
    assert_string_equal(answered_with(LT_NOT_FOUND).code, "NotFound");
    assert_string_equal(answered_with(LT_TIMEOUT).code, "Timeout");
    assert_string_equal(answered_with(LT_UNAVAILABLE - 1).code, "InvalidInput");
    assert_string_equal(answered_with(LT_UNAVAILABLE + 60).code, "Internal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(enums_grow_only_at_their_ends),
        CASE(a_newer_nodes_kind_of_error_keeps_its_blame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
