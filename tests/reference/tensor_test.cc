// Everything that only moves elements: tensors, copies, runs, expand and threads.
#include <numeric>
#include <thread>

#include "ulpscope/reference/adapt.h"
#include "ulpscope/reference/expand.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/product.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

using testing::ElementsAre;

Tensor random_tensor(Type type, const Shape& shape, Random& random) {
  Tensor tensor = make_tensor(type, shape);
  for (size_t i = 0, count = tensor.count(); i < count; ++i) {
    store_bits(tensor.data(), type, i, random());
  }
  return tensor;
}

Tensor clone(const Tensor& tensor) {
  Tensor copy = make_tensor(tensor.type, tensor.shape);
  std::ranges::copy(tensor.bytes(), copy.data());
  return copy;
}

TEST(Tensor, PacksLowestBitsFirstAndClearsSpareOnes) {
  const Matrix packed = matrix_of(Type::u4, 1, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(packed.owner.bytes().size(), 5U);
  EXPECT_EQ(load_bits(packed.data, Type::i32, 0), 0x87654321);
  EXPECT_EQ(load_bits(packed.data, Type::i32, 1), 9U);
}

TEST(Tensor, ViewsAnyRankAsAMatrix) {
  using testing::_;
  EXPECT_THAT(make_tensor(Type::f32, {2, 3, 4}).matrix(), testing::FieldsAre(_, _, 6, 4, 4, 1, _));
  EXPECT_THAT(make_tensor(Type::f32, {}).matrix(), testing::FieldsAre(_, _, 1, 1, _, _, _));
  EXPECT_THAT(Tensor().matrix(), testing::FieldsAre(nullptr, _, 0, 0, _, _, _));
}

TEST(Tensor, RefusesWhatCannotFit) {
  EXPECT_THAT([] { make_tensor(Type::f64, {1 << 24, 1 << 24}); }, Refuses("need 2097152.0 GiB"));
  EXPECT_THAT([] { make_tensor(Type::u1, {1ULL << 32, 1ULL << 32}); }, Refuses("too large"));
}

TEST(Tensor, CopiesBetweenAnyLayoutsAndLeavesGapsAlone) {
  Random random(1);
  const ThreadPool pool = make_thread_pool(3);
  for (int trial = 0; trial < 1000; ++trial) {
    const Type type = kOperandTypes[trial % 10];
    const size_t most = trial < 20 ? 1100 : 40, rows = random() % most, cols = random() % most;
    const auto matrix = [&] {
      return random_matrix(type, rows, cols, static_cast<Layout>(random() % 5), Data::special,
                           random);
    };
    const Matrix from = matrix(), like = matrix();
    const size_t first = random() % 9;
    const Tensor got = random_tensor(type, {first + like.owner.count()}, random),
                 wanted = clone(got);
    for (size_t i = 0; i < rows * cols; ++i) {
      store_bits(wanted.data(), type, first + like.index(i / cols, i % cols),
                 load_bits(from.data, type, from.index(i / cols, i % cols)));
    }
    copy_matrix(from, got.data(), first, like.row_stride, like.col_stride, pool.get());
    ASSERT_TRUE(same_bits(got, wanted)) << trial;
  }
}

TEST(Format, WidensAndNarrowsRunsOfAnyStartAndLength) {
  Random random(2);
  for_each_target([&] {
    for (const Type type : kOperandTypes) {
      for (size_t count = 0; count < 50; ++count) {
        const size_t first = random() % 40;
        const Matrix row = random_matrix(type, 1, first + count, Layout::rows, Data::wide, random);
        const std::vector<double> all = values_in(row);
        std::vector<double> run(count);
        widen(row.data, type, first, run);
        ASSERT_EQ(run, std::vector(all.begin() + first, all.end())) << name(type);
        if (is_integer(type)) continue;
        const Tensor copy = clone(row.owner);
        for (size_t i = 0; i < count; ++i) store_bits(copy.data(), type, first + i, 0);
        narrow(std::vector<float>(run.begin(), run.end()), type, copy.data(), first);
        ASSERT_TRUE(same_bits(copy, row.owner)) << name(type);
      }
    }
  });
}

Tensor plain_expand(const Tensor& input, const Times& times, ExpandMode mode) {
  Shape shape = input.shape;
  for (size_t axis = 0; axis < 4; ++axis) shape[axis] *= times[axis];
  Tensor output = make_tensor(input.type, shape);
  for (size_t i = 0, count = output.count(); i < count; ++i) {
    size_t source = 0, step = 1;
    for (size_t axis = 4, rest = i; axis-- > 0; rest /= shape[axis], step *= input.shape[axis]) {
      const size_t at = rest % shape[axis];
      source += step * (mode == ExpandMode::tile ? at % input.shape[axis] : at / times[axis]);
    }
    store_bits(output.data(), input.type, i, load_bits(input.data(), input.type, source));
  }
  return output;
}

void expect_plain_expand(const Tensor& input, const Times& times, pthreadpool_t pool) {
  for (const ExpandMode mode : {ExpandMode::tile, ExpandMode::repeat}) {
    EXPECT_TRUE(same_bits(expand(input, times, mode, pool), plain_expand(input, times, mode)))
        << (mode == ExpandMode::tile ? "tile" : "repeat")
        << testing::PrintToString(std::pair(input.shape, times));
  }
}

TEST(Expand, TilesOrRepeats) {
  Tensor input = matrix_of(Type::f16, 1, {1, 2}).owner;
  input.shape = {1, 1, 1, 2};
  const auto doubled = [&](ExpandMode mode) {
    return values_in(expand(input, {1, 1, 1, 2}, mode, nullptr).matrix());
  };
  EXPECT_THAT(doubled(ExpandMode::tile), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(doubled(ExpandMode::repeat), ElementsAre(1, 1, 2, 2));
}

TEST(Expand, MatchesThePlainLoopForEveryType) {
  Random random(3);
  const auto size = [&](size_t most) { return random() % 2 ? 1 : 1 + random() % most; };
  for (int trial = 0; trial < 1000; ++trial) {
    const Shape shape = {size(3), size(5), size(5), random() % 2 ? size(40) : random() % 20};
    const Tensor input = random_tensor(kOperandTypes[trial % 10], shape, random);
    expect_plain_expand(input, {size(3), size(3), size(5), size(9)}, nullptr);
  }
}

TEST(Expand, MatchesThePlainLoopOnThreads) {
  Random random(4);
  const ThreadPool pool = make_thread_pool(7);
  const std::pair<Shape, Times> cases[] = {{{2, 3, 101, 97}, {2, 3, 2, 2}},
                                           {{1, 1, 1, 300001}, {3, 1, 1, 1}},
                                           {{1, 1, 1, 3}, {1, 1, 1, 400001}},
                                           {{700, 1, 1, 5}, {1, 1, 301, 1}}};
  for (const auto& [shape, times] : cases) {
    expect_plain_expand(random_tensor(Type::f32, shape, random), times, pool.get());
  }
}

TEST(Expand, NamesWhatIsWrong) {
  const auto attempt = [](const Shape& shape, const Times& times) {
    return [=] { expand(make_tensor(Type::f32, shape), times, ExpandMode::tile, nullptr); };
  };
  EXPECT_THAT(attempt({2, 2}, {1, 1, 1, 1}), Refuses("4 axes"));
  EXPECT_THAT(attempt({1, 1, 1, 2}, {1, 0, 1, 1}), Refuses("at least 1"));
  EXPECT_THAT(attempt({1, 1, 1, 2}, {1, 1, 1, 1ULL << 63}), Refuses("too large"));
  EXPECT_THAT(attempt({1, 1, 1, 2}, {1, 1, 1 << 24, 1 << 24}), Refuses("not enough memory"));
}

TEST(Parallel, CutsTheSamePiecesWhateverThePool) {
  const ThreadPool pool = make_thread_pool(3);
  for (pthreadpool_t threads : {pool.get(), pthreadpool_t{}}) {
    std::array<size_t, 3> ends = {};
    parallel_for(threads, 25, 10, [&](size_t begin, size_t end) { ends.at(begin / 10) += end; });
    parallel_for(threads, 0, 10, [&](size_t, size_t) { ++ends[0]; });
    EXPECT_THAT(ends, ElementsAre(10, 20, 25));
  }
}

TEST(Parallel, GivesEachJobItsTurnsInOrder) {
  const ThreadPool pool = make_thread_pool(3);
  std::vector<size_t> in_order(200);
  std::iota(in_order.begin(), in_order.end(), 0);
  for (const size_t jobs : {1, 2, 3, 10}) {
    std::vector<std::vector<size_t>> turns(jobs);
    parallel_turns(pool.get(), jobs, in_order.size(), [&](size_t job, size_t turn) {
      std::this_thread::yield();
      turns[job].push_back(turn);
    });
    EXPECT_THAT(turns, testing::Each(in_order));
  }
}

TEST(Adapt, TakesExactlyTheBytesOfPackedElements) {
  const std::vector<uint8_t> nine = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const Tensor square = to_tensor(nine, {3, 3}, Type::u8);
  EXPECT_EQ(multiply({square.matrix(), square.matrix()}, nullptr).as<int32_t>()[8], 150);
  EXPECT_EQ(to_tensor(nine, {17}, Type::u4).bytes().size(), 9U);
  EXPECT_THROW(to_tensor(nine, {2, 4}, Type::u8), Error);
}

TEST(Threads, APoolOutlivesItsHandle) {
  pthreadpool_t pool = make_thread_pool(3).get();
  EXPECT_EQ(pool, make_thread_pool(3).get());
  EXPECT_EQ(thread_count(pool), 3U);
}

}  // namespace
}  // namespace ulpscope
