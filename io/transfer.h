/* libcurl's transfers on a loop. The transfers of one lt_transfers share its connections. Use it only on its loop. */
#ifndef LT_IO_TRANSFER_H
#define LT_IO_TRANSFER_H

#include <curl/curl.h>

#include "base/text.h"
#include "io/loop.h"
#include "io/tls_client.h"

struct lt_transfers;

/* Lives inside whatever it is about. Its owner makes and cleans up `easy`, and leaves CURLOPT_PRIVATE alone. */
struct lt_transfer {
    CURL *easy;
    void (*done)(struct lt_transfer *transfer, CURLcode result);
};

struct lt_transfers *lt_transfers_new(struct lt_loop *loop);

/* No transfer may be running. */
void lt_transfers_free(struct lt_transfers *transfers);

/* What the calls on a loop share when their transport is not libcurl's, such as open connections. */
struct lt_transfers_guest {
    void *(*make)(struct lt_loop *loop);
    void (*free)(void *state); /* on the loop, with no call under way; it may leave handles closing */
};

/* The guest's state, which is made when it is first asked for, and freed with `transfers`. */
void *lt_transfers_state(struct lt_transfers *transfers, const struct lt_transfers_guest *guest);

/* For a command that shows its progress: the handles that are made from now on tell `report`, which may be NULL. */
void lt_transfers_report_to(curl_xferinfo_callback report);

/* A handle with the settings that all our transfers share. */
CURL *lt_transfer_easy_new(void);

/* The texts outlive the handle, and empty ones change nothing. libcurl shares a connection, or resumes a session, only
 * between transfers with the same certificate and trust. */
void lt_transfer_set_tls(CURL *easy, const struct lt_tls_client *tls);

/* Whether libcurl's complaint is the server's refusal of our certificate, or of our lack of one. In TLS 1.3 that comes
 * after the request has left, which the server has not read all the same. */
bool lt_transfer_is_certificate_refusal(const char *complaint);

/* Adds a line, which it keeps, to the end of a list for libcurl. The list lives in `arena`. */
void lt_transfer_list_add(struct lt_arena *arena, struct curl_slist **list, char *line);

/* `done` is called exactly once, and never before this returns. */
void lt_transfer_start(struct lt_transfers *transfers, struct lt_transfer *transfer);

/* Ends a running transfer at once: `done` is called, with CURLE_ABORTED_BY_CALLBACK, before this returns. */
void lt_transfer_cancel(struct lt_transfers *transfers, struct lt_transfer *transfer);

/* HTTP Basic; with no user, `secret` is a bearer token; with neither, no login. libcurl copies both. */
void lt_transfer_set_login(CURL *easy, const char *user, const char *secret);

/* A copy, or NULL where the URL has no such part. */
const char *lt_url_part(struct lt_arena *arena, CURLU *url, CURLUPart which, unsigned flags);

#endif
