/* What a GPU kernel does, as far as its name tells. */
#ifndef JM_RESULT_KERNEL_KIND_H
#define JM_RESULT_KERNEL_KIND_H

enum jm_kernel_kind {
    JM_KERNEL_MATRIX_PRODUCT, /* with convolutions, which run as such */
    JM_KERNEL_ATTENTION,
    JM_KERNEL_COLLECTIVE,
    JM_KERNEL_COPY,
    JM_KERNEL_OTHER,
    JM_KERNEL_IDLE, /* no kernel: idle time and other programs */
    JM_KERNEL_KINDS
};

/* As saved results call them. */
extern const char *const jm_kernel_kind_names[JM_KERNEL_KINDS];

/* The name may be mangled. It takes microseconds, so ask once for each name. Never idle. */
enum jm_kernel_kind jm_kernel_kind_of(const char *name);

#endif
