/* What becomes a tree: JSON, forms, YAML, XML, packed values and what is made of them, and the users file. */
#include "auth/users_file.h"
#include "base/config/node.h"
#include "base/form.h"
#include "base/identity.h"
#include "base/json.h"
#include "base/pack.h"
#include "bridges/parcel.h"
#include "client/outbox.h"
#include "message/compression.h"
#include "tests/fuzz/fuzz.h"
#include "workflow/inventory.h"

static void check_packed(const struct lt_value *value)
{
    REQUIRE_IDENTICAL(lt_unpack(fuzz_arena, lt_pack(fuzz_arena, value)), value);
}

static void sow_packed(const struct lt_value *value)
{
    const struct lt_event event = {"a/b", value, "me", "1", .offset = 1, .time = 1};
    fuzz_sow("p", lt_pack(fuzz_arena, value));
    fuzz_sow("i", lt_item_write(fuzz_arena, &(const struct lt_event *){&event}, &(size_t){1}));
}

static void run_json(struct lt_text input)
{
    const struct lt_value *value = fuzz_json(input);
    if (!value)
        return;
    struct lt_buffer out = {0};
    (input.size % 2 ? lt_json_write : lt_json_write_indented)(&out, value);
    struct lt_text json = lt_buffer_finish(&out, fuzz_arena);
    const struct lt_value *again = lt_json_read(fuzz_arena, json, &lt_default_limits, &fuzz_error);
    REQUIRE(again);
    /* A decimal comes back as a string. */
    REQUIRE_SAME(lt_json_text(fuzz_arena, again), lt_json_text(fuzz_arena, value));
    check_packed(value);
    sow_packed(value);
}

static void run_form(struct lt_text input)
{
    struct lt_buffer encoded = {0};
    lt_percent_encode(&encoded, input);
    REQUIRE_SAME(lt_percent_decode(fuzz_arena, lt_buffer_finish(&encoded, fuzz_arena), true), input);
    struct lt_value *form = lt_record_new(fuzz_arena);
    if (fuzz_accepts(lt_form_read(fuzz_arena, form, input, &fuzz_limits, &fuzz_error)))
        REQUIRE_IDENTICAL(lt_json_read(fuzz_arena, lt_json_text(fuzz_arena, form), &lt_default_limits, &fuzz_error),
                          form);
}

static void check_node(const struct lt_node *node)
{
    REQUIRE(node->place.line >= 1 && node->place.column >= 1);
    if (node->kind == LT_NODE_SCALAR)
        REQUIRE(lt_is_utf8(node->text) && lt_node_place_at(node, node->text.size).line >= node->place.line);
}

static void check_tree(const struct lt_node *node, int *budget)
{
    check_node(node);
    for (size_t i = 0; i < node->count && --*budget > 0; i++) {
        if (node->kind == LT_NODE_MAPPING)
            REQUIRE(lt_node_get(node, node->children[i]->key->text.data) == node->children[i]);
        check_tree(node->children[i], budget);
    }
}

static void run_yaml(struct lt_text input)
{
    enum {
        MOST_NODES = 1000 /* aliases can make a few stand for very many */
    };
    struct lt_place place = {"f"};
    const struct lt_node *node = lt_yaml_parse(fuzz_arena, lt_text_copy(fuzz_arena, input), &place, &fuzz_error);
    if (fuzz_accepts(node))
        check_tree(node, &(int){MOST_NODES});
    else
        REQUIRE(place.line >= 1 && place.column >= 1);
    lt_yaml_mend(fuzz_arena, input);
}

/* A charset, or nothing; and a document. */
static void run_xml(struct lt_text input)
{
    const char *charset = fuzz_string(&input);
    struct lt_xml_source source = {input, *charset ? charset : NULL, &fuzz_limits};
    const xmlNode *root = lt_xml_parse_into(fuzz_arena, &source, &fuzz_error);
    fuzz_accepts(root);
    const xmlNode *looked_into = lt_xml_parse_to_read(fuzz_arena, &source, &fuzz_error);
    REQUIRE(fuzz_accepts(looked_into) == (root != NULL));
    if (!root)
        return;
    REQUIRE(lt_name_equal(lt_xml_name(looked_into), lt_xml_name(root)));
    const struct lt_value *value = lt_xml_element_value(fuzz_arena, root);
    REQUIRE_IDENTICAL(lt_xml_value(fuzz_arena, value->text, &lt_default_limits, &fuzz_error), value);
    LT_EACH_ELEMENT (child, root)
        REQUIRE(
            lt_xml_value(fuzz_arena, lt_xml_element_value(fuzz_arena, child)->text, &lt_default_limits, &fuzz_error));
    sow_packed(value);
}

