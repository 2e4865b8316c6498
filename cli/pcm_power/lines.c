#include "cli/pcm_power/lines.h"

#include <math.h>
#include <string.h>

/* A piece of a line. "{name}" stands for a counter, and "{#}" for the rank. */
struct piece {
    int profile;
    const char *generations; /* that print it; NULL for all */
    const char *text;
};

#define UP_TO_BDD "SNB IVB HSX BDX BDD"
#define HSX_TO_BDD "HSX BDX BDD"
#define CLOCKS "; PCUClocks: {pcu_clocks}"

/* clang-format off */
static const struct piece pcu_pieces[] = {
    {0, "SNB IVB", CLOCKS "; Freq band 0/1/2 cycles: {band_0}%; {band_1}%; {band_2}%"},
    {1, NULL, CLOCKS "; core C0"},
    {1, "SKX", "_1"},
    {1, NULL, "/C3/C6"},
    {1, "SKX", "_7"},
    {1, NULL, "-state residency: {pcu_cores_in_c0}; {pcu_cores_in_c3}; {pcu_cores_in_c6}"},
    {2, NULL, CLOCKS "; Internal prochot cycles: {internal_prochot} %; External prochot cycles:{external_prochot} %"
              "; Thermal freq limit cycles:{thermal_limit} %"},
    {3, NULL, CLOCKS "; Thermal freq limit cycles: {thermal_limit} %; Power freq limit cycles:{power_limit} %"},
    {3, UP_TO_BDD, "; Clipped freq limit cycles:{current_limit} %"},
    {4, UP_TO_BDD, CLOCKS "; OS freq limit cycles: {os_limit} %; Power freq limit cycles:{power_limit} %"
                   "; Clipped freq limit cycles:{current_limit} %"},
    {5, "IVB " HSX_TO_BDD " SKX ICX SNR SPR EMR GNR GRR SRF",
        CLOCKS "; Frequency transition count: {frequency_transitions} "
        "; Cycles spent changing frequency: {changing_frequency} %"},
    {5, "HSX", "; UFS transition count: {ufs_transitions} ; UFS transition cycles: {ufs_changing} %"},
    {6, HSX_TO_BDD, "; PC1e+ residency: {pc1e_residency} %; PC1e+ transition count: {pc1e_transitions} "},
    {6, NULL, "; PC2 residency: {pc2_residency} %; PC2 transitions: {pc2_transitions} "
              "; PC3 residency: {pc3_residency} %; PC6 residency: {pc6_residency} %"
              "; PC6 transitions: {pc6_transitions} "},
    {7, HSX_TO_BDD, "; UFS_TRANSITIONS_PERF_P_LIMIT: {ufs_perf_p_limit} %; UFS_TRANSITIONS_IO_P_LIMIT: {ufs_io_p_limit} %"
                    "; UFS_TRANSITIONS_UP_RING_TRAFFIC: {ufs_up_ring_traffic} %"
                    "; UFS_TRANSITIONS_UP_STALL_CYCLES: {ufs_up_stall_cycles} %"},
    {8, HSX_TO_BDD, "; UFS_TRANSITIONS_DOWN: {ufs_down} %"},
};

static const struct piece frequency_line = {0, "SKX ICX",
    "; Uncore Freq: {uncore_frequency} Ghz; Core Freq: {core_frequency} Ghz; Core Power License 0: {licence_0}%"
    "; Core Power License 1: {licence_1}%; Core Power License 2: {licence_2}%; "};
static const char LINK_LINE[] = "; QPIClocks: {link_clocks}; L0p Tx Cycles: {l0p_tx_residency}%; L1 Cycles: {l1_residency}%";
static const char RANK_LINE[] = "; DRAMClocks: {dram_clocks}; Rank{#} CKE Off Residency: {cke_off_residency}%"
    "; Rank{#} CKE Off Average Cycles: {cke_off_average_cycles}; Rank{#} Cycles per transition: {cycles_per_transition}";
static const char REFRESH_LINE[] = "; DRAMClocks: {dram_clocks}; Self-refresh cycles: {self_refresh_cycles}"
    "; Self-refresh transitions: {self_refresh_transitions}; PPD cycles: {ppd_cycles}";
static const char *const energy_lines[] = {
    "; Consumed energy units: {package_energy_units}; Consumed Joules: {package_joules}; Watts: {package_watts}"
    "; Thermal headroom below TjMax: {thermal_headroom}",
    "; Consumed DRAM energy units: {dram_energy_units}; Consumed DRAM Joules: {dram_joules}; DRAM Watts: {dram_watts}"};
/* clang-format on */

static bool applies(const struct piece *piece, const struct cli_pcm_view *view)
{
    return *view->generation &&
           (!piece->generations || strstr(piece->generations, view->generation));
}

static void list_names(const char *text, struct jm_text *list)
{
    for (; (text = strchr(text, '{')); text++)
        jm_text_printf(list, "%.*s,", (int)strcspn(text + 1, "}"), text + 1);
}

unsigned cli_pcm_list_counters(const struct cli_pcm_view *view, struct jm_text *list)
{
    bool of_ranks = view->memory_profile >= 0 && view->memory_profile < CLI_PCM_LAST_MEMORY_PROFILE;
    for (size_t i = 0; i < JM_COUNT_OF(pcu_pieces); i++) {
        if (pcu_pieces[i].profile == view->pcu_profile && applies(&pcu_pieces[i], view))
            list_names(pcu_pieces[i].text, list);
    }
    list_names(applies(&frequency_line, view) ? frequency_line.text : "", list);
    list_names(*view->generation ? LINK_LINE : "", list);
    list_names(of_ranks ? RANK_LINE : view->memory_profile >= 0 ? REFRESH_LINE : "", list);
    list_names(energy_lines[0], list);
    list_names(energy_lines[1], list);
    jm_text_truncate(list, list->length - 1);
    return of_ranks ? 3U << 2 * view->memory_profile : 0;
}

