#include "ulpscope/compare/verdict/verdict_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/compare/verdict/metrics_text.h"

namespace ulpscope {
namespace {

std::string lead_lines(const Metrics& metrics) {
  const auto line = [](std::string_view label, const Lead& lead) {
    return fmt::format("  {:<9} median {}, 99% {}", label, lead.typical, lead.rare);
  };
  const auto [ulp, relative, bits] = leads(metrics.ulp, metrics.relative);
  return fmt::format("{}\n{}\n{} are correct\n", line("ULP", ulp), line("relative", relative),
                     line("bits", bits));
}

std::string tail_lines(const Metrics& metrics) {
  const auto rest = [](const Distribution& d) {
    return fmt::format("90% {}, mean {}, RMS {}, max {}", error_text(d.p90), short_number(d.mean),
                       short_number(d.rms), short_number(d.max));
  };
  return fmt::format(
      "  tail      outputs near zero can make these huge, so they never decide\n"
      "{0:12}ULP: {1}\n{0:12}relative: {2}\n",
      "", rest(metrics.ulp), rest(metrics.relative));
}

std::string spelt(const std::string& options, Spelling spelling) {
  return spelling != nullptr ? spelling(options) : options;
}

std::string headline(const Verdict& verdict, Spelling spelling) {
  if (!verdict.remedy.empty()) {
    Verdict bare = verdict;
    bare.remedy.clear();
    return wrapped("FAIL: ",
                   "not as claimed, but it passes with " + spelt(verdict.remedy, spelling)) +
           wrapped("  reason    ", explanation(bare));
  }
  if (!verdict.passed()) {
    return wrapped(verdict.failed() ? "FAIL: " : "INCONCLUSIVE: ", explanation(verdict));
  }
  const uint64_t count = verdict.metrics.count;
  return wrapped("PASS: ",
                 verdict.excused == 0
                     ? fmt::format("all {} outputs are as the claimed arithmetic allows", count)
                     : fmt::format("{} of {} outputs are as the claimed arithmetic allows, and {} "
                                   "are excused by overflow or infinities",
                                   count - verdict.excused, count, verdict.excused));
}

}  // namespace

std::string explanation(const Verdict& verdict) {
  std::string text = verdict.reason;
  for (const std::string* part : {&verdict.where, &verdict.cause}) {
    if (!part->empty()) text += "; " + *part;
  }
  return verdict.remedy.empty() ? text : text + "; it passes with " + verdict.remedy;
}

std::vector<std::string> element_lines(const Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.worst.size());
  for (const Element& e : verdict.worst) {
    const int digits = (e.got_bits | e.expected_bits) > 0xFFFF ? 8 : 4;
    lines.push_back(fmt::format("[{}] got {:.10g} (0x{:0{}x}), expected {:.10g} (0x{:0{}x})",
                                fmt::join(e.index, ", "), e.got, e.got_bits, digits, e.expected,
                                e.expected_bits, digits));
  }
  return lines;
}

std::string verdict_text(const Verdict& verdict, Spelling spelling) {
  const StandardFloats standard;
  std::string text = headline(verdict, spelling);
  if (verdict.claim) {
    const std::string options = spelt(as_options(*verdict.claim), spelling);
    text += wrapped("  claim     ",
                    describe(*verdict.claim) + (options.empty() ? "" : " (" + options + ')'));
  }
  text += lead_lines(verdict.metrics);
  if (verdict.exact == verdict.metrics.count) {
    text += "  bound     none: every output had to be exact\n";
  } else {
    text += fmt::format("  bound     {}% used; it is {} of S, the sum of the terms' magnitudes\n",
                        short_number(100 * verdict.bound_used), short_number(verdict.bound));
  }
  if (verdict.unjudged != 0) {
    text += fmt::format("{:12}it reaches S, and so says nothing, for {} outputs\n", "",
                        verdict.unjudged);
  }
  if (verdict.detectable != 0 && verdict.exact != verdict.metrics.count) {
    text += wrapped("  accuracy  ",
                    fmt::format("the RMS error is {} of S{}", short_number(verdict.scaled_rms),
                                verdict.sum_bits == 0
                                    ? ""
                                    : fmt::format("; it behaves like about {:.0f} bits in an "
                                                  "in-order sum, or {:.0f} bits in the inputs",
                                                  verdict.sum_bits, verdict.input_bits)));
    // The figure is rounded up, so that it stays true.
    text +=
        wrapped("  detects   ", fmt::format("a further error of {} of S in every output would have "
                                            "failed; that is as from inputs of {:.0f} bits",
                                            short_number(1.005 * verdict.detectable),
                                            std::floor(verdict.detectable_bits)));
  }
  if (verdict.metrics.ulp.max != 0) text += tail_lines(verdict.metrics);
  std::string_view label = "worst";
  for (const std::string& line : element_lines(verdict)) {
    text += fmt::format("  {:<9} {}\n", std::exchange(label, ""), line);
  }
  return text;
}

}  // namespace ulpscope
