#include "base/host.h"
#include "support.h"

static void each_spelling_of_loopback_is_known(void **state)
{
    (void)state;
    const char *hosts[] = {"localhost", "LocalHost", "127.0.0.1", "127.8.9.10", "::1", "[::1]", "0:0:0:0:0:0:0:1"};
    for (size_t i = 0; i < LT_COUNT(hosts); i++)
        assert_true(lt_host_is_loopback(hosts[i]));
}

static void what_only_looks_like_it_is_not(void **state)
{
    (void)state;
    const char *hosts[] = {NULL,        "",   "[", "[]", "127.example", "127.0.0.1.example", "localhost.example",
                           "128.0.0.1", "::2"};
    for (size_t i = 0; i < LT_COUNT(hosts); i++)
        assert_false(lt_host_is_loopback(hosts[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_spelling_of_loopback_is_known),
        CASE(what_only_looks_like_it_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
