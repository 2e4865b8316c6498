/* The time, memory and energy of a piece of work, from code. */
#include <joulemark.h>

#include <stdlib.h>

int main(void)
{
    const char *names[] = {"time", "rss", "total"};
    const size_t size = 64 << 20;
    jm_meter *meters[3];
    for (int i = 0; i < 3; i++) {
        if (jm_meter_open(&meters[i], names[i]) != 0)
            fprintf(stderr, "%s\n", jm_last_error());
    }
    for (int cycle = 0; cycle < 5; cycle++) {
        for (int i = 0; i < 3; i++)
            jm_meter_start(meters[i]);
        volatile char *block = malloc(size);
        for (size_t i = 0; block && i < size; i += 64)
            block[i] = 1;
        for (int i = 0; i < 3; i++)
            jm_meter_stop(meters[i]);
        free((void *)block);
    }
    for (int i = 0; i < 3; i++) {
        jm_meter_print(meters[i], stdout);
        jm_meter_close(meters[i]);
    }
    return 0;
}
