// For programs written against MeterPU: include this in place of its header, and link joulemark.
// Times are microseconds and energies millijoules. A missing sensor throws joulemark::error.
#ifndef JOULEMARK_METERPU_HPP
#define JOULEMARK_METERPU_HPP

#include "joulemark.hpp"

#include <cfenv>
#include <iostream>
#include <limits>

#ifndef GPU_0
#define GPU_0 0
#endif

namespace meterpu
{

// GPUs are numbered as NVML does.
using GPU_Device_Id_Type = unsigned;

struct CPU_Time {
}; // wall time, as in MeterPU
struct CUDA_Time {
};
struct PCM_Energy {
};
template <GPU_Device_Id_Type gpu = GPU_0> struct NVML_Energy {
};
template <GPU_Device_Id_Type... gpus> struct System_Energy {
};

namespace detail
{
struct time_traits {
    using ResultType = double;
    static double scale()
    {
        return 1e6;
    }
    static const char *phrase()
    {
        return "Time consumed is ";
    }
    static const char *unit()
    {
        return "micro seconds";
    }
};

struct energy_traits {
    using ResultType = double;
    static double scale()
    {
        return 1e3;
    }
    static const char *phrase()
    {
        return "Energy consumed is: ";
    }
    static const char *unit()
    {
        return "milli Joules";
    }
};

// Like the library, it raises no floating-point exception. Without `volatile` the compiler could
// move the multiplication out from between the two calls.
inline double scaled(double value, double scale)
{
    std::fenv_t saved;
    volatile double product = value;
    std::feholdexcept(&saved);
    product = product * scale;
    std::fesetenv(&saved);
    return product;
}

inline bool has_channel(const char *name)
{
    jm_meter *opened = nullptr;
    bool found = jm_meter_open(&opened, name) == 0;
    jm_meter_close(opened);
    return found;
}

// Many processors have no DRAM domain.
inline std::string processor_channels()
{
    return has_channel("dram") ? "cpu+dram" : "cpu";
}
} // namespace detail

template <class T> struct Meter_Traits;

template <> struct Meter_Traits<CPU_Time> : detail::time_traits {
    static const char *title()
    {
        return "CPU Time";
    }
    static std::string channels()
    {
        return "time";
    }
};

template <> struct Meter_Traits<CUDA_Time> : detail::time_traits {
    static const char *title()
    {
        return "CUDA Time";
    }
    static std::string channels()
    {
        return "cuda-time";
    }
};

template <> struct Meter_Traits<PCM_Energy> : detail::energy_traits {
    static const char *title()
    {
        return "CPU and DRAM Energy";
    }
    static std::string channels()
    {
        return detail::processor_channels();
    }
};

template <GPU_Device_Id_Type gpu> struct Meter_Traits<NVML_Energy<gpu>> : detail::energy_traits {
    static const char *title()
    {
        return "GPU Energy";
    }
    static std::string channels()
    {
        return "gpu:" + std::to_string(gpu);
    }
};

template <GPU_Device_Id_Type... gpus>
struct Meter_Traits<System_Energy<gpus...>> : detail::energy_traits {
    static const char *title()
    {
        return "System Energy";
    }
    static std::string channels()
    {
        const std::string terms[] = {detail::processor_channels(),
                                     Meter_Traits<NVML_Energy<gpus>>::channels()...};
        std::string sum;
        for (const std::string &term : terms) {
            // A sum would only be flagged for a term that cannot be read, and MeterPU has no flags.
            const joulemark::meter required(term);
            sum += (sum.empty() ? "" : "+") + term;
        }
        return sum;
    }
};

template <class T> class meter
{
  public:
    using ResultType = typename Meter_Traits<T>::ResultType;

    meter() : meter_(Meter_Traits<T>::channels())
    {
    }

    void start()
    {
        meter_.start();
    }
    void stop()
    {
        meter_.stop();
    }

    // May wait for the sensor.
    void calc()
    {
        reading_ = meter_.read();
        value_ = detail::scaled(reading_.value, Meter_Traits<T>::scale());
        if (reading_.flags & (JM_PARTIAL | JM_GAP))
            throw std::runtime_error(
                "a sensor missed a part of the measurement: see `joulemark sensors`");
    }

    // NaN until calc().
    const ResultType &get_value() const
    {
        return value_;
    }

    // Not in MeterPU: the value in seconds or joules, with its uncertainty and flags.
    const jm_reading &get_reading() const
    {
        return reading_;
    }

    void show_meter_reading() const
    {
        using traits = Meter_Traits<T>;
        std::cout << '[' << traits::title() << " Meter] " << traits::phrase() << value_ << ' '
                  << traits::unit() << '.' << std::endl;
    }

  private:
    joulemark::meter meter_;
    jm_reading reading_ = {};
    ResultType value_ = std::numeric_limits<ResultType>::quiet_NaN();
};

} // namespace meterpu

#endif
