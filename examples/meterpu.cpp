// A program for MeterPU. Only its include has changed.
#include <joulemark_meterpu.hpp>

#include <unistd.h>

using namespace meterpu;

template <class T> void measure()
try {
    meter<T> sleeping;
    sleeping.start();
    usleep(300000);
    sleeping.stop();
    sleeping.calc();
    sleeping.show_meter_reading();
} catch (const std::exception &failure) {
    std::cout << failure.what() << '\n';
}

int main()
{
    measure<CPU_Time>();
    measure<CUDA_Time>();
    measure<PCM_Energy>();
    measure<NVML_Energy<>>();
    measure<System_Energy<GPU_0>>();
}
