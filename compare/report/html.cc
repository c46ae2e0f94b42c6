#include "ulpscope/compare/report/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "ulpscope/base/embedded.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/report/failure_group.h"
#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/report/speed.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/verdict/verdict_text.h"

namespace ulpscope {

const EmbeddedFiles& page_files();

namespace {

using Json = nlohmann::json;

// Charts and counts cover every result. Tables list about this many in all, failures first.
constexpr size_t kListedResults = 20'000;

// Histogram, error against k, and error by kind of data. An infinite number becomes null.
void add_charts(const Row& row, Json& json) {
  struct Point {
    double k = 0, error = 0, bound = 0;
  };
  std::vector<uint64_t> histogram;
  std::map<std::string_view, std::map<long, Point>> by_k;  // The worst of each half octave.
  std::map<Data, std::pair<Tally, double>> by_data;
  for (const Result* result : row.results) {
    const std::optional<Case>& test = result->named;
    if (!result->verdict || !test) continue;
    const Verdict& verdict = *result->verdict;
    histogram.resize(std::max(histogram.size(), verdict.metrics.histogram.size()));
    std::ranges::transform(verdict.metrics.histogram, histogram, histogram.begin(), std::plus());
    auto& [tally, error] = by_data[test->data];
    tally.add(*result);
    error = std::max(error, verdict.scaled_rms);

    const Data data = test->data;
    const bool is_mixed = data == Data::normal || data == Data::uniform || data == Data::cancelling;
    if (verdict.scaled_rms == 0 || (!is_mixed && data != Data::positive && data != Data::given)) {
      continue;
    }
    const auto k = double(test->sizes[2]);
    Point& point = by_k[is_mixed              ? "mixed signs"
                        : data == Data::given ? "given data"
                                              : "one sign"][std::lround(2 * std::log2(k))];
    if (verdict.scaled_rms > point.error) point = {k, verdict.scaled_rms, verdict.bound};
  }
  json["histogram"] = histogram;
  json["byK"] = Json::object();
  for (const auto& [series, points] : by_k) {
    for (const auto& [bucket, p] : points) {
      json["byK"][std::string(series)].push_back({p.k, p.error, p.bound});
    }
  }
  json["byData"] = Json::array();
  for (const auto& [data, entry] : by_data) {
    json["byData"].push_back(
        {{"name", name(data)}, {"failed", entry.first.failures()}, {"error", entry.second}});
  }
}

Json group_json(const FailureGroup& group) {
  const Result& example = *group.example;
  const Verdict verdict = example.verdict.value_or(Verdict{});
  return {{"kind", group.kind},
          {"count", group.members.size()},
          {"patterns", group.patterns},
          {"case", example.test},
          {"reason", example.reason},
          {"elements", verdict.wrong != 0 ? element_lines(verdict) : std::vector<std::string>()},
          {"map", verdict.map},
          {"smallest", example.smallest},
          {"evidence", example.evidence},
          {"command", example.command}};
}

Json row_json(const Row& row, size_t listed) {
  const Tally& tally = row.tally;
  Json json = {{"kernel", row.kernel},         {"device", row.device},
               {"verdict", tally.verdict()},   {"counts", tally.counts},
               {"measured", tally.measured},   {"maxUlp", tally.max_ulp},
               {"maxRel", tally.max_relative}, {"boundUsed", tally.bound_used},
               {"groups", Json::array()},      {"results", Json::array()}};
  add_charts(row, json);
  for (const FailureGroup& group : group_failures(row)) json["groups"].push_back(group_json(group));
  std::vector<const Result*> results = row.results;
  std::ranges::stable_sort(results, {}, [](const Result* r) {
    return is_failure(r->status) ? 0 : r->status == Status::pass ? 2 : 1;
  });
  results.resize(std::min(results.size(), listed));
  for (const Result* r : results) {
    Json entry = {r->test, static_cast<int>(r->status), fitted(first_line(r->reason), 160)};
    if (r->verdict && r->verdict->metrics.count != 0) {
      entry.push_back(short_number(r->verdict->metrics.ulp.max));
      entry.push_back(short_number(100 * r->verdict->bound_used) + '%');
    }
    json["results"].push_back(std::move(entry));
  }
  return json;
}

Json page_json(const Run& run) {
  Json json = {{"summary", summary_line(run)},     {"version", run.version},
               {"command", run.command},           {"started", run.started},
               {"seed", fmt::to_string(run.seed)}, {"crossovers", crossovers(run)}};
  for (const char* list : {"statuses", "devices", "kernels", "rows", "findings", "timings"}) {
    json[list] = Json::array();
  }
  for (const std::string_view status : names_of(Status{})) json["statuses"].push_back(status);
  for (const DeviceRecord& d : run.devices) {
    json["devices"].push_back({{"name", d.name},
                               {"platform", d.platform},
                               {"version", d.version},
                               {"driver", d.driver_version}});
  }
  for (const KernelRecord& k : run.kernels) {
    json["kernels"].push_back({{"name", k.name},
                               {"hash", k.hash},
                               {"options", k.options},
                               {"claim", k.claim},
                               {"coverage", k.coverage}});
  }
  const std::vector<Row> rows = shown_rows(run.results);
  for (const Row& row : rows) json["rows"].push_back(row_json(row, kListedResults / rows.size()));
  for (const Finding& f : run.findings) {
    json["findings"].push_back(
        {f.device, f.subject, f.property, f.found, f.reported, f.contradicts});
  }
  for (const Result& r : run.results) {
    const std::optional<Case>& test = r.named;
    if (!r.timing || !test) continue;
    json["timings"].push_back({{"op", name(test->op)},
                               {"case", r.test},
                               {"kernel", r.kernel},
                               {"device", r.device},
                               {"work", work(test->sizes)},
                               {"seconds", r.timing->seconds},
                               {"withTransfers", r.timing->with_transfers},
                               {"gflops", r.timing->gflops},
                               {"gbytes", r.timing->gbytes},
                               {"peak", r.timing->peak_share},
                               {"error", r.verdict ? r.verdict->scaled_rms : 0}});
  }
  return json;
}

}  // namespace

std::string to_html(const Run& run) {
  // Without a literal "<", no text can end the element that holds the data.
  const std::string data = replace_all(
      page_json(run).dump(-1, ' ', false, Json::error_handler_t::replace), '<', "\\u003c");
  const auto file = [](const std::string& name) { return page_files().at("report/page/" + name); };
  return fmt::format(fmt::runtime(file("page.html")), fmt::arg("style", file("page.css")),
                     fmt::arg("data", data), fmt::arg("charts", file("charts.js")),
                     fmt::arg("script", file("page.js")));
}

}  // namespace ulpscope
