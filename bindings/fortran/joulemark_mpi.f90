submodule(joulemark) joulemark_mpi
  implicit none

  interface
    integer(c_int) function c_mpi_report(comm, path, at_finalize) &
      bind(C, name='jm_private_fortran_report')
      import
      type(*), intent(in) :: comm
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: at_finalize
    end function

    integer(c_int) function c_mpi_meter_stats(comm, meter, stats) &
      bind(C, name='jm_private_fortran_meter_stats')
      import
      type(*), intent(in) :: comm
      type(c_ptr), value :: meter
      type(jm_job_stats), intent(out) :: stats
    end function
  end interface

contains

  integer(c_int) function report(comm, path, at_finalize)
    type(*), intent(in) :: comm
    character(len=*), intent(in), optional :: path
    integer(c_int), intent(in) :: at_finalize
    if (present(path)) then
      report = c_mpi_report(comm, trim(path)//c_null_char, at_finalize)
    else
      report = c_mpi_report(comm, c_null_char, at_finalize)
    end if
  end function

  module procedure jm_mpi_report
    call jm_private_hand_over(report(comm, path, 0_c_int), status)
  end procedure

  module procedure jm_mpi_report_at_finalize
    call jm_private_hand_over(report(comm, path, 1_c_int), status)
  end procedure

  module procedure jm_mpi_meter_stats
    call jm_private_hand_over(c_mpi_meter_stats(comm, meter%handle, stats), status)
  end procedure

end submodule
