! joulemark for Fortran. The procedures mean what those of joulemark.h do.
!
! Trailing blanks are not part of a name. `status` is optional, and gets 0 or a negative errno
! value. Without it a failure is printed on stderr, and the program goes on.
module joulemark
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: jm_init, jm_finalize, jm_last_error
  public :: jm_begin, jm_end, jm_region_get, jm_enter, jm_leave, jm_thread_channels
  public :: jm_pop, jm_work, jm_span_begin, jm_span_end
  public :: jm_thread_place, jm_thread_attach, jm_thread_detach
  public :: jm_report, jm_report_every, jm_report_columns, jm_record_calls, jm_add_gauge, jm_reset
  public :: jm_trace_kernels
  public :: jm_meter_open, jm_meter_start, jm_meter_stop, jm_meter_is_active, jm_meter_read
  public :: jm_meter_stats, jm_meter_add, jm_meter_merge, jm_meter_reset, jm_meter_print
  public :: jm_meter_close, jm_mpi_report, jm_mpi_report_at_finalize, jm_mpi_meter_stats

  integer(c_int32_t), parameter, public :: JM_PARTIAL = 1, JM_BELOW_RESOLUTION = 2, &
    JM_INTEGRATED = 4, JM_GAP = 8, JM_SHARED = 16, JM_ESTIMATED = 32, JM_UNSYNCHRONISED = 64

  integer(c_int), parameter :: enomem = 12, einval = 22

  type, public :: jm_region
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! A span is a place too.
  type, public :: jm_place
    integer(c_int64_t) :: handle = 0
  end type

  type(jm_place), parameter, public :: JM_TOP = jm_place(0), JM_HERE = jm_place(1)

  interface jm_work
    module procedure work_double, work_float, work_int32, work_int64
  end interface

  type, public :: jm_meter
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C), public :: jm_reading
    real(c_double) :: value, uncertainty
    integer(c_int32_t) :: flags, reserved(7)
  end type

  type, bind(C), public :: jm_stats
    integer(c_int64_t) :: count
    real(c_double) :: total, min, max, mean, sum_square_deviation, stddev, relative_deviation
    real(c_double) :: total_uncertainty
    integer(c_int32_t) :: flags, reserved(13)
  end type

  type, bind(C), public :: jm_job_stats
    type(jm_stats) :: cycles
    type(jm_reading) :: total
    real(c_double) :: min, mean, max, imbalance
    integer(c_int32_t) :: ranks, min_rank, max_rank, reserved(17)
  end type

  ! `comm` is an integer of `mpi`, or a type(MPI_Comm) of `mpi_f08`. These need libjoulemark-mpi.
  interface
    module subroutine jm_mpi_report(comm, path, status)
      type(*), intent(in) :: comm
      character(len=*), intent(in), optional :: path
      integer, intent(out), optional :: status
    end subroutine

    module subroutine jm_mpi_report_at_finalize(comm, path, status)
      type(*), intent(in) :: comm
      character(len=*), intent(in), optional :: path
      integer, intent(out), optional :: status
    end subroutine

    module subroutine jm_mpi_meter_stats(comm, meter, stats, status)
      type(*), intent(in) :: comm
      type(jm_meter), intent(in) :: meter
      type(jm_job_stats), intent(out) :: stats
      integer, intent(out), optional :: status
    end subroutine
  end interface

  ! Public only because gfortran hides a private procedure from the module's own submodule.
  public :: jm_private_hand_over

  interface
    integer(c_int) function c_init() bind(C, name='jm_init')
      import
    end function

    integer(c_int) function c_finalize() bind(C, name='jm_finalize')
      import
    end function

    integer(c_int) function c_begin(name) bind(C, name='jm_begin')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_end(name) bind(C, name='jm_end')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    type(c_ptr) function c_region_get(name) bind(C, name='jm_region_get')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_enter(region) bind(C, name='jm_enter')
      import
      type(c_ptr), value :: region
    end function

    integer(c_int) function c_leave(region) bind(C, name='jm_leave')
      import
      type(c_ptr), value :: region
    end function

    integer(c_int) function c_pop() bind(C, name='jm_pop')
      import
    end function

    integer(c_int) function c_work(unit, amount) bind(C, name='jm_work')
      import
      character(kind=c_char), intent(in) :: unit(*)
      real(c_double), value :: amount
    end function

    integer(c_int) function c_span_work(span, unit, amount) bind(C, name='jm_span_work')
      import
      integer(c_int64_t), value :: span
      character(kind=c_char), intent(in) :: unit(*)
      real(c_double), value :: amount
    end function

    integer(c_int) function c_span_begin(span, name, parent) bind(C, name='jm_span_begin')
      import
      integer(c_int64_t), intent(out) :: span
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: parent
    end function

    integer(c_int) function c_span_end(span) bind(C, name='jm_span_end')
      import
      integer(c_int64_t), value :: span
    end function

    integer(c_int64_t) function c_thread_place() bind(C, name='jm_thread_place')
      import
    end function

    integer(c_int) function c_thread_attach(parent) bind(C, name='jm_thread_attach')
      import
      integer(c_int64_t), value :: parent
    end function

    integer(c_int) function c_thread_detach() bind(C, name='jm_thread_detach')
      import
    end function

    integer(c_int) function c_report(path) bind(C, name='jm_report')
      import
      character(kind=c_char), intent(in), optional :: path(*)
    end function

    integer(c_int) function c_report_every(path, seconds) bind(C, name='jm_report_every')
      import
      character(kind=c_char), intent(in), optional :: path(*)
      real(c_double), value :: seconds
    end function

    integer(c_int) function c_record_calls(profile, most) bind(C, name='jm_profile_record_calls')
      import
      type(c_ptr), value :: profile
      integer(c_size_t), value :: most
    end function

    integer(c_int) function c_trace_kernels() bind(C, name='jm_trace_kernels')
      import
    end function

    integer(c_int) function c_report_columns(columns) bind(C, name='jm_report_columns')
      import
      character(kind=c_char), intent(in) :: columns(*)
    end function

    integer(c_int) function c_thread_channels(channels) bind(C, name='jm_thread_channels')
      import
      character(kind=c_char), intent(in), optional :: channels(*)
    end function

    integer(c_int) function c_add_gauge(profile, what) bind(C, name='jm_profile_add_gauge')
      import
      type(c_ptr), value :: profile
      character(kind=c_char), intent(in) :: what(*)
    end function

    integer(c_int) function c_reset(profile) bind(C, name='jm_profile_reset')
      import
      type(c_ptr), value :: profile
    end function

    integer(c_int) function c_meter_open(meter, what) bind(C, name='jm_meter_open')
      import
      type(c_ptr), intent(out) :: meter
      character(kind=c_char), intent(in) :: what(*)
    end function

    integer(c_int) function c_meter_start(meter) bind(C, name='jm_meter_start')
      import
      type(c_ptr), value :: meter
    end function

    integer(c_int) function c_meter_stop(meter) bind(C, name='jm_meter_stop')
      import
      type(c_ptr), value :: meter
    end function

    integer(c_int) function c_meter_reset(meter) bind(C, name='jm_meter_reset')
      import
      type(c_ptr), value :: meter
    end function

    integer(c_int) function c_meter_is_active(meter) bind(C, name='jm_meter_is_active')
      import
      type(c_ptr), value :: meter
    end function

    integer(c_int) function c_meter_read(meter, last) bind(C, name='jm_meter_read')
      import
      type(c_ptr), value :: meter
      type(jm_reading), intent(out) :: last
    end function

    integer(c_int) function c_meter_stats(meter, stats) bind(C, name='jm_meter_stats')
      import
      type(c_ptr), value :: meter
      type(jm_stats), intent(out) :: stats
    end function

    integer(c_int) function c_meter_add(meter, amount) bind(C, name='jm_meter_add')
      import
      type(c_ptr), value :: meter
      real(c_double), value :: amount
    end function

    integer(c_int) function c_meter_merge(into, from) bind(C, name='jm_meter_merge')
      import
      type(c_ptr), value :: into, from
    end function

    integer(c_int) function c_meter_print(meter, file) bind(C, name='jm_meter_print')
      import
      type(c_ptr), value :: meter, file
    end function

    integer(c_int) function c_fail(code, message) bind(C, name='jm_private_fail')
      import
      integer(c_int), value :: code
      character(kind=c_char), intent(in) :: message(*)
    end function

    pure type(c_ptr) function c_last_error() bind(C, name='jm_last_error')
      import
    end function

    pure integer(c_size_t) function c_strlen(string) bind(C, name='strlen')
      import
      type(c_ptr), value :: string
    end function

    subroutine c_meter_close(meter) bind(C, name='jm_meter_close')
      import
      type(c_ptr), value :: meter
    end subroutine
  end interface