static void run_packed(struct lt_text input)
{
    const struct lt_value *value = lt_unpack(fuzz_arena, input);
    if (!value)
        return;
    check_packed(value);
    struct lt_outgoing outgoing;
    struct lt_inventory inventory;
    lt_outgoing_unpack(fuzz_arena, input, &outgoing);
    if (fuzz_accepts(lt_inventory_unpack(lt_version_of(fuzz_arena, input), input, &inventory, &fuzz_error)))
        for (size_t i = 0; i < inventory.count; i++)
            REQUIRE(lt_path_within(fuzz_arena, inventory.files[i].path));
}

/* An item of a parcel from another site. What passes can be written for any subscriber. */
static void run_item(struct lt_text input)
{
    struct lt_item item;
    if (!fuzz_accepts(lt_item_read(input, (struct lt_log_place){0}, &fuzz_limits, &item, &fuzz_error)) || !item.count)
        return;
    const struct lt_value *body = lt_event_body(fuzz_arena, &item.event);
    if (body)
        REQUIRE(lt_is_utf8(lt_json_text(fuzz_arena, body)));
    if (body && body->kind == LT_XML)
        REQUIRE(fuzz_xml(lt_text_of(lt_arena_format(fuzz_arena, "<a>%s</a>", body->text.data))) ||
                body->text.size > (size_t)fuzz_limits.nesting);
}

static void run_users(struct lt_text input)
{
    struct lt_value *files = lt_record_new(fuzz_arena);
    lt_record_add(fuzz_arena, files, LT_USERS_FILE,
                  lt_value_text(fuzz_arena, LT_BYTES, lt_text_copy(fuzz_arena, input)));
    fuzz_files = files;
    const struct lt_value *users = lt_users_file_load(fuzz_arena, fuzz_folder, &fuzz_error);
    if (!fuzz_accepts(users))
        return;
    for (size_t i = 0; i < users->record.count; i++)
        REQUIRE(lt_user_name_check(users->record.members[i].name, &fuzz_error));
}

/* A Content-Encoding, and a body. */
static void run_compressed(struct lt_text input)
{
    const char *name = fuzz_string(&input);
    struct lt_buffer plain = {0};
    bool is_expanded = fuzz_accepts(lt_decompress(&plain, input, name, fuzz_limits.envelope, &fuzz_error));
    REQUIRE(!is_expanded || (int64_t)plain.size <= fuzz_limits.envelope);
    lt_buffer_free(&plain);
}

static void start(void)
{
    static const char *const codings[] = {"gzip", "deflate", "zstd"};
    for (size_t i = 0; i < LT_COUNT(codings); i++) {
        struct lt_buffer packed = {0};
        lt_compression_named(codings[i])->shrink(&packed, LT_TEXT("<a><a><a><a></a></a></a></a>"));
        fuzz_sow(lt_arena_format(fuzz_arena, "z%s\f", codings[i]), lt_buffer_finish(&packed, fuzz_arena));
    }
    const char *piece = lt_digest(fuzz_arena, LT_TEXT(""));
    struct lt_deployed_file files[] = {{"a/b", NULL, true, &piece, 1}, {"c", "gpu"}};
    fuzz_sow("p", lt_inventory_pack(fuzz_arena, &(struct lt_inventory){files, LT_COUNT(files)}));
    const struct lt_event batch = {"t", .offset = 1, .time = 1, .record = LT_TEXT("\1"),
                                   .layout = lt_layout_read(fuzz_arena, LT_TEXT("a:boolean"), &fuzz_error)};
    fuzz_sow("i", lt_item_write(fuzz_arena, &(const struct lt_event *){&batch}, &(size_t){1}));
}

const struct fuzz_target fuzz_values = {
    (const struct fuzz_parser[]){{'j', run_json},
                                 {'f', run_form},
                                 {'y', run_yaml},
                                 {'x', run_xml},
                                 {'p', run_packed},
                                 {'i', run_item},
                                 {'u', run_users},
                                 {'z', run_compressed},
                                 {0}},
    start,
};
