/* A program for tracing.py to profile. Its argument picks what it does, and it prints one number.
 */
#include "joulemark.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

extern "C" __global__ void spin(long long cycles)
{
    for (long long began = clock64(); clock64() - began < cycles;) {
    }
}

/* About a millisecond. */
static const long long LONG = 1500000;

static double now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void launch(int count, long long cycles, cudaStream_t stream = 0)
{
    for (int i = 0; i < count; i++)
        spin<<<1, 32, 0, stream>>>(cycles);
}

/* Each kernel lies inside one call of the region, on the host's clock. */
static void bracket()
{
    for (int i = 0; i < 500; i++) {
        jm_begin("bracket");
        launch(1, LONG);
        cudaDeviceSynchronize();
        jm_end("bracket");
        usleep(5000);
    }
}

/* Returns the seconds for each launch, in the fastest burst. None is long enough to fill the queue.
 */
static double time_launches()
{
    double least = 1;
    for (int burst = 0; burst < 200; burst++) {
        double began = now();
        launch(500, 0);
        double each = (now() - began) / 500;
        least = each < least ? each : least;
        cudaDeviceSynchronize();
    }
    return least;
}

static void replay_graph()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    launch(10, LONG, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&instance, graph, 0);
    jm_begin("graph");
    for (int i = 0; i < 100; i++)
        cudaGraphLaunch(instance, stream);
    jm_end("graph");
}

static void copy()
{
    static char bytes[1 << 20];
    void *memory;
    cudaMalloc(&memory, sizeof bytes);
    jm_begin("copies");
    cudaMemcpy(memory, bytes, sizeof bytes, cudaMemcpyHostToDevice);
    cudaMemsetAsync(memory, 1, sizeof bytes);
    cudaMemcpyAsync(bytes, memory, sizeof bytes, cudaMemcpyDeviceToHost);
    jm_end("copies");
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    double figure = 0;
    if (!strcmp(what, "linked") && jm_trace_kernels() != 0)
        fprintf(stderr, "%s\n", jm_last_error());
    if (!strcmp(what, "bracket")) {
        bracket();
    } else if (!strcmp(what, "cost")) {
        figure = time_launches();
    } else if (!strcmp(what, "graph")) {
        replay_graph();
    } else if (!strcmp(what, "copies")) {
        copy();
    } else {
        jm_begin("ahead");
        launch(1000, LONG);
        jm_end("ahead");
    }
    cudaError_t error = cudaDeviceSynchronize();
    printf("%g\n", figure);
    fflush(stdout);
    if (!strcmp(what, "_exit")) {
        usleep(argc > 2 ? 1000 * atoi(argv[2]) : 0);
        _exit(error != cudaSuccess);
    }
    if (!strcmp(what, "reset"))
        cudaDeviceReset();
    return error != cudaSuccess;
}
