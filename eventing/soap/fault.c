/* The standards' faults: WS-Eventing and WS-Management name theirs by a subcode, WS-BaseNotification by its detail. */
#include "base/calendar.h"
#include "eventing/soap/call.h"

#define NS_BASE_FAULTS "http://docs.oasis-open.org/wsrf/bf-2"
#define NOTIFICATION_FAULT_ACTION "http://docs.oasis-open.org/wsn/fault"

enum {
    LONGEST_REQUEST_SHOWN = 4096
};

static const struct family {
    const char *ns;
    const char *action;
    bool is_base_fault;
} families[] = {
    {LT_NS_EVENTING, LT_NS_EVENTING "/fault"},
    {LT_NS_ENUMERATION, LT_NS_ENUMERATION "/fault"},
    {LT_NS_WSMAN, LT_WSMAN "fault"},
    {LT_NS_NOTIFICATION, NOTIFICATION_FAULT_ACTION, true},
    {LT_NS_RESOURCE, NOTIFICATION_FAULT_ACTION, true},
};

/* Those whose code is Receiver, whoever is to blame. */
static const struct lt_name receivers[] = {
    {LT_NS_EVENTING_2004, "EventSourceUnableToProcess"},
    {LT_NS_EVENTING_2004, "UnableToRenew"},
    {LT_NS_ENUMERATION, "InvalidEnumerationContext"},
};

/* WS-BaseFaults 1.2 §2 */
static const char *base_fault(const struct lt_event_call *call, struct lt_name fault, const char *more)
{
    const char *element = lt_arena_format(call->arena, "fault:%s", fault.local);
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, element);
    lt_xml_set(&writer, "xmlns:fault", fault.ns);
    lt_xml_set(&writer, "xmlns:bf", NS_BASE_FAULTS);
    lt_xml_add_element(&writer, "bf:Timestamp", lt_date_time_at(call->arena, call->now)->text.data);
    lt_xml_add_element(&writer, "bf:Description", call->error->reason);
    lt_xml_add_markup(&writer, lt_text_of(more ? more : ""));
    lt_xml_end(&writer, element);
    return lt_buffer_finish(&out, call->arena).data;
}

/* The detail of InvalidMessage is that message. It goes as text, or the fault would be invalid too. */
static const char *quoted_request(const struct lt_event_call *call)
{
    struct lt_buffer whole = {0};
    struct lt_buffer shown = {0};
    lt_xml_write_element(&whole, call->payload);
    lt_buffer_add_printable(&shown, lt_buffer_text(&whole), LONGEST_REQUEST_SHOWN);
    lt_buffer_free(&whole);
    return lt_detail_of(call->arena, (struct lt_name){LT_NS_EVENTS, "Request"},
                        (const char *[]){lt_buffer_finish(&shown, call->arena).data, NULL});
}

bool lt_call_fault(struct lt_event_call *call, struct lt_name fault, const char *detail)
{
    if (!fault.local)
        return false;
    const char *addressing_ns = call->addressing_ns ? call->addressing_ns : call->protocol->addressing_ns;
    struct family family = {.action = lt_addressing_version_of(addressing_ns)->fault_action};
    fault.ns = fault.ns ? fault.ns : addressing_ns;
    for (size_t i = 0; i < LT_COUNT(families); i++)
        if (lt_same(families[i].ns, fault.ns))
            family = families[i];
    for (size_t i = 0; i < LT_COUNT(receivers); i++)
        if (lt_name_equal(receivers[i], fault) && lt_error_blames_caller(call->error))
            lt_error_recast(call->error, LT_CANCELLED);
    if (family.is_base_fault)
        detail = base_fault(call, fault, detail);
    else if (lt_same(fault.local, "InvalidMessage") && call->payload)
        detail = quoted_request(call);
    call->exchange->fault = (struct lt_fault){
        .subcodes = {family.is_base_fault ? (struct lt_name){0} : fault},
        .action = family.action,
        .detail = lt_text_of(detail ? detail : ""),
    };
    return false;
}

bool lt_call_refuse(struct lt_event_call *call, enum lt_refusal refusal, const char *detail)
{
    return lt_call_fault(call, call->protocol->faults[refusal], detail);
}
