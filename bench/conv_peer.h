/* oneDNN as the peer of a float32 convolution pass. */
#ifndef BENCH_CONV_PEER_H
#define BENCH_CONV_PEER_H

#include "conv/reference.h"

typedef struct conv_peer conv_peer;

/* Copies the layer's host tensors, which have no gaps, and takes the faster of oneDNN's kernel for
 * their own layout and its favourite layout with reorders. Reorders, the weights' too, count in its
 * time, as packing does in ours. Leaves the result in the layer's host tensor. */
conv_peer *open_conv_peer(const conv_layer *layer, const int64_t *pad_high, conv_result result);

void run_conv_peer(const conv_peer *peer);

/* NULL is allowed. */
void close_conv_peer(conv_peer *peer);

#endif
