#include "support/fence.h"

#include <check.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void protect_ends(const fence *raised, int access) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    ck_assert(mprotect(raised->pages, page, access) == 0 &&
              mprotect(raised->pages + raised->page_bytes - page, page, access) == 0);
}

fence raise_fence(size_t bytes, bool touch_upper) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    fence raised = {.page_bytes = ((bytes + page - 1) / page + 2) * page};
    raised.pages = aligned_alloc(page, raised.page_bytes);
    ck_assert_ptr_nonnull(raised.pages);
    raised.inside = raised.pages + (touch_upper ? raised.page_bytes - page - bytes : page);
    protect_ends(&raised, PROT_NONE);
    return raised;
}

void lower_fence(fence *raised) {
    if (raised->pages)
        protect_ends(raised, PROT_READ | PROT_WRITE);
    free(raised->pages);
}
