#include "load.h"

#include <stdio.h>

enum { THREADS = 256, BLOCKS_PER_PROCESSOR = 2 };

static int blocks;

/* Keeps the arithmetic from being optimised away. */
__device__ float sink;

static __device__ unsigned long long nanoseconds()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* Few enough blocks for all to run at once, so that the kernel is as long as each of them. */
static __global__ void burn(unsigned long long length)
{
    float values[4] = {(float)threadIdx.x, 1, 2, 3};
    for (unsigned long long began = nanoseconds(); nanoseconds() - began < length;) {
#pragma unroll
        for (int i = 0; i < 1024; i++)
            values[i % 4] = fmaf(values[i % 4], -0.999f, 0.37f * (i % 7));
    }
    if (values[0] + values[1] + values[2] + values[3] == 12345.678f)
        sink = values[0];
}

void load_launch(double seconds)
{
    burn<<<blocks, THREADS>>>((unsigned long long)(seconds * 1e9));
}

const char *load_failure(void)
{
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        error = cudaDeviceSynchronize();
    return error == cudaSuccess ? NULL : cudaGetErrorString(error);
}

const char *load_open(char uuid[LOAD_UUID_SIZE])
{
    cudaDeviceProp device;
    cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error != cudaSuccess)
        return cudaGetErrorString(error);
    int length = snprintf(uuid, LOAD_UUID_SIZE, "GPU-");
    for (int i = 0; i < 16; i++) {
        bool dash = i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(uuid + length, LOAD_UUID_SIZE - length, "%s%02x", dash ? "-" : "",
                           (unsigned char)device.uuid.bytes[i]);
    }
    blocks = BLOCKS_PER_PROCESSOR * device.multiProcessorCount;
    load_launch(0.1);
    return load_failure();
}
