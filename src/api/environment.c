#include "api/environment.h"

#include "api/copies.h"
#include "api/output_path.h"
#include "base/file.h"
#include "base/number.h"
#include "format/wire.h"
#include "result/labels.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How things stood when the library was loaded. */
static struct {
    char *directory, *output, *series;
} at_load;

static char *copy_of_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? strdup(value) : NULL;
}

void jm_environment_note_load(void)
{
    at_load.output = copy_of_variable("JOULEMARK_OUTPUT");
    at_load.series = copy_of_variable("JOULEMARK_SERIES");
    if (at_load.output || at_load.series)
        at_load.directory = getcwd(NULL, 0);
}

/* A path that the user gave means the user's directory, and one that the program set, its own. */
static int anchor_variable(const char *name, const char *value_at_load, char **path)
{
    const char *value = secure_getenv(name);
    bool is_users = value && *value && value_at_load && strcmp(value, value_at_load) == 0;
    return is_users && at_load.directory ? jm_path_anchor_in(at_load.directory, value, path)
                                         : jm_path_anchor(value, path);
}

/* Only copies that have something to write are counted. */
static int keep_apart_from_other_copies(struct jm_environment *environment)
{
    bool has_file = environment->output && !jm_file_is_stream(environment->output);
    unsigned copy = has_file || environment->series ? jm_copy_take_number() : 1;
    int output =
        copy > 1 && has_file ? jm_path_mark_with_copy(&environment->output, copy, true) : 0;
    int series = copy > 1 && environment->series
                     ? jm_path_mark_with_copy(&environment->series, copy, false)
                     : 0;
    return output != 0 ? output : series;
}

int jm_environment_calls(const char *path, size_t *most)
{
    const char *text = getenv("JOULEMARK_TRACE");
    uint64_t number = path && jm_ends_with_any_case(path, ".trace.json") ? JM_USUAL_CALLS : 0;
    if (text && *text && (!jm_parse_u64(text, &number) || number > JM_MOST_CALLS))
        return jm_fail(EINVAL, "JOULEMARK_TRACE=%s: give the number of calls to record, up to %d",
                       text, JM_MOST_CALLS);
    /* Nobody wants a single call, and many will take the variable for a switch. */
    *most = number == 1 ? JM_USUAL_CALLS : (size_t)number;
    return 0;
}

static bool is_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

int jm_environment_read(struct jm_environment *environment)
{
    environment->synchronise = is_on("JOULEMARK_SYNC");
    environment->traces_kernels = is_on("JOULEMARK_KERNELS");
    environment->follows_openmp = is_on("JOULEMARK_OPENMP");
    if (anchor_variable("JOULEMARK_OUTPUT", at_load.output, &environment->output) != 0 ||
        anchor_variable("JOULEMARK_SERIES", at_load.series, &environment->series) != 0 ||
        keep_apart_from_other_copies(environment) != 0 ||
        jm_result_set(&environment->collector, secure_getenv(JM_COLLECT_VARIABLE)) != 0)
        return -ENOMEM;
    const char *every = getenv("JOULEMARK_EVERY");
    int columns = jm_result_set(&environment->columns, getenv("JOULEMARK_COLUMNS"));
    int labels = jm_labels_read_environment(&environment->labels);
    int calls = jm_environment_calls(environment->output, &environment->most_calls);
    if (every && *every && !jm_parse_seconds(every, &environment->every))
        return jm_fail(
            EINVAL, "JOULEMARK_EVERY=%s: give a time above 0, such as 30 (seconds) or 10m", every);
    return calls != 0 ? calls : labels != 0 ? labels : columns;
}
