#include "message/detail.h"

#include "base/xml_writer.h"

const char *lt_detail_of(struct lt_arena *arena, struct lt_name name, const char *const *texts)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    for (; *texts; texts++) {
        lt_xml_start(&writer, name.local);
        lt_xml_set(&writer, "xmlns", name.ns);
        lt_xml_add_text(&writer, lt_text_of(*texts));
        lt_xml_end(&writer, name.local);
    }
    return lt_buffer_finish(&out, arena).data;
}
