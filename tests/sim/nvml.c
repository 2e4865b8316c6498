/* libnvidia-ml.so.1, for the simulated machine. It is written from NVML's ABI, not from ours. */
#include "sim/machine.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { UNINITIALISED = 1, BAD_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6, TOO_SMALL, NO_DRIVER = 9 };

struct device {
    struct sim_gpu *gpu;
    const char *slice;
    struct sim_sensor sensor;
};

struct field {
    unsigned id, scope;
    long long timestamp, latency;
    int type, status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, driver_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sim_machine *machine;
static int users;
static uint64_t random_state;
static struct device cards[SIM_MAX_GPUS + SIM_MAX_CLONES], slices[SIM_MAX_GPUS][2];

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* SIM_NVML_THREAD asks for a thread that never ends, and may have it "named" or "masked" anew. */
static void start_own_thread(const char *how)
{
    pthread_t thread;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, strstr(how, "masked") ? &all : NULL, &previous);
    if (pthread_create(&thread, NULL, idle, NULL) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (strstr(how, "named"))
        pthread_setname_np(thread, "driver");
}

int nvmlInit_v2(void)
{
    const char *thread = getenv("SIM_NVML_THREAD");
    if (thread && *thread)
        start_own_thread(thread);
    pthread_mutex_lock(&lock);
    if (users == 0) {
        sim_machine_detach(machine);
        machine = sim_machine_attach();
        for (int i = 0; machine && i < machine->gpu_count; i++) {
            cards[i] = (struct device){.gpu = &machine->gpus[i]};
            for (int s = 0; s < 2; s++)
                slices[i][s] =
                    (struct device){.gpu = &machine->gpus[i], .slice = machine->gpus[i].slices[s]};
        }
        for (int i = 0; machine && i < machine->clones; i++)
            cards[machine->gpu_count + i] = cards[machine->gpu_count - 1];
        random_state = 1;
    }
    int code = !machine || machine->gpu_count == 0 ? NO_DRIVER : machine->nvml_init_error;
    users += code == 0;
    if (machine)
        machine->nvml_calls++;
    pthread_mutex_unlock(&lock);
    return code;
}

int nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return nvmlInit_v2();
}

int nvmlShutdown(void)
{
    pthread_mutex_lock(&lock);
    int code = users > 0 ? 0 : UNINITIALISED;
    users -= users > 0;
    pthread_mutex_unlock(&lock);
    return code;
}

const char *nvmlErrorString(int code)
{
    static const char *const texts[] = {"Success",
                                        "Uninitialized",
                                        "Invalid Argument",
                                        "Not Supported",
                                        "Insufficient Permissions",
                                        [NOT_FOUND] = "Not Found",
                                        [NO_DRIVER] = "Driver Not Loaded",
                                        [15] = "GPU is lost",
                                        [18] = "Driver/library version mismatch"};
    return code >= 0 && code <= 18 && texts[code] ? texts[code] : "Unknown Error";
}