contains

  subroutine jm_init(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_init(), status)
  end subroutine

  subroutine jm_finalize(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_finalize(), status)
  end subroutine

  subroutine jm_begin(name, status)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: status
    character(kind=c_char, len=len_trim(name) + 1) :: text
    call terminate(name, text)
    call jm_private_hand_over(c_begin(text), status)
  end subroutine

  subroutine jm_end(name, status)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: status
    character(kind=c_char, len=len_trim(name) + 1) :: text
    call terminate(name, text)
    call jm_private_hand_over(c_end(text), status)
  end subroutine

  type(jm_region) function jm_region_get(name, status)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: status
    jm_region_get%handle = c_region_get(trim(name)//c_null_char)
    call jm_private_hand_over(merge(0_c_int, -enomem, c_associated(jm_region_get%handle)), status)
  end function

  subroutine jm_enter(region, status)
    type(jm_region), intent(in) :: region
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_enter(region%handle), status)
  end subroutine

  subroutine jm_leave(region, status)
    type(jm_region), intent(in) :: region
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_leave(region%handle), status)
  end subroutine

  subroutine jm_pop(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_pop(), status)
  end subroutine

  subroutine work_double(unit, amount, status, place)
    character(len=*), intent(in) :: unit
    real(c_double), intent(in) :: amount
    integer, intent(out), optional :: status
    type(jm_place), intent(in), optional :: place
    character(kind=c_char, len=len_trim(unit) + 1) :: text
    call terminate(unit, text)
    if (present(place)) then
      call jm_private_hand_over(c_span_work(place%handle, text, amount), status)
    else
      call jm_private_hand_over(c_work(text, amount), status)
    end if
  end subroutine

  subroutine work_float(unit, amount, status, place)
    character(len=*), intent(in) :: unit
    real(c_float), intent(in) :: amount
    integer, intent(out), optional :: status
    type(jm_place), intent(in), optional :: place
    call work_double(unit, real(amount, c_double), status, place)
  end subroutine

  subroutine work_int32(unit, amount, status, place)
    character(len=*), intent(in) :: unit
    integer(c_int32_t), intent(in) :: amount
    integer, intent(out), optional :: status
    type(jm_place), intent(in), optional :: place
    call work_double(unit, real(amount, c_double), status, place)
  end subroutine

  subroutine work_int64(unit, amount, status, place)
    character(len=*), intent(in) :: unit
    integer(c_int64_t), intent(in) :: amount
    integer, intent(out), optional :: status
    type(jm_place), intent(in), optional :: place
    call work_double(unit, real(amount, c_double), status, place)
  end subroutine

  subroutine jm_span_begin(span, name, parent, status)
    type(jm_place), intent(out) :: span
    character(len=*), intent(in) :: name
    type(jm_place), intent(in), optional :: parent
    integer, intent(out), optional :: status
    type(jm_place) :: under
    under = JM_HERE
    if (present(parent)) under = parent
    call jm_private_hand_over(c_span_begin(span%handle, trim(name)//c_null_char, under%handle), &
      status)
  end subroutine

  subroutine jm_span_end(span, status)
    type(jm_place), intent(in) :: span
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_span_end(span%handle), status)
  end subroutine

  type(jm_place) function jm_thread_place()
    jm_thread_place%handle = c_thread_place()
  end function

  subroutine jm_thread_attach(parent, status)
    type(jm_place), intent(in) :: parent
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_thread_attach(parent%handle), status)
  end subroutine

  subroutine jm_thread_detach(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_thread_detach(), status)
  end subroutine

  subroutine jm_report(path, status)
    character(len=*), intent(in), optional :: path
    integer, intent(out), optional :: status
    if (present(path)) then
      call jm_private_hand_over(c_report(trim(path)//c_null_char), status)
    else
      call jm_private_hand_over(c_report(), status)
    end if
  end subroutine

  subroutine jm_report_every(path, seconds, status)
    character(len=*), intent(in), optional :: path
    real(c_double), intent(in), optional :: seconds
    integer, intent(out), optional :: status
    real(c_double) :: interval
    interval = 0
    if (present(seconds)) interval = seconds
    if (present(path)) then
      call jm_private_hand_over(c_report_every(trim(path)//c_null_char, interval), status)
    else
      call jm_private_hand_over(c_report_every(seconds=interval), status)
    end if
  end subroutine

  subroutine jm_record_calls(most, status)
    integer, intent(in), optional :: most
    integer, intent(out), optional :: status
    integer(c_size_t) :: number
    character(kind=c_char, len=80) :: message
    number = 0
    if (present(most)) number = int(most, c_size_t)
    if (number >= 0) then
      call jm_private_hand_over(c_record_calls(c_null_ptr, number), status)
    else
      write (message, '(a, i0, a)') 'cannot record ', number, ' calls: the number is negative'
      call jm_private_hand_over(c_fail(einval, trim(message)//c_null_char), status)
    end if
  end subroutine

  subroutine jm_trace_kernels(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_trace_kernels(), status)
  end subroutine

  subroutine jm_report_columns(columns, status)
    character(len=*), intent(in) :: columns
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_report_columns(trim(columns)//c_null_char), status)
  end subroutine

  subroutine jm_thread_channels(channels, status)
    character(len=*), intent(in), optional :: channels
    integer, intent(out), optional :: status
    if (present(channels)) then
      call jm_private_hand_over(c_thread_channels(trim(channels)//c_null_char), status)
    else
      call jm_private_hand_over(c_thread_channels(), status)
    end if
  end subroutine

  subroutine jm_add_gauge(what, status)
    character(len=*), intent(in) :: what
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_add_gauge(c_null_ptr, trim(what)//c_null_char), status)
  end subroutine

  subroutine jm_reset(status)
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_reset(c_null_ptr), status)
  end subroutine

  subroutine jm_meter_open(meter, what, status)
    type(jm_meter), intent(out) :: meter
    character(len=*), intent(in) :: what
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_open(meter%handle, trim(what)//c_null_char), status)
  end subroutine

  subroutine jm_meter_start(meter, status)
    type(jm_meter), intent(in) :: meter
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_start(meter%handle), status)
  end subroutine

  subroutine jm_meter_stop(meter, status)
    type(jm_meter), intent(in) :: meter
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_stop(meter%handle), status)
  end subroutine

  subroutine jm_meter_reset(meter, status)
    type(jm_meter), intent(in) :: meter
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_reset(meter%handle), status)
  end subroutine

  logical function jm_meter_is_active(meter)
    type(jm_meter), intent(in) :: meter
    jm_meter_is_active = c_meter_is_active(meter%handle) == 1
  end function

  subroutine jm_meter_read(meter, last, status)
    type(jm_meter), intent(in) :: meter
    type(jm_reading), intent(out) :: last
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_read(meter%handle, last), status)
  end subroutine

  subroutine jm_meter_stats(meter, stats, status)
    type(jm_meter), intent(in) :: meter
    type(jm_stats), intent(out) :: stats
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_stats(meter%handle, stats), status)
  end subroutine

  subroutine jm_meter_add(meter, amount, status)
    type(jm_meter), intent(in) :: meter
    real(c_double), intent(in) :: amount
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_add(meter%handle, amount), status)
  end subroutine

  subroutine jm_meter_merge(into, from, status)
    type(jm_meter), intent(in) :: into, from
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_merge(into%handle, from%handle), status)
  end subroutine

  subroutine jm_meter_print(meter, status)
    type(jm_meter), intent(in) :: meter
    integer, intent(out), optional :: status
    call jm_private_hand_over(c_meter_print(meter%handle, c_null_ptr), status)
  end subroutine

  subroutine jm_meter_close(meter)
    type(jm_meter), intent(inout) :: meter
    call c_meter_close(meter%handle)
    meter%handle = c_null_ptr
  end subroutine

  ! The length is not deferred, because gfortran would keep it in a static that threads share.
  function jm_last_error() result(message)
    character(len=c_strlen(c_last_error())) :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [len(message)])
    message = transfer(letters, message)
  end function

  ! For the calls that must be fast: `text` can be on the stack, where trim() and // allocate.
  subroutine terminate(name, text)
    character(len=*), intent(in) :: name
    character(kind=c_char, len=*), intent(out) :: text
    text(:len(text) - 1) = name
    text(len(text):) = c_null_char
  end subroutine

  subroutine jm_private_hand_over(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) then
      status = code
    else if (code /= 0) then
      write (error_unit, '(2a)') 'joulemark: ', jm_last_error()
    end if
  end subroutine

end module
