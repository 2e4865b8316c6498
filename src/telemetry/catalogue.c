/*
 * The codes are from Intel's perfmon lists and from pcm. Hardware accepts any code and the kernel
 * drops bits that it does not know, so an event is listed only where it is known to mean this.
 */
#include "telemetry/catalogue.h"

#include "base/array.h"

#include <string.h>

/* clang-format off */
enum {
    SNB = 0x001, IVB = 0x002, HSX = 0x004, BDX = 0x008, BDD = 0x010, SKX = 0x020,
    ICX = 0x040, SNR = 0x080, SPR = 0x100, EMR = 0x200, GNR = 0x400, GRR = 0x800,
    SRF = 0x1000, OTHER = 0x2000
};

#define RANGE(first, last) (2 * (last) - (first))
#define XEON RANGE(SNB, SRF)
#define ANY (XEON | OTHER)

static const struct jm_generation generations[] = {
    {"SNB", SNB, {0x2D},       8, 1, false},
    {"IVB", IVB, {0x3E},       8, 1, false},
    {"HSX", HSX, {0x3F},       8, 1, false},
    {"BDX", BDX, {0x4F},       8, 1, false},
    {"BDD", BDD, {0x56},       8, 1, false},
    {"SKX", SKX, {0x55},       8, 1, false},
    {"ICX", ICX, {0x6A, 0x6C}, 4, 2, false},
    {"SNR", SNR, {0x86},       4, 2, false},
    {"SPR", SPR, {0x8F},       4, 1, false},
    {"EMR", EMR, {0xCF},       4, 1, false},
    {"GNR", GNR, {0xAD, 0xAE}, 8, 1, true},
    /* Linux drives Grand Ridge and Clearwater Forest (0xDD) as it does these: events/intel/uncore.c. */
    {"GRR", GRR, {0xB6},       8, 1, true},
    {"SRF", SRF, {0xAF, 0xDD}, 8, 1, true},
};

static const struct jm_generation other = {"", OTHER, {0}, 0, 1, false};

#define UPI (SKX | ICX | RANGE(SPR, GNR) | SRF)

/* A memory controller has a fixed counter for its clock, beside the four of every unit. */
static const struct jm_unit units[] = {
    {JM_UNIT_MEMORY,        XEON,            {"uncore_imc"},  .part = "channel", .group_size = 5},
    {JM_UNIT_PCU,           XEON,            {"uncore_pcu"},  .group_size = 4},
    {JM_UNIT_LINK,          RANGE(SNB, BDX), {"uncore_qpi"},  .part = "link", .group_size = 4},
    {JM_UNIT_LINK,          UPI,             {"uncore_upi"},  .part = "link", .group_size = 4},
    {JM_UNIT_UNCORE,        RANGE(SNB, SNR), {"uncore_ubox"}, .group_size = 1},
    {JM_UNIT_UNCORE,        RANGE(SPR, SRF), {"uncore_cha"},  .group_size = 1, .only_first = true},
    {JM_UNIT_MSR,           ANY,             {"msr"},         .group_size = 3, .on_every_cpu = true},
    {JM_UNIT_CORE,          SKX | ICX,       {"cpu"},         .group_size = 3, .on_every_cpu = true,
                                                              .clock = JM_CLOCK_SUM},
    {JM_UNIT_PACKAGE_SLEEP, ANY, {"cstate_pkg", "cstate_die"}, .group_size = 7, .clock = JM_CLOCK_TSC},
    {JM_UNIT_CORE_SLEEP,    ANY,             {"cstate_core"},   .group_size = 4, .clock = JM_CLOCK_TSC},
    {JM_UNIT_MODULE_SLEEP,  GRR | SRF | OTHER, {"cstate_module"}, .group_size = 1, .clock = JM_CLOCK_TSC},
};

#define FIXED_COUNTER .config = 0xFF
#define CODE(code) .config = (code)
#define EDGES(code) .config = ((code) | 1 << 18)
/* A memory controller finds edges only with a threshold. */
#define RISES(code) .config = ((code) | 1 << 18 | 1 << 24)

