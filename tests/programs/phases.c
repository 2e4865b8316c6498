/* Sleeps in two regions, for the milliseconds of its first two arguments, and counts tokens. */
#include "joulemark.h"

#include <stdlib.h>
#include <unistd.h>

static void rest(const char *region, const char *milliseconds)
{
    jm_begin(region);
    usleep((useconds_t)(1000 * strtod(milliseconds, NULL)));
    jm_end(region);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    jm_begin("step");
    rest("load", argv[1]);
    rest("solve", argv[2]);
    jm_work("token", strtod(argv[3], NULL));
    return jm_end("step") != 0;
}
