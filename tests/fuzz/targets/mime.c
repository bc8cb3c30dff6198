/* MIME packages, their transfer encodings and their references. */
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "message/envelope.h"
#include "message/mime/references.h"
#include "message/mime/writer.h"
#include "tests/fuzz/fuzz.h"

static void free_package(void *package)
{
    lt_package_free(package);
}

/* NULL for one that is refused. */
static struct lt_package *read_package(const char *type, struct lt_text bytes, const struct lt_limits *limits,
                                       bool is_cut)
{
    struct lt_package *package = lt_package_new(type, limits);
    lt_arena_on_free(fuzz_arena, free_package, package);
    if (!is_cut)
        lt_package_feed(package, bytes);
    while (is_cut && bytes.size && lt_package_feed(package, fuzz_piece(&bytes)))
        continue;
    if (lt_package_finish(package))
        return package;
    lt_error_copy(&fuzz_error, &package->error);
    fuzz_accepts(false);
    return NULL;
}

static void require_same_part(const struct lt_attachment *one, const struct lt_attachment *other)
{
    REQUIRE(lt_same(one->id, other->id) && lt_same(one->type, other->type) && one->size == (int64_t)one->bytes.size);
    REQUIRE_SAME(lt_buffer_text(&one->bytes), lt_buffer_text(&other->bytes));
}

/* The root element with its attachments in it, or NULL. With this much room, nothing goes to disk. */
static const struct lt_value *resolve(struct lt_package *package, const char *type)
{
    struct lt_resolution resolution = {package, lt_packaging_of(type), lt_default_limits.envelope, &fuzz_error};
    xmlNode *root = fuzz_xml(lt_buffer_text(&package->root->bytes));
    if (!root || !fuzz_accepts(lt_references_resolve(&resolution, root)))
        return NULL;
    const struct lt_value *loose = lt_loose_attachments(&resolution);
    if (fuzz_accepts(loose))
        REQUIRE(loose->list.count <= package->count);
    return lt_xml_element_value(fuzz_arena, root);
}

/* A Content-Type, and a body. */
static void run_reader(struct lt_text input)
{
    const char *type = fuzz_string(&input);
    struct lt_package *whole = read_package(type, input, &fuzz_limits, false);
    const struct lt_package *cut = read_package(type, input, &fuzz_limits, true);
    REQUIRE(!whole == !cut);
    if (!whole)
        return;
    REQUIRE(whole->count == cut->count && (int64_t)whole->count <= fuzz_limits.attachments);
    require_same_part(whole->root, cut->root);
    for (size_t i = 0; i < whole->count; i++)
        require_same_part(whole->attachments[i], cut->attachments[i]);
    resolve(whole, type);
}

static void check_written(struct lt_text input, enum lt_packaging packaging)
{
    enum {
        MOST_PARTS = 4
    };
    struct lt_packing packing = {fuzz_arena, packaging, &lt_soap_12};
    struct lt_buffer payload = {0};
    struct lt_xml_writer writer = {&payload};
    for (int i = 0; i < MOST_PARTS && input.size; i++) {
        struct lt_text bytes = lt_text_copy(fuzz_arena, fuzz_part(&input));
        struct lt_text base64 = lt_scalar_text(fuzz_arena, lt_value_text(fuzz_arena, LT_BYTES, bytes));
        if (base64.size) {
            lt_xml_add_element(&writer, "data", base64.data);
            lt_binaries_note(fuzz_arena, &packing.binaries, "data", base64);
        }
    }
    struct lt_wire wire = {0};
    lt_envelope_write(&wire.body, packing.soap, LT_TEXT(""), lt_buffer_finish(&payload, fuzz_arena));
    const struct lt_value *envelope = lt_xml_element_value(fuzz_arena, fuzz_xml(lt_buffer_text(&wire.body)));
    lt_package_write(&packing, &wire);
    struct lt_text body = lt_buffer_finish(&wire.body, fuzz_arena);
    struct lt_package *package = read_package(packing.content_type, body, &lt_default_limits, true);
    REQUIRE(package);
    const struct lt_value *again = resolve(package, packing.content_type);
    REQUIRE_IDENTICAL(again, envelope);
    fuzz_sow(lt_arena_format(fuzz_arena, "r%s\f", packing.content_type), body);
}

/* The attachments' bytes. */
static void run_writer(struct lt_text input)
{
    check_written(input, input.size % 2 ? LT_MTOM : LT_SWA);
}

const struct fuzz_target fuzz_mime = {(const struct fuzz_parser[]){{'r', run_reader}, {'w', run_writer}, {0}}};
