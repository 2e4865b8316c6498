// Scoped regions, a meter and a benchmark, from C++.
#include <joulemark.hpp>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <vector>

namespace
{

void scramble(std::vector<unsigned> &numbers)
{
    JOULEMARK_REGION("scramble");
    for (unsigned &number : numbers)
        number = number * 1664525U + 1013904223U;
}

void measure()
{
    std::vector<unsigned> numbers(20000);
    std::iota(numbers.begin(), numbers.end(), 0U);
    joulemark::meter clock("time");
    for (int round = 0; round < 20; round++) {
        const joulemark::region whole("round");
        scramble(numbers);
        clock.start();
        std::sort(numbers.begin(), numbers.end());
        clock.stop();
    }
    clock.print(stdout);
    joulemark::report();

    const jm_bench_result result =
        joulemark::bench([&] { std::reverse(numbers.begin(), numbers.end()); });
    std::cout << "reverse: " << result.seconds.value << " s and " << result.joules.value
              << " J a call\n";
}

} // namespace

int main()
try {
    measure();
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
