#include "check.h"

#include "report/report.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

static struct jm_text scratch;
static char empty_root[128];

void check_set_up(void)
{
    static const char *const variables[] = {
        "JOULEMARK_OUTPUT",   "JOULEMARK_CHANNELS",       "JOULEMARK_COLUMNS",
        "JOULEMARK_KERNELS",  "JOULEMARK_CUPTI",          "JOULEMARK_SERIES",
        "JOULEMARK_SYNC",     "JOULEMARK_TRACE",          "JOULEMARK_EVERY",
        "JOULEMARK_ESTIMATE", "JOULEMARK_WATTS_PER_CORE", "CUDA_VISIBLE_DEVICES",
        "CUDA_DEVICE_ORDER",  "ROCR_VISIBLE_DEVICES",     "HIP_VISIBLE_DEVICES"};
    for (size_t i = 0; i < JM_COUNT_OF(variables); i++)
        unsetenv(variables[i]);
    /* Whatever sensors this machine has, the tests are not to see them. */
    jm_format_into(empty_root, sizeof empty_root, "%s", sim_directory());
    setenv("JOULEMARK_SYSROOT", empty_root, 1);
    setenv("LD_LIBRARY_PATH", SIM_DRIVERS, 1);
    setenv("TZ", "UTC", 1);
    umask(0);
}

int check_clean_up(void **state)
{
    (void)state;
    setfsuid(geteuid());
    world_destroy();
    jm_result_free(&world.result);
    jm_text_free(&scratch);
    setenv("JOULEMARK_SYSROOT", empty_root, 1);
    return 0;
}

void skip_if_sanitized(const char *because)
{
    (void)because;
#ifdef JOULEMARK_SANITIZED
    print_message("skipped under a sanitizer, because %s\n", because);
    skip();
#endif
}

void deny(const char *path)
{
    assert_int_equal(chmod(path, 0), 0);
    if (geteuid() == 0)
        setfsuid(65534);
    assert_int_equal(open(path, O_RDONLY | O_CLOEXEC), -1);
}

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.12g, not %.12g ± %.3g\n", what, actual, expected, tolerance);
    _fail(file, line);
}

void check_holds(struct jm_quantity quantity, double truth, double percent, const char *what,
                 const char *file, int line)
{
    if (fabs(quantity.value - truth) <= quantity.uncertainty &&
        quantity.uncertainty <= truth * percent / 100)
        return;
    print_error("%s is %.9g ± %.3g, which should hold %.9g and be within %g %% of it\n", what,
                quantity.value, quantity.uncertainty, truth, percent);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "\"%s\" is %s:\n%s\n", part, wanted ? "not in" : "in", text ? text : "(NULL)");
    _fail(file, line);
}

void check_status(int status, int expected, const char *part, const char *what, const char *file,
                  int line)
{
    if (status == expected && strstr(jm_last_error(), part))
        return;
    print_error("%s gave %d (%s), not %d (%s)\n", what, status, jm_last_error(), expected, part);
    _fail(file, line);
}

static _Noreturn void fail_for(const char *kind, const char *name)
{
    fail_msg("there is no %s \"%s\" in\n%s", kind, name, rendered_table(NULL));
    abort();
}

const struct jm_result_region *region_at(const char *path)
{
    const struct jm_result_region *regions = world.result.regions.at;
    uint32_t found = JM_TOP_LEVEL;
    for (const char *name = path; *name; name += *name == '/') {
        size_t length = strcspn(name, "/"), i = 0;
        while (i < world.result.regions.count &&
               (regions[i].parent != found || strlen(regions[i].name) != length ||
                strncmp(regions[i].name, name, length) != 0))
            i++;
        if (i == world.result.regions.count)
            fail_for("region", path);
        found = (uint32_t)i;
        name += length;
    }
    return &regions[found];
}

const struct jm_result_channel *channel_called(const char *name)
{
    int index = jm_result_find_channel(&world.result, name);
    if (index < 0)
        fail_for("channel", name);
    return &world.result.channels.at[index];
}

struct jm_quantity energy_of(const char *path, const char *channel)
{
    const struct jm_result_region *region = path ? region_at(path) : NULL;
    if (strcmp(channel, "total") == 0)
        return jm_result_total(&world.result, region, JM_INCLUSIVE);
    const struct jm_result_channel *found = channel_called(channel);
    return region ? region->energy[found - world.result.channels.at].of[JM_INCLUSIVE]
                  : found->energy;
}

const char *all_warnings(void)
{
    jm_text_truncate(&scratch, 0);
    for (size_t i = 0; i < world.result.warnings.count; i++)
        jm_text_printf(&scratch, "%s\n", world.result.warnings.at[i]);
    return jm_text_string(&scratch);
}

const char *rendered_table(const char *columns)
{
    jm_text_truncate(&scratch, 0);
    assert_ok(
        jm_table_write(&world.result, &(struct jm_report_options){.columns = columns}, &scratch));
    return jm_text_string(&scratch);
}

const char *channel_summary(void)
{
    const struct jm_machine *machine = &world.session.machine;
    jm_text_truncate(&scratch, 0);
    for (size_t c = 0; c < machine->channels.count; c++) {
        const struct jm_channel *channel = &machine->channels.at[c];
        if (channel->selected)
            jm_text_printf(&scratch, "%s%s%s%s%s%s", scratch.length > 0 ? " " : "", channel->name,
                           channel->in_total ? "*" : "", channel->reason ? "!" : "",
                           channel->inside[0] ? "<" : "", channel->inside);
    }
    return jm_text_string(&scratch);
}

const char *shared_data(const char *path)
{
    const char *whole = sim_path(JOULEMARK_DATA, "%s", path);
    if (access(whole, R_OK) != 0) {
        print_message("skipped, because the recording %s is not there\n", whole);
        skip();
    }
    return whole;
}
