#include "message/infoset/reader.h"

#include <libxml/parser.h>

#include "base/big_endian.h"
#include "base/quantity.h"
#include "base/xml.h"
#include "base/xml_writer.h"
#include "message/infoset/encodings.h"

void lt_infoset_refuse(struct lt_infoset_reader *reader, const char *what)
{
    if (!reader->error->kind)
        lt_error_set(reader->error, LT_MALFORMED, "at byte %zu, the Fast Infoset document has %s", reader->offset,
                     what);
}

void lt_infoset_check_size(struct lt_infoset_reader *reader, size_t size)
{
    if ((int64_t)size > reader->limits->envelope && !reader->error->kind)
        lt_error_set(reader->error, LT_LIMIT_EXCEEDED, "as XML, the message is larger than limits.envelope, %s",
                     lt_size_text(reader->error->arena, reader->limits->envelope));
}

static struct lt_text take(struct lt_infoset_reader *reader, size_t size)
{
    if (size > reader->document.size - reader->offset)
        lt_infoset_refuse(reader, "ended too soon");
    if (reader->error->kind)
        return LT_TEXT("");
    reader->offset += size;
    return (struct lt_text){reader->document.data + reader->offset - size, size};
}

uint8_t lt_infoset_byte(struct lt_infoset_reader *reader)
{
    return (uint8_t)take(reader, 1).data[0];
}

size_t lt_infoset_number(struct lt_infoset_reader *reader, const struct lt_ladder *ladder, uint8_t first)
{
    for (const struct lt_rung *rung = ladder->rungs; rung < ladder->rungs + ladder->count; rung++) {
        if ((first & rung->mask) != rung->mark)
            continue;
        struct lt_text extra = take(reader, rung->extra);
        size_t high = first & ladder->bits & ~rung->mask;
        return rung->first + (high << 8 * extra.size | lt_big_endian_read(extra.data, extra.size));
    }
    lt_infoset_refuse(reader, "a number in no known form");
    return 0;
}

struct lt_text lt_infoset_bytes(struct lt_infoset_reader *reader, const struct lt_ladder *ladder, uint8_t first)
{
    return take(reader, lt_infoset_number(reader, ladder, first));
}

static void add(struct lt_infoset_reader *reader, struct lt_vocabulary_table *table, void *entry)
{
    if (table->count < LT_MOST_IN_VOCABULARY)
        *LT_PUSH(reader->arena, table->entries, table->count) = entry;
}

static void *look_up(struct lt_infoset_reader *reader, const struct lt_vocabulary_table *table,
                     const struct lt_ladder *ladder, uint8_t first)
{
    size_t index = lt_infoset_number(reader, ladder, first);
    if (index && index <= table->count)
        return table->entries[index - 1];
    lt_infoset_refuse(reader, "an index past the end of its table");
    return NULL;
}

static void check_characters(struct lt_infoset_reader *reader, struct lt_text text)
{
    int32_t character = 0;
    if (lt_xml_first_unfit(text, &character))
        lt_infoset_refuse(reader, character < 0 ? "text that is not UTF-8" : "a character that XML cannot hold");
}

static struct lt_read_word *word_of(struct lt_infoset_reader *reader, struct lt_text text)
{
    return lt_lexicon_word(&reader->lexicon, text, sizeof(struct lt_read_word));
}

/* By the fifth edition of XML 1.0, as the parser has it. xmlValidateNCName() knows only the letters of the fourth. */
static bool is_name(const char *word)
{
    return !strchr(word, ':') && xmlValidateNameValue(BAD_CAST word);
}

/* C.13. */
struct lt_read_word *lt_infoset_word(struct lt_infoset_reader *reader, struct lt_vocabulary_table *table)
{
    uint8_t first = lt_infoset_byte(reader);
    if (first & LT_INFOSET_INDEXED) {
        struct lt_read_word *known = look_up(reader, table, &lt_index_on_second_bit, first);
        return known ? known : reader->nothing;
    }
    struct lt_read_word *word = word_of(reader, lt_infoset_bytes(reader, &lt_size_on_second_bit, first));
    check_characters(reader, word->word.text);
    if (table != &reader->namespaces && !reader->error->kind && !is_name(word->word.text.data))
        lt_infoset_refuse(reader, "a name that XML does not allow");
    add(reader, table, word);
    return word;
}

