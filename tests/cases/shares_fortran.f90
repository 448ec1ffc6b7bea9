subroutine in_fortran(seconds)
  implicit none
  double precision, intent(in) :: seconds
  double precision, external :: thread_seconds
  double precision :: until
  integer, volatile :: turn
  until = thread_seconds() + seconds
  do while (thread_seconds() < until)
    do turn = 1, 50000
    end do
  end do
end subroutine
