/* Marks ranges with NVIDIA's own headers. One build of it has regions of its own too. */
#include "expect.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include "sim/machine.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void draw(double watts)
{
    struct sim_machine *machine = sim_machine_attach();
    if (!machine)
        return;
    struct sim_trace *trace = &machine->gpus[0].trace;
    double began = sim_machine_now(machine);
    sim_machine_draw(machine, trace, watts);
    sim_machine_sleep_until(machine, began + 0.8);
    sim_machine_draw(machine, trace, 75);
    printf("%.6f\n", sim_trace_joules(trace, began, sim_machine_now(machine)));
    fflush(stdout);
    sim_machine_detach(machine);
}

static void *end_range(void *range)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

int main(void)
{
    char name[32];
    pthread_t thread;
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, "io")};
    EXPECT(jm_begin("own") == 0);
    nvtxRangePushA("train");
    draw(400);
    for (int step = 0; step < 500; step++) {
        snprintf(name, sizeof name, "step %d", step);
        nvtxRangePushA(name);
        nvtxRangePushW(L"größe");
        nvtxRangePop();
        nvtxRangePop();
    }
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePop();
    EXPECT(jm_end("own") == 0);
    nvtxDomainRangePop(domain);
    nvtxRangePop(); /* one too many */

    nvtxRangeId_t range = nvtxRangeStartA("load");
    EXPECT(pthread_create(&thread, NULL, end_range, &range) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
    nvtxRangeEnd(range); /* likewise */
    if (fork() == 0) {
        nvtxRangePushA(NULL);
        nvtxRangePop();
        _exit(0);
    }
    int status;
    EXPECT(wait(&status) > 0 && status == 0);
    return 0;
}
#else
int main(void)
{
    return 77;
}
#endif
