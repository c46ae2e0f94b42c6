// GGUF's block types: where each keeps its codes and scales. A value is
//   d * subscale * (level - zero) + minimum, with minimum = m, or else -dmin * submin.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ulpscope/base/type.h"

namespace ulpscope {

// Some bits of one byte of a block.
struct Piece {
  size_t byte = 0, shift = 0, bits = 0;
};

// So many bits of each of a block's numbers, from byte `at` on. A run of `width` numbers takes the
// same bits of as many bytes, and the next run the bits above those.
struct Plane {
  size_t at = 0, bits = 0, width = 1;

  [[nodiscard]] constexpr Piece piece(size_t i) const {
    if (bits == 0) return {};
    const size_t runs = 8 / bits;
    return {at + i / (width * runs) * width + i % width, i / width % runs * bits, bits};
  }
};

// A list of small whole numbers.
struct Codes {
  Plane low = {}, high = {};
  int zero = 0;
  bool is_signed = false;
  bool is_k4 = false;  // Q4_K's 8 subscales and 8 submins, of 6 bits each in 12 bytes.

  [[nodiscard]] constexpr size_t bits() const { return is_k4 ? 6 : low.bits + high.bits; }

  [[nodiscard]] constexpr std::array<Piece, 2> pieces(size_t i) const {
    if (!is_k4) return {low.piece(i), high.piece(i)};
    const size_t own = low.at + i / 8 * 4 + i % 4;
    if (i % 8 < 4) return {Piece{own, 0, 6}, Piece{}};
    return {Piece{low.at + 8 + i % 4, i / 8 * 4, 4}, Piece{own, 6, 2}};
  }

  [[nodiscard]] constexpr uint32_t load(const uint8_t* block, size_t i) const {
    const auto [first, second] = pieces(i);
    const auto read = [&](Piece p) { return block[p.byte] >> p.shift & ((1U << p.bits) - 1); };
    return read(first) | read(second) << first.bits;
  }

  // Before `zero` is taken off.
  [[nodiscard]] constexpr int level(uint32_t code) const {
    const int spare = is_signed ? 32 - int(bits()) : 0;
    return int32_t(code << spare) >> spare;
  }
};

struct BlockField {
  std::string_view name = {};  // As ggml has it.
  size_t bytes = 0;
};

struct BlockLayout {
  Type type;
  uint32_t gguf;    // Its number in a GGUF file.
  size_t elements;  // In a block.
  size_t group;     // Elements that share a subscale.
  std::array<BlockField, 5> fields;
  Codes codes;
  Codes subscales = {};                 // One for each group. With a dmin, the submins follow.
  std::span<const int8_t> levels = {};  // What codes stand for, if not for themselves.

  // Where a field starts. For no field's name, that is the end.
  [[nodiscard]] constexpr size_t at(std::string_view name) const {
    size_t byte = 0;
    for (const BlockField& field : fields) {
      if (field.name == name) break;
      byte += field.bytes;
    }
    return byte;
  }
  [[nodiscard]] constexpr size_t bytes() const { return at({}); }
  [[nodiscard]] constexpr bool has(std::string_view name) const { return at(name) != bytes(); }
  [[nodiscard]] constexpr size_t groups() const { return elements / group; }
  [[nodiscard]] constexpr int level(uint32_t code) const {
    return levels.empty() ? codes.level(code) : levels[code];
  }
};

inline constexpr int8_t kIq4Levels[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                        1,    13,   25,  38,  53,  69,  89,  113};
// Twice the values of E2M1, so that the scale is 2^(e - 128).
inline constexpr int8_t kFp4Levels[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
inline constexpr int8_t kBitLevels[] = {0, 2};

// clang-format off
inline constexpr BlockLayout kBlocks[] = {
    {Type::q4_0, 2, 32, 32, {{{"d", 2}, {"qs", 16}}}, {{2, 4, 16}, {}, 8}},
    {Type::q4_1, 3, 32, 32, {{{"d", 2}, {"m", 2}, {"qs", 16}}}, {{4, 4, 16}}},
    {Type::q5_0, 6, 32, 32, {{{"d", 2}, {"qh", 4}, {"qs", 16}}}, {{6, 4, 16}, {2, 1, 1}, 16}},
    {Type::q5_1, 7, 32, 32, {{{"d", 2}, {"m", 2}, {"qh", 4}, {"qs", 16}}}, {{8, 4, 16}, {4, 1, 1}}},
    {Type::q8_0, 8, 32, 32, {{{"d", 2}, {"qs", 32}}}, {{2, 8, 32}, {}, 0, true}},
    {Type::q2_k, 10, 256, 16, {{{"scales", 16}, {"qs", 64}, {"d", 2}, {"dmin", 2}}},
     {{16, 2, 32}}, {{0, 4, 16}}},
    {Type::q3_k, 11, 256, 16, {{{"hmask", 32}, {"qs", 64}, {"scales", 12}, {"d", 2}}},
     {{32, 2, 32}, {0, 1, 32}, 4}, {{96, 4, 8}, {104, 2, 4}, 32}},
    {Type::q4_k, 12, 256, 32, {{{"d", 2}, {"dmin", 2}, {"scales", 12}, {"qs", 128}}},
     {{16, 4, 32}}, {.low = {4}, .is_k4 = true}},
    {Type::q5_k, 13, 256, 32, {{{"d", 2}, {"dmin", 2}, {"scales", 12}, {"qh", 32}, {"qs", 128}}},
     {{48, 4, 32}, {16, 1, 32}}, {.low = {4}, .is_k4 = true}},
    {Type::q6_k, 14, 256, 16, {{{"ql", 128}, {"qh", 64}, {"scales", 16}, {"d", 2}}},
     {{0, 4, 64}, {128, 2, 32}, 32}, {{192, 8, 16}, {}, 0, true}},
    {Type::iq4_nl, 20, 32, 32, {{{"d", 2}, {"qs", 16}}}, {{2, 4, 16}}, {}, kIq4Levels},
    {Type::iq4_xs, 23, 256, 32, {{{"d", 2}, {"scales_h", 2}, {"scales_l", 4}, {"qs", 128}}},
     {{8, 4, 16}}, {{4, 4, 1}, {2, 2, 1}, 32}, kIq4Levels},
    {Type::mxfp4, 39, 32, 32, {{{"e", 1}, {"qs", 16}}}, {{1, 4, 16}}, {}, kFp4Levels},
    {Type::q1_0, 41, 128, 128, {{{"d", 2}, {"qs", 16}}}, {{2, 1, 1}, {}, 1}, {}, kBitLevels}};
// clang-format on

constexpr const BlockLayout& layout_of(Type type) {
  return kBlocks[size_t(type) - size_t(kBlocks[0].type)];
}
static_assert(std::ranges::all_of(kEncodings,
                                  [](const auto& e) {
                                    return !is_block(e.type) || layout_of(e.type).type == e.type;
                                  }),
              "each block type has its row, in order");

}  // namespace ulpscope
