/* Time, for measuring how long something took. */
#ifndef CLP_PLATFORM_CLOCK_H
#define CLP_PLATFORM_CLOCK_H

#include <time.h>

static inline double clp_now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#endif
