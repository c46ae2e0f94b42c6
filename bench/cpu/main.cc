// Times the reference beside its peers and the machine's limits, and prints the ratios.
// Takes Google Benchmark's flags, and --avx2 to keep the reference and the limits off AVX-512.
#include <fmt/format.h>
#include <malloc.h>

#include <cstring>

#include "ulpscope/bench/cpu/limits.h"
#include "ulpscope/bench/cpu/peers.h"
#include "ulpscope/bench/cpu/tables.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// The cost of a page fault varies tenfold in virtual machines, and would fall mostly on the peers,
// whose wide copies are large. So every contender allocates from a heap that is already mapped.
void prepare_heap(pthreadpool_t pool) {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
  const Tensor heap = make_tensor(Type::u8, {16 * kElements});
  parallel_for(pool, heap.count(), 16 * kPiece,
               [&](size_t begin, size_t end) { std::memset(heap.data() + begin, 1, end - begin); });
}

void run() {
  const ThreadPool threads = make_thread_pool();
  pthreadpool_t pool = threads.get();
  fmt::print("{} threads, Highway target {}\n", thread_count(pool), instruction_set());
#ifdef ULPSCOPE_HAVE_OPENBLAS
  fmt::print("{}\n", start_openblas(pool));
#endif
  prepare_heap(pool);
  const Arrays data = make_arrays(pool);
  const Table tables[] = {add_float_products(data, pool), add_integer_products(data, pool),
                          add_expands(data, pool), add_small_calls(data, pool)};

  Timings timings;
  benchmark::RunSpecifiedBenchmarks(&timings);
  for (const Table& print : tables) print(timings);
}

}  // namespace
}  // namespace ulpscope

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc == 2 && std::string_view(argv[1]) == "--avx2") {
    ulpscope::disable_avx512();
  } else if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  ulpscope::run();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
