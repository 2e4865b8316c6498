// Uses the real Kokkos, and knows nothing of joulemark.
#if __has_include(<Kokkos_Core.hpp>)
#include <Kokkos_Core.hpp>

namespace app
{
struct fill {
    void operator()(int) const
    {
    }
};
} // namespace app

int main(int argc, char **argv)
try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    uint32_t section;
    int sum = 0;
    Kokkos::Profiling::createProfileSection("setup", &section);
    Kokkos::Profiling::startSection(section);
    Kokkos::Profiling::pushRegion("solve");
    Kokkos::Profiling::stopSection(section);
    for (int step = 0; step < 3; step++) {
        Kokkos::parallel_for(100, app::fill());
        Kokkos::parallel_reduce(
            "dot", 100, [](int i, int &part) { part += i; }, sum);
    }
    Kokkos::parallel_scan("prefix", 100, [](int i, int &part, bool) { part += i; });
    Kokkos::Profiling::popRegion();
    return sum == 4950 ? 0 : 1;
} catch (...) {
    return 1;
}
#else
int main()
{
    return 77;
}
#endif
