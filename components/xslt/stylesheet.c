/* libxslt has one loader and one listener for the whole process, so the compilation under way is kept by thread. */
#include "components/xslt/stylesheet.h"

#include <libexslt/exslt.h>
#include <libxml/uri.h>
#include <libxslt/documents.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/xml.h"

/* Stylesheets are known by URIs with this start, so that a relative reference out of the app shows. */
#define APP_URI "lather:/app/"

struct compilation {
    struct lt_reader *reader;
    const struct lt_node *source;
    const char *uri;
    struct lt_place place; /* of the complaint that comes next */
    bool has_failed;
};

static _Thread_local struct compilation *current;

static const char *unescape(struct lt_arena *arena, const char *uri)
{
    char *unescaped = xmlURIUnescapeString(uri, 0, NULL);
    const char *copy = lt_arena_string(arena, unescaped ? unescaped : "");
    xmlFree(unescaped);
    return copy;
}

/* NULL for a URI outside the app. */
static const char *path_of(struct lt_arena *arena, const char *uri)
{
    const char *path = unescape(arena, uri);
    if (!lt_text_starts_with(lt_text_of(path), APP_URI) || strstr(path, "/../") || strstr(path, "//"))
        return NULL;
    return path + strlen(APP_URI);
}

static void locate(struct compilation *compilation, const char *uri, int line)
{
    struct lt_reader *reader = compilation->reader;
    const char *path = lt_same(uri, compilation->uri) ? NULL : path_of(reader->arena, uri);
    compilation->place = compilation->source->place;
    if (path)
        compilation->place = (struct lt_place){lt_path_join(reader->arena, reader->files.folder, path), line, 1};
    else if (compilation->source->is_block && line > 0)
        compilation->place.line += line - 1;
}

/* A complaint comes in two calls: a preface, "... error: file URI line N element NAME", and then its words. */
static bool read_preface(struct lt_arena *arena, const char *preface, const char **uri, int *line)
{
    const char *start = strstr(preface, APP_URI);
    const char *end = start ? strstr(start, " line ") : NULL;
    if (!end)
        return false;
    *uri = lt_arena_copy(arena, start, (size_t)(end - start));
    *line = (int)strtol(end + strlen(" line "), NULL, 10);
    return true;
}

const char *lt_stylesheet_place(struct lt_arena *arena, const char *preface)
{
    const char *uri;
    int line;
    const char *path = read_preface(arena, preface, &uri, &line) ? path_of(arena, uri) : NULL;
    return path ? lt_arena_format(arena, "%s line %d", path, line) : "";
}

LT_PRINTF(2, 3) static void on_complaint(void *unused, const char *format, ...)
{
    (void)unused;
    if (!current)
        return;
    struct lt_arena *arena = current->reader->arena;
    va_list arguments;
    va_start(arguments, format);
    struct lt_text text = lt_text_trim(lt_text_of(lt_arena_vformat(arena, format, arguments)));
    va_end(arguments);
    const char *uri;
    int line;
    bool is_preface = lt_text_starts_with(text, "compilation error");
    if (is_preface && read_preface(arena, text.data, &uri, &line))
        locate(current, uri, line);
    else if (!is_preface && !current->has_failed)
        lt_warning(current->reader, current->place, "%.*s", (int)text.size, text.data);
}

static xmlDoc *parse(struct compilation *compilation, struct lt_xml_source source, const char *uri)
{
    struct lt_error error = {.arena = compilation->reader->arena};
    source.limits = compilation->reader->environment->limits;
    source.keeps_ampersands_escaped = true;
    xmlDoc *document = lt_xml_parse(&source, &error);
    if (document) {
        document->URL = xmlStrdup(BAD_CAST uri);
        return document;
    }
    const char *line = strstr(error.reason, "at line ");
    locate(compilation, uri, line ? (int)strtol(line + strlen("at line "), NULL, 10) : 1);
    lt_mistake(compilation->reader, compilation->place, "%s", error.reason);
    compilation->has_failed = true;
    return NULL;
}

static xmlDoc *load_included(struct compilation *compilation, const char *uri)
{
    struct lt_reader *reader = compilation->reader;
    struct lt_error error = {.arena = reader->arena};
    const char *path = path_of(reader->arena, uri);
    struct lt_xml_source source = {0};
    if (path && lt_files_read(&reader->files, path, &source.bytes, &error))
        return parse(compilation, source, uri);
    lt_mistake(reader, compilation->source->place, "%s",
               path ? error.reason : "a stylesheet can include only files of the app, by a relative path");
    compilation->has_failed = true;
    return NULL;
}