static const struct jm_event events[] = {
    {JM_UNIT_MEMORY, XEON,            "clocks",              FIXED_COUNTER},
    {JM_UNIT_MEMORY, RANGE(SNB, SKX), "cke",                 CODE(0x83),  JM_PER_RANK, NULL},
    {JM_UNIT_MEMORY, RANGE(ICX, SRF), "cke",                 CODE(0x47),  JM_PER_RANK, NULL},
    {JM_UNIT_MEMORY, RANGE(SNB, SKX), "cke edges",           RISES(0x83), JM_PER_RANK, NULL},
    {JM_UNIT_MEMORY, RANGE(ICX, SRF), "cke edges",           RISES(0x47), JM_PER_RANK, NULL},
    {JM_UNIT_MEMORY, RANGE(SNB, EMR), "self-refresh",        CODE(0x43)},
    {JM_UNIT_MEMORY, RANGE(GNR, SRF), "self-refresh",        CODE(0x143)},
    {JM_UNIT_MEMORY, RANGE(SNB, EMR), "self-refresh edges",  RISES(0x43)},
    {JM_UNIT_MEMORY, RANGE(GNR, SRF), "self-refresh edges",  RISES(0x143)},
    {JM_UNIT_MEMORY, RANGE(SNB, EMR), "ppd",                 CODE(0x85)},
    {JM_UNIT_MEMORY, RANGE(GNR, SRF), "ppd",                 CODE(0x88)},

    {JM_UNIT_PCU,    RANGE(SNB, SNR), "clocks",              CODE(0x00)},
    {JM_UNIT_PCU,    RANGE(SPR, SRF), "clocks",              CODE(0x01)},
    {JM_UNIT_PCU,    SNB | IVB,       "band 0",              CODE(0x0B), JM_BAND_0, NULL},
    {JM_UNIT_PCU,    SNB | IVB,       "band 1",              CODE(0x0C), JM_BAND_1, NULL},
    {JM_UNIT_PCU,    SNB | IVB,       "band 2",              CODE(0x0D), JM_BAND_2, NULL},
    {JM_UNIT_PCU,    RANGE(SNB, SNR), "c0",                  CODE(0x4080)},
    {JM_UNIT_PCU,    RANGE(SNB, SNR), "c3",                  CODE(0x8080)},
    {JM_UNIT_PCU,    RANGE(SNB, SNR), "c6",                  CODE(0xC080)},
    {JM_UNIT_PCU,    RANGE(SPR, SRF), "c0",                  CODE(0x35)},
    {JM_UNIT_PCU,    RANGE(SPR, SRF), "c3",                  CODE(0x36)},
    {JM_UNIT_PCU,    RANGE(SPR, SRF), "c6",                  CODE(0x37)},
    {JM_UNIT_PCU,    XEON,            "internal prochot",    CODE(0x09)},
    {JM_UNIT_PCU,    XEON,            "external prochot",    CODE(0x0A)},
    {JM_UNIT_PCU,    XEON,            "thermal limit",       CODE(0x04)},
    {JM_UNIT_PCU,    XEON,            "power limit",         CODE(0x05)},
    {JM_UNIT_PCU,    RANGE(SNB, BDD), "os limit",            CODE(0x06)},
    {JM_UNIT_PCU,    RANGE(SNB, BDD), "current limit",       CODE(0x07)},
    {JM_UNIT_PCU,    IVB,             "changing",            CODE(0x60)},
    {JM_UNIT_PCU,    IVB,             "changes",             EDGES(0x60)},
    {JM_UNIT_PCU,    RANGE(HSX, SRF), "changing",            CODE(0x74)},
    {JM_UNIT_PCU,    RANGE(HSX, SRF), "changes",             EDGES(0x74)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs changing",        CODE(0x79)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs changes",         EDGES(0x79)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs ring traffic",    CODE(0x7A)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs stalls",          CODE(0x7B)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs down",            CODE(0x7C)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs io limit",        CODE(0x7D)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "ufs perf limit",      CODE(0x7E)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "pc1e",                CODE(0x4E)},
    {JM_UNIT_PCU,    RANGE(HSX, BDD), "pc1e edges",          EDGES(0x4E)},
    {JM_UNIT_PCU,    RANGE(HSX, SRF), "pc2 edges",           EDGES(0x2B)},
    {JM_UNIT_PCU,    RANGE(HSX, SRF), "pc6 edges",           EDGES(0x2D)},

    {JM_UNIT_LINK,   RANGE(SNB, BDX), "clocks",              CODE(0x14)},
    {JM_UNIT_LINK,   RANGE(SNB, BDX), "l0p",                 CODE(0x0D)},
    {JM_UNIT_LINK,   RANGE(SNB, BDX), "l1",                  CODE(0x12)},
    {JM_UNIT_LINK,   UPI,             "clocks",              CODE(0x01)},
    {JM_UNIT_LINK,   UPI,             "l0p",                 CODE(0x27)},
    {JM_UNIT_LINK,   UPI,             "l1",                  CODE(0x21)},

    {JM_UNIT_UNCORE, RANGE(SNB, SNR), "clocks",              FIXED_COUNTER},
    {JM_UNIT_UNCORE, RANGE(SPR, SRF), "clocks",              CODE(0x01)},

    {JM_UNIT_CORE,   SKX | ICX,       "licence 0",           CODE(0x0728)},
    {JM_UNIT_CORE,   SKX | ICX,       "licence 1",           CODE(0x1828)},
    {JM_UNIT_CORE,   SKX | ICX,       "licence 2",           CODE(0x2028)},

    {JM_UNIT_MSR,           ANY, "clocks", .alias = "tsc"},
    {JM_UNIT_MSR,           ANY, "aperf",  .alias = "aperf"},
    {JM_UNIT_MSR,           ANY, "mperf",  .alias = "mperf"},
    /* The kernel lists C3 and C7 for Skylake-SP, which has neither: see skx_features in turbostat. */
    {JM_UNIT_PACKAGE_SLEEP, ANY, "c2",     .alias = "c2-residency"},
    {JM_UNIT_PACKAGE_SLEEP, RANGE(SNB, BDD) | SNR | OTHER, "c3", .alias = "c3-residency"},
    {JM_UNIT_PACKAGE_SLEEP, ANY, "c6",     .alias = "c6-residency"},
    {JM_UNIT_PACKAGE_SLEEP, ANY & ~SKX, "c7", .alias = "c7-residency"},
    {JM_UNIT_PACKAGE_SLEEP, ANY, "c8",     .alias = "c8-residency"},
    {JM_UNIT_PACKAGE_SLEEP, ANY, "c9",     .alias = "c9-residency"},
    {JM_UNIT_PACKAGE_SLEEP, ANY, "c10",    .alias = "c10-residency"},
    {JM_UNIT_CORE_SLEEP,    ANY, "c1",     .alias = "c1-residency"},
    {JM_UNIT_CORE_SLEEP,    ANY & ~SKX, "c3", .alias = "c3-residency"},
    {JM_UNIT_CORE_SLEEP,    ANY, "c6",     .alias = "c6-residency"},
    {JM_UNIT_CORE_SLEEP,    ANY & ~SKX, "c7", .alias = "c7-residency"},
    {JM_UNIT_MODULE_SLEEP,  ANY, "c6",     .alias = "c6-residency"},
};

