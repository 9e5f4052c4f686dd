/* oneDNN's equivalent of a trial, and the check that it does the same job. */
#ifndef BENCH_LINKED_PEER_H
#define BENCH_LINKED_PEER_H

#include "onednn.h"
#include "trial.h"

enum {
    VERIFIED_TERMS = 1 << 22 /* bounds the reference's time */
};

typedef struct linked_peer {
    onednn *primitive; /* NULL if there is no equivalent */
    int64_t terms;     /* in a sum that it may round otherwise; 0 if it has met the reference */
} linked_peer;

/* Both need a mapped trial, and leave the cause of a failure in it. */
bool open_linked_peer(linked_peer *peer, trial *t);
bool agrees_with_peer(const linked_peer *peer, trial *t);

#endif
