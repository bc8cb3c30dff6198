#include "message/reliable/faults.h"

#include "base/xml_writer.h"

void lt_sequence_detail_add(struct lt_buffer *detail, const struct lt_reliable_version *version, const char *name,
                            const char *text)
{
    struct lt_xml_writer writer = {.out = detail};
    lt_xml_start(&writer, name);
    lt_xml_set(&writer, "xmlns:wsrm", version->ns);
    lt_xml_add_text(&writer, lt_text_of(text));
    lt_xml_end(&writer, name);
}

void lt_sequence_fault_write(struct lt_buffer *blocks, const struct lt_reliable_version *version, const char *code,
                             struct lt_text detail)
{
    struct lt_xml_writer writer = {.out = blocks};
    bool has_wrapper = version->has_close && detail.size;
    lt_xml_start(&writer, "wsrm:SequenceFault");
    lt_xml_set(&writer, "xmlns:wsrm", version->ns);
    lt_xml_start(&writer, "wsrm:FaultCode");
    lt_xml_add_text(&writer, LT_TEXT("wsrm:"));
    lt_xml_add_text(&writer, lt_text_of(code));
    lt_xml_end(&writer, "wsrm:FaultCode");
    if (has_wrapper)
        lt_xml_start(&writer, "wsrm:Detail");
    lt_xml_add_markup(&writer, detail);
    if (has_wrapper)
        lt_xml_end(&writer, "wsrm:Detail");
    lt_xml_end(&writer, "wsrm:SequenceFault");
}
