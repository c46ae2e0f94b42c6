// Loops that do nothing but reach the processor's limits, on the reference's instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace ulpscope {

// Runs at least `count` independent fp64 multiply-adds, from registers.
double multiply_add(size_t count);

// Reads every word. The size is a multiple of 4096.
uint32_t read_words(std::span<const uint32_t> words);

std::string_view instruction_set();
void disable_avx512();

}  // namespace ulpscope
