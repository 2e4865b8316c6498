/* Regions around the phases of a small program. Run it under `joulemark run`. */
#include <joulemark.h>

#include <stdlib.h>
#include <time.h>

enum { COUNT = 100000, BATCHES = 60 };

static unsigned values[COUNT];

static int compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static unsigned next_random(void)
{
    static unsigned state = 1;
    return (state = state * 1664525 + 1013904223) >> 8;
}

int main(void)
{
    for (int batch = 0; batch < BATCHES; batch++) {
        jm_begin("batch");

        jm_begin("wait for input");
        nanosleep(&(struct timespec){.tv_nsec = next_random() % 30000000}, NULL);
        jm_end("wait for input");

        jm_begin("sort");
        for (size_t i = 0; i < COUNT; i++)
            values[i] = next_random();
        qsort(values, COUNT, sizeof *values, compare);
        jm_end("sort");

        jm_end("batch");
    }
    return 0;
}
