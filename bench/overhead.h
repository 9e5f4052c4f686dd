/* clpool-bench overhead: what a repeated small call costs the host, beside a bare enqueue. */
#ifndef BENCH_OVERHEAD_H
#define BENCH_OVERHEAD_H

#include "session.h"

void time_overhead(session *run);

#endif
