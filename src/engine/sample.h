/* Copies of a call, whose tensors the engine may give other shapes and buffers. */
#ifndef CLP_ENGINE_SAMPLE_H
#define CLP_ENGINE_SAMPLE_H

#include "engine/op.h"

/* Close the sample after a failure too. It owns no buffers. */
clpool_status clp_copy_call(const clp_call *call, clp_sample *sample);
void clp_close_sample(clp_sample *sample);

/* Makes a fresh copy smaller, with its tensors in the same orders and alignments, and with gaps
 * where they had them. Returns false if nothing was cut. */
bool clp_shrink_sample(clp_sample *sample, const clp_call *call, const clp_geometry *geometry,
                       clp_scale scale);

/* Gives a fresh copy the shapes of its known answer, in row-major order. */
void clp_pose_known_sample(clp_sample *sample);

#endif
