/* Opening and printing meters. */
#include "api/runtime.h"

#include "api/entry.h"
#include "api/private.h"
#include "base/utf8.h"
#include "meter/meter.h"
#include "report/figure.h"
#include "report/report.h"

#include <inttypes.h>

int jm_meter_open(jm_meter **meter, const char *what)
{
    JM_ENTRY;
    struct jm_gauge gauge;
    JM_REQUIRE(meter);
    *meter = NULL;
    JM_REQUIRE(what);
    if (strcmp(what, "time") == 0 || strcmp(what, "cycles") == 0)
        return jm_clock_meter_open(meter, &jm_real_time, what[0] == 'c');
    if (strcmp(what, "cuda-time") == 0)
        return jm_cuda_meter_open(meter);
    if (jm_gauge_find(what, false, &gauge))
        return jm_gauge_meter_open(meter, &gauge);
    if (jm_selection_kinds(what) <= 0 || strcmp(what, "all") == 0)
        return jm_fail(
            EINVAL,
            "unknown meter \"%s\": choose from time, cycles, cpu-time, rss, heap, cuda-time, or "
            "energy channels joined by '+' (total, cpu, dram, gpu:0, cuda:0, estimate)",
            what);
    return jm_energy_meter_open(meter, jm_runtime_session_for(what), what);
}

int jm_meter_open_custom(jm_meter **meter, const char *name, const char *unit, jm_gauge_fn read,
                         void *arg)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    *meter = NULL;
    JM_REQUIRE(name);
    JM_REQUIRE(read);
    return jm_gauge_meter_open(meter, &(struct jm_gauge){name, unit ? unit : "", read, arg, true});
}

static void add_figure(struct jm_text *line, const char *label, double value, const char *unit)
{
    jm_text_add(line, label);
    jm_figure_write(line, jm_figure_exact(value, unit));
}

void jm_private_figure(char *text, size_t size, double value, double uncertainty, const char *unit)
{
    JM_ENTRY_OR_RETURN();
    struct jm_text line = {0};
    jm_figure_write(&line, jm_figure_of((struct jm_quantity){value, uncertainty, 0}, unit));
    jm_format_into(text, size, "%s", jm_text_string(&line));
    jm_text_free(&line);
}

static int print_stats(const struct jm_meter *meter, jm_stats stats, FILE *out)
{
    JM_ENTRY;
    struct jm_text line = {0};
    jm_utf8_add_printable(&line, meter->name);
    jm_text_add(&line, stats.count > 0 ? ": " : ": no cycles");
    if (stats.count > 0)
        jm_figure_write(&line,
                        jm_figure_of((struct jm_quantity){stats.total, stats.total_uncertainty, 0},
                                     meter->unit));
    if (stats.count > 1) {
        jm_text_printf(&line, " in %" PRIu64 " cycles", stats.count);
        add_figure(&line, "; mean ", stats.mean, meter->unit);
        add_figure(&line, ", min ", stats.min, meter->unit);
        add_figure(&line, ", max ", stats.max, meter->unit);
        add_figure(&line, ", stddev ", stats.stddev, meter->unit);
    }
    jm_text_add(&line, stats.flags ? " (" : "");
    jm_flags_write(&line, stats.flags, "", ", ");
    jm_text_add(&line, stats.flags ? ")\n" : "\n");
    return jm_report_print(&line, out ? out : stderr);
}

int jm_meter_print(jm_meter *meter, FILE *out)
{
    jm_stats stats;
    int status = jm_meter_stats(meter, &stats);
    return status == 0 ? print_stats(meter, stats, out) : status;
}
