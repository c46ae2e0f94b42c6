// Chooses Highway's targets, and so must come before its headers.
#pragma once

// AVX-512, AVX2, both kinds of NEON, and scalar code. The others would cost build time for little
// gain, and scalable vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_NEON << 1 | HWY_SCALAR))
#define HWY_BROKEN_EMU128 1
