#include "probes.h"

#include "../src/runtime/known_drivers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char bench_probes_cl[];

probes open_probes(clpool_runtime *runtime) {
    static const char *const names[] = {"plain_copy",  "streaming_copy",  "plain_read",
                                        "plain_write", "streaming_write", "nothing"};
    const clpool_device *device = clpool_runtime_device(runtime);
    bool cpu = clp_suits_cpu_kernels(device);
    size_t gpu_group =
        device->max_work_group_size < 256 ? (size_t)device->max_work_group_size : 256;
    probes all = {.runtime = runtime,
                  .item_bytes = cpu ? 1024 * sizeof(cl_float16) : sizeof(cl_float4),
                  .group_size = cpu ? 1 : gpu_group};
    cl_int code;
    const char *source = bench_probes_cl;
    cl_program program =
        clCreateProgramWithSource(clpool_runtime_context(runtime), 1, &source, NULL, &code);
    must_cl(code, "clCreateProgramWithSource");
    char options[64];
    snprintf(options, sizeof options, "-w %s -DCLANG_BUILTINS=%d",
             cpu ? "-DVECTOR=float16 -DRUN=1024" : "-DVECTOR=float4 -DRUN=1",
             clp_takes_clang_builtins(device));
    must_cl(clBuildProgram(program, 1, &device->id, options, NULL, NULL), "clBuildProgram");
    for (int i = 0; i <= PROBE_COUNT; i++) {
        all.kernels[i] = clCreateKernel(program, names[i], &code);
        must_cl(code, "clCreateKernel");
    }
    clReleaseProgram(program);
    return all;
}

void close_probes(probes *all) {
    for (int i = 0; i <= PROBE_COUNT; i++)
        clReleaseKernel(all->kernels[i]);
    clpool_release(&all->from);
    clpool_release(&all->to);
    free(all->host);
}

int64_t size_probes(probes *all, int64_t bytes) {
    int64_t unit = (int64_t)(all->item_bytes * all->group_size);
    bytes = (bytes + unit - 1) / unit * unit;
    if (bytes <= all->from.shape[0])
        return bytes;
    all->host = must_resize(all->host, (size_t)bytes);
    memset(all->host, 0x3f, (size_t)bytes); /* positive floats */
    clpool_tensor *tensors[] = {&all->from, &all->to};
    for (cl_uint i = 0; i < 2; i++) {
        clpool_release(tensors[i]);
        *tensors[i] = clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 1, &bytes);
        must(clpool_allocate(all->runtime, tensors[i]));
        must(clpool_upload(all->runtime, tensors[i], all->host, NULL));
        for (int which = 0; which <= PROBE_COUNT; which++)
            must_cl(clSetKernelArg(all->kernels[which], i, sizeof(cl_mem), &tensors[i]->buffer),
                    "clSetKernelArg");
    }
    /* Some drivers compile on the first launch. */
    for (probe which = 0; which < PROBE_COUNT; which++)
        enqueue_probe(all, which, bytes);
    enqueue_nothing(all);
    must(clpool_finish(all->runtime));
    return bytes;
}

static void enqueue(const probes *all, int which, size_t items, size_t group_size) {
    must_cl(clEnqueueNDRangeKernel(clpool_runtime_queue(all->runtime), all->kernels[which], 1, NULL,
                                   &items, &group_size, 0, NULL, NULL),
            "clEnqueueNDRangeKernel");
}

void enqueue_probe(const probes *all, probe which, int64_t bytes) {
    enqueue(all, (int)which, (size_t)bytes / all->item_bytes, all->group_size);
}

void enqueue_nothing(const probes *all) {
    enqueue(all, PROBE_COUNT, 1, 1);
}

transfer_times time_transfers(const probes *all, int64_t bytes) {
    clpool_tensor part = all->from;
    part.shape[0] = bytes;
    double start = now_ms();
    must(clpool_upload(all->runtime, &part, all->host, NULL));
    double uploaded = now_ms();
    must(clpool_download(all->runtime, &part, all->host, NULL));
    return (transfer_times){uploaded - start, now_ms() - uploaded};
}
