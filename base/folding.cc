#include "ulpscope/base/folding.h"

#include <algorithm>
#include <set>

namespace ulpscope {
namespace {

constexpr size_t kPage = Folding::kPage;
constexpr size_t kLeastFoldedBytes = 16 << 20;

// An index of elements or of bytes loses a multiple of 2^32 bytes as it wraps. Below a byte, an
// index of bits or of elements loses a multiple of 2^32 bits. No device holds more than a few
// dozen.
void add_wrapped(Type type, std::set<size_t>& pages) {
  constexpr size_t kMaxWraps = 32, kMaxPages = 1 << 14;
  const size_t wrap = (size_t{1} << (bit_width(type) < 8 ? 29 : 32)) / kPage;
  for (const size_t page : std::vector(pages.begin(), pages.end())) {
    for (size_t i = 1; i <= std::min(kMaxWraps, page / wrap) && pages.size() < kMaxPages; ++i) {
      pages.insert(page - i * wrap);
    }
  }
}

size_t elements_of(const Placement& p) { return p.matrices() * p.rows * p.cols; }

// Of element number `i`, counting by rows through all the matrices.
size_t position_of(const Placement& p, size_t i) {
  return p.position(i / p.cols % p.rows, i % p.cols) + p.shift(i / p.cols / p.rows);
}

}  // namespace

size_t Folding::folded(size_t byte) const {
  return (std::ranges::lower_bound(pages, byte / kPage) - pages.begin()) * kPage + byte % kPage;
}

size_t Folding::unfolded(size_t byte) const {
  return pages.empty() ? byte : pages[byte / kPage] * kPage + byte % kPage;
}

Folding folding_of(const Contract& contract, const Variables& variables, size_t buffer) {
  const OperandSpec& spec = contract.spec(buffer);
  const Type type = spec.stored_type();
  const Placement whole = stored_outline(contract, variables, buffer);
  // Padding that is promised to be zero counts as much as the elements.
  const size_t kept = spec.zero_padding ? whole.count - whole.first : elements_of(whole);
  const size_t extent = storage_bytes(type, whole.count);
  if (spec.image || extent < kLeastFoldedBytes || kept > kMaxFoldedElements ||
      kept > whole.count / 64) {
    return {};
  }
  const Placement p = place(contract, variables, buffer);
  const size_t last = (extent - 1) / kPage;
  std::set<size_t> pages{0, last};
  size_t previous = SIZE_MAX;
  for (size_t i = 0; i <= kept; ++i) {
    const size_t element = i == kept           ? p.first
                           : spec.zero_padding ? p.first + i
                                               : position_of(p, i);
    const size_t page = element * bit_width(type) / 8 / kPage;
    if (page == previous) continue;
    pages.insert({page - size_t{page != 0}, page, std::min(page + 1, last)});
    previous = page;
  }
  add_wrapped(type, pages);
  return {extent, {pages.begin(), pages.end()}};
}

Placement fold(const Placement& placement, Type type, const Folding& folding) {
  const size_t bits = bit_width(type);
  const auto moved = [&](size_t element) {
    return (folding.folded(element * bits / 8) * 8 + element * bits % 8) / bits;
  };
  Placement p{.rows = placement.matrices() * placement.rows,
              .cols = placement.cols,
              .count = moved(placement.count - 1) + 1,
              .first = moved(placement.first)};
  for (size_t i = 0; i < p.rows * p.cols; ++i) {
    p.positions.push_back(moved(position_of(placement, i)));
  }
  return p;
}

}  // namespace ulpscope
