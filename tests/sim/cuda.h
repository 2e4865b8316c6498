/* What tests call in the simulated libcuda.so.1, in place of a CUDA program. */
#ifndef SIM_CUDA_H
#define SIM_CUDA_H

/* Does what the runtime's cudaSetDevice() does: starts the driver and makes a context current. */
void sim_cuda_use_device(int ordinal);

/* Does what cudaDeviceReset() and a next call do: a new context, under the old one's handle. */
void sim_cuda_reset_device(void);

/* Queues a kernel on the current device, and returns at once. */
void sim_cuda_launch(double seconds, double watts);

/* Forgets the machine, as if in a new process. Returns how many events were never destroyed. */
int sim_cuda_forget(void);

#endif
