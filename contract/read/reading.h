/* What the parts of the contract reader share. Documents are loaded and their global definitions indexed first; the
 * model is then built from the definitions. The first failure is kept, and each function goes on harmlessly after it,
 * so few need to check. */
#ifndef LT_CONTRACT_READ_READING_H
#define LT_CONTRACT_READ_READING_H

#include "contract/contract.h"
#include "contract/schema.h"

/* A WSDL document, or one xs:schema. */
struct lt_document {
    const char *location; /* or NULL */
    const char *ns;       /* in the contract's arena */
    bool is_chameleon;    /* it has the namespace of the schema that includes it */
    bool qualifies_elements;
    bool qualifies_attributes;
};

/* An element of a document. */
struct lt_site {
    const struct lt_document *document;
    const xmlNode *node;
};

/* How well a definition would do as the example of an xs:any, from worst to best. */
enum lt_fitness {
    LT_FITNESS_UNKNOWN,
    LT_FITNESS_NONE,
    LT_FITNESS_OPEN, /* it has a wildcard, and so may need itself */
    LT_FITNESS_CLOSED,
    LT_FITNESS_SIMPLE,
};

struct lt_definition {
    struct lt_site site;
    struct lt_name name;
    void *built;                        /* what has been made of it, or NULL */
    struct lt_definition **substitutes; /* of an element */
    size_t substitute_count;
    struct lt_definition *original; /* that it stands in place of, by xs:redefine; it has no name left */
    enum lt_fitness fitness;
};

struct lt_attribute_use {
    const struct lt_element *attribute;
    bool is_required;
    bool is_prohibited;
};

/* A type, with what is needed only while reading. A complex one is named first and filled later, so that types can
 * refer to each other to any depth. */
struct lt_type_draft {
    struct lt_schema_type *type;
    struct lt_site site;
    int ancestor_count;
    bool is_filled;
    bool is_mixed;
    bool takes_other_attributes;
    struct lt_particle content; /* as declared: its groups are shared, and it has no fields */
    struct lt_attribute_use *uses;
    size_t use_count;
};

struct lt_wsdl_reading {
    struct lt_arena *arena;   /* the contract's */
    struct lt_arena *scratch; /* for the documents, and all else that ends with the reading */
    const struct lt_contract_source *source;
    struct lt_error *error;
    bool has_failed;

    struct lt_schema *schema;
    struct lt_type_draft *any;
    struct lt_names *definitions;
    struct lt_definition **in_order;
    size_t definition_count;
    struct lt_type_draft **unfilled;
    size_t unfilled_count;

    size_t document_count;
    size_t steps;
    size_t held_for_free;        /* of the arenas' bytes: those from before, and an allowance for each document */
    struct lt_site draft_schema; /* one that was passed over, for its namespace; its node may be NULL */
    int depth;
    bool has_met_mtom; /* among the policies that are being read */
};

static inline struct lt_site lt_site_at(struct lt_site site, const xmlNode *node)
{
    return (struct lt_site){site.document, node};
}

/* An attribute without a namespace, or NULL. */
static inline const char *lt_site_get(struct lt_site site, const char *attribute)
{
    return lt_xml_attribute(site.node, NULL, attribute);
}

static inline bool lt_is_schema_element(const xmlNode *node, const char *local)
{
    return lt_xml_is(node, LT_NS_SCHEMA, local);
}

static inline bool lt_is_draft_of_schema(const char *ns)
{
    return lt_same(ns, "http://www.w3.org/1999/XMLSchema") || lt_same(ns, "http://www.w3.org/2000/10/XMLSchema");
}

/* reading.c */

/* Fails with the site's file and line. */
void lt_reading_fail(struct lt_wsdl_reading *reading, struct lt_site site, const char *format, ...) LT_PRINTF(3, 4);

/* Goes one level into definitions that need each other; false, with no need to leave, when that is too deep. */
bool lt_reading_enter(struct lt_wsdl_reading *reading, struct lt_site site);
void lt_reading_leave(struct lt_wsdl_reading *reading);
/* Holds a chain of definitions to the same limit, where each was read before the one that needs it. */
bool lt_reading_check_depth(struct lt_wsdl_reading *reading, struct lt_site site, int depth);

/* Counts work that the documents' size does not bound; false when there has been too much. */
bool lt_reading_spend(struct lt_wsdl_reading *reading, struct lt_site site, size_t steps);

/* A copy of an attribute that must be there; empty after a failure. */
const char *lt_reading_require(struct lt_wsdl_reading *reading, struct lt_site site, const char *attribute);

bool lt_reading_is_true(const char *attribute);

/* Whether `name`, which may be NULL, is one of the words of `list`. */
bool lt_is_listed(const char *list, const char *name);

struct lt_definition *lt_reading_define(struct lt_wsdl_reading *reading, struct lt_site site,
                                        enum lt_symbol_space space, struct lt_name name);

/* The definition that the QName `reference` names, or NULL. */
struct lt_definition *lt_reading_look_up(struct lt_wsdl_reading *reading, struct lt_site site,
                                         enum lt_symbol_space space, const char *reference);

