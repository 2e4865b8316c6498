/* Work of known length for CUDA's first device. */
#ifndef CHECK_GPU_LOAD_H
#define CHECK_GPU_LOAD_H

#ifdef __cplusplus
extern "C" {
#endif

enum { LOAD_UUID_SIZE = 41 };

/* NULL, or why there is no device to use. */
const char *load_open(char uuid[LOAD_UUID_SIZE]);

/* Queues a kernel that keeps every multiprocessor busy for this long, and returns at once. */
void load_launch(double seconds);

/* NULL, or the first failure of a kernel. Waits for them all. */
const char *load_failure(void);

#ifdef __cplusplus
}
#endif

#endif