const struct jm_metric jm_metrics[] = {
    {"memory", "dram_clocks",               "",   JM_UNIT_MEMORY, JM_CLOCKS,         {NULL}},
    {"memory", "dram_frequency",            "Hz", JM_UNIT_MEMORY, JM_CLOCK_RATE,     {NULL}},
    {"memory", "cke_off_residency",         "%",  JM_UNIT_MEMORY, JM_OFF_PERCENT,    {"cke", "cke edges"}},
    {"memory", "cke_off_average_cycles",    "",   JM_UNIT_MEMORY, JM_OFF_AVERAGE,    {"cke", "cke edges"}},
    {"memory", "cycles_per_transition",     "",   JM_UNIT_MEMORY, JM_PER_TRANSITION, {"cke", "cke edges"}},
    {"memory", "self_refresh_cycles",       "",   JM_UNIT_MEMORY, JM_COUNT,   {"self-refresh"}},
    {"memory", "self_refresh_transitions",  "",   JM_UNIT_MEMORY, JM_COUNT,   {"self-refresh edges"}},
    {"memory", "ppd_cycles",                "",   JM_UNIT_MEMORY, JM_COUNT,   {"ppd"}},

    {"links", "link_clocks",                "",   JM_UNIT_LINK, JM_CLOCKS,     {NULL}},
    {"links", "link_frequency",             "Hz", JM_UNIT_LINK, JM_CLOCK_RATE, {NULL}},
    {"links", "l0p_tx_residency",           "%",  JM_UNIT_LINK, JM_PERCENT,    {"l0p"}},
    {"links", "l1_residency",               "%",  JM_UNIT_LINK, JM_PERCENT,    {"l1"}},

    {"frequency", "core_frequency",         "Hz", JM_UNIT_MSR,    JM_ACTIVE_RATE, {"aperf", "mperf"}},
    {"frequency", "busy",                   "%",  JM_UNIT_MSR,    JM_PERCENT,     {"mperf"}},
    {"frequency", "uncore_frequency",       "Hz", JM_UNIT_UNCORE, JM_CLOCK_RATE,  {NULL}},
    {"frequency", "pcu_clocks",             "",   JM_UNIT_PCU,    JM_CLOCKS,      {NULL}},
    {"frequency", "pcu_frequency",          "Hz", JM_UNIT_PCU,    JM_CLOCK_RATE,  {NULL}},
    {"frequency", "licence_0",              "%",  JM_UNIT_CORE,   JM_PERCENT,     {"licence 0"}},
    {"frequency", "licence_1",              "%",  JM_UNIT_CORE,   JM_PERCENT,     {"licence 1"}},
    {"frequency", "licence_2",              "%",  JM_UNIT_CORE,   JM_PERCENT,     {"licence 2"}},

    {"bands", "band_0",                     "%",  JM_UNIT_PCU, JM_PERCENT, {"band 0"}},
    {"bands", "band_1",                     "%",  JM_UNIT_PCU, JM_PERCENT, {"band 1"}},
    {"bands", "band_2",                     "%",  JM_UNIT_PCU, JM_PERCENT, {"band 2"}},

    {"cstates", "pcu_cores_in_c0",          "cores", JM_UNIT_PCU,        JM_OCCUPANCY, {"c0"}},
    {"cstates", "pcu_cores_in_c3",          "cores", JM_UNIT_PCU,        JM_OCCUPANCY, {"c3"}},
    {"cstates", "pcu_cores_in_c6",          "cores", JM_UNIT_PCU,        JM_OCCUPANCY, {"c6"}},
    {"cstates", "cores_in_c1",              "cores", JM_UNIT_CORE_SLEEP, JM_OCCUPANCY, {"c1"}},
    {"cstates", "cores_in_c3",              "cores", JM_UNIT_CORE_SLEEP, JM_OCCUPANCY, {"c3"}},
    {"cstates", "cores_in_c6",              "cores", JM_UNIT_CORE_SLEEP, JM_OCCUPANCY, {"c6"}},
    {"cstates", "cores_in_c7",              "cores", JM_UNIT_CORE_SLEEP, JM_OCCUPANCY, {"c7"}},
    {"cstates", "module_c6_residency",      "%",  JM_UNIT_MODULE_SLEEP,  JM_PERCENT, {"c6"}},
    {"cstates", "pc1e_residency",           "%",  JM_UNIT_PCU,           JM_PERCENT, {"pc1e"}},
    {"cstates", "pc2_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c2"}},
    {"cstates", "pc3_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c3"}},
    {"cstates", "pc6_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c6"}},
    {"cstates", "pc7_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c7"}},
    {"cstates", "pc8_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c8"}},
    {"cstates", "pc9_residency",            "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c9"}},
    {"cstates", "pc10_residency",           "%",  JM_UNIT_PACKAGE_SLEEP, JM_PERCENT, {"c10"}},
    {"cstates", "pc1e_transitions",         "",   JM_UNIT_PCU, JM_COUNT,   {"pc1e edges"}},
    {"cstates", "pc2_transitions",          "",   JM_UNIT_PCU, JM_COUNT,   {"pc2 edges"}},
    {"cstates", "pc6_transitions",          "",   JM_UNIT_PCU, JM_COUNT,   {"pc6 edges"}},

    {"limits", "internal_prochot",          "%",  JM_UNIT_PCU, JM_PERCENT, {"internal prochot"}},
    {"limits", "external_prochot",          "%",  JM_UNIT_PCU, JM_PERCENT, {"external prochot"}},
    {"limits", "thermal_limit",             "%",  JM_UNIT_PCU, JM_PERCENT, {"thermal limit"}},
    {"limits", "power_limit",               "%",  JM_UNIT_PCU, JM_PERCENT, {"power limit"}},
    {"limits", "current_limit",             "%",  JM_UNIT_PCU, JM_PERCENT, {"current limit"}},
    {"limits", "os_limit",                  "%",  JM_UNIT_PCU, JM_PERCENT, {"os limit"}},

    {"transitions", "frequency_transitions", "",  JM_UNIT_PCU, JM_COUNT,   {"changes"}},
    {"transitions", "changing_frequency",   "%",  JM_UNIT_PCU, JM_PERCENT, {"changing"}},
    {"transitions", "ufs_transitions",      "",   JM_UNIT_PCU, JM_COUNT,   {"ufs changes"}},
    {"transitions", "ufs_changing",         "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs changing"}},
    {"transitions", "ufs_perf_p_limit",     "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs perf limit"}},
    {"transitions", "ufs_io_p_limit",       "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs io limit"}},
    {"transitions", "ufs_up_ring_traffic",  "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs ring traffic"}},
    {"transitions", "ufs_up_stall_cycles",  "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs stalls"}},
    {"transitions", "ufs_down",             "%",  JM_UNIT_PCU, JM_PERCENT, {"ufs down"}},
};
/* clang-format on */

