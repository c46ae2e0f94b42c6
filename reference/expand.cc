#include "ulpscope/reference/expand.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// The output is built in pieces that are small enough for their stages to stay in the cache.
constexpr size_t kPieceBytes = 16 << 10;
constexpr size_t kPiecesPerTask = 32;

// Either mode splits each axis of the output in two: one that steps through the input, and one that
// stays in place. They differ in which is the outer. Steps are in elements.
struct Axis {
  size_t size, input_step, output_step;
};

// Outermost first, with neighbours merged where they act as one.
std::vector<Axis> axes_of(const Shape& shape, const Times& times, ExpandMode mode) {
  std::vector<Axis> axes;
  size_t input_step = 1, output_step = 1;
  const auto add = [&](size_t size, bool moves) {
    if (size == 1) return;
    if (!axes.empty() && (axes.back().input_step != 0) == moves) {
      axes.back().size *= size;
    } else {
      axes.push_back({size, moves ? input_step : 0, output_step});
    }
    output_step *= size;
    if (moves) input_step *= size;
  };
  for (size_t i = shape.size(); i-- > 0;) {
    if (mode == ExpandMode::repeat) add(times[i], false);
    add(shape[i], true);
    if (mode == ExpandMode::tile) add(times[i], false);
  }
  if (axes.empty()) axes.push_back({1, 1, 1});
  std::ranges::reverse(axes);
  return axes;
}

// A constant count lets the compiler vectorise.
template <class W, class Count>
void repeat_each(const W* __restrict from, size_t size, Count times, W* __restrict to) {
  for (size_t i = 0; i < size; ++i) {
    for (size_t copy = 0; copy < times; ++copy) to[i * times + copy] = from[i];
  }
}

// For runs of kMove to 2 * kMove bytes. Two moves that may overlap cost far less than a call.
template <size_t kMove>
void repeat_short(const void* from, size_t runs, size_t bytes, size_t times, void* to) {
  using Move = std::array<std::byte, kMove>;
  const auto* in = static_cast<const std::byte*>(from);
  auto* out = static_cast<std::byte*>(to);
  for (size_t i = 0; i < runs; ++i, in += bytes) {
    const auto head = load_word<Move>(in, 0), tail = load_word<Move>(in + bytes - kMove, 0);
    for (size_t copy = 0; copy < times; ++copy, out += bytes) {
      store_word(out, 0, head);
      store_word(out + bytes - kMove, 0, tail);
    }
  }
}

// Writes each run of `length` elements so many times.
template <class W>
void repeat_runs(const W* from, size_t runs, size_t length, size_t times, W* to) {
  if (length == 1) {
    if (times == 2) return repeat_each(from, runs, std::integral_constant<size_t, 2>(), to);
    if (times == 3) return repeat_each(from, runs, std::integral_constant<size_t, 3>(), to);
    if (times == 4) return repeat_each(from, runs, std::integral_constant<size_t, 4>(), to);
    return repeat_each(from, runs, times, to);
  }
  constexpr std::array kShort = {repeat_short<2>,  repeat_short<4>,  repeat_short<8>,
                                 repeat_short<16>, repeat_short<32>, repeat_short<64>};
  const size_t bytes = length * sizeof(W), kind = std::bit_width((bytes - 1) / 4);
  if (kind < kShort.size()) return kShort[kind](from, runs, bytes, times, to);
  for (size_t i = 0; i < runs; ++i, from += length) {
    for (size_t copy = 0; copy < times; ++copy) to = std::copy_n(from, length, to);
  }
}

// Writes the first `size` steps of the outermost axis. Each axis that stays in place is one stage,
// innermost first; all but the last go to a buffer.
template <class W>
void fill(std::span<const Axis> axes, size_t size, const W* from, W* to) {
  if (axes.size() == 1 && axes[0].input_step != 0) return void(std::copy_n(from, size, to));
  const auto size_of = [&](size_t i) { return i == 0 ? size : axes[i].size; };
  W buffers[2][kPieceBytes / sizeof(W)];
  for (size_t i = axes.size(); i-- > 0;) {
    if (axes[i].input_step != 0) continue;
    // The two kinds of axis alternate.
    size_t runs = 1;
    for (size_t outer = 1 - i % 2; outer < i; outer += 2) runs *= size_of(outer);
    W* const stage = i < 2 ? to : buffers[i / 2 % 2];
    repeat_runs(from, runs, axes[i].output_step, size_of(i), stage);
    from = stage;
  }
}

// A piece is a run along the first axis whose steps fit one.
template <class W>
void fill_in_pieces(std::span<const Axis> axes, std::span<const W> from, std::span<W> to,
                    pthreadpool_t pool) {
  constexpr size_t kPiece = kPieceBytes / sizeof(W);
  size_t split = 0;
  while (axes[split].output_step > kPiece) ++split;
  const Axis& axis = axes[split];
  const size_t steps = kPiece / axis.output_step;
  const auto fill_steps = [&](size_t begin, size_t end) {
    for (size_t size = 0; begin < end; begin += size) {
      size = std::min({steps, end - begin, axis.size - begin % axis.size});
      const size_t target = begin * axis.output_step;
      size_t source = 0;
      for (const Axis& outer : axes) {
        source += target / outer.output_step % outer.size * outer.input_step;
      }
      fill(axes.subspan(split), size, &from[source], &to[target]);
    }
  };
  parallel_for(pool, to.size() / axis.output_step, kPiecesPerTask * steps, fill_steps);
}

}  // namespace

Tensor expand(const Tensor& input, const Times& times, ExpandMode mode, pthreadpool_t pool) {
  if (input.shape.size() != times.size()) {
    throw Error(
        fmt::format("expand needs an input with 4 axes (n, c, h, w), not {}", input.shape.size()));
  }
  Shape shape = input.shape;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (times[i] == 0) throw Error("expand needs factors of at least 1, not 0");
    if (__builtin_mul_overflow(shape[i], times[i], &shape[i])) {
      throw Error(fmt::format("a factor of {} is too large for any memory", times[i]));
    }
  }
  if (bit_width(input.type) < 8) {
    return repack(expand(repack(input, Type::u8), times, mode, pool), input.type);
  }
  Tensor output = make_tensor(input.type, shape);
  if (output.count() == 0) return output;
  with_word(input.type, [&]<class W>(W) {
    fill_in_pieces<W>(axes_of(input.shape, times, mode), input.as<W>(), output.as<W>(), pool);
  });
  return output;
}

}  // namespace ulpscope
