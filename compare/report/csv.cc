#include "ulpscope/compare/report/csv.h"

#include <fmt/format.h>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

std::string cell(std::string_view text) {
  const std::string_view first = trim(text).substr(0, 1);
  const bool is_formula = first.find_first_of("=+-@") == 0 || text.starts_with('\t');
  if (!is_formula && text.find_first_of("\",;\n") == std::string_view::npos) {
    return std::string(text);
  }
  return fmt::format("\"{}{}\"", is_formula ? "'" : "", replace_all(text, '"', "\"\""));
}

}  // namespace

std::string to_csv(const Run& run) {
  std::string text =
      "case,kernel,device,status,reason,known,outputs,max_ulp,mean_ulp,rms_ulp,p99_ulp,max_rel,"
      "mean_rel,rms_rel,bound_used,seconds,seconds_p10,seconds_p90,seconds_with_transfers,gflops,"
      "gbytes,peak_share,platform,driver_version,kernel_hash,options,seed,ulpscope_version\r\n";
  const auto out = std::back_inserter(text);
  for (const Result& r : run.results) {
    fmt::format_to(out, "{},{},{},{},{},{},", cell(r.test), cell(r.kernel), cell(r.device),
                   name(r.status), cell(whole_reason(r)), r.known);
    if (r.verdict && r.verdict->metrics.count != 0) {
      const Metrics& m = r.verdict->metrics;
      fmt::format_to(out, "{},{},{},{},{},{},{},{},{},", m.count, m.ulp.max, m.ulp.mean, m.ulp.rms,
                     m.ulp.p99, m.relative.max, m.relative.mean, m.relative.rms,
                     r.verdict->bound_used);
    } else {
      text.append(9, ',');
    }
    if (const auto& t = r.timing) {
      fmt::format_to(out, "{},{},{},{},{},{},{},", t->seconds, t->low, t->high, t->with_transfers,
                     t->gflops, t->gbytes, t->peak_share);
    } else {
      text.append(7, ',');
    }
    const DeviceRecord device = run.device(r.device);
    const KernelRecord kernel = run.kernel(r.kernel);
    fmt::format_to(out, "{},{},{},{},{},{}\r\n", cell(device.platform), cell(device.driver_version),
                   cell(kernel.hash), cell(kernel.options), run.seed, cell(run.version));
  }
  return text;
}

}  // namespace ulpscope