const struct lt_read_name *lt_infoset_name(struct lt_infoset_reader *reader, const struct lt_name_form *form,
                                           struct lt_vocabulary_table *table, uint8_t first)
{
    if ((first & form->index->bits & ~(LT_INFOSET_HAS_PREFIX | LT_INFOSET_HAS_NAMESPACE)) != form->mark)
        return look_up(reader, table, form->index, first);
    struct lt_read_name *name = LT_NEW(reader->arena, struct lt_read_name);
    name->prefix = first & LT_INFOSET_HAS_PREFIX ? lt_infoset_word(reader, &reader->prefixes) : reader->nothing;
    name->ns = first & LT_INFOSET_HAS_NAMESPACE ? lt_infoset_word(reader, &reader->namespaces) : reader->nothing;
    name->qualified = lt_infoset_word(reader, &reader->locals)->word.text.data;
    if (name->prefix != reader->nothing)
        name->qualified = lt_arena_format(reader->arena, "%s:%s", name->prefix->word.text.data, name->qualified);
    add(reader, table, name);
    return reader->error->kind ? NULL : name;
}

/* An alphabet's or an algorithm's number takes eight bits, and so moves the size into the next byte. */
static struct lt_text read_spelt(struct lt_infoset_reader *reader, const struct lt_string_form *form, uint8_t first)
{
    enum lt_string_encoding encoding = first >> form->shift & 3;
    size_t which = 0;
    if (encoding == LT_IN_ALPHABET || encoding == LT_BY_ALGORITHM) {
        uint8_t second = lt_infoset_byte(reader);
        which = (first << 8 | second) >> form->shift & 0xFF;
        first = second;
    }
    struct lt_text text = lt_infoset_bytes(reader, form->size, first);
    if (encoding != LT_IN_UTF8 && text.size) {
        reader->decoded.size = 0;
        if (!lt_infoset_decode(&reader->decoded, encoding, which, text, (size_t)reader->limits->envelope))
            lt_infoset_refuse(reader, "a string that is damaged, or in an encoding of its sender's own");
        text = lt_buffer_text(&reader->decoded);
        lt_infoset_check_size(reader, text.size);
    }
    check_characters(reader, text);
    return reader->error->kind ? LT_TEXT("") : text;
}

struct lt_text lt_infoset_string(struct lt_infoset_reader *reader, const struct lt_string_form *form,
                                 struct lt_vocabulary_table *table, uint8_t first)
{
    if (first == LT_INFOSET_EMPTY)
        return LT_TEXT("");
    if (first & form->is_indexed) {
        const struct lt_text *known = look_up(reader, table, form->index, first);
        return known ? *known : LT_TEXT("");
    }
    struct lt_text text = read_spelt(reader, form, first);
    if (first & form->is_added && table->count < LT_MOST_IN_VOCABULARY) {
        struct lt_text *kept = LT_NEW(reader->arena, struct lt_text);
        *kept = text.data == reader->decoded.data ? lt_text_copy(reader->arena, text) : text;
        add(reader, table, kept);
    }
    return text;
}

void lt_infoset_open(struct lt_infoset_reader *reader)
{
    reader->lexicon.arena = reader->arena = lt_arena_new();
    reader->nothing = word_of(reader, LT_TEXT(""));
    reader->nothing->bound = reader->nothing;
    struct lt_read_word *prefix = word_of(reader, LT_TEXT("xml"));
    struct lt_read_word *ns = word_of(reader, lt_text_of((const char *)XML_XML_NAMESPACE));
    prefix->bound = ns;
    add(reader, &reader->prefixes, prefix);
    add(reader, &reader->namespaces, ns);
}

void lt_infoset_close(struct lt_infoset_reader *reader)
{
    lt_buffer_free(&reader->decoded);
    lt_arena_free(reader->arena);
}
