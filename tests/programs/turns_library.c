/* What turns.c loads while it runs. */
__attribute__((visibility("default"))) unsigned long loaded_sum(unsigned long count);

unsigned long loaded_sum(unsigned long count)
{
    volatile unsigned long sum = 0;
    while (count > 0)
        sum += count--;
    return sum;
}
