#include "ulpscope/compare/report/csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/metrics_text.h"

namespace ulpscope {
namespace {

std::string text_cell(std::string_view text) {
  const std::string_view first = trim(text).substr(0, 1);
  const bool is_formula = first.find_first_of("=+-@") == 0 || text.starts_with('\t');
  if (!is_formula && text.find_first_of("\",;\n") == std::string_view::npos) {
    return std::string(text);
  }
  return fmt::format("\"{}{}\"", is_formula ? "'" : "", replace_all(text, '"', "\"\""));
}

// The headings, or one result's cells.
struct Line {
  bool is_heading;
  bool is_blank = false;  // While the result lacks what the columns hold.
  std::string text = {};

  Line& only_if(bool has) {
    is_blank = !has;
    return *this;
  }
  template <class T>
  Line& operator()(std::string_view heading, const T& value) {
    if (is_heading) {
      text += heading;
    } else if (!is_blank) {
      text += std::is_arithmetic_v<T> ? fmt::to_string(value) : text_cell(fmt::to_string(value));
    }
    text += ',';
    return *this;
  }
};

// New columns go last, since programs may count them.
std::string line_of(const Run& run, const Result& r, Line line) {
  const Verdict v = r.verdict.value_or(Verdict{});
  const Distribution &ulp = v.metrics.ulp, &rel = v.metrics.relative;
  const Timing t = r.timing.value_or(Timing{});
  const DeviceRecord device = run.device(r.device);
  const KernelRecord kernel = run.kernel(r.kernel);

  line("case", r.test)("kernel", r.kernel)("device", r.device)("status", name(r.status));
  line("reason", whole_reason(r))("known", r.known);
  line.only_if(v.metrics.count != 0)("outputs", v.metrics.count);
  line("max_ulp", ulp.max)("mean_ulp", ulp.mean)("rms_ulp", ulp.rms)("p99_ulp", ulp.p99);
  line("max_rel", rel.max)("mean_rel", rel.mean)("rms_rel", rel.rms)("bound_used", v.bound_used);
  line.only_if(r.timing.has_value())("seconds", t.seconds);
  line("seconds_p10", t.low)("seconds_p90", t.high)("seconds_with_transfers", t.with_transfers);
  line("gflops", t.gflops)("gbytes", t.gbytes)("peak_share", t.peak_share);
  line.only_if(true)("platform", device.platform)("driver_version", device.driver_version);
  line("kernel_hash", kernel.hash)("options", kernel.options);
  line("seed", run.seed)("ulpscope_version", run.version);

  line.only_if(v.metrics.count != 0)("p50_ulp", ulp.p50)("p90_ulp", ulp.p90);
  line("p50_rel", rel.p50)("p90_rel", rel.p90)("p99_rel", rel.p99);
  line("p50_bits", correct_bits(rel.p50))("p99_bits", correct_bits(rel.p99));
  line("wrong", v.wrong)("exact", v.exact)("unjudged", v.unjudged)("excused", v.excused);
  line("bound", v.bound)("scaled_rms", v.scaled_rms);
  line("ulp_histogram", fmt::to_string(fmt::join(v.metrics.histogram, " ")));
  line.only_if(v.detectable != 0)("detectable", v.detectable)("detectable_bits", v.detectable_bits);
  line.only_if(v.input_bits != 0)("input_bits", v.input_bits);
  line.only_if(v.sum_bits != 0)("sum_bits", v.sum_bits);
  line.only_if(v.rule != Rule::none)("rule", name(v.rule));
  line.only_if(r.named.has_value())("data", name(r.named ? r.named->data : Data{}));
  line.only_if(r.named && !r.named->op->copies)("k", r.named ? r.named->sizes[2] : 0);
  line.only_if(true)("claim", kernel.claim)("output_hash", r.output_hash);
  line.text.pop_back();
  return line.text + "\r\n";
}

}  // namespace

std::string to_csv(const Run& run) {
  std::string text = line_of(run, {}, {.is_heading = true});
  for (const Result& result : run.results) text += line_of(run, result, {.is_heading = false});
  return text;
}

}  // namespace ulpscope
