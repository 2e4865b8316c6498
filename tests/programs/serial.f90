! The module without MPI, which then need not be linked.
program serial
  use, intrinsic :: iso_c_binding, only: c_associated, c_sizeof
  use joulemark
  implicit none
  character(len=400) :: name
  type(jm_meter) :: meter, other
  type(jm_reading) :: last
  type(jm_stats) :: stats
  type(jm_job_stats) :: job
  type(jm_place) :: task, part
  type(jm_region) :: region
  integer :: status

  call jm_add_gauge('rss ')
  name = 'a'
  call jm_begin(name)
  call jm_end('b', status)
  if (status == 0) error stop 1
  if (index(jm_last_error(), '"b"') == 0) error stop 1
  call jm_end('c')
  name = repeat('x', 299)//'y'
  call jm_begin(name)
  call jm_leave(jm_region_get(name), status)
  if (status /= 0) error stop 2
  call jm_end('a   ')
  call jm_enter(jm_region_get('a'))
  call jm_end('a')

  region = jm_region_get('a', status)
  if (status /= 0 .or. .not. c_associated(region%handle)) error stop 9
  call jm_record_calls(-1, status)
  if (status == 0) error stop 10
  if (index(jm_last_error(), 'record -1 calls') == 0) error stop 10
  call jm_report_every('ended.json', 1d6)
  call jm_report_every(status=status)
  if (status /= 0) error stop 11
  call jm_report_every('no interval.json', status=status)
  if (status == 0) error stop 11

  call jm_span_begin(task, 'task  ')
  call jm_span_begin(part, 'part', task)
  call jm_thread_attach(part)
  call jm_begin('step')
  call jm_work('cell  ', 3)
  call jm_work('cell', 2_8**40)
  call jm_work('cell', 0.5)
  call jm_work('cell', 0.25d0, place=jm_thread_place())
  call jm_work('cell', -1, status)
  if (status == 0) error stop 7
  call jm_pop()
  call jm_thread_detach()
  call jm_span_end(task)
  call jm_span_end(part)
  call jm_span_end(part, status)
  if (status == 0) error stop 8

  call jm_meter_open(meter, 'no such meter', status)
  if (status == 0) error stop 3
  call jm_meter_open(meter, 'time      ')
  call jm_meter_open(other, 'time')
  call jm_meter_start(meter)
  if (.not. jm_meter_is_active(meter)) error stop 4
  call jm_meter_stop(meter)
  call jm_meter_read(meter, last)
  if (.not. (last%value > 0) .or. last%flags /= 0) error stop 5
  call jm_meter_reset(meter)
  call jm_meter_add(meter, 1d0)
  call jm_meter_add(other, 3d0)
  call jm_meter_merge(meter, other)
  call jm_meter_stats(meter, stats)
  if (stats%count /= 2 .or. abs(stats%relative_deviation - 50) > 1d-9) error stop 6
  call jm_meter_print(meter)
  call jm_meter_close(meter)
  call jm_meter_close(meter)
  call jm_meter_close(other)

  call jm_report_columns('calls')
  call jm_report()
  call jm_report('serial.json  ')
  print '(i0, 2(1x, i0))', c_sizeof(last), c_sizeof(stats), c_sizeof(job)
end program