static int copy_text(char *out, unsigned size, const char *text, const char *more)
{
    return snprintf(out, size, "%s%s", text, more) < (int)size ? 0 : TOO_SMALL;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    return copy_text(version, size, "simulated", "");
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = machine ? (unsigned)(machine->gpu_count + machine->clones) : 0;
    return machine ? 0 : UNINITIALISED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct device **device)
{
    if (!machine || index >= (unsigned)(machine->gpu_count + machine->clones))
        return machine ? BAD_ARGUMENT : UNINITIALISED;
    machine->nvml_calls++;
    *device = cards[index].gpu->lookup_error ? NULL : &cards[index];
    return cards[index].gpu->lookup_error;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct device **device)
{
    for (int i = 0; machine && i < machine->gpu_count; i++) {
        *device = strcmp(uuid, cards[i].gpu->uuid) == 0 ? &cards[i] : NULL;
        for (int s = 0; s < 2; s++)
            *device = strcmp(uuid, slices[i][s].slice) == 0 ? &slices[i][s] : *device;
        if (*device)
            return 0;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(struct device *slice, struct device **device)
{
    *device = &cards[slice->gpu - machine->gpus];
    return slice->slice ? 0 : BAD_ARGUMENT;
}

int nvmlDeviceGetMigMode(struct device *device, unsigned *current, unsigned *pending)
{
    *current = *pending = device->gpu->slices[0][0] != '\0';
    return device->gpu->card.minor == 0 && device->gpu->card.major >= 8 ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetName(struct device *device, char *name, unsigned size)
{
    return copy_text(name, size, device->gpu->card.product, " (simulated)");
}

int nvmlDeviceGetUUID(struct device *device, char *uuid, unsigned size)
{
    return copy_text(uuid, size, device->slice ? device->slice : device->gpu->uuid, "");
}

int nvmlDeviceGetCudaComputeCapability(struct device *device, int *major, int *minor)
{
    *major = device->gpu->card.major;
    *minor = device->gpu->card.minor;
    return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(struct device *device, unsigned *milliwatts)
{
    *milliwatts = (unsigned)(1000 * device->gpu->card.limit_watts);
    return device->gpu->states_no_limit ? NOT_SUPPORTED : 0;
}

struct pci_info {
    char old_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};

int nvmlDeviceGetPciInfo_v3(struct device *device, struct pci_info *info)
{
    *info = (struct pci_info){.domain = device->gpu->pci_domain, .bus = 1};
    snprintf(info->id, sizeof info->id, "%08X:01:00.0", info->domain);
    return 0;
}

int nvmlDeviceGetTemperature(struct device *device, int sensor, unsigned *celsius)
{
    *celsius = (unsigned)(70 - 40 * exp(-sim_machine_now(machine) /
                                        (device->gpu->warming_seconds + 1e-9)));
    return sensor == 0 ? 0 : BAD_ARGUMENT;
}

int nvmlDeviceGetClockInfo(struct device *device, int kind, unsigned *megahertz)
{
    *megahertz = kind == 2 ? 2619 : device->gpu->clock_reasons ? 1200 : 1980;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(struct device *device, unsigned long long *reasons)
{
    *reasons = device->gpu->clock_reasons;
    return 0;
}

static void spend(double seconds)
{
    if (seconds > 0)
        sim_machine_sleep_until(machine, sim_machine_now(machine) + seconds);
    machine->nvml_seconds = machine->nvml_seconds + seconds;
}

/* Copies the readings of the call's last moment, or of any if calls vary. */
static int read_sensor(struct device *device, struct sim_sensor *readings, double more_seconds)
{
    struct sim_gpu *gpu = device->gpu;
    machine->nvml_calls++;
    pthread_mutex_lock(&lock);
    double seconds = (gpu->call_seconds + more_seconds) *
                     (1 + gpu->call_spread * (2 * sim_uniform(&random_state) - 1));
    double afterwards = gpu->call_spread > 0 ? seconds * sim_uniform(&random_state) : 0;
    pthread_mutex_unlock(&lock);
    if (machine->has_one_lock)
        pthread_mutex_lock(&driver_lock);
    spend(seconds - afterwards);
    double now = sim_machine_now(machine);
    pthread_mutex_lock(&lock);
    sim_sensor_advance(&device->sensor, &gpu->card, &gpu->trace, now);
    *readings = device->sensor;
    pthread_mutex_unlock(&lock);
    spend(afterwards);
    if (machine->has_one_lock)
        pthread_mutex_unlock(&driver_lock);
    if (gpu->glitch_watts > 0)
        readings->usual = readings->instant = readings->average = gpu->glitch_watts;
    if (gpu->replays_readings)
        readings->usual = readings->instant = sim_trace_joules(&gpu->trace, now, now + 1e-6) / 1e-6;
    return device->slice ? NOT_SUPPORTED : gpu->read_error;
}

/* On some GeForce cards the counter stands still for 10 ms after such a read, for everyone. */
static void do_harm(struct sim_gpu *gpu, const struct sim_sensor *readings)
{
    double now = sim_machine_now(machine);
    gpu->harmful_reads++;
    if (gpu->reads_lose_energy)
        gpu->lost_joules = gpu->lost_joules + readings->instant * fmin(0.01, now - gpu->last_harm);
    gpu->last_harm = now;
}

int nvmlDeviceGetPowerUsage(struct device *device, unsigned *milliwatts)
{
    struct sim_sensor readings;
    int code = read_sensor(device, &readings, 0);
    *milliwatts = (unsigned)lround(1000 * (readings.usual + device->gpu->module_watts));
    return code != 0 ? code : device->gpu->power_error;
}

int nvmlDeviceGetTotalEnergyConsumption(struct device *device, unsigned long long *millijoules)
{
    static struct {
        int64_t update;
        double joules;
    } shown_loss[SIM_MAX_GPUS];
    struct sim_gpu *gpu = device->gpu;
    struct sim_sensor readings;
    int code = read_sensor(device, &readings, gpu->counter_call_seconds);
    if (code != 0 || !gpu->card.has_counter)
        return code != 0 ? code : NOT_SUPPORTED;
    /* A loss shows only when the counter next updates. */
    size_t index = (size_t)(gpu - machine->gpus);
    pthread_mutex_lock(&lock);
    if (shown_loss[index].update != readings.update || gpu->lost_joules == 0) {
        shown_loss[index].update = readings.update;
        shown_loss[index].joules = gpu->lost_joules;
    }
    double counted = readings.joules * (1 + gpu->counter_gain_error) - shown_loss[index].joules +
                     gpu->module_watts * (double)readings.update * gpu->card.period;
    pthread_mutex_unlock(&lock);
    do_harm(gpu, &readings);
    *millijoules = (unsigned long long)(1000 * fmax(0, gpu->counter_offset +
                                                           (gpu->counter_stuck ? 0 : counted)));
    return 0;
}

#ifndef SIM_OLD_DRIVER

int nvmlDeviceGetArchitecture(struct device *device, unsigned *architecture)
{
    *architecture = device->gpu->card.architecture;
    return 0;
}

struct sample {
    unsigned long long microseconds, milliwatts;
};

/* No one has published the real buffer's filter. Here each sample is the mean of its 20 ms. */
int nvmlDeviceGetSamples(struct device *device, int type, unsigned long long since, int *value_type,
                         unsigned *count, struct sample *samples)
{
    const unsigned long long step = 20000, kept = 120;
    unsigned long long newest = (unsigned long long)(1e6 * sim_machine_now(machine)) / step;
    unsigned room = *count;
    *value_type = 1;
    *count = 0;
    for (unsigned long long n = newest > kept ? newest - kept : 1;
         n <= newest && *count < room && type == 0; n++) {
        double end = 1e-6 * (double)(n * step),
               noise = 1 + device->gpu->card.noise * sim_normal(&(uint64_t){n});
        if (n * step > since)
            samples[(*count)++] = (struct sample){
                n * step,
                (unsigned long long)(noise * 1000 *
                                     sim_trace_joules(&device->gpu->trace, end - 0.02, end) /
                                     0.02)};
    }
    return *count > 0 ? 0 : NOT_FOUND;
}

static int read_field(struct device *device, struct field *field)
{
    enum { ENERGY = 83, AVERAGE = 185, INSTANT = 186, UNSIGNED_INT = 1, UNSIGNED_LONG_LONG = 3 };
    struct sim_gpu *gpu = device->gpu;
    struct sim_sensor readings;
    field->type = field->id == ENERGY ? UNSIGNED_LONG_LONG : UNSIGNED_INT;
    if (field->id == ENERGY)
        return nvmlDeviceGetTotalEnergyConsumption(device, &field->value.wide);
    int code = read_sensor(device, &readings, 0);
    if (code != 0 || gpu->power_error != 0)
        return code != 0 ? code : gpu->power_error;
    bool has_scope =
        field->scope == 0 ? !gpu->gpu_scope_fails : field->scope == 1 && gpu->module_watts > 0;
    bool has_field = field->id == INSTANT || (field->id == AVERAGE && gpu->card.average > 1);
    if (!gpu->card.has_fields || !has_scope || !has_field)
        return NOT_SUPPORTED;
    if (field->id == INSTANT)
        do_harm(gpu, &readings);
    double watts = field->id == INSTANT ? readings.instant : readings.average;
    field->value.narrow =
        (unsigned)lround(1000 * (watts + (field->scope == 1 ? gpu->module_watts : 0)));
    return 0;
}

int nvmlDeviceGetFieldValues(struct device *device, int count, struct field *fields)
{
    for (int i = 0; i < count; i++) {
        fields[i].status = read_field(device, &fields[i]);
        fields[i].timestamp = llround(1e6 * sim_machine_now(machine));
    }
    return 0;
}

#endif
