/* Two kernels, each far shorter than the sensor's update. Run it under `joulemark run`. */
#include <joulemark.h>

#include <stdlib.h>

enum { COUNT = 1 << 26, THREADS = 256 };

static __global__ void stream(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

static __global__ void compute(float *values)
{
    float value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < 500; i++)
        value = value * 0.999f + 0.5f;
    values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main(void)
{
    float *values;
    jm_meter *gpu_time;
    cudaError_t error = cudaMalloc(&values, COUNT * sizeof *values);
    if (error != cudaSuccess || jm_meter_open(&gpu_time, "cuda-time") != 0) {
        fprintf(stderr, "%s\n", error != cudaSuccess ? cudaGetErrorString(error) : jm_last_error());
        return 1;
    }
    /* A launch returns at once, so each edge must wait for the GPU. */
    jm_profile_synchronise(NULL, 1);
    for (int step = 0; step < 400; step++) {
        /* Batches of random size let the readings tell the two apart. */
        jm_begin("stream");
        for (int batch = rand() % 40; batch >= 0; batch--)
            stream<<<COUNT / THREADS, THREADS>>>(values);
        jm_end("stream");

        jm_begin("compute");
        jm_meter_start(gpu_time);
        for (int batch = rand() % 10; batch >= 0; batch--)
            compute<<<COUNT / THREADS, THREADS>>>(values);
        jm_meter_stop(gpu_time);
        jm_end("compute");
    }
    jm_meter_print(gpu_time, stdout);
    jm_meter_close(gpu_time);
    return cudaFree(values) != cudaSuccess;
}
