/* Short names for the memory orders that lock-free code here uses. */
#ifndef JM_BASE_ATOMIC_H
#define JM_BASE_ATOMIC_H

#include <stdatomic.h>

/* Atomic, but ordered with nothing else. */
#define JM_LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define JM_STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)

/* A thread that acquires a value sees all that its writer did before releasing it. */
#define JM_ACQUIRE(field) atomic_load_explicit(&(field), memory_order_acquire)
#define JM_RELEASE(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

#endif
