#include "sim/machine.h"

#include "sim/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static double monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct sim_machine *sim_machine_attach(void)
{
    const char *path = getenv(SIM_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    void *memory =
        mmap(NULL, sizeof(struct sim_machine), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

void sim_machine_detach(struct sim_machine *machine)
{
    if (machine)
        munmap(machine, sizeof *machine);
}

struct sim_machine *sim_machine_new(bool on_real_time)
{
    const char *root = sim_directory(), *state = sim_path(root, "state");
    sim_write_at(state, sizeof(struct sim_machine) - 1, "", 1);
    sim_write(sim_path(root, "proc/cpuinfo"),
              "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nmodel "
              "name\t: Simulated processor\n");
    setenv(SIM_VARIABLE, state, 1);
    setenv("JOULEMARK_SYSROOT", root, 1);
    struct sim_machine *machine = sim_machine_attach();
    if (!machine)
        sim_die(state);
    snprintf(machine->root, sizeof machine->root, "%s", root);
    machine->on_real_time = on_real_time;
    machine->origin = monotonic();
    return machine;
}

struct sim_gpu *sim_machine_add_gpu(struct sim_machine *machine, const char *card)
{
    int index = machine->gpu_count;
    if (index == SIM_MAX_GPUS || !sim_card_find(card))
        sim_die("no such card, or no room for it");
    struct sim_gpu *gpu = &machine->gpus[machine->gpu_count++];
    gpu->card = *sim_card_find(card);
    gpu->card.seed = (uint64_t)index + 1;
    gpu->card.noise = 0.002;
    gpu->card.phase = fmod(0.37 + 0.61 * index, 1) * gpu->card.period;
    gpu->counter_offset = 9000;
    snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%x%x000000-1111-2222-3333-444444444444",
             10 + index / 2, index);
    machine->cuda_order[index] = index;
    sim_trace_set(&gpu->trace, 0, gpu->card.idle_watts);
    return gpu;
}

struct sim_zone *sim_machine_add_zone(struct sim_machine *machine, const char *id, const char *name,
                                      double watts)
{
    if (machine->zone_count == SIM_MAX_ZONES)
        sim_die("no room for a zone");
    struct sim_zone *zone = &machine->zones[machine->zone_count++];
    const char *directory = sim_path(machine->root, "sys/class/powercap/%s", id);
    zone->card = *sim_card_find("rapl");
    zone->card.idle_watts = watts;
    zone->first_microjoules = 50000000000;
    zone->range = name[0] == 'd' ? 65712999613 : 262143328850;
    snprintf(zone->path, sizeof zone->path, "%s", sim_path(directory, "energy_uj"));
    sim_write(sim_path(directory, "name"), "%s\n", name);
    sim_write(sim_path(directory, "max_energy_range_uj"), "%" PRIu64 "\n", zone->range);
    sim_trace_set(&zone->trace, 0, watts);
    sim_machine_write_zones(machine);
    return zone;
}

double sim_machine_now(const struct sim_machine *machine)
{
    return machine->on_real_time ? monotonic() - machine->origin : machine->now;
}

void sim_machine_sleep_until(struct sim_machine *machine, double time)
{
    if (!machine->on_real_time) {
        machine->now = fmax(machine->now, time);
        sim_machine_write_zones(machine);
        return;
    }
    double whole, fraction = modf(machine->origin + time, &whole);
    struct timespec deadline = {(time_t)whole, (long)(fraction * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) != 0)
        continue;
}

void sim_machine_write_zones(const struct sim_machine *machine)
{
    for (const struct sim_zone *zone = machine->zones; zone < machine->zones + machine->zone_count;
         zone++) {
        char text[24];
        double updated = floor(sim_machine_now(machine) / zone->card.period) * zone->card.period;
        uint64_t microjoules =
            zone->first_microjoules + (uint64_t)(1e6 * sim_trace_joules(&zone->trace, 0, updated));
        /* In place and of one length, so that a reader never finds the file empty. */
        int length = snprintf(text, sizeof text, "%-14" PRIu64 "\n", microjoules % zone->range);
        sim_is_at_work = true;
        sim_write_at(zone->path, 0, text, (size_t)length);
        sim_is_at_work = false;
    }
}

void sim_machine_draw(const struct sim_machine *machine, struct sim_trace *trace, double watts)
{
    sim_trace_set(trace, sim_machine_now(machine), watts);
}
