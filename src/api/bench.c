#include "api/runtime.h"

#include "api/entry.h"
#include "api/options.h"
#include "base/file.h"
#include "bench/repeat.h"
#include "report/waveform.h"

static int take_options(const jm_bench_options *given, jm_bench_options *options)
{
    int status = jm_options_take(given, options, sizeof *options, "jm_bench_options");
    if (status != 0)
        return status;
    const double numbers[] = {options->max_seconds, options->target, options->warmup_seconds,
                              options->steady_seconds};
    for (size_t i = 0; i < JM_COUNT_OF(numbers); i++) {
        if (!(numbers[i] >= 0 && numbers[i] < 1e9))
            return jm_fail(
                EINVAL, "the options' times and target must be finite and not negative, unlike %g",
                numbers[i]);
    }
    return options->waveform_path ? jm_file_check_writable(options->waveform_path) : 0;
}

int jm_bench(void (*work)(void *), void *arg, const jm_bench_options *given,
             jm_bench_result *result)
{
    JM_ENTRY;
    jm_bench_options options;
    struct jm_waveform waveform;
    jm_reading missing = jm_quantity_to_reading(JM_MISSING);
    JM_REQUIRE(result);
    *result = (jm_bench_result){
        missing, missing, missing, missing, missing, missing, .waveform_resolution = NAN};
    JM_REQUIRE(work);
    int status = take_options(given, &options);
    if (status == 0)
        status = jm_bench_repeat(jm_runtime_session_for(options.meter), work, arg, &options, result,
                                 options.waveform_path ? &waveform : NULL);
    if (status != 0 || !options.waveform_path)
        return status;
    if (waveform.bins == 0)
        return jm_fail(
            ENODATA, "the figures are valid, but %s was not written: %s", options.waveform_path,
            isnan(result->watts.value)
                ? "a waveform needs an energy sensor"
                : "the sensor updated too few times during the calls. Raise max_seconds");
    return jm_waveform_save(&waveform, options.waveform_path);
}
