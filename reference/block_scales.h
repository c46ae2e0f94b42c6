// The scales of one block, for the loops that read and make blocks.
#pragma once

#include <cmath>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {

// A block's fields, found once by their names.
struct BlockScales {
  constexpr explicit BlockScales(const BlockLayout& own)
      : layout(own), bytes(own.bytes()), d(own.at("d")), m(std::min(own.at("m"), own.at("dmin"))) {}

  [[nodiscard]] constexpr bool has_minimum() const { return m != bytes; }

  // The scale and the minimum that the block stores. `decode_half` takes their bits.
  template <class Decode>
  [[nodiscard]] Scales of_block(const uint8_t* block, const Decode& decode_half) const {
    return {
        d == bytes ? power_of_two(block[0] - 128) : decode_half(load_word<uint16_t>(block + d, 0)),
        double(layout.codes.zero),
        has_minimum() ? decode_half(load_word<uint16_t>(block + m, 0)) : 0};
  }

  [[nodiscard]] Scales of_group(const uint8_t* block, Scales whole, size_t group) const {
    const Codes& codes = layout.subscales;
    if (codes.bits() == 0) return whole;
    whole.scale *= codes.level(codes.load(block, group)) - codes.zero;
    if (has_minimum()) whole.minimum *= -int(codes.load(block, layout.groups() + group));
    return whole;
  }

  const BlockLayout& layout;
  size_t bytes, d, m;  // A field that is not there starts at the end.
};

inline constexpr auto kBlockScales = []<size_t... kRow>(std::index_sequence<kRow...>) {
  return std::array{BlockScales(kBlocks[kRow])...};
}
(std::make_index_sequence<std::size(kBlocks)>());

constexpr const BlockScales& block_scales(Type type) {
  return kBlockScales[&layout_of(type) - kBlocks];
}

}  // namespace ulpscope
