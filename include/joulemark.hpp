// joulemark for C++11: scoped regions and spans, an owning meter and bench() for any callable.
// joulemark.h has the units, and the rules for threads.
#ifndef JOULEMARK_HPP
#define JOULEMARK_HPP

#include "joulemark.h"

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

namespace joulemark
{

// what() is jm_last_error(), and code() the errno value.
class error : public std::runtime_error
{
  public:
    explicit error(int status) : std::runtime_error(jm_last_error()), code_(-status)
    {
    }
    int code() const noexcept
    {
        return code_;
    }

  private:
    int code_;
};

namespace detail
{
inline void check(int status)
{
    if (status < 0)
        throw error(status);
}
} // namespace detail

// Open until the end of its scope. It never throws: a program should not fail for its profile.
class region
{
  public:
    explicit region(jm_region *handle) noexcept : handle_(handle)
    {
        jm_enter(handle_);
    }
    explicit region(const char *name) noexcept : region(jm_region_get(name))
    {
    }
    explicit region(const std::string &name) noexcept : region(name.c_str())
    {
    }
    ~region()
    {
        jm_leave(handle_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    jm_region *handle_;
};

// A call that belongs to no thread: see jm_span_begin(). It is open until end() or its destruction,
// and can be moved, also to another thread. Like a region it never throws: one that could not begin
// does nothing, and its place is JM_TOP. Only one thread at a time may move or end it.
class span
{
  public:
    span() noexcept = default;
    explicit span(jm_region *handle, jm_place parent = JM_HERE) noexcept
    {
        is_open_ = jm_span_enter(&place_, handle, parent) == 0;
    }
    explicit span(const char *name, jm_place parent = JM_HERE) noexcept
        : span(jm_region_get(name), parent)
    {
    }
    explicit span(const std::string &name, jm_place parent = JM_HERE) noexcept
        : span(name.c_str(), parent)
    {
    }
    span(span &&other) noexcept : place_(other.place_), is_open_(other.is_open_)
    {
        other.is_open_ = false;
    }
    span &operator=(span &&other) noexcept
    {
        if (this != &other) {
            end();
            place_ = other.place_;
            is_open_ = other.is_open_;
            other.is_open_ = false;
        }
        return *this;
    }
    ~span()
    {
        end();
    }

    void end() noexcept
    {
        if (is_open_)
            jm_span_end(place_);
        is_open_ = false;
    }
    // See jm_span_work(). A failure is ignored.
    void work(const char *unit, double amount) const noexcept
    {
        jm_span_work(place_, unit, amount);
    }
    // To put other spans or threads under. It stays valid after the end.
    jm_place place() const noexcept
    {
        return place_;
    }

  private:
    jm_place place_ = JM_TOP;
    bool is_open_ = false;
};

// Until the end of its scope, this thread's new regions go under `parent`: see jm_thread_attach().
// It never throws, and must be destroyed on the thread that made it.
class attachment
{
  public:
    explicit attachment(jm_place parent) noexcept : is_attached_(jm_thread_attach(parent) == 0)
    {
    }
    ~attachment()
    {
        if (is_attached_)
            jm_thread_detach();
    }
    attachment(const attachment &) = delete;
    attachment &operator=(const attachment &) = delete;

  private:
    bool is_attached_;
};

// Counts work towards this thread's innermost region: see jm_work(). A failure is ignored.
inline void work(const char *unit, double amount) noexcept
{
    jm_work(unit, amount);
}

// Failures throw joulemark::error.
class meter
{
  public:
    explicit meter(const std::string &what)
    {
        jm_meter *opened = nullptr;
        detail::check(jm_meter_open(&opened, what.c_str()));
        handle_.reset(opened);
    }

    void start()
    {
        detail::check(jm_meter_start(get()));
    }
    void stop()
    {
        detail::check(jm_meter_stop(get()));
    }
    void reset()
    {
        detail::check(jm_meter_reset(get()));
    }
    void add(double value)
    {
        detail::check(jm_meter_add(get(), value));
    }
    void merge(meter &from)
    {
        detail::check(jm_meter_merge(get(), from.get()));
    }
    void print(FILE *out = stderr)
    {
        detail::check(jm_meter_print(get(), out));
    }
    bool is_active() const noexcept
    {
        return jm_meter_is_active(get()) == 1;
    }
    std::string unit() const
    {
        return jm_meter_unit(get());
    }
    jm_meter *get() const noexcept
    {
        return handle_.get();
    }

    jm_reading read()
    {
        jm_reading last;
        detail::check(jm_meter_read(get(), &last));
        return last;
    }

    jm_stats stats()
    {
        jm_stats all;
        detail::check(jm_meter_stats(get(), &all));
        return all;
    }

  private:
    struct closer {
        void operator()(jm_meter *closed) const noexcept
        {
            jm_meter_close(closed);
        }
    };
    std::unique_ptr<jm_meter, closer> handle_;
};

// See jm_trace_kernels(). False, with the reason in jm_last_error(), if the program stays untraced.
inline bool trace_kernels() noexcept
{
    return jm_trace_kernels() == 0;
}

inline void report()
{
    detail::check(jm_report(nullptr));
}
inline void report(const std::string &path)
{
    detail::check(jm_report(path.c_str()));
}

namespace detail
{
template <class Work, class Reset> class benched
{
  public:
    benched(Work &work, Reset &reset) : work_(work), reset_(reset)
    {
    }

    jm_bench_result run(jm_bench_options options, bool resets)
    {
        jm_bench_result result;
        options.size = sizeof options;
        options.reset = resets ? call<true> : nullptr;
        options.is_cancelled = has_thrown;
        int status = jm_bench(call<false>, this, &options, &result);
        if (thrown_)
            std::rethrow_exception(thrown_);
        check(status);
        return result;
    }

  private:
    // An exception must not pass through the C library. The unwinding of a cancelled thread, which
    // no exception_ptr can hold, must.
    template <bool resets> static void call(void *arg)
    {
        auto &self = *static_cast<benched *>(arg);
        try {
            resets ? static_cast<void>(self.reset_()) : static_cast<void>(self.work_());
        } catch (...) {
            self.thrown_ = std::current_exception();
            if (!self.thrown_)
                throw;
        }
    }

    static int has_thrown(void *arg) noexcept
    {
        return static_cast<benched *>(arg)->thrown_ ? 1 : 0;
    }

    Work &work_;
    Reset &reset_;
    std::exception_ptr thrown_;
};
} // namespace detail

// As jm_bench(). The options' size and callbacks are set here. What `work` throws is passed on.
template <class Work> jm_bench_result bench(Work &&work, const jm_bench_options &options = {})
{
    return detail::benched<Work, Work>(work, work).run(options, false);
}

template <class Work, class Reset>
jm_bench_result bench(Work &&work, Reset &&reset, const jm_bench_options &options)
{
    return detail::benched<Work, Reset>(work, reset).run(options, true);
}

} // namespace joulemark

// A region for the rest of the scope, whose constant name is looked up only once.
#define JOULEMARK_REGION(name) JOULEMARK_REGION_AT(name, __LINE__)
#define JOULEMARK_REGION_AT(name, line) JOULEMARK_REGION_ON(name, line)
#define JOULEMARK_REGION_ON(name, line)                                                            \
    static jm_region *const joulemark_handle_##line = jm_region_get(name);                         \
    const ::joulemark::region joulemark_region_##line(joulemark_handle_##line)

#endif
