#include "stubs/codec.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/xml_writer.h"

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
    LAST_OF_FIRST_PLANE = 0xFFFF,
};

/* gSOAP's context is 164 KB, so a thread has one and a caller none. */
struct engine {
    struct soap *soap;
    struct lt_text input;
    struct lt_buffer *output;
    int readings; /* not yet released: answering one exchange may start the next */
};

static pthread_key_t engines;

static void free_engine(void *argument)
{
    struct engine *engine = argument;
    soap_end(engine->soap);
    soap_free(engine->soap);
    free(engine);
}

static void make_key(void)
{
    pthread_key_create(&engines, free_engine);
}

static size_t supply_input(struct soap *soap, char *bytes, size_t room)
{
    struct engine *engine = soap->user;
    size_t size = engine->input.size < room ? engine->input.size : room;
    memcpy(bytes, engine->input.data, size);
    engine->input = lt_text_from(engine->input, size);
    return size;
}

static int collect_output(struct soap *soap, const char *bytes, size_t size)
{
    lt_buffer_add(((struct engine *)soap->user)->output, bytes, size);
    return SOAP_OK;
}

/* Without it, gSOAP refuses an unknown element that has mustUnderstand, which means nothing in a Body. */
static int pass_over(struct soap *soap, const char *tag)
{
    (void)soap;
    (void)tag;
    return SOAP_OK;
}

static struct engine *this_threads_engine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct engine *engine = pthread_getspecific(engines);
    if (engine)
        return engine;
    engine = lt_allocate(sizeof *engine);
    engine->soap = lt_allocated(soap_new());
    engine->soap->user = engine;
    engine->soap->prolog = NULL;
    engine->soap->frecv = supply_input;
    engine->soap->fsend = collect_output;
    engine->soap->fignore = pass_over;
    engine->soap->maxoccurs = INT_MAX; /* limits.nodes has bounded them */
    pthread_setspecific(engines, engine);
    return engine;
}

/* Each message starts out in SOAP's RPC encoding, where a response gets a `result` element. */
static void begin_literal(struct soap *soap, bool is_open)
{
    soap_mode common = SOAP_ENC_PLAIN | SOAP_C_UTFSTRING | SOAP_XML_TREE;
    soap->imode = common | (is_open ? 0 : SOAP_XML_STRICT);
    /* The canonical form declares only the namespaces that it uses. */
    soap->omode = common | SOAP_XML_CANONICAL | SOAP_XML_NOTYPE | (is_open ? 0 : SOAP_XML_DEFAULTNS);
    soap_begin(soap); /* what was read stays: only soap_end() frees it */
    soap->encodingStyle = NULL;
}

bool lt_stub_element_is(struct lt_stub_element element, struct lt_name name)
{
    struct lt_text local = lt_text_of(element.tag);
    struct lt_text prefix = lt_text_split(&local, ':');
    if (!lt_same(local.data, name.local))
        return false;
    const struct Namespace *declared = namespaces;
    while (declared->id && !lt_text_is(prefix, declared->id))
        declared++;
    return lt_same(declared->ns, name.ns);
}

const void *lt_stub_read(struct lt_stub_element element, const xmlNode *node, struct lt_error *error)
{
    struct engine *engine = this_threads_engine();
    struct soap *soap = engine->soap;
    struct lt_buffer text = {0};
    lt_xml_remove_asides((xmlNode *)node);
    lt_xml_write_element(&text, node);
    engine->input = lt_buffer_text(&text);
    engine->readings++;

    int type = 0;
    begin_literal(soap, element.is_open);
    const void *structure = soap_begin_recv(soap) == SOAP_OK ? soap_getelement(soap, NULL, &type) : NULL;
    bool is_read = structure && soap_end_recv(soap) == SOAP_OK && type == element.type;
    lt_buffer_free(&text);
    if (is_read)
        return structure;
    if (soap->error)
        soap_set_fault(soap);
    const char *cause = soap->error ? soap_fault_string(soap) : NULL;
    lt_error_set(error, LT_INVALID_INPUT, "%s cannot be read as %s: %s", lt_name_text(error->arena, lt_xml_name(node)),
                 element.tag, cause ? cause : "it is another element");
    return NULL;
}

void lt_stub_release(void)
{
    struct engine *engine = this_threads_engine();
    if (--engine->readings == 0)
        soap_end(engine->soap);
}

/* gSOAP writes a control character as a reference, which is no more allowed than the character. */
static bool has_unfit_reference(struct lt_text xml, int32_t *character)
{
    const char *end = xml.data + xml.size;
    for (const char *at = xml.data; (at = memmem(at, (size_t)(end - at), "&#x", 3)); at++) {
        *character = (int32_t)strtol(at + 3, NULL, 16);
        if (*character < ' ' && !lt_is_space((char)*character))
            return true;
    }
    return false;
}

bool lt_stub_write(struct lt_buffer *out, struct lt_stub_element element, const void *structure, struct lt_error *error)
{
    struct engine *engine = this_threads_engine();
    struct soap *soap = engine->soap;
    size_t start = out->size;
    engine->output = out;
    begin_literal(soap, element.is_open);
    bool is_written = soap_begin_send(soap) == SOAP_OK &&
                      soap_putelement(soap, structure, element.tag, 0, element.type) == SOAP_OK &&
                      soap_end_send(soap) == SOAP_OK;
    struct lt_text xml = lt_text_from(lt_buffer_text(out), start);
    int32_t character = 0;
    if (!is_written)
        lt_error_set(error, LT_INTERNAL, "%s cannot be written: gSOAP's error %d", element.tag, soap->error);
    else if (!element.is_open && (lt_xml_first_unfit(xml, &character) || has_unfit_reference(xml, &character)))
        is_written = lt_fail(error, LT_INVALID_OUTPUT, "%s would have a character that XML cannot hold", element.tag);
    if (!is_written)
        out->size = start;
    if (!engine->readings)
        soap_end(soap);
    return is_written;
}

/* XML 1.0 §2.2 */
static bool is_fit(int32_t character)
{
    if (character < ' ')
        return character > 0 && lt_is_space((char)character);
    return character <= REPLACEMENT_CHARACTER || character > LAST_OF_FIRST_PLANE;
}

char *lt_stub_string(struct lt_arena *arena, const char *string)
{
    if (!string)
        return NULL;
    struct lt_text text = lt_text_of(string);
    struct lt_buffer fit = {0};
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        int32_t character = lt_utf8_next(text, &at);
        if (is_fit(character))
            continue;
        lt_buffer_add(&fit, string + copied, start - copied);
        lt_buffer_format(&fit, "\\u%04x", character < 0 ? REPLACEMENT_CHARACTER : character);
        copied = at;
    }
    if (!copied)
        return (char *)string;
    lt_buffer_add_text(&fit, lt_text_from(text, copied));
    return (char *)lt_buffer_finish(&fit, arena).data;
}
