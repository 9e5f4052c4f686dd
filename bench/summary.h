/* The closing summary of a run: its figures beside the project's targets. */
#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include "session.h"

void print_summary(const session *run);

#endif
