/* RAPL through /dev/cpu/N/msr, where the kernel's own drivers give nothing. It only ever reads. */
#include "sources/rapl.h"

#include "base/number.h"
#include "base/read_log.h"
#include "base/sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char REMEDY[] =
    "On Intel or AMD hardware it needs `modprobe msr`, and root or CAP_SYS_RAWIO.";

struct vendor {
    uint32_t units;
    struct domain {
        uint32_t address;
        enum jm_kind kind;
    } domains[5];
};

static const struct vendor intel = {0x606,
                                    {{0x611, JM_KIND_CPU},
                                     {0x619, JM_KIND_DRAM},
                                     {0x639, JM_KIND_CORES},
                                     {0x641, JM_KIND_IGPU},
                                     {0x64D, JM_KIND_PLATFORM}}};
static const struct vendor amd = {0xC0010299, {{0xC001029B, JM_KIND_CPU}}};

/* Intel models on which a domain does not count in the unit that the register gives. */
static const struct {
    enum jm_kind kind;
    double joules;
    uint8_t models[10];
} fixed_units[] = {
    {JM_KIND_DRAM, 0x1p-16, {0x3F, 0x4F, 0x55, 0x56, 0x57, 0x6A, 0x6C, 0x85}},
    {JM_KIND_PLATFORM, 1, {0x8F, 0xCF, 0xAD, 0xAF}},
};

/* Bay Trail and Cherry Trail count in powers of two of a microjoule. */
static const uint8_t microjoule_models[] = {0x37, 0x4A, 0x4C, 0x5A};

static double joules_per_count(int model, enum jm_kind kind, uint64_t units)
{
    int exponent = (int)(units >> 8 & 0x1F);
    for (size_t i = 0; i < JM_COUNT_OF(fixed_units) && model > 0; i++) {
        if (fixed_units[i].kind == kind &&
            memchr(fixed_units[i].models, model, sizeof fixed_units[i].models))
            return fixed_units[i].joules;
    }
    return model > 0 && memchr(microjoule_models, model, sizeof microjoule_models)
               ? ldexp(1e-6, exponent)
               : ldexp(1, -exponent);
}

static int read_register(int fd, const char *path, uint64_t address, uint64_t *value)
{
    ssize_t length = pread(fd, value, sizeof *value, (off_t)address);
    if (length != sizeof *value)
        return jm_fail(EIO, "cannot read register 0x%llx of %s: %s", (unsigned long long)address,
                       path, length < 0 ? strerror(errno) : "it is not there");
    jm_read_log_bytes(path, address, value, sizeof *value);
    return 0;
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    int fd = jm_descriptor_revive(&input->file, input->path, O_RDONLY);
    int status = fd >= 0 ? read_register(fd, input->path, input->selector, count)
                         : jm_fail(EIO, "cannot open %s: %s", input->path, strerror(errno));
    *count &= UINT32_MAX;
    return status;
}

static int add_domain(struct jm_machine *machine, struct jm_input input, enum jm_kind kind,
                      int package, double joules)
{
    uint64_t count = 0;
    bool once = kind == JM_KIND_PLATFORM || jm_rapl_is_amd(machine);
    /* A register that is absent, or has counted nothing since boot, stands for no domain. */
    if (read_input(&input, &count) != 0 || count == 0)
        return 0;
    struct jm_channel *channel =
        jm_rapl_channel(machine, &jm_msr_source, kind, kind == JM_KIND_PLATFORM ? 0 : package);
    if (!channel || (once && channel->input_counts[0] > 0))
        return channel ? 0 : -ENOMEM;
    channel->model.readouts[0].step = channel->unit_joules = joules;
    input.counts_per_unit = 1 / joules;
    input.file = jm_descriptor_take(fcntl(input.file.fd, F_DUPFD_CLOEXEC, 0));
    input.path = strdup(input.path);
    bool copied = input.path != NULL;
    return jm_channel_add_input(channel, 0, input) == 0 && copied ? 0 : jm_out_of_memory();
}

/* Fails with a message if this CPU's registers cannot be used. */
static int add_die(struct jm_machine *machine, const struct vendor *vendor, int cpu, int package)
{
    char path[PATH_MAX];
    uint64_t units = 0;
    jm_format_into(path, sizeof path, "%s/dev/cpu/%d/msr", machine->root, cpu);
    struct jm_descriptor file = {0};
    int fd = jm_descriptor_revive(&file, path, O_RDONLY);
    if (fd < 0) {
        jm_sysfs_note_trouble(errno);
        jm_read_log_failure(path, errno);
        return jm_fail_errno("cannot open %s", path);
    }
    int status = read_register(fd, path, vendor->units, &units),
        model = jm_rapl_intel_model(machine);
    if (status == 0 && (units >> 8 & 0x1F) == 0)
        status = jm_fail(ENODEV, "%s has no RAPL registers", path);
    for (const struct domain *domain = vendor->domains;
         domain < vendor->domains + JM_COUNT_OF(vendor->domains) && domain->address && status == 0;
         domain++) {
        struct jm_input input = {
            .file = file, .path = path, .selector = domain->address, .range = (uint64_t)1 << 32};
        status = add_domain(machine, input, domain->kind, package,
                            joules_per_count(model, domain->kind, units));
    }
    jm_descriptor_close(&file);
    return status;
}

enum { MAX_DIES = 64 };

static int add_dies(struct jm_machine *machine, const jm_strings *cpus)
{
    struct {
        int package, die;
    } seen[MAX_DIES];
    size_t count = 0;
    int status = 0;
    for (size_t i = 0; i < cpus->count && count < MAX_DIES && status == 0; i++) {
        uint64_t cpu;
        if (!jm_parse_u64(strrchr(cpus->at[i], '/') + 1, &cpu) || cpu > INT_MAX)
            continue;
        int package = seen[count].package = jm_cpu_place(machine, (int)cpu, "physical_package_id");
        int die = seen[count].die = jm_cpu_place(machine, (int)cpu, "die_id");
        size_t first = 0;
        while (seen[first].package != package || seen[first].die != die)
            first++;
        if (first < count)
            continue;
        status = add_die(machine, jm_rapl_is_amd(machine) ? &amd : &intel, (int)cpu, package);
        /* Where another package can be read, this one is known to be missing. */
        if (status != 0 && status != -ENOMEM && count > 0) {
            struct jm_channel *channel =
                jm_rapl_channel(machine, &jm_msr_source, JM_KIND_CPU, package);
            status =
                channel ? jm_channel_refuse(channel, REMEDY, "%s", jm_error_message()) : -ENOMEM;
        }
        count++;
    }
    return status;
}

static int discover(struct jm_machine *machine)
{
    char directory[PATH_MAX];
    jm_strings cpus = {0};
    if (jm_machine_has(machine, JM_KIND_CPU, true))
        return 0;
    size_t before = machine->channels.count;
    jm_format_into(directory, sizeof directory, "%s/dev/cpu", machine->root);
    int status =
        jm_sysfs_list(directory, "", &cpus) == -ENOMEM ? -ENOMEM : add_dies(machine, &cpus);
    jm_strings_free(&cpus);
    if (status == -ENOMEM || machine->channels.count > before)
        return status == -ENOMEM ? status : 0;
    if (status == 0)
        jm_error_set("no RAPL registers in %s", directory);
    return jm_machine_explain(machine, &jm_msr_source, REMEDY, "%s", jm_error_message());
}

const struct jm_source jm_msr_source = {
    .name = "msr",
    .kinds = JM_RAPL_KINDS,
    .discover = discover,
    .read = read_input,
};
