/* clpool-bench checker: how long the layer checker takes, beside one element at a time. */
#ifndef BENCH_CHECKER_H
#define BENCH_CHECKER_H

/* argv[0] is "checker". Returns main()'s exit status. */
int bench_checker(int argc, char **argv);

#endif
