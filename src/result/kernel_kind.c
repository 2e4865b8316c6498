#include "result/kernel_kind.h"

#include "base/array.h"
#include "base/text.h"

#include <stdbool.h>
#include <string.h>

const char *const jm_kernel_kind_names[JM_KERNEL_KINDS] = {
    "matrix product", "attention", "collective", "copy", "other", "idle"};

/*
 * Words in the names that NVIDIA's and AMD's libraries, PyTorch and the inference servers give
 * their kernels. A name also holds the types of the arguments, so no word may be that of a mere
 * namespace, such as "cutlass" or "flash". The first line that matches decides.
 */
static const struct {
    enum jm_kernel_kind kind;
    const char *words;
} RULES[] = {
    /* torch.compile names a pointwise kernel or a reduction after all that it stands next to. */
    {JM_KERNEL_OTHER, "triton_poi_ triton_red_ triton_per_"},
    {JM_KERNEL_COLLECTIVE, "nccl rccl msccl nvshmem deep_ep allreduce all_reduce allgather "
                           "all_gather reducescatter reduce_scatter alltoall all_to_all "
                           "cross_device_reduce"},
    {JM_KERNEL_COPY, "memcpy memset reshape_and_cache"},
    {JM_KERNEL_ATTENTION, "attention attn fmha flash_fwd flash_bwd flash_fprop flash_bprop sdpa "
                          "mmha mha_fwd mha_bwd flash_mla withpagedkvcache withraggedkvcache "
                          "prefillwithkvcache decodewithkvcache"},
    {JM_KERNEL_MATRIX_PRODUCT,
     "gemm gemv matmul nvjet xmma splitkreduce cijk_ marlin triton_tem_ triton_mm fused_moe_kernel "
     "mul_mat scudnn hcudnn 884cudnn 688cudnn 816cudnn convolve convolution conv1d conv2d conv3d "
     "conv_depthwise winograd wgrad_alg dgrad_engine dgrad2d fprop_ dgrad_ wgrad_"},
    {JM_KERNEL_COPY, "copy_kernel copy_device_to_device batchedcopy copybuffer fillbuffer "
                     "nchwtonhwc nhwctonchw"},
};

static bool has_word(const char *name, const char *word, size_t length)
{
    for (; *name; name++) {
        size_t same = 0;
        while (same < length && jm_lower(name[same]) == word[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

enum jm_kernel_kind jm_kernel_kind_of(const char *name)
{
    for (size_t i = 0; i < JM_COUNT_OF(RULES); i++) {
        for (const char *word = RULES[i].words; *word; word += *word == ' ') {
            size_t length = strcspn(word, " ");
            if (has_word(name, word, length))
                return RULES[i].kind;
            word += length;
        }
    }
    return JM_KERNEL_OTHER;
}
