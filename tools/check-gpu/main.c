/* make check-gpu. Exits 0 if the checks pass, 1 if one fails, and 2 if they cannot be made. */
#include "check.h"

#include "api/runtime.h"
#include "load.h"
#include "report/report.h"

#include <sys/stat.h>

static int give_up(const char *cause)
{
    fprintf(stderr, "check-gpu: %s\n", cause);
    return 2;
}

int main(int argc, char **argv)
{
    char uuid[LOAD_UUID_SIZE];
    struct timespec wall;
    struct check_findings findings;
    struct jm_text report = {0};
    if (argc != 2)
        return give_up("give a directory for the recordings");
    const char *failure = load_open(uuid);
    if (failure)
        return give_up(failure);
    mkdir(argv[1], 0777);
    clock_gettime(CLOCK_REALTIME, &wall);
    struct check_host host = {uuid,
                              argv[1],
                              (double)wall.tv_sec + 1e-9 * (double)wall.tv_nsec - jm_now(),
                              jm_now,
                              jm_sleep_until,
                              load_launch,
                              jm_runtime_session};
    fputs("Loading the first GPU for about a minute. Nothing else should be using it.\n", stderr);
    if (check_raw_readings(&host, &findings) != 0 || check_meters(&host, &findings) != 0)
        return give_up(jm_last_error());
    if ((failure = load_failure()))
        return give_up(failure);
    bool passed = check_report(&findings, &report);
    jm_text_printf(&report, "\nEvery reading is in %s.\n", argv[1]);
    return jm_report_print(&report, stdout) != 0 ? give_up(jm_last_error()) : !passed;
}
