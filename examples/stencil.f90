! Heat spreading through a plate, with MPI and OpenMP. MPI_Finalize writes one report for the job.
program stencil
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use joulemark
  implicit none
  integer, parameter :: rows = 1000, columns = 250, steps = 200
  real(real64), allocatable :: plate(:, :), next(:, :)
  real(real64) :: heat
  integer :: rank, ranks, provided, step

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call jm_mpi_report_at_finalize(MPI_COMM_WORLD)

  allocate (plate(0:rows + 1, 0:columns + 1), source=0.0_real64)
  plate(0, :) = 100
  next = plate
  do step = 1, steps
    call exchange_halos()
    call relax()
  end do

  heat = sum(plate(1:rows, 1:columns))
  call MPI_Allreduce(MPI_IN_PLACE, heat, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f0.4)', 'mean temperature: ', heat/(rows*columns*ranks)
  call MPI_Finalize()

contains

  subroutine exchange_halos()
    integer :: left, right
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    call jm_begin('halos')
    call MPI_Sendrecv(plate(:, 1), rows + 2, MPI_DOUBLE_PRECISION, left, 0, &
                      plate(:, columns + 1), rows + 2, MPI_DOUBLE_PRECISION, right, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(plate(:, columns), rows + 2, MPI_DOUBLE_PRECISION, right, 1, &
                      plate(:, 0), rows + 2, MPI_DOUBLE_PRECISION, left, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call jm_end('halos')
  end subroutine

  subroutine relax()
    integer :: j
    !$omp parallel
    call jm_begin('relax')
    !$omp do
    do j = 1, columns
      next(1:rows, j) = (plate(0:rows - 1, j) + plate(2:rows + 1, j) + &
                         plate(1:rows, j - 1) + plate(1:rows, j + 1))/4
    end do
    !$omp do
    do j = 1, columns
      plate(1:rows, j) = next(1:rows, j)
    end do
    call jm_end('relax')
    !$omp end parallel
  end subroutine

end program
