#include "base/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdlib.h>

#include "base/xml_builder.h"

/* XML_PARSE_HUGE admits text over 10 MB and lifts libxml2's other limits with it, so the callbacks here set our own.
 * libxml2 takes quadratic time in the attributes of one element, the namespaces in scope and the distinct names. */
enum {
    OPTIONS = XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_NOCDATA | XML_PARSE_COMPACT | XML_PARSE_BIG_LINES,
    MOST_ATTRIBUTES = 256,
    MOST_NAMESPACES = 1024,
    LONGEST_NAMESPACE = 4096, /* each part that is taken out of a document repeats it */
    MOST_NAMES = 100000,
    SLOTS_PER_ATTRIBUTE = 5, /* in the parser's `atts`, whose capacity doubles */
    LARGEST_READ_WHOLE = 16 * 1024,
    MOST_BYTES_OF_NAMES_KEPT = 32 * 1024,
};

struct lt_xml_parser {
    xmlParserCtxt *context;
};

struct parse {
    xmlParserCtxt *context;
    const struct lt_limits *limits;
    struct lt_error *error;
    struct lt_text unread;
    int64_t nodes;
    struct lt_xml_builder *builder; /* in place of libxml2's own, or NULL */
    bool keeps_ampersands_escaped;
    bool is_read_whole;
    bool has_failed;
};

/* Keeps the first failure: what libxml2 says after it follows from it. */
LT_PRINTF(3, 4) static bool refuse(struct parse *parse, enum lt_error_kind kind, const char *format, ...)
{
    if (parse->has_failed)
        return false;
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(parse->error, kind, format, arguments);
    va_end(arguments);
    parse->has_failed = true;
    return false;
}

static struct parse *parse_of(void *context)
{
    return ((xmlParserCtxt *)context)->_private;
}

static bool within_limits(struct parse *parse, int attributes)
{
    const xmlParserCtxt *context = parse->context;
    if ((parse->builder ? parse->builder->depth : context->nodeNr) > parse->limits->nesting)
        return refuse(parse, LT_LIMIT_EXCEEDED, "the XML is nested deeper than %ld levels (limits.nesting)",
                      parse->limits->nesting);
    if (parse->nodes > parse->limits->nodes)
        return refuse(parse, LT_LIMIT_EXCEEDED, "the XML has more than %ld nodes (limits.nodes)", parse->limits->nodes);
    if (attributes > MOST_ATTRIBUTES)
        return refuse(parse, LT_LIMIT_EXCEEDED, "an XML element has more than the limit of %d attributes",
                      MOST_ATTRIBUTES);
    if (context->nsNr / 2 > MOST_NAMESPACES)
        return refuse(parse, LT_LIMIT_EXCEEDED, "the XML has more than the limit of %d namespaces in scope",
                      MOST_NAMESPACES);
    if (xmlDictSize(context->dict) > MOST_NAMES)
        return refuse(parse, LT_LIMIT_EXCEEDED, "the XML has more than the limit of %d different names", MOST_NAMES);
    return !parse->has_failed;
}

static void count_nodes(void *context, int nodes, int attributes)
{
    parse_of(context)->nodes += nodes + attributes;
    if (!within_limits(parse_of(context), attributes))
        xmlStopParser(context);
}

static void settle_namespaces(struct parse *parse, const xmlNode *element)
{
    for (const xmlNs *declaration = element->nsDef; declaration; declaration = declaration->next) {
        char *name = (char *)declaration->href;
        if (name && strlen(name) > LONGEST_NAMESPACE)
            refuse(parse, LT_LIMIT_EXCEEDED, "a namespace name is longer than the limit of %d bytes",
                   LONGEST_NAMESPACE);
        else if (name && !parse->keeps_ampersands_escaped)
            lt_xml_unescape_ampersands(name);
    }
}

static void on_element(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                       int namespace_count, const xmlChar **namespaces, int attribute_count, int defaulted_count,
                       const xmlChar **attributes)
{
    struct parse *parse = parse_of(context);
    const xmlParserCtxt *parser = context;
    if (parse->builder)
        lt_xml_builder_open(parse->builder,
                            &(struct lt_xml_tag){parser->myDoc, local, prefix, namespaces, namespace_count, attributes,
                                                 attribute_count, parser->input->line});
    else
        xmlSAX2StartElementNs(context, local, prefix, uri, namespace_count, namespaces, attribute_count,
                              defaulted_count, attributes);
    const xmlNode *element = parse->builder ? parse->builder->open : parser->node;
    if (namespace_count && element)
        settle_namespaces(parse, element);
    count_nodes(context, 1 + namespace_count, attribute_count);
}

static void on_element_end(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri)
{
    if (parse_of(context)->builder)
        lt_xml_builder_close(parse_of(context)->builder);
    else
        xmlSAX2EndElementNs(context, local, prefix, uri);
}

static void on_text(void *context, const xmlChar *text, int size)
{
    if (parse_of(context)->builder)
        lt_buffer_add(&parse_of(context)->builder->text, text, (size_t)size);
    else
        xmlSAX2Characters(context, text, size);
}

