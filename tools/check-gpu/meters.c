/* The library's own figures, each against another way of getting it. */
#include "check.h"

#include "base/random.h"
#include "meter/meter.h"

#include <string.h>

static int run_kernel(const struct check_host *host, jm_meter *meter, double seconds)
{
    int status = jm_meter_start(meter);
    host->launch(seconds);
    return status == 0 ? jm_meter_stop(meter) : status;
}

static int time_kernel(const struct check_host *host, struct check_findings *findings)
{
    jm_meter *meter = NULL;
    jm_reading reading = {0};
    int status = jm_cuda_meter_open(&meter);
    /* The first cycle makes the events. */
    for (int cycle = 0; cycle < 2 && status == 0; cycle++) {
        double began = host->now();
        if ((status = run_kernel(host, meter, 0.5)) == 0)
            status = jm_meter_read(meter, &reading);
        findings->host_seconds = host->now() - began;
    }
    findings->cuda_seconds = reading.value;
    jm_meter_close(meter);
    return status;
}

static int measure_watts(const struct check_host *host, jm_meter *meter, int kernels,
                         double seconds, struct jm_quantity *watts)
{
    uint64_t random = 1;
    jm_stats stats = {0};
    int status = jm_meter_reset(meter);
    for (int i = 0; i < kernels && status == 0; i++) {
        status = run_kernel(host, meter, seconds);
        host->wait_until(host->now() + 0.04 * jm_random(&random));
    }
    if (status == 0)
        status = jm_meter_stats(meter, &stats);
    *watts = (struct jm_quantity){stats.total / (kernels * seconds),
                                  stats.total_uncertainty / (kernels * seconds), stats.flags};
    return status;
}

int check_meters(const struct check_host *host, struct check_findings *findings)
{
    struct jm_session *session = host->open_session();
    jm_meter *meter = NULL;
    const char *name = NULL;
    for (size_t c = 0; c < session->machine.channels.count && !name; c++) {
        if (strcmp(session->machine.channels.at[c].uuid, host->uuid) == 0 &&
            !session->machine.channels.at[c].reason)
            name = session->machine.channels.at[c].name;
    }
    int status =
        name ? time_kernel(host, findings)
             : jm_fail(ENODEV, "the library cannot read this card; see `joulemark sensors`");
    if (status == 0 && (status = jm_energy_meter_open(&meter, session, name)) == 0 &&
        (status = measure_watts(host, meter, 1, 5, &findings->steady_watts)) == 0)
        status = measure_watts(host, meter, 250, 0.02, &findings->short_watts);
    jm_meter_close(meter);
    return status;
}
