/* The forms of an event that only filters read. */
#ifndef LT_EVENTING_MATCH_FORMS_H
#define LT_EVENTING_MATCH_FORMS_H

#include "base/xpath/xpath.h"
#include "eventing/match/view.h"

enum lt_document_form {
    LT_BODY_ALONE,
    LT_IN_SOAP_11,
    LT_IN_SOAP_12,
    LT_DOCUMENTS,
};

/* The namespace of an envelope. */
const char *lt_document_namespace(enum lt_document_form document);

/* The root element, or NULL when the document is beyond the parser's limits. */
xmlNode *lt_view_document(struct lt_event_view *view, enum lt_document_form document);

xmlXPathContext *lt_view_xpath_context(struct lt_event_view *view);

/* The body's XML, or else its JSON. */
struct lt_text lt_view_text(struct lt_event_view *view);

/* The work that one selector may spend on the event. It grows with the body. */
struct lt_allowance lt_view_allowance(struct lt_event_view *view);

#endif
