/* Turns on, for the whole of a program, the traps of gfortran -ffpe-trap=invalid,zero,overflow. */
#include <fenv.h>

__attribute__((constructor)) static void turn_traps_on(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
}
