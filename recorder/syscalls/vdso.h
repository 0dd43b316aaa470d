// The kernel's vDSO gives the time and random bytes with no system call to trap. clocks.c stands in
// for libc's functions that use it. This covers the two other ways there: libc's inner calls, and
// code that finds the vDSO for itself, as Go and Rust's rustix do.
#pragma once

#include <stddef.h>

void vdso_divert(void);

// Takes the vDSO out of an auxiliary vector that the kernel has given the program, which then makes
// system calls instead. In a replay the other addresses in it become the replay's own.
void vdso_hide_in(void *vector, size_t size);
