#include "result/kernel_kind.h"

#include "base/array.h"

#include <string.h>

const char *const jm_kernel_kind_names[JM_KERNEL_KINDS] = {
    "matrix product", "attention", "collective", "copy", "other", "idle"};

/* The first that matches decides. */
static const struct {
    const char *word;
    enum jm_kernel_kind kind;
} WORDS[] = {{"nccl", JM_KERNEL_COLLECTIVE},     {"Memcpy", JM_KERNEL_COPY},
             {"Memset", JM_KERNEL_COPY},         {"flash", JM_KERNEL_ATTENTION},
             {"fmha", JM_KERNEL_ATTENTION},      {"gemm", JM_KERNEL_MATRIX_PRODUCT},
             {"gemv", JM_KERNEL_MATRIX_PRODUCT}, {"nvjet", JM_KERNEL_MATRIX_PRODUCT}};

enum jm_kernel_kind jm_kernel_kind_of(const char *name)
{
    for (size_t i = 0; i < JM_COUNT_OF(WORDS); i++) {
        if (strstr(name, WORDS[i].word))
            return WORDS[i].kind;
    }
    return JM_KERNEL_OTHER;
}
