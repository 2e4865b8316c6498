! With `use mpi`, whose MPI_Finalize does not pass through C's.
program old_mpi
  use mpi
  use joulemark
  implicit none
  type(jm_meter) :: meter
  type(jm_job_stats) :: stats
  integer :: status, rank

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call jm_mpi_report_at_finalize(MPI_COMM_WORLD, 'final.json   ')
  call jm_begin('step')
  call jm_end('step')
  call jm_mpi_report(MPI_COMM_WORLD, 'early.json', status)
  if (status /= 0) error stop 1
  call jm_meter_open(meter, 'time')
  call jm_meter_add(meter, 1d0 + rank)
  call jm_mpi_meter_stats(MPI_COMM_WORLD, meter, stats)
  if (stats%max_rank /= 1 .or. abs(stats%total%value - 3) > 0 .or. stats%ranks /= 2) error stop 2
  call jm_meter_close(meter)
  call jm_begin('step')
  call jm_end('step')
  call MPI_Finalize(status)
  call jm_mpi_report(MPI_COMM_WORLD, status=status)
  if (status == 0) error stop 3
  if (index(jm_last_error(), 'MPI_Finalize') == 0) error stop 3
end program
