/* Host memory between pages that cannot be touched. A CPU device works in such memory directly, so
 * a kernel that so much as reads outside its buffer crashes, which no guard band would show. */
#ifndef SUPPORT_FENCE_H
#define SUPPORT_FENCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fence {
    unsigned char *pages;
    size_t page_bytes;
    void *inside;
} fence;

/* `inside` has `bytes`, and touches the upper fence or else the lower one. */
fence raise_fence(size_t bytes, bool touch_upper);

/* Does nothing to a fence that is all zero. */
void lower_fence(fence *raised);

#endif
