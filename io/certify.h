/* Makes keys and certificates, for trials and for the ports of streams. All that is made lives in the arena. */
#ifndef LT_IO_CERTIFY_H
#define LT_IO_CERTIFY_H

#include "io/keys.h"

struct lt_certificate_order {
    const char *name;
    bool is_ecdsa;                   /* on P-256, in place of RSA-2048 */
    int days;                        /* for which it is valid; one that is negative has ended so long ago */
    const char *hosts;               /* of a server, with commas between them; or NULL */
    const struct lt_keyring *issuer; /* NULL signs it itself, and without `hosts` makes an authority */
};

bool lt_certify(struct lt_arena *arena, const struct lt_certificate_order *order, struct lt_keyring *made,
                struct lt_error *error);

#endif
