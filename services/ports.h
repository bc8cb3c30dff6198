/* Changes the bindings and ports in the trees of a contract's WSDLs to those of a service that we serve. */
#ifndef LT_SERVICES_PORTS_H
#define LT_SERVICES_PORTS_H

#include "contract/contract.h"
#include "contract/policy_write.h"

/* `roots` has the contract's documents, its own WSDL first. Each port whose binding the contract has gets `address`,
 * and other ports are taken out. Where none is left, each of those bindings gets one. */
void lt_ports_readdress(struct lt_arena *arena, const struct lt_contract *contract, xmlNode *const *roots, size_t count,
                        const char *address);

/* Attaches policies to each SOAP binding of the document that has none. */
void lt_ports_attach(xmlNode *root, const struct lt_policy_markup *markup);

#endif