struct place {
    const jm_result_counters *counters;
    const char *device, *part;
    int rank;
};

static const struct jm_result_counter *find(const struct place *place, const char *name)
{
    char part[64];
    jm_format_into(part, sizeof part, "%s rank %d", place->part, place->rank);
    const struct jm_result_counter *found =
        jm_result_counters_find(place->counters, place->device, place->part, name);
    return found ? found : jm_result_counters_find(place->counters, place->device, part, name);
}

/* Returns whether there was a number. */
static bool write_value(const struct place *place, const char *name, struct jm_text *out)
{
    const struct jm_result_counter *counter = find(place, name);
    bool is_per_transition =
        strcmp(name, "cke_off_average_cycles") == 0 || strcmp(name, "cycles_per_transition") == 0;
    if (counter && !isnan(counter->value))
        jm_text_printf(out, "%.*f", !*counter->unit || strcmp(counter->unit, "°C") == 0 ? 0 : 2,
                       counter->value / (strcmp(counter->unit, "Hz") == 0 ? 1e9 : 1));
    else
        jm_text_add(out, !counter || counter->state == JM_COUNTER_UNSUPPORTED ? "unsupported"
                         : is_per_transition                                  ? "-1"
                                                                              : "n/a");
    return counter && !isnan(counter->value);
}

static void fill_in(const struct place *place, const char *text, struct jm_text *out)
{
    for (;;) {
        char name[48];
        size_t length = strcspn(text, "{");
        jm_text_write(out, text, length);
        if (!text[length])
            return;
        text += length + 1;
        jm_format_into(name, sizeof name, "%.*s", (int)strcspn(text, "}"), text);
        text += strlen(name) + 1;
        if (*name == '#')
            jm_text_printf(out, "%d", place->rank);
        else if (!write_value(place, name, out) && *text == '%')
            text++;
    }
}

static const char *socket_number(const struct place *place)
{
    return strchr(place->device, ':') + 1;
}

static void write_line(const struct place *place, const char *label, const char *text,
                       struct jm_text *out)
{
    jm_text_printf(out, "S%s%s%s", socket_number(place), label,
                   *label ? strchr(place->part, ' ') + 1 : "");
    fill_in(place, text, out);
    jm_text_add(out, "\n");
}

/*
 * A line for each part that has this clock, and for each of its ranks from `place.rank` to
 * `last_rank`.
 */
static void write_parts(struct place place, const char *clocks, const char *label, const char *text,
                        int last_rank, struct jm_text *out)
{
    int first_rank = place.rank;
    for (size_t i = 0; i < place.counters->count; i++) {
        const struct jm_result_counter *counter = &place.counters->at[i];
        if (strcmp(counter->name, clocks) != 0 || strcmp(counter->device, place.device) != 0 ||
            !*counter->part)
            continue;
        place.part = counter->part;
        if (isnan(counter->value))
            write_line(&place, label, counter->had_no_clock ? "; absent" : "; not measured", out);
        for (place.rank = first_rank; place.rank <= last_rank && !isnan(counter->value);
             place.rank++)
            write_line(&place, label, text, out);
    }
}

static void write_memory(const struct cli_pcm_view *view, struct place place, struct jm_text *out)
{
    bool of_ranks = view->memory_profile < CLI_PCM_LAST_MEMORY_PROFILE;
    const struct jm_result_counter *whole =
        find(&place, of_ranks ? "cke_off_residency" : "dram_clocks");
    place.rank = of_ranks ? 2 * view->memory_profile : 0;
    if (whole && whole->state == JM_COUNTER_UNSUPPORTED)
        jm_text_add(out, "This memory controller profile is not supported on your processor\n");
    else
        write_parts(place, "dram_clocks", "CH", of_ranks ? RANK_LINE : REFRESH_LINE,
                    place.rank + of_ranks, out);
}

static void write_pcu(const struct cli_pcm_view *view, const struct place *place,
                      struct jm_text *out)
{
    struct jm_text text = {0};
    for (size_t i = 0; i < JM_COUNT_OF(pcu_pieces); i++) {
        if (pcu_pieces[i].profile == view->pcu_profile && applies(&pcu_pieces[i], view))
            jm_text_add(&text, pcu_pieces[i].text);
    }
    if (text.length > 0)
        write_line(place, "", text.bytes, out);
    else
        jm_text_add(out, "This PCU profile is not supported on your processor\n");
    out->failed |= text.failed;
    jm_text_free(&text);
}

void cli_pcm_write(const struct cli_pcm_view *view, const jm_result_counters *counters,
                   struct jm_text *out)
{
    for (size_t i = 0; i < counters->count; i++) {
        /* Every socket has this figure, with or without a value. */
        if (strcmp(counters->at[i].name, "package_joules") != 0)
            continue;
        struct place place = {counters, counters->at[i].device, "", 0};
        if (applies(&frequency_line, view))
            write_line(&place, "", frequency_line.text, out);
        write_parts(place, "link_clocks", "P", LINK_LINE, 0, out);
        if (view->memory_profile >= 0)
            write_memory(view, place, out);
        if (view->pcu_profile >= 0)
            write_pcu(view, &place, out);
        write_line(&place, "", energy_lines[0], out);
        write_line(&place, "", energy_lines[1], out);
    }
}
