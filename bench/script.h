/* The Python scripts in bench/ beside the executable: the server of peers, and the plotter. */
#ifndef BENCH_SCRIPT_H
#define BENCH_SCRIPT_H

#include "job.h"

#include <stdio.h>
#include <sys/types.h>

enum {
    MOST_SERVED = 4,
    PEER_NAME_SIZE = 24
};

/* peers.py, which answers each line of a request with one line. */
typedef struct server {
    pid_t process; /* 0 if there is none */
    FILE *requests, *answers;
    char versions[256];
} server;

server start_server(const char *python, const clpool_device *device);
void stop_server(server *peers);

/* Opens a pass under the caller's `id`, and returns how many peers can run it. */
int open_served(const server *peers, int id, const workload *row, int64_t batch, const setting *how,
                const char *pass_name, char names[][PEER_NAME_SIZE]);

/* Returns the milliseconds for each launch. */
double run_served(const server *peers, int id, const char *name, int launches);

void close_served(const server *peers, int id);

void draw_plots(const char *python, const char *csv, const char *folder);

#endif
