! Constant expressions. Each extent is what gfortran 12 gives.
program constants
  implicit none
  integer, parameter :: n = 7
  real :: empty(5:2, 3)
  real :: tower(2**3**2)  ! value: (512):(1)
  real :: grouped((2**3)**2)  ! value: (64):(1)
  real :: halves(ceiling(real(n) / 2), ceiling(real(-n) / 2.0) + 9)  ! value: (4,6):(1,4)
  real :: signs(modulo(-n, 3) + mod(-n, 3) + 9, -n / 2 + 9, -2**2 + 9)  ! value: (10,6,5):(1,10,60)
  real :: ends(lbound(empty, 1) + 1, ubound(empty, 1) + 9)  ! value: (2,9):(1,2)
end program
