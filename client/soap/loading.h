/* Loads a WSDL and its imports from files and URLs. What comes from a URL can be kept in a folder, so that it is
 * fetched once. These calls block, so no loop makes them. */
#ifndef LT_CLIENT_SOAP_LOADING_H
#define LT_CLIENT_SOAP_LOADING_H

#include "base/config/reader.h"
#include "client/blocking.h"

/* In an app's folder. */
#define LT_IMPORTS_FOLDER "imports"

/* The documents that a contract was read from, for whoever serves them. */
struct lt_loaded_documents {
    struct lt_arena *arena;
    struct lt_loaded_document {
        const char *location;
        const char *found_at; /* after redirects */
        struct lt_text text;
    } * all; /* the WSDL first */
    size_t count;
};

struct lt_contract_loading {
    struct lt_blocking *client; /* NULL makes one when it is first needed, from `access` */
    struct lt_access access;    /* its login goes only to the server of the WSDL's URL, and only when that asks */
    int64_t timeout;            /* for each document; 0 for none */
    const char *folder;         /* that keeps fetched documents; NULL keeps none */
    struct lt_files *files;     /* of the app that paths are in, or NULL */
    bool is_offline;            /* nothing is fetched */
    bool refreshes;             /* what is kept is fetched again */
    struct lt_loaded_documents *documents; /* gets each one; or NULL */

    const char *warning; /* a result: why what was fetched could not be kept; or NULL */
};

/* A WSDL from a URL cannot import files. Outside an app, it and all that its own server has are fetched each time,
 * since they change with the service. NULL on failure. */
const struct lt_contract *lt_contract_load(struct lt_arena *arena, struct lt_contract_loading *loading,
                                           const char *location, struct lt_error *error);

/* The contract that an app's `wsdl:` names, or NULL after a mistake. All its documents become files of the app's
 * version. `access` has the trust, the proxy and the login for those that have to be fetched, and may be NULL. */
const struct lt_contract *lt_contract_load_for_app(struct lt_reader *reader, const struct lt_node *node,
                                                   const struct lt_access *access);

/* The same, and it adds to `documents`. */
const struct lt_contract *lt_contract_load_noting(struct lt_reader *reader, const struct lt_node *node,
                                                  const struct lt_access *access,
                                                  struct lt_loaded_documents *documents);

/* The contract as the setting `port` narrows it, if that is there. NULL after a mistake, and takes NULL. */
const struct lt_contract *lt_contract_read_port(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_contract *contract);

/* Where the document of a URL is kept, below such a folder. */
const char *lt_import_path(struct lt_arena *arena, const char *folder, const char *url);

#endif
