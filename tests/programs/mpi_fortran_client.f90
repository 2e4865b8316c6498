! Calls MPI through both of its modules, and knows nothing of joulemark.
subroutine add_up(total)
  use mpi_f08
  implicit none
  integer, intent(out) :: total
  call MPI_Allreduce(1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
end subroutine

program mpi_fortran_client
  use mpi
  implicit none
  integer :: status, total
  call MPI_Init(status)
  call MPI_Barrier(MPI_COMM_WORLD, status)
  call add_up(total)
  call MPI_Finalize(status)
  if (total /= 2) error stop 1
end program
