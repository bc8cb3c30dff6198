/* Memory in the processor's large pages, for arenas that have grown large: there the kernel's faults on small pages are
 * a quarter of all the work. A few pages are kept for the next taker, as a fresh one must be zeroed. For any thread. */
#ifndef LT_BASE_HUGE_PAGE_H
#define LT_BASE_HUGE_PAGE_H

enum {
    LT_HUGE_PAGE = 2 * 1024 * 1024
};

/* Its content is undefined. The caller gives it back. */
void *lt_huge_page_take(void) __attribute__((returns_nonnull));
void lt_huge_page_give_back(void *page);

#endif
