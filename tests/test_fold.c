/* Which names of ranges are summed, and which stay apart. */
#include "check.h"

#include "timeline/fold.h"

#include <pthread.h>
#include <string.h>

static struct jm_folder folder;

static const char *fold(const char *format, int number)
{
    char text[128];
    jm_format_into(text, sizeof text, format, number);
    return jm_fold(&folder, text)->text;
}

TEST(counters_are_folded)
{
    static const char *const cases[][2] = {
        {"aten::mm, seq = 0, op_id = 2", "aten::mm"},
        {"aten::mm, op_id = 9, sizes = [[8, 16], [16, 4]], input_op_ids = [(7,0), (0,-1)]",
         "aten::mm, sizes = [[8, 16], [16, 4]]"},
        {"MmBackward0, stashed seq = 12, seq = 13", "MmBackward0"},
        {"step 17", "step #"},
        {"Step_17/500", "Step_#/500"},
        {"ProfilerStep#17", "ProfilerStep#"},
        {"iteration17", "iteration#"},
        {"EPOCH 3, batch_idx=41: layer2", "EPOCH #, batch_idx=#: layer2"},
        {"trainStep[8]", "trainStep[#]"},
        {"copy 0x7f3a5c001000", "copy #"},
        {"job 123e4567-e89b-42d3-a456-426614174000 done", "job # done"},
    };
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        struct jm_name *name = jm_fold(&folder, cases[i][0]);
        assert_string_equal(name->text, cases[i][1]);
        assert_ptr_equal(jm_fold(&folder, name->text), name);
        assert_false(jm_name_is_overflow(name));
    }
    jm_folder_free(&folder);
}

TEST(other_numbers_stay)
{
    static const char *const names[] = {
        "layer1",
        "layer2",
        "layer 3",
        "model.layers.7.mlp",
        "step1",
        "gemm 4096",
        "conv2d",
        "batch_size=32",
        "batch 3x3",
        "device_id=1",
        "split 2",
        "upsample 2",
        "17",
        "",
        "n = 1099511627776000",
        "étape 2",
        "0x10",
        ", seq",
        "sha256",
    };
    for (size_t i = 0; i < JM_COUNT_OF(names); i++)
        assert_string_equal(jm_fold(&folder, names[i])->text, names[i]);
    char *long_name = jm_format("%05000d step 3", 1);
    assert_string_equal(jm_fold(&folder, long_name)->text + 5000, " step #");
    free(long_name);
    jm_folder_free(&folder);

    setenv("JOULEMARK_KEEP_NUMBERS", "1", 1);
    jm_folder_configure(&folder);
    assert_string_equal(fold("step %d, seq = 4", 2), "step 2");
    unsetenv("JOULEMARK_KEEP_NUMBERS");
    jm_folder_configure(&folder);
    jm_folder_free(&folder);
}

TEST(too_many_names_are_summed)
{
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(strchr(fold("tile %d", i), '#') != NULL, i >= 100);
        assert_null(strchr(fold("h.%d.attention", i), '#'));
    }
    assert_string_equal(fold("tile %d", 99), "tile 99");
    assert_true(jm_name_is_overflow(jm_fold(&folder, "tile 100")));

    struct jm_name *last = NULL;
    for (int i = 0; i < 26 * 26 * 26; i++)
        last = jm_fold(&folder, (char[]){(char)('a' + i % 26), (char)('a' + i / 26 % 26),
                                         (char)('a' + i / 26 / 26), '\0'});
    assert_string_equal(last->text, JM_OTHER_RANGES);
    assert_true(jm_name_is_overflow(last));
    assert_string_equal(fold("tile %d", 7), "tile 7");
    jm_folder_free(&folder);
}

enum { THREADS = 4, LAYERS = 1000 };

static void *fold_layers(void *names)
{
    for (int i = 0; i < LAYERS; i++)
        ((const char **)names)[i] = fold("layer%d", i);
    return NULL;
}

TEST(threads_get_the_same_names)
{
    static const char *names[THREADS][LAYERS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, fold_layers, (void *)names[t]), 0);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        assert_memory_equal(names[t], names[0], sizeof names[0]);
    }
    assert_string_equal(names[0][LAYERS - 1], "layer999");
    jm_folder_free(&folder);
}

RUN_TESTS(CASE(counters_are_folded), CASE(other_numbers_stay), CASE(too_many_names_are_summed),
          CASE(threads_get_the_same_names))
