/*
 * CUPTI's numbers and offsets, which are the same from CUDA 11.7 to 13.5, so the adapter builds
 * without NVIDIA's headers. tests/cupti_layout.sh holds them to those where they exist.
 */
#ifndef JM_CUPTI_LAYOUT_H
#define JM_CUPTI_LAYOUT_H

enum { JM_CUPTI_OLDEST = 17, JM_CUPTI_FIRST_OF_12 = 19, JM_CUPTI_NEWEST = 130599 };

enum { JM_CUPTI_NO_MORE_RECORDS = 12, JM_CUPTI_HAS_SUBSCRIBER = 39 };
enum { JM_CUPTI_FORCED = 1 };

/* The kinds of record. Kind 3 also has kernels, but makes them run one at a time. */
enum {
    JM_CUPTI_COPY = 1,
    JM_CUPTI_SET = 2,
    JM_CUPTI_DEVICE = 8,
    JM_CUPTI_KERNEL = 10,
    JM_CUPTI_PEER_COPY = 22
};

/* Records have grown, so their sizes are never used. */
enum {
    JM_AT_START = 16,
    JM_AT_END = 24,
    JM_AT_KERNEL_DEVICE = 40,
    JM_AT_KERNEL_STREAM = 48,
    JM_AT_KERNEL_CORRELATION = 92,
    JM_AT_KERNEL_NAME = 104,
    JM_AT_COPY_KIND = 4,
    JM_AT_COPY_DEVICE = 32, /* these three also hold for a memset */
    JM_AT_COPY_STREAM = 40,
    JM_AT_COPY_CORRELATION = 44,
    JM_AT_PEER_CORRELATION = 60,
    JM_AT_DEVICE_ID = 112,
    JM_AT_DEVICE_UUID = 120,
    JM_AT_DEVICE_IS_VISIBLE = 144
};

/* In what a callback is given. */
enum { JM_AT_SITE = 0, JM_AT_RETURN_VALUE = 24, JM_AT_CALL_CORRELATION = 64 };
enum { JM_CUPTI_ENTRY = 0 };
enum { JM_CUPTI_DRIVER = 1, JM_CUPTI_RUNTIME = 2 };

enum { JM_CUDA_DEVICE_RESET = 164 }; /* in the runtime */

/* The driver's functions that are followed: X(what it does, first, its id, last, its id). */
#define JM_CUPTI_DRIVER_CALLS(X)                                                                   \
    X(KERNEL, cuLaunchKernel, 307, cuLaunchKernel, 307)                                            \
    X(KERNEL, cuLaunchKernel_ptsz, 442, cuLaunchKernel_ptsz, 442)                                  \
    X(KERNEL, cuLaunchCooperativeKernel, 477, cuLaunchCooperativeKernel_ptsz, 478)                 \
    X(KERNEL, cuLaunchKernelEx, 652, cuLaunchKernelEx_ptsz, 653)                                   \
    X(GRAPH, cuGraphLaunch, 514, cuGraphLaunch_ptsz, 515)                                          \
    X(OTHER, cuLaunch, 115, cuLaunchGridAsync, 117)                                                \
    X(OTHER, cuLaunchCooperativeKernelMultiDevice, 480, cuLaunchCooperativeKernelMultiDevice, 480) \
    X(OTHER, cuMemsetD8Async, 216, cu64MemsetD2D32Async, 227)                                      \
    X(OTHER, cuMemcpy_v2, 248, cuMemsetD2D32_v2, 254)                                              \
    X(OTHER, cuMemcpyHtoD_v2, 276, cuMemcpyHtoAAsync_v2, 293)                                      \
    X(OTHER, cuMemcpy, 305, cuMemcpyAsync, 306)                                                    \
    X(OTHER, cuMemcpyPeer, 318, cuMemcpy3DPeerAsync, 321)                                          \
    X(OTHER, cuMemcpyHtoD_v2_ptds, 397, cuMemsetD2D32_v2_ptds, 416)                                \
    X(OTHER, cuMemcpyAsync_ptsz, 418, cuMemsetD2D32Async_ptsz, 433)                                \
    X(OTHER, cuMemcpyBatchAsync, 776, cuMemcpy3DBatchAsync_ptsz, 779)                              \
    X(OTHER, cuMemcpyBatchAsync_v2, 796, cuMemcpy3DBatchAsync_v2_ptsz, 799)                        \
    X(BEGIN_CAPTURE, cuStreamBeginCapture, 495, cuStreamBeginCapture_ptsz, 496)                    \
    X(BEGIN_CAPTURE, cuStreamBeginCapture_v2, 539, cuStreamBeginCapture_v2_ptsz, 540)              \
    X(BEGIN_CAPTURE, cuStreamBeginCaptureToGraph, 720, cuStreamBeginCaptureToGraph_ptsz, 721)      \
    X(END_CAPTURE, cuStreamEndCapture, 497, cuStreamEndCapture_ptsz, 498)                          \
    X(END_CONTEXT, cuCtxDestroy_v2, 322, cuCtxDestroy_v2, 322)                                     \
    X(END_CONTEXT, cuDevicePrimaryCtxReset, 389, cuDevicePrimaryCtxReset, 389)                     \
    X(END_CONTEXT, cuDevicePrimaryCtxReset_v2, 545, cuDevicePrimaryCtxReset_v2, 545)

#endif
