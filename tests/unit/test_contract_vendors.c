/* Real vendors' WSDLs and replies. They are other people's files, in ../shared; without it these tests are skipped. */
#include "tests/unit/test_contract.h"

#include <glob.h>
#include <unistd.h>

#include "base/file.h"
#include "message/envelope.h"

/* Those that are broken as published. */
static const char *const broken[][2] = {
    {"amazon.wsdl", "amazon.wsdl:1410: the element"},
    {"arrays_with_attributes.wsdl", "arrays_with_attributes.wsdl:100: the port type"},
    {"daisycon.wsdl", "expected the definitions of a WSDL 1.1"},
    {"data_exchange.wsdl", "data_exchange.wsdl:21: the type YFUDataExchange is not defined"},
    {"geotrust.wsdl", "geotrust.wsdl:121: the message"},
    {"iws.wsdl", "iws.wsdl:258: the type {urn:}TDate is not defined"},
    {"juniper.wsdl", "juniper.wsdl:5: cannot import"},
};

static const char *shared_path(const char *path)
{
    const char *folder = lt_arena_format(test_arena, "%.*s../shared/contracts",
                                         (int)(strstr(__FILE__, "tests/unit/") - __FILE__), __FILE__);
    if (access(folder, R_OK) != 0)
        skip();
    return lt_path_join(test_arena, folder, path);
}

static bool fetch(void *fetcher, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error)
{
    (void)fetcher;
    return lt_file_read(arena, location, lt_default_limits.envelope, content, error);
}

static const struct lt_contract *read_file(struct lt_arena *arena, const char *path)
{
    struct lt_contract_source source = {.location = path, .fetch = fetch};
    assert_true(fetch(NULL, arena, path, &source.text, &test_error));
    return lt_contract_read(arena, &source, &test_error);
}

static void check_contract(const char *path)
{
    const char *flaw = NULL;
    for (size_t i = 0; i < LT_COUNT(broken); i++)
        if (lt_same(strrchr(path, '/') + 1, broken[i][0]))
            flaw = broken[i][1];
    struct lt_arena *arena = lt_arena_new();
    const struct lt_contract *contract = read_file(arena, path);
    if (flaw) {
        assert_null(contract);
        assert_contains(test_error.reason, flaw);
    }
    for (size_t i = 0; !flaw && i < sound(contract)->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        assert_true(operation->is_one_way || operation->reply_action);
        assert_null(operation->obstacle);
        const struct lt_envelope *request = check_example(&operation->request, operation->soap);
        assert_non_null(lt_message_type(test_arena, &operation->request));
        const struct lt_contract_operation *found =
            lt_contract_dispatch(contract, request->payload, operation->action, &test_error);
        assert_true(lt_name_equal(lt_contract_request_name(found), lt_contract_request_name(operation)));
        check_example(&operation->reply, operation->soap);
        test_tear_down(NULL);
        test_set_up(NULL);
    }
    lt_arena_free(arena);
}

TEST(every_wsdl_loads_or_is_known_to_be_broken)
{
    glob_t found;
    assert_int_equal(glob(shared_path("{*/*.wsdl,vendors/*.xml}"), GLOB_BRACE, NULL, &found), 0);
    assert_true(found.gl_pathc > 50);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_contract(found.gl_pathv[i]);
    globfree(&found);
}

static const char *decode_reply(const char *wsdl, const char *name, const char *reply)
{
    const struct lt_contract *contract = sound(read_file(test_arena, shared_path(wsdl)));
    const struct lt_element *output = lt_contract_find(contract, name, NULL, &test_error)->output;
    struct lt_text text;
    struct lt_envelope envelope;
    assert_true(fetch(NULL, test_arena, shared_path(reply), &text, &test_error));
    assert_true(lt_envelope_read(test_arena, parse(text.data), NULL, &envelope, &test_error));
    const struct lt_value *value =
        lt_element_decode(test_arena, output, envelope.payload, &lt_default_limits, &test_error);
    if (value)
        assert_true(lt_value_identical(decode_document(output, encode_value(output, value)), value));
    return outcome(value);
}

TEST(real_replies_decode)
{
    assert_string_equal(decode_reply("vendors/taxcloud.wsdl", "Lookup", "replies/taxcloud.xml"),
                        "{'LookupResult':{'ResponseType':'Error','Messages':{'ResponseMessage':[{'ResponseType':"
                        "'Error','Message':'Invalid apiLoginID and/or apiKey'}]},'CartItemsResponse':"
                        "{'CartItemResponse':[]}}}");
    /* This one is in another namespace than its WSDL says. */
    assert_contains(decode_reply("vendors/authentication.wsdl", "authenticate", "replies/authentication.xml"),
                    "found {http://v1_0.ws.user.example.com}authenticateResponse");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_wsdl_loads_or_is_known_to_be_broken),
        CASE(real_replies_decode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
