/* What an NVTX range costs beside a plain region. Run it under `joulemark profile`. */
#include "bench.h"

#include "joulemark.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

enum { CALLS = 50000, ROUNDS = 101 };

enum way { REGION, BY_TEXT, REGISTERED, WITH_COUNTER, WAYS };

static double time_calls(enum way way)
{
    const char *name = way == WITH_COUNTER ? "step 1234" : "a_typical_name";
    nvtxDomainHandle_t domain = nvtxDomainCreateA("bench");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, name)};
    double began = bench_clock(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < CALLS && way == REGION; i++) {
        jm_begin(name);
        jm_end(name);
    }
    for (int i = 0; i < CALLS && (way == BY_TEXT || way == WITH_COUNTER); i++) {
        nvtxRangePushA(name);
        nvtxRangePop();
    }
    for (int i = 0; i < CALLS && way == REGISTERED; i++) {
        nvtxDomainRangePushEx(domain, &event);
        nvtxDomainRangePop(domain);
    }
    return 1e9 * (bench_clock(CLOCK_THREAD_CPUTIME_ID) - began) / CALLS;
}

int main(void)
{
    static const char *const labels[] = {NULL, "NVTX range over a region", "the same, registered",
                                         "the same, with a counter to fold"};
    double extra[WAYS][ROUNDS];
    /* Without the adapter there would be nothing to time. */
    bench_require(nvtxRangePushA("outer"));
    for (int round = 0; round < ROUNDS; round++) {
        double plain = time_calls(REGION);
        for (enum way way = BY_TEXT; way < WAYS; way++)
            extra[way][round] = time_calls(way) - plain;
    }
    nvtxRangePop();
    for (enum way way = BY_TEXT; way < WAYS; way++) {
        double median = bench_median(extra[way], ROUNDS);
        bench_report(labels[way], median < 50, "< 50 ns", "%.0f ns", median);
    }
    return 0;
}
#else
int main(void)
{
    bench_note("NVTX ranges", "not measured: NVTX's headers were not found");
    return 0;
}
#endif
