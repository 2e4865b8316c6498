/* A thread's floating-point traps, flags and rounding mode. */
#ifndef JM_BASE_FLOAT_STATE_H
#define JM_BASE_FLOAT_STATE_H

#if defined(__x86_64__)

#include <stdint.h>

/*
 * fegetenv() and fesetenv() move the whole x87 environment, which takes several times as long as a
 * meter's start. Reading the three registers is cheap, and in most programs none needs writing.
 * The x87 unit matters because printf() and strtod() take their rounding mode from it.
 */
struct jm_float_state {
    uint32_t sse;
    uint16_t x87_control, x87_status;
};

/* Intel's manual, volume 1, sections 8.1 and 10.2.3. The defaults mask every trap. */
enum {
    JM_SSE_FLAGS = 0x3F,
    JM_SSE_DEFAULT = 0x1F80,
    JM_X87_FLAGS = 0xFF,
    JM_X87_TRAP_PENDING = 0x80,
    JM_X87_DEFAULT = 0x37F
};

static inline struct jm_float_state jm_float_state_now(void)
{
    uint32_t sse;
    uint16_t control, status;
    __asm__ volatile("stmxcsr %0" : "=m"(sse) : : "memory");
    __asm__ volatile("fnstcw %0" : "=m"(control));
    __asm__ volatile("fnstsw %0" : "=a"(status));
    return (struct jm_float_state){sse, control, status};
}

/* Saves the state, then masks every trap, rounds to nearest and keeps subnormal numbers. */
static inline void jm_float_state_hold(struct jm_float_state *saved)
{
    const struct jm_float_state now = *saved = jm_float_state_now();
    const uint32_t sse = JM_SSE_DEFAULT | (now.sse & JM_SSE_FLAGS);
    const uint16_t control = JM_X87_DEFAULT;
    if (now.sse != sse)
        __asm__ volatile("ldmxcsr %0" : : "m"(sse) : "memory");
    if (now.x87_status & JM_X87_TRAP_PENDING)
        __asm__ volatile("fnclex"); /* or else the next instruction would deliver it */
    if (now.x87_control != control)
        __asm__ volatile("fldcw %0" : : "m"(control));
}

static inline void jm_float_state_restore(const struct jm_float_state *saved)
{
    const struct jm_float_state now = jm_float_state_now();
    if (now.sse != saved->sse)
        __asm__ volatile("ldmxcsr %0" : : "m"(saved->sse) : "memory");
    if ((now.x87_status ^ saved->x87_status) & JM_X87_FLAGS) {
        /* The flags can only be written with the rest of the environment. */
        struct {
            uint32_t control, status, rest[5];
        } x87;
        __asm__ volatile("fnstenv %0" : "=m"(x87));
        x87.control = saved->x87_control;
        x87.status = (x87.status & ~(uint32_t)JM_X87_FLAGS) | (saved->x87_status & JM_X87_FLAGS);
        __asm__ volatile("fldenv %0" : : "m"(x87));
    } else if (now.x87_control != saved->x87_control) {
        __asm__ volatile("fldcw %0" : : "m"(saved->x87_control));
    }
}

#else

#include <fenv.h>

struct jm_float_state {
    fenv_t all;
};

static inline void jm_float_state_hold(struct jm_float_state *saved)
{
    fegetenv(&saved->all);
    fesetenv(FE_DFL_ENV);
}

static inline void jm_float_state_restore(const struct jm_float_state *saved)
{
    fesetenv(&saved->all);
}

#endif

#endif
