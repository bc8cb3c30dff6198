#include "base/huge_page.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/memory.h"

static void *_Atomic spares[16];

/* Older kernels do not align a mapping to its size, so this maps twice as much, and keeps the part that is. */
static void *map_page(void)
{
    char *mapped = mmap(NULL, 2 * (size_t)LT_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lt_allocated(mapped == MAP_FAILED ? NULL : mapped);
    size_t before = -(uintptr_t)mapped % LT_HUGE_PAGE;
    char *page = mapped + before;
    if (before)
        munmap(mapped, before);
    munmap(page + LT_HUGE_PAGE, LT_HUGE_PAGE - before);
    /* A kernel that has none gives small pages. */
    madvise(page, LT_HUGE_PAGE, MADV_HUGEPAGE);
    return page;
}

void *lt_huge_page_take(void)
{
    for (size_t i = 0; i < LT_COUNT(spares); i++) {
        void *page = atomic_exchange(&spares[i], NULL);
        if (page)
            return page;
    }
    return map_page();
}

void lt_huge_page_give_back(void *page)
{
    for (size_t i = 0; i < LT_COUNT(spares); i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&spares[i], &none, page))
            return;
    }
    munmap(page, LT_HUGE_PAGE);
}
