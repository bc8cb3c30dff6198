/* Hints of what an operation has done, for the services of other nodes. */
#ifndef LT_STORE_NEWS_H
#define LT_STORE_NEWS_H

#include "store/store.h"

/* Nodes of different versions exchange these letters. Each says what its key is. */
enum lt_news_kind {
    LT_NO_NEWS,
    LT_NEWS_OF_LOG = 'l',      /* its head, or 0 where that is not known */
    LT_NEWS_OF_MEMO = 'm',     /* the node that it is for, or 0 for the steward */
    LT_NEWS_OF_REPORT = 'r',   /* or of a new steward */
    LT_NEWS_OF_AUDIENCE = 'a', /* for the server's own events: that of the subscription which was put */
    LT_NEWS_OF_VACANCY = 'v',  /* a node has stopped */
    LT_NEWS_OF_CALLS = 'c',    /* the hash of a channel's name: a call waits, is settled, or has nobody to send it */
    LT_NEWS_OF_PAUSE = 'p',
    LT_NEWS_OF_COMPONENTS = 's', /* one was stopped or started, or has other instances */
    LT_NEWS_OF_ORDERS = 'o',     /* for the nodes: a deployment, a rollback or a drain */
};

struct lt_news {
    enum lt_news_kind kind;
    int64_t key;
};

enum {
    LT_MOST_NEWS = 2
};

/* Of an operation that has committed. Returns how many it has set. */
size_t lt_news_of(const struct lt_operation *operation, struct lt_news news[LT_MOST_NEWS]);

#endif
