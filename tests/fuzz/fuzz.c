#include "fuzz.h"

#include "attribute/findings.h"
#include "cli/logs/read.h"
#include "format/json.h"
#include "report/report.h"

#include <string.h>

int fuzz_open(struct jm_lines *lines, const void *bytes, size_t length)
{
    return jm_lines_take(lines, fmemopen((void *)bytes, length, "r"), "input");
}

const struct jm_log *fuzz_dated_log(void)
{
    static const char rows[] =
        "timestamp,name,power.draw [W]\n2026/01/02 10:00:00.0,A100,60\n2026/01/02 "
        "10:00:00.1,A100,300\n2026/01/02 10:00:00.2,A100,280\n2026/01/02 10:00:00.3,A100,70\n";
    static struct jm_log log;
    struct jm_lines lines;
    if (log.channels.count == 0) {
        if (fuzz_open(&lines, rows, sizeof rows - 1) != 0 ||
            jm_log_read_lines(&log, &lines, &(struct jm_log_options){0}) != 0)
            abort();
        jm_lines_close(&lines);
    }
    return &log;
}

void fuzz_render(const struct jm_result *result)
{
#define WRITER(extension, write) write,
    static jm_format_fn *const formats[] = {JM_FORMATS(WRITER)};
    for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
        struct jm_text text = {0};
        bool is_binary = formats[i] == jm_pprof_write,
             has_stacks = is_binary || formats[i] == jm_folded_write;
        int expected = has_stacks && result->kind == JM_RESULT_COMPARISON ? -EINVAL : 0;
        if (formats[i](result, &(struct jm_report_options){0}, &text) != expected || text.failed ||
            (!is_binary && strlen(jm_text_string(&text)) != text.length))
            abort();
        jm_text_free(&text);
    }
}

static void check_it_loads(const struct jm_result *result)
{
    struct jm_text json = {0};
    struct jm_result loaded;
    jm_result_init(&loaded, JM_RESULT_PROFILE);
    if (jm_json_write(result, &(struct jm_report_options){0}, &json) != 0 ||
        jm_json_read(&loaded, &json, "the result") != 0) {
        fprintf(stderr, "%s\n", jm_last_error());
        abort();
    }
    jm_result_free(&loaded);
    jm_text_free(&json);
}

void fuzz_analyse(const struct jm_log *log, const struct jm_marks *marks)
{
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    if (jm_analysis_run(&(struct jm_analysis){log, marks, .most_calls = 4}, &result) == 0 &&
        jm_result_advise(&result) == 0) {
        struct jm_quantity total = jm_result_total(&result, NULL, JM_INCLUSIVE);
        if (total.value < 0 || total.uncertainty < 0)
            abort();
        fuzz_render(&result);
        check_it_loads(&result);
    }
    jm_result_free(&result);
}
