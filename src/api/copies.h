/* A process can hold several copies of the library, such as a static and a shared one. */
#ifndef JM_API_COPIES_H
#define JM_API_COPIES_H

/* Gives this copy the next number, from 1 on, and returns it. */
unsigned jm_copy_take_number(void);

/* The highest number that any copy has taken. */
unsigned jm_copy_count(void);

#endif