static void on_comment(void *context, const xmlChar *text)
{
    if (parse_of(context)->builder)
        lt_xml_builder_add_aside(parse_of(context)->builder, NULL, text);
    else
        xmlSAX2Comment(context, text);
    count_nodes(context, 1, 0);
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *data)
{
    if (parse_of(context)->builder)
        lt_xml_builder_add_aside(parse_of(context)->builder, target, data);
    else
        xmlSAX2ProcessingInstruction(context, target, data);
    count_nodes(context, 1, 0);
}

/* In the last 250 bytes of a document, libxml2 2.9 asks for more at every token, which is two fifths of its work on a
 * small one. Its push parser's flag stops that, and is right where all is in memory and needs no converting. */
static void on_document(void *context)
{
    xmlSAX2StartDocument(context);
#if LIBXML_VERSION < 21000
    xmlParserCtxt *parser = context;
    parser->progressive = parse_of(context)->is_read_whole && !parser->input->buf->encoder;
#endif
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    (void)public_id;
    (void)system_id;
    if (xmlStrcasecmp(name, BAD_CAST "html") == 0)
        refuse(parse_of(context), LT_MALFORMED, "this is an HTML page; a DTD (<!DOCTYPE ...>) is not allowed");
    else
        refuse(parse_of(context), LT_MALFORMED, "a DTD (<!DOCTYPE ...>) is not allowed");
    xmlStopParser(context);
}

static void on_error(void *context, xmlError *problem)
{
    /* A namespace name that is no URI, as one with a space in it, harms nobody. */
    if (problem->level < XML_ERR_ERROR || problem->code == XML_WAR_NS_URI || parse_of(context)->has_failed)
        return;
    struct lt_text lines = lt_text_of(problem->message ? problem->message : "");
    struct lt_buffer message = {0};
    lt_buffer_add_printable(&message, lt_text_split(&lines, '\n'), 200);
    refuse(parse_of(context), LT_MALFORMED, "not well-formed XML at line %d, column %d: %s", problem->line,
           problem->int2, lt_buffer_string(&message));
    lt_buffer_free(&message);
}

/* Feeding a large document in pieces lets us stop in the middle of a start tag, where no other callback runs. */
static int on_read(void *argument, char *buffer, int capacity)
{
    struct parse *parse = argument;
    if (!within_limits(parse, parse->context->maxatts / SLOTS_PER_ATTRIBUTE / 4))
        return 0;
    size_t size = parse->unread.size < (size_t)capacity ? parse->unread.size : (size_t)capacity;
    memcpy(buffer, parse->unread.data, size);
    parse->unread = lt_text_from(parse->unread, size);
    return (int)size;
}

static void ignore_message(void *context, const char *format, ...)
{
    (void)context;
    (void)format;
}

void lt_xml_start_up(void)
{
    xmlInitParser();
    /* Errors reach callers through their parser's context, and never stderr. */
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlThrDefSetGenericErrorFunc(NULL, ignore_message);
}

static xmlParserCtxt *new_context(void)
{
    xmlParserCtxt *context = lt_allocated(xmlNewParserCtxt());
    context->sax->startElementNs = on_element;
    context->sax->endElementNs = on_element_end;
    context->sax->characters = context->sax->ignorableWhitespace = on_text;
    context->sax->startDocument = on_document;
    context->sax->reference = NULL; /* without a DTD, only a mistake is one */
    context->sax->comment = on_comment;
    context->sax->processingInstruction = on_instruction;
    context->sax->internalSubset = on_doctype;
    context->sax->serror = on_error;
    return context;
}

struct lt_xml_parser *lt_xml_parser_new(void)
{
    return lt_allocate(sizeof(struct lt_xml_parser));
}

void lt_xml_parser_free(struct lt_xml_parser *parser)
{
    if (parser)
        xmlFreeParserCtxt(parser->context);
    free(parser);
}

/* .NET declares UTF-16 in XML that it writes to a string, whatever becomes of the string. */
static bool falsely_declares_utf16(struct lt_text bytes)
{
    if (!lt_text_starts_with(bytes, "<?xml"))
        return false;
    struct lt_text declaration = lt_text_split(&bytes, '>');
    return memmem(declaration.data, declaration.size, "utf-16", 6) ||
           memmem(declaration.data, declaration.size, "UTF-16", 6);
}

/* The encoding to force on the parser, or NULL to let the document speak (RFC 7303 §3.2). */
static const char *forced_encoding(const struct lt_xml_source *source)
{
    const unsigned char *start = (const unsigned char *)source->bytes.data;
    if (source->bytes.size < 4)
        return NULL;
    if (start[0] == 0xEF || start[0] == 0xFE || start[0] == 0xFF)
        return NULL;
    if (!start[0] != !start[1])
        return start[0] ? "UTF-16LE" : "UTF-16BE";
    if (!source->charset && falsely_declares_utf16(source->bytes))
        return "UTF-8";
    if (!source->charset || !lt_text_is_any_case(lt_text_of(source->charset), "utf-8"))
        return source->charset;
    /* Many clients say UTF-8 whatever they send, so bytes that are not UTF-8 are read as the document declares. */
    return lt_text_starts_with(source->bytes, "<?xml") && lt_is_utf8(source->bytes) ? "UTF-8" : NULL;
}

