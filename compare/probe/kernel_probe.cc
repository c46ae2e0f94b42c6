#include "ulpscope/compare/probe/kernel_probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/probe/laboratory.h"

namespace ulpscope {
namespace {

// A huge term at `anchor` and its negative at t swallow every small term that joins either before
// they meet. So what is missing from the sum counts the terms in the smallest partial sum that
// holds both. Element t of the result is that count, or 0 if the sum is no such count.
std::vector<size_t> joint_sizes(Laboratory& lab, size_t anchor) {
  const size_t k = lab.k();
  std::vector<Experiment> experiments;
  for (size_t t = 0; t < k; ++t) {
    experiments.push_back({{lab.term(anchor, 1, lab.top()), lab.term(t, -1, lab.top())},
                           lab.term(0, 1, lab.least())});
  }
  std::vector<size_t> sizes;
  for (const double sum : lab.run(experiments)) {
    const double size = double(k) - std::ldexp(sum, -lab.least());
    sizes.push_back(size >= 2 && size <= double(k) && size == std::floor(size) ? size_t(size) : 0);
  }
  sizes[anchor] = 1;
  if (anchor != 0) std::ranges::reverse(sizes);
  return sizes;
}

size_t nearest_term(const std::vector<size_t>& sizes) {
  return std::min_element(sizes.begin() + 1, sizes.end()) - sizes.begin();
}

// `sizes` counts from the end where summing starts.
std::string describe_order(const std::vector<size_t>& sizes) {
  const size_t k = sizes.size(), step = nearest_term(sizes);
  if (sizes[step] == 0) return "not one fixed tree of sums";
  if (sizes[step] == k) return "all terms at once, or with no rounding that could be seen";
  if (sizes[step] > 2) {
    return fmt::format("groups of {} at once, as matrix hardware does", sizes[step]);
  }
  size_t run = 2;  // How many terms the first partial sum takes, one after another.
  while (run * step < k && sizes[run * step] == run + 1) ++run;
  if (step > 1) {
    return run * step >= k ? fmt::format("{} lanes", step)
                           : fmt::format("{} lanes, in blocks of {}", step, run * step);
  }
  if (run == k) return "in order";
  // How many terms are summed as a balanced tree. Two blocks in a row make one too.
  size_t paired = 1;
  while (paired < k && sizes[paired] == std::min(k, std::bit_ceil(paired + 1))) ++paired;
  if (paired == k) return "pairwise";
  if (paired > 4) return fmt::format("blocks of {}, each summed pairwise", paired / 2);
  // Work-items that each take a few neighbours, and then the same few a stride later.
  const size_t resumes =
      std::find(sizes.begin() + ptrdiff_t(run), sizes.end(), run + 1) - sizes.begin();
  return resumes < k
             ? fmt::format("{} lanes, each taking {} neighbours at a time", resumes / run, run)
             : fmt::format("blocks of {}", run);
}

// How many of the experiments, from the first, give `wanted(i)`.
template <class Wanted>
int leading_matches(const std::vector<double>& sums, Wanted wanted) {
  int count = 0;
  while (count < std::ssize(sums) && sums[count] == wanted(count)) ++count;
  return count;
}

// (1 + 2^-j) - 1, in both orders and in terms that meet early, for every bit that the operand
// stores.
int input_bits(Laboratory& lab, size_t side, int stored, size_t first, size_t second) {
  int best = 0;
  for (const bool swapped : {false, true}) {
    std::vector<Experiment> experiments;
    for (int j = 1; j < stored; ++j) {
      Term probe{swapped ? second : first, 1 + std::ldexp(1.0, -j), 1024};
      if (side == 1) std::swap(probe.a, probe.b);
      experiments.push_back({{probe, {swapped ? first : second, -32, 32}}});
    }
    best = std::max(
        best, leading_matches(lab.run(experiments), [](int i) { return std::ldexp(512.0, -i); }));
  }
  return best + 1;
}

void investigate(Laboratory& lab, const Contract& contract,
                 const std::function<void(Finding)>& report) {
  const size_t k = lab.k();
  std::vector<size_t> sizes = joint_sizes(lab, 0);
  const std::vector<size_t> from_end = joint_sizes(lab, k - 1);
  const bool reversed = from_end[nearest_term(from_end)] != 0 &&
                        from_end[nearest_term(from_end)] < sizes[nearest_term(sizes)];
  if (reversed) sizes = from_end;
  // Two terms that meet first, and one that joins them last.
  const auto position = [&](size_t distance) { return reversed ? k - 1 - distance : distance; };
  const size_t near = nearest_term(sizes);
  size_t far = std::max_element(sizes.rbegin(), sizes.rend() - 1).base() - 1 - sizes.begin();
  if (far == near) far = near == k - 1 ? 1 : k - 1;
  const size_t first = position(0), second = position(near), last = position(far);

  for (const size_t side : {0, 1}) {
    const Type type = contract.operands[side].type;
    const int bits = input_bits(lab, side, format_of(type).precision, first, second);
    const int claimed = kept_format(type, contract.claim).precision;
    report({"", "", fmt::format("bits kept of {}", contract.op->operands[side]),
            fmt::to_string(bits), fmt::format("claimed: {}", claimed), bits < claimed});
  }

  // (big + small) - big
  const auto sandwich = [&](double sign, double factor, int exponent) {
    return Experiment{{lab.term(first, sign, lab.top()), lab.term(second, sign * factor, exponent),
                       lab.term(last, -sign, lab.top())}};
  };
  const int visible = std::ilogb(format_of(contract.operands.back().type).max);
  const int start = std::max(1, lab.top() - visible), reach = std::min(lab.top() - lab.least(), 64);
  std::vector<Experiment> experiments;
  for (int j = start; j <= reach; ++j) experiments.push_back(sandwich(1, 1, lab.top() - j));
  const int bits = start + leading_matches(lab.run(experiments), [&](int i) {
                     return std::ldexp(1.0, lab.top() - start - i);
                   });
  const int claimed = accumulator_format(contract.claim).precision;
  report({"", "", "accumulator bits",
          fmt::format("{}{}",
                      bits > reach    ? "at least "
                      : bits == start ? "at most "
                                      : "",
                      bits),
          fmt::format("claimed: {}", claimed), bits < claimed});

  if (const int step = lab.top() - bits + 1; bits > start && step - 1 > lab.least()) {
    // Three quarters of a step up, the same down, and a tie.
    const std::vector<double> sums = lab.run(
        {sandwich(1, 1.5, step - 1), sandwich(-1, 1.5, step - 1), sandwich(1, 1, step - 1)});
    const bool up = sums[0] != 0, down = sums[1] != 0;
    report({"", "", "rounding",
            up && down ? (sums[2] == 0 ? "to nearest even" : "to nearest, ties away from zero")
            : up       ? "toward positive infinity"
            : down     ? "toward negative infinity"
                       : "toward zero",
            fmt::format("claimed: {}", name(contract.claim.rounding)),
            !(up && down) && contract.claim.rounding == Rounding::nearest});
  }
  report({"", "", "summation order",
          describe_order(sizes) + (reversed ? ", from the last term" : "")});
}

}  // namespace

std::optional<Result> probe_kernel(Subject& subject, const Sizes& sizes, pthreadpool_t pool,
                                   std::vector<Finding>& findings) {
  const Contract& contract = subject.contract();
  const Case wanted{contract.op, sizes, Data::addend};
  const Case test = nearest_admitted(contract, wanted).value_or(wanted);
  if (test.sizes[2] < 3) {
    return result_for(test, subject.name, subject.device, Status::skip,
                      "a probe needs three terms or more");
  }
  const std::string label =
      fmt::format("{} at {}x{}x{}", subject.name, test.sizes[0], test.sizes[1], test.sizes[2]);
  try {
    Laboratory lab(subject, test, pool);
    investigate(lab, contract, [&](Finding finding) {
      finding.device = subject.device;
      finding.subject = label;
      findings.push_back(std::move(finding));
    });
  } catch (const CannotRun& refusal) {
    return refusal.result;
  }
  return std::nullopt;
}

}  // namespace ulpscope