/* The same where there must be one. Takes NULL, and fails. */
struct lt_definition *lt_reading_find(struct lt_wsdl_reading *reading, struct lt_site site, enum lt_symbol_space space,
                                      const char *reference);

/* documents.c */

/* Loads the source and all that it imports. Returns the WSDL's namespace. */
const char *lt_load_documents(struct lt_wsdl_reading *reading);

/* Loads our own copy of a standard namespace's schema, if there is one and it is not yet loaded. */
void lt_load_standard_schema(struct lt_wsdl_reading *reading, const char *ns);

/* standard.c */

/* As lt_standard_schema(), for a namespace that toolkits use without one. A contract's own schema comes first. */
const char *lt_assumed_schema(const char *ns);

/* builtins.c */

void lt_define_builtins(struct lt_wsdl_reading *reading);

/* A type without facets. */
struct lt_simple *lt_simple_new(struct lt_arena *arena, enum lt_form form, enum lt_type_kind kind);

/* simple_types.c */

const struct lt_simple *lt_read_simple_type(struct lt_wsdl_reading *reading, struct lt_site site);
const struct lt_simple *lt_read_facets(struct lt_wsdl_reading *reading, struct lt_site restriction,
                                       const struct lt_simple *base);

/* types.c */

struct lt_type_draft *lt_type_draft_new(struct lt_wsdl_reading *reading, struct lt_name name);

/* The type that `reference` names, or with none the one defined inside the site. NULL when there is neither. */
struct lt_type_draft *lt_read_type_of(struct lt_wsdl_reading *reading, struct lt_site site, const char *reference);

/* Builds every named type, since xsi:type can ask for any, and fills every type that has been met. */
void lt_read_all_types(struct lt_wsdl_reading *reading);

/* arrays.c */

/* Lays the draft out as an array. `derivation` is its restriction or extension, with no node for Array itself. */
void lt_read_array(struct lt_wsdl_reading *reading, struct lt_site derivation, struct lt_type_draft *draft);

/* parts.c */

/* An input, an output or a fault, in the port type and in the binding. The latter's node may be NULL. */
struct lt_message_site {
    struct lt_site declared;
    struct lt_site bound;
    const char *extension_ns;
};

/* `message` is the operation's request or, after that, its reply. */
void lt_read_message(struct lt_wsdl_reading *reading, const struct lt_message_site *site,
                     struct lt_contract_operation *operation, struct lt_bound_message *message);

void lt_read_fault(struct lt_wsdl_reading *reading, const struct lt_message_site *site, const char *action,
                   struct lt_contract_operation *operation);

/* declarations.c */

void lt_link_substitutes(struct lt_wsdl_reading *reading);
const struct lt_element *lt_read_global_element(struct lt_wsdl_reading *reading, struct lt_definition *definition);

/* A choice among the element, unless it is abstract, and all that may stand in its place. */
struct lt_particle lt_read_substitutes(struct lt_wsdl_reading *reading, struct lt_definition *definition);

/* The one group among the site's children; an empty sequence where there is none. */
struct lt_particle lt_read_content(struct lt_wsdl_reading *reading, struct lt_site site);

/* Adds those among the site's children to the draft. */
void lt_read_attributes(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_type_draft *draft);

/* samples.c */

/* The fittest declared element that the wildcard takes, or NULL. */
const struct lt_element *lt_read_sample(struct lt_wsdl_reading *reading, struct lt_site site,
                                        const struct lt_wildcard *wildcard);

/* fields.c */

/* Gives the draft's type its fields. */
void lt_lay_out_fields(struct lt_wsdl_reading *reading, const struct lt_type_draft *draft);

/* policies.c */

enum {
    LT_OF_REQUEST = 1,
    LT_OF_REPLY = 2,
    LT_OF_BOTH = LT_OF_REQUEST | LT_OF_REPLY
};

/* Where an assertion stands. */
struct lt_policy_scope {
    unsigned messages; /* that it is about */
    const char *role;  /* the name of the assertion around it, or of that around its X509Token; or empty */
    int depth;
};

/* Adds the policies that are attached to the site, whose node may be NULL. `*offer` is replaced, and not changed. */
void lt_read_policies(struct lt_wsdl_reading *reading, struct lt_site site, unsigned messages,
                      struct lt_policy_offer *offer);

/* assertions.c */

/* Whether it has no bearing on security, and a plain call meets it. */
bool lt_is_of_other_subject(const xmlNode *assertion);

/* What it asks by itself, without the policy inside it. */
struct lt_alternative lt_read_assertion(struct lt_wsdl_reading *reading, const xmlNode *node,
                                        struct lt_policy_scope scope);

/* addressing.c */

/* The namespace of the WS-Addressing that a binding or a port requires, or NULL. */
const char *lt_read_required_addressing(struct lt_wsdl_reading *reading, struct lt_site site);

/* The action that an input, output or fault of a port type states, or NULL. */
const char *lt_read_stated_action(struct lt_wsdl_reading *reading, const xmlNode *message);

/* That, or else the action that WS-Addressing gives it. */
const char *lt_read_action(struct lt_wsdl_reading *reading, const struct lt_definition *port_type,
                           const xmlNode *message);

#endif
