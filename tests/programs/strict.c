/* A host that watches its floating-point state, errno and stack across every call. */
#include "expect.h"
#include "tour.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int traps, rounding, flags;
static bool callbacks_raise;

enum { OWN_ERRNO = EDOM };

/* On x86-64 fegetround() asks only the x87 unit, so the other is asked by a division. */
static bool rounds_as_set(void)
{
    volatile double one = 1, three = 3;
    fenv_t saved;
    feholdexcept(&saved);
    volatile double third = one / three;
    volatile bool was_rounded_up = third > 0x1.5555555555555p-2;
    fesetenv(&saved);
    return fegetround() == rounding && was_rounded_up == (rounding == FE_UPWARD);
}

static void expect_own_state(const char *place)
{
    int error = errno, raised = fetestexcept(FE_ALL_EXCEPT), cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancellation);
    if (raised != flags || fegetexcept() != traps || !rounds_as_set() || error != OWN_ERRNO ||
        cancellation != PTHREAD_CANCEL_ENABLE) {
        fprintf(stderr, "%s: flags %#x, traps %#x, rounding %#x, errno %d, cancellation %d\n",
                place, (unsigned)raised, (unsigned)fegetexcept(), (unsigned)fegetround(), error,
                cancellation);
        _exit(70);
    }
    errno = OWN_ERRNO;
}

static void set_errno(void)
{
    errno = OWN_ERRNO;
}

static void check_and_list(const char *call)
{
    expect_own_state(call);
    puts(call);
    if (callbacks_raise)
        feclearexcept(FE_DIVBYZERO);
    flags &= ~FE_DIVBYZERO;
}

static void check_callback(void)
{
    int error = errno;
    EXPECT(fetestexcept(FE_ALL_EXCEPT) == flags && fegetexcept() == traps && rounds_as_set());
    if (callbacks_raise) {
        feraiseexcept(FE_DIVBYZERO);
        flags |= FE_DIVBYZERO;
    }
    errno = error;
}

static void check_at_exit(void)
{
    errno = OWN_ERRNO;
    expect_own_state("exit");
}

static void *end_in_a_region(void *arg)
{
    EXPECT(jm_begin("left open") == 0);
    return arg;
}

/* With a thread that ends, a fork and the report at exit. */
static void run_to_exit(void)
{
    pthread_t thread;
    int status;
    EXPECT(pthread_create(&thread, NULL, end_in_a_region, NULL) == 0 &&
           pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    EXPECT(jm_begin("work") == 0 && usleep(200000) == 0 && jm_end("work") == 0);
    EXPECT(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
}

static void set_floats(const char *how)
{
    callbacks_raise = strcmp(how, "flags") == 0;
    rounding = callbacks_raise ? FE_TOWARDZERO : FE_UPWARD;
    fesetround(rounding);
    fedisableexcept(FE_ALL_EXCEPT);
    feclearexcept(FE_ALL_EXCEPT);
    /* Most ARM processors have no traps. There the flags tell the same. */
    if (callbacks_raise)
        feraiseexcept(FE_UNDERFLOW);
    else
        feenableexcept(FE_ALL_EXCEPT);
    traps = fegetexcept();
    flags = fetestexcept(FE_ALL_EXCEPT);
    EXPECT(atexit(check_at_exit) == 0);
}

/* Far more than is promised, so that too deep a call is measured and does not crash. */
enum { PAINTED_BYTES = 1 << 19, PAINT = 0xA5 };

static volatile unsigned char *stack;
static size_t deepest;
static const char *deepest_call;

/* Leaves a little unpainted below its own frame, for the red zone. */
static void paint(void)
{
    volatile unsigned char *frame = __builtin_frame_address(0);
    for (volatile unsigned char *at = stack; at < frame - 256; at++)
        *at = PAINT;
}

static void measure(const char *call)
{
    volatile unsigned char *frame = __builtin_frame_address(0), *at = stack;
    while (*at == PAINT)
        at++;
    size_t bytes = (size_t)(frame - at);
    fprintf(stdout, "%zu %s\n", bytes, call);
    deepest_call = bytes > deepest ? call : deepest_call;
    deepest = bytes > deepest ? bytes : deepest;
}

static void do_nothing(void)
{
}

static void ignore(const char *call)
{
    (void)call;
}

static void *run_tour(void *checks)
{
    tour(checks);
    return NULL;
}

static void *exit_here(void *arg)
{
    EXPECT(jm_begin("work") == 0 && usleep(200000) == 0 && jm_end("work") == 0);
    exit(0);
    return arg;
}

static void run_on_stack(size_t bytes, void *(*run)(void *), struct tour_checks *checks)
{
    pthread_attr_t attributes;
    pthread_t thread;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), least = (size_t)PTHREAD_STACK_MIN;
    bytes = bytes > least ? bytes : least;
    unsigned char *memory =
        mmap(NULL, PAINTED_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED && PAINTED_BYTES % page == 0 &&
           mprotect(memory + PAINTED_BYTES, bytes, PROT_READ | PROT_WRITE) == 0);
    stack = memory + PAINTED_BYTES;
    EXPECT(pthread_attr_init(&attributes) == 0 &&
           pthread_attr_setstack(&attributes, memory + PAINTED_BYTES, bytes) == 0);
    EXPECT(pthread_create(&thread, &attributes, run, checks) == 0 &&
           pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    const char *act = argc > 1 ? argv[1] : "";
    if (strcmp(act, "traps") == 0 || strcmp(act, "flags") == 0) {
        set_floats(act);
        if (argc > 2)
            run_to_exit();
        else
            tour(&(struct tour_checks){set_errno, check_and_list, check_callback});
    } else if (strcmp(act, "stack") == 0) {
        run_on_stack(PAINTED_BYTES, run_tour, &(struct tour_checks){paint, measure, do_nothing});
        printf("deepest: %zu %s\n", deepest, deepest_call);
    } else if (strcmp(act, "small") == 0) {
        /* The promised 24 kB, and room for the thread's descriptor and the tour's own frames. */
        run_on_stack(32 << 10, argc > 2 ? exit_here : run_tour,
                     &(struct tour_checks){do_nothing, ignore, do_nothing});
    } else {
        return 71;
    }
    return 0;
}
