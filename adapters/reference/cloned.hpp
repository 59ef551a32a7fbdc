// Compiles a loop for AVX-512, AVX2 and the baseline, and picks one when the library is loaded.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define REFERENCE_CLONED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define REFERENCE_CLONED
#endif
#define REFERENCE_INLINED [[gnu::always_inline]] inline
