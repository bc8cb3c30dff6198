#include "message/discovery/discovery.h"
#include "tests/unit/samples.h"

static struct lt_target printer(void)
{
    return (struct lt_target){"urn:a&b", lt_discovery_words(test_arena, " {urn:x}A\n{urn:y}B "),
                              lt_discovery_words(test_arena, "http://h/a/b?q=1&r ldap:///o=x,c=y"),
                              .urls = lt_discovery_words(test_arena, "http://[::1]/"), .metadata_version = 1};
}

static struct lt_text written(size_t version, enum lt_discovery_kind kind)
{
    struct lt_target target = printer();
    return lt_discovery_write(test_arena, &(struct lt_discovery_message){&lt_discovery_versions[version], &lt_soap_12,
                                                                         kind, "urn:1", NULL, 1, 2, &target, 1});
}

TEST(each_kind_of_each_version_comes_back_the_same)
{
    for (size_t version = 0; version < LT_DISCOVERY_VERSIONS; version++) {
        for (enum lt_discovery_kind kind = LT_HELLO; kind <= LT_RESOLVE_MATCHES; kind++) {
            struct lt_discovery_message read;
            struct lt_target target = printer();
            assert_true(lt_discovery_read(test_arena, written(version, kind), &lt_default_limits, &read));
            assert_ptr_equal(read.version, &lt_discovery_versions[version]);
            assert_int_equal(read.kind, kind);
            assert_string_equal(read.targets->address, target.address);
            assert_true(lt_value_identical(read.targets->types, target.types));
            assert_true(lt_value_identical(read.targets->scopes, target.scopes));
            assert_int_equal(lt_discovery_matches(test_arena, &read, &target), kind == LT_PROBE || kind == LT_RESOLVE);
        }
    }
}

TEST(a_damaged_probe_is_dropped_or_judged)
{
    struct lt_target target = printer();
    struct lt_text probe = written(0, LT_PROBE);
    int outcomes[3] = {0};
    for (int i = 0; i < 1500; i++) {
        struct lt_text bytes = lt_text_copy(test_arena, probe);
        ((char *)bytes.data)[test_random(bytes.size)] = " /:%,.a}"[test_random(8)];
        struct lt_discovery_message read;
        bool is_read = lt_discovery_read(test_arena, bytes, &lt_default_limits, &read);
        outcomes[is_read ? 1 + lt_discovery_matches(test_arena, &read, &target) : 0]++;
    }
    assert_true(outcomes[0] && outcomes[1] && outcomes[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_kind_of_each_version_comes_back_the_same),
        CASE(a_damaged_probe_is_dropped_or_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
