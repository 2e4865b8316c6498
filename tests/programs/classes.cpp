// The C++ header. 0 means that all held.
#include "expect.h"
#include "joulemark_meterpu.hpp"

#include <cerrno>
#include <cfenv>
#include <cmath>
#include <pthread.h>
#include <thread>
#include <type_traits>
#include <vector>

namespace
{

template <class Action> int error_of(Action action)
{
    try {
        action();
    } catch (const joulemark::error &error) {
        return *error.what() ? error.code() : 0;
    } catch (const std::domain_error &) {
        return EDOM;
    }
    return 0;
}

void spans()
{
    std::vector<joulemark::span> requests;
    for (int i = 0; i < 3; i++) {
        JOULEMARK_REGION("accept");
        requests.emplace_back("request");
    }
    std::thread([&] {
        const joulemark::span request = std::move(requests.front());
        const joulemark::attachment attached(request.place());
        JOULEMARK_REGION("answer");
        joulemark::work("token", 5);
        request.work("request", 1);
    }).join();
    requests[1] = joulemark::span(std::string("retry"), requests[1].place());
    requests[2].end();
}

void regions()
{
    EXPECT(error_of([] {
               JOULEMARK_REGION("outer");
               JOULEMARK_REGION("inner");
               throw std::domain_error("unwinds both");
           }) == EDOM);
    const joulemark::region again(std::string("outer"));
    joulemark::report("classes.json");
    EXPECT(error_of([] { joulemark::report("no/such/place.json"); }) == ENOENT);
}

void meters()
{
    static_assert(!std::is_copy_constructible<joulemark::meter>::value, "a meter has one owner");
    static_assert(std::is_same<meterpu::Meter_Traits<meterpu::CPU_Time>::ResultType, double>::value,
                  "");
    std::vector<joulemark::meter> moved;
    for (int i = 0; i < 3; i++) {
        moved.emplace_back("time");
        moved.back().add(i);
        moved.front().merge(moved.back());
    }
    EXPECT(moved.front().stats().total == 3 && moved.front().unit() == "s");
    EXPECT(error_of([&] { moved.back().stop(); }) == EINVAL);
    EXPECT(error_of([] { joulemark::meter("no such meter").start(); }) == EINVAL);
    EXPECT(error_of([] { meterpu::meter<meterpu::System_Energy<0, 7>>().start(); }) == ENODEV);
}

void benchmarks()
{
    unsigned calls = 0, resets = 0;
    jm_bench_options options = {};
    options.meter = "time";
    options.max_seconds = 0.05;
    const jm_bench_result result =
        joulemark::bench([&] { return ++calls; }, [&] { resets++; }, options);
    EXPECT(result.calls > 0 && resets >= calls && std::isnan(result.joules.value));
    calls = 0;
    EXPECT(error_of([&] {
               joulemark::bench([&] {
                   if (++calls == 3)
                       throw std::domain_error("ends it");
               });
           }) == EDOM &&
           calls == 3);
}

void meterpu_raises_no_flag()
{
    meterpu::meter<meterpu::CPU_Time> timer;
    std::feclearexcept(FE_ALL_EXCEPT);
    for (int cycle = 0; cycle < 10; cycle++) {
        timer.start();
        timer.stop();
        timer.calc();
    }
    EXPECT(std::fetestexcept(FE_ALL_EXCEPT) == 0);
}

void *bench_until_cancelled(void *)
{
    joulemark::bench([] {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    });
    return nullptr;
}

void cancellation_passes_through_bench()
{
    pthread_t thread;
    void *result;
    EXPECT(pthread_create(&thread, nullptr, bench_until_cancelled, nullptr) == 0 &&
           pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

} // namespace

int main()
try {
    spans();
    regions();
    meters();
    benchmarks();
    meterpu_raises_no_flag();
    cancellation_passes_through_bench();
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
