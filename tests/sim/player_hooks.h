/* What sim-player does besides launching: marking its ranges, and profiling itself. */
#ifndef SIM_PLAYER_HOOKS_H
#define SIM_PLAYER_HOOKS_H

/* One of these says how ranges are marked: as NVTX's headers would, or as joulemark's regions. */
void player_use_nvtx(void);
void player_use_regions(void);

/* Pops and pushes until this path, such as "step/forward" or "", is open. It must last. */
void player_move_to(const char *path);

/* Calls jm_trace_kernels(), and prints why if that fails. */
void player_trace_kernels(void);

/* Does to CUPTI what torch.profiler does when it starts, whether or not it may subscribe. */
void player_start_profiler(void);

/* Ends that, and prints whether it got any records. */
void player_stop_profiler(void);

#endif