const size_t jm_metric_count = JM_COUNT_OF(jm_metrics);

const struct jm_generation *jm_generation_of(int model)
{
    for (size_t i = 0; i < JM_COUNT_OF(generations) && model > 0; i++) {
        if (generations[i].models[0] == model || generations[i].models[1] == model)
            return &generations[i];
    }
    return &other;
}

const struct jm_unit *jm_unit_find(const struct jm_generation *generation, enum jm_unit_kind kind)
{
    for (size_t i = 0; i < JM_COUNT_OF(units); i++) {
        if (units[i].kind == kind && units[i].generations & generation->bit)
            return &units[i];
    }
    return NULL;
}

const struct jm_event *jm_event_next(const struct jm_generation *generation, enum jm_unit_kind unit,
                                     const struct jm_event *previous)
{
    for (const struct jm_event *event = previous ? previous + 1 : events;
         event < events + JM_COUNT_OF(events); event++) {
        if (event->unit == unit && event->generations & generation->bit)
            return event;
    }
    return NULL;
}

const struct jm_event *jm_event_find(const struct jm_generation *generation, enum jm_unit_kind unit,
                                     const char *name)
{
    const struct jm_event *event = NULL;
    while ((event = jm_event_next(generation, unit, event)) && strcmp(event->name, name) != 0)
        continue;
    return event;
}