/* libxslt compares names by their addresses, so all files of a stylesheet must share one table. Frees `document`. */
static xmlDoc *share_names(xmlDoc *document, xmlDict *names)
{
    if (!document)
        return NULL;
    xmlDoc *copy = lt_allocated(xmlNewDoc(NULL));
    copy->URL = xmlStrdup(document->URL);
    copy->dict = names;
    xmlDictReference(names);
    xmlDocSetRootElement(copy, lt_allocated(xmlDocCopyNode(xmlDocGetRootElement(document), copy, true)));
    xmlFreeDoc(document);
    return copy;
}

/* When document('') finds nothing here, libxslt falls back on the stylesheet that it has in memory. */
static xmlDoc *load(const xmlChar *uri, xmlDict *names, int options, void *context, xsltLoadType purpose)
{
    (void)options;
    if (purpose == XSLT_LOAD_STYLESHEET && current)
        return share_names(load_included(current, (const char *)uri), names);
    xsltTransformContext *transformation = context;
    if (purpose == XSLT_LOAD_DOCUMENT && !xmlStrEqual(uri, transformation->style->doc->URL)) {
        xsltTransformError(transformation, NULL, NULL, "document() can read only the stylesheet itself\n");
        transformation->state = XSLT_STATE_STOPPED;
    }
    return NULL;
}

/* libxslt 1.1.35 keeps the value of an order="{...}" and its like in the compiled xsl:sort, which threads share. */
static void sort_by_copies(xsltTransformContext *transformation, xmlNode **sorts, int count)
{
    xmlNode elements[XSLT_MAX_SORT];
    xsltStylePreComp compiled[XSLT_MAX_SORT];
    xmlNode *copies[XSLT_MAX_SORT] = {0};
    for (int i = 0; i < count && i < XSLT_MAX_SORT; i++) {
        if (!sorts[i]->psvi)
            return;
        elements[i] = *sorts[i];
        compiled[i] = *(xsltStylePreComp *)sorts[i]->psvi;
        elements[i].psvi = &compiled[i];
        copies[i] = &elements[i];
    }
    xsltDefaultSortFunction(transformation, copies, count);
}

static void start_up(void)
{
    xsltInit();
    xsltSetLoaderFunc(load);
    xsltSetSortFunc(sort_by_copies);
    xsltSetGenericErrorFunc(NULL, on_complaint);
    exsltCommonRegister();
    exsltDateRegister();
    exsltFuncRegister();
    exsltMathRegister();
    exsltSetsRegister();
    exsltStrRegister();
}

static void free_stylesheet(void *stylesheet)
{
    xsltFreeStylesheet(stylesheet);
}

/* libxslt does not say which of its complaints are fatal, only whether any was. */
static void harden_complaints(const struct compilation *compilation, size_t first)
{
    struct lt_reader *reader = compilation->reader;
    if (reader->mistake_count == first)
        lt_mistake(reader, compilation->source->place, "this is not an XSLT 1.0 stylesheet");
    for (size_t i = first; i < reader->mistake_count; i++)
        reader->mistakes[i].is_warning = false;
}

/* The first transformation adds the imports' func:functions to the stylesheet, so it must not meet another. */
static xsltStylesheet *prime(xsltStylesheet *stylesheet)
{
    xmlDoc *empty = lt_allocated(xmlNewDoc(NULL));
    xsltFreeTransformContext(xsltNewTransformContext(stylesheet, empty));
    xmlFreeDoc(empty);
    return stylesheet;
}

xsltStylesheet *lt_stylesheet_compile(struct lt_reader *reader, const struct lt_node *source, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    xmlChar *escaped = lt_allocated(xmlURIEscapeStr(BAD_CAST path, BAD_CAST "/"));
    const char *uri = lt_arena_format(reader->arena, APP_URI "%s", (const char *)escaped);
    xmlFree(escaped);

    struct compilation compilation = {reader, source, uri, source->place};
    size_t first_mistake = reader->mistake_count;
    xmlDoc *document = parse(&compilation, (struct lt_xml_source){.bytes = source->text, .charset = "utf-8"}, uri);
    current = &compilation;
    xsltStylesheet *stylesheet = document ? xsltParseStylesheetDoc(document) : NULL;
    current = NULL;
    if (stylesheet)
        lt_arena_on_free(reader->arena, free_stylesheet, stylesheet);
    else
        xmlFreeDoc(document);
    if (stylesheet && !stylesheet->errors)
        return prime(stylesheet);
    harden_complaints(&compilation, first_mistake);
    return NULL;
}