static bool is_known_encoding(const char *encoding)
{
    xmlCharEncodingHandler *handler = xmlFindCharEncodingHandler(encoding);
    if (handler)
        xmlCharEncCloseFunc(handler);
    return handler != NULL;
}

static xmlDoc *read_document(struct parse *parse, const struct lt_xml_source *source)
{
    const char *encoding = forced_encoding(source);
    int options = OPTIONS;
    if (encoding || lt_text_without_bom(source->bytes).size < source->bytes.size)
        options |= XML_PARSE_IGNORE_ENC;
    if (lt_same(encoding, "UTF-8"))
        encoding = NULL; /* the parser's own, which needs no converter */
    if (encoding && !is_known_encoding(encoding)) {
        refuse(parse, LT_UNSUPPORTED_MEDIA_TYPE, "the charset %s is unknown: use UTF-8",
               lt_quote(parse->error->arena, lt_text_of(encoding)));
        return NULL;
    }
    parse->context->options = 0; /* libxml2 adds each parse's options to the last one's */
    parse->context->progressive = 0;
    parse->is_read_whole = source->bytes.size <= LARGEST_READ_WHOLE;
    if (!parse->is_read_whole)
        return xmlCtxtReadIO(parse->context, on_read, NULL, parse, NULL, encoding, options);
    return xmlCtxtReadMemory(parse->context, source->bytes.data, (int)source->bytes.size, NULL, encoding, options);
}

static xmlDoc *parse_with(struct lt_xml_builder *builder, const struct lt_xml_source *source, struct lt_error *error)
{
    if (lt_text_trim(source->bytes).size == 0) {
        lt_error_set(error, LT_MALFORMED, "expected XML, found nothing");
        return NULL;
    }
    struct lt_xml_parser single_use = {0};
    struct lt_xml_parser *parser = source->parser ? source->parser : &single_use;
    if (!parser->context)
        parser->context = new_context();
    struct parse parse = {
        parser->context,         source->limits,     error,
        .unread = source->bytes, .builder = builder, .keeps_ampersands_escaped = source->keeps_ampersands_escaped};
    parse.context->_private = &parse;
    xmlDoc *document = read_document(&parse, source);
    if (builder)
        lt_buffer_free(&builder->text);
    if (!document || parse.has_failed) {
        refuse(&parse, LT_MALFORMED, "not well-formed XML");
        xmlFreeDoc(document);
        document = NULL;
    }
    if (!document || !source->parser || source->bytes.size > LARGEST_READ_WHOLE ||
        xmlDictGetUsage(parser->context->dict) > MOST_BYTES_OF_NAMES_KEPT) {
        xmlFreeParserCtxt(parser->context);
        parser->context = NULL;
    }
    return document;
}

xmlDoc *lt_xml_parse(const struct lt_xml_source *source, struct lt_error *error)
{
    return parse_with(NULL, source, error);
}

xmlDoc *lt_xml_parse_packed(const struct lt_xml_source *source, struct lt_error *error)
{
    struct lt_xml_builder builder = {lt_arena_new(), .keeps_asides = true};
    xmlDoc *document = parse_with(&builder, source, error);
    if (!document) {
        lt_arena_free(builder.arena);
        return NULL;
    }
    document->psvi = builder.arena;
    document->children = document->last = builder.root;
    builder.root->parent = (xmlNode *)document;
    return document;
}

void lt_xml_free(xmlDoc *document)
{
    if (document && document->psvi) {
        lt_arena_free(document->psvi);
        document->children = document->last = NULL;
    }
    xmlFreeDoc(document);
}

static void free_document(void *document)
{
    xmlFreeDoc(document);
}

xmlNode *lt_xml_parse_into(struct lt_arena *arena, const struct lt_xml_source *source, struct lt_error *error)
{
    xmlDoc *document = lt_xml_parse(source, error);
    if (!document)
        return NULL;
    lt_arena_on_free(arena, free_document, document);
    return xmlDocGetRootElement(document);
}

const xmlNode *lt_xml_parse_to_read(struct lt_arena *arena, const struct lt_xml_source *source, struct lt_error *error)
{
    struct lt_xml_builder builder = {arena};
    xmlDoc *document = parse_with(&builder, source, error);
    if (!document)
        return NULL;
    /* It is empty, and holds the names. */
    lt_arena_on_free(arena, free_document, document);
    return builder.root;
}

const struct lt_value *lt_xml_value(struct lt_arena *arena, struct lt_text text, const struct lt_limits *limits,
                                    struct lt_error *error)
{
    struct lt_xml_source source = {.bytes = lt_text_trim(text), .charset = "utf-8", .limits = limits};
    xmlDoc *document = lt_xml_parse(&source, error);
    if (!document)
        return NULL;
    const struct lt_value *value = lt_xml_element_value(arena, xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    return value;
}
