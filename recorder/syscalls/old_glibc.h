// Every file of the agents starts with this one. It binds calls to versions of libc's functions
// that glibc 2.28 has, whichever glibc the build runs on. check-symbols.sh fails a build that
// misses one.
#pragma once

#ifndef __ASSEMBLER__

// These moved into libc with 2.34, and got a new version there.
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");
__asm__(".symver dlvsym, dlvsym@GLIBC_2.2.5");

// From 2.38 the headers rename these, to variants that also read the prefix 0b.
__asm__(".symver __isoc23_strtol, strtol@GLIBC_2.2.5");
__asm__(".symver __isoc23_strtoll, strtoll@GLIBC_2.2.5");
__asm__(".symver __isoc23_strtoul, strtoul@GLIBC_2.2.5");
__asm__(".symver __isoc23_strtoull, strtoull@GLIBC_2.2.5");

#endif
