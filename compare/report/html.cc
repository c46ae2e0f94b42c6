#include "ulpscope/compare/report/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ulpscope/base/embedded.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/report/counts.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/failure_group.h"
#include "ulpscope/compare/report/figures.h"
#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/report/speed.h"
#include "ulpscope/compare/verdict/metrics_text.h"
#include "ulpscope/compare/verdict/verdict_text.h"

namespace ulpscope {

const EmbeddedFiles& page_files();

namespace {

using Json = nlohmann::json;

// Charts and counts cover every result. Tables list about this many in all, failures first.
constexpr size_t kListedResults = 20'000;

// An infinite number becomes null.
Json slices_json(const std::vector<Slice>& slices) {
  Json list = Json::array();
  for (const Slice& slice : slices) {
    const Figures f = pooled(slice.results);
    Json texts = Json::array();
    for (const Lead& lead : leads(f.ulp, f.relative)) {
      texts.push_back({{"typical", lead.typical}, {"rare", lead.rare}});
    }
    list.push_back({{"name", slice.name},
                    {"place", slice.place},
                    {"work", work(slice.results[0]->named->sizes)},
                    {"cases", f.cases},
                    {"k", f.terms},
                    {"failed", f.failed},
                    {"infinite", f.infinite},
                    {"leads", texts},
                    {"ulp50", f.ulp.p50},
                    {"ulp99", f.ulp.p99},
                    {"ulpMax", f.ulp.max},
                    {"rel50", f.relative.p50},
                    {"rel99", f.relative.p99},
                    {"relMax", f.relative.max},
                    {"scaledRms", f.scaled_rms},
                    {"boundUsed", f.bound_used}});
  }
  return list;
}

// CLBlast does two operations under one name.
Json sweeps_json(const std::vector<Slice>& kinds) {
  Json sweeps = Json::array();
  for (const Slice& kind : kinds) {
    for (const Slice& op : by_operation(kind)) {
      sweeps.push_back({{"data", kind.name},
                        {"op", op.name},
                        {"byTerms", slices_json(by_terms(op))},
                        {"byShape", slices_json(by_shape(op))}});
    }
  }
  return sweeps;
}

std::vector<uint64_t> histogram_of(const Row& row) {
  std::vector<uint64_t> all;
  for (const Result* result : row.results) {
    if (!result->verdict) continue;
    const std::vector<uint64_t>& own = result->verdict->metrics.histogram;
    all.resize(std::max(all.size(), own.size()));
    std::ranges::transform(own, all, all.begin(), std::plus());
  }
  return all;
}

// The output as the map has it: its last axis across, and all the others down.
Json map_json(const Result& result) {
  if (!result.verdict || result.verdict->map.empty() || !result.named) return nullptr;
  const Case& test = *result.named;
  const Shape shape = operand_shape(test.op, test.sizes, output_operand(test.op));
  const uint64_t rows = result.verdict->metrics.count / shape.back();
  return {{"digits", result.verdict->map},
          {"rows", rows},
          {"columns", shape.back()},
          {"isStack", rows > shape[shape.size() - 2]}};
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
          {"map", map_json(example)},
          {"smallest", example.smallest},
          {"evidence", example.evidence},
          {"command", example.command}};
}

Json row_json(const Row& row, const std::vector<Slice>& ordinary, size_t listed) {
  const Tally& tally = row.tally;
  const std::string left_out = why_left_out(row);
  Json json = {{"kernel", row.kernel},
               {"device", row.device},
               {"verdict", tally.verdict()},
               {"counts", tally.counts},
               {"countsText", left_out.empty() ? counts_text(tally) : left_out},
               {"isLeftOut", !left_out.empty()},
               {"omissions", omissions(row)},
               {"accuracy", slices_json(ordinary)},
               {"byData", slices_json(by_data(row))},
               {"sweeps", sweeps_json(ordinary)},
               {"histogram", histogram_of(row)},
               {"groups", Json::array()},
               {"results", Json::array()}};
  if (!left_out.empty()) return json;
  for (const FailureGroup& group : group_failures(row)) json["groups"].push_back(group_json(group));
  std::vector<const Result*> results = row.results;
  std::ranges::stable_sort(results, {}, [](const Result* r) {
    return is_failure(r->status) ? 0 : r->status == Status::pass ? 2 : 1;
  });
  results.resize(std::min(results.size(), listed));
  for (const Result* r : results) {
    Json entry = {r->test, static_cast<int>(r->status), fitted(first_line(r->reason), 160)};
    if (r->verdict && r->verdict->metrics.count != 0) {
      const Distribution& ulp = r->verdict->metrics.ulp;
      for (const double error : {ulp.p50, ulp.p99, ulp.max}) entry.push_back(error_text(error));
      entry.push_back(short_number(100 * r->verdict->bound_used) + '%');
    }
    json["results"].push_back(std::move(entry));
  }
  return json;
}

Json page_json(const Run& run) {
  Json json = {{"summary", summary_line(run)},     {"version", run.version},
               {"command", run.command},           {"started", run.started},
               {"seed", fmt::to_string(run.seed)}, {"crossovers", crossovers(run)},
               {"leadNames", kLeadNames},          {"ordinaryData", kOrdinaryData}};
  for (const char* list :
       {"statuses", "devices", "kernels", "rows", "findings", "timings", "fields"}) {
    json[list] = Json::array();
  }
  for (const std::string_view status : names_of(Status{})) json["statuses"].push_back(status);
  for (const DeviceRecord& d : run.devices) {
    json["devices"].push_back({{"name", d.name},
                               {"own", own_name(run, d.name)},
                               {"driver", driver_of(d)},
                               {"short", short_name(run, d.name)},
                               {"full", full_name(run, d.name)},
                               {"platform", d.platform},
                               {"version", d.version}});
  }
  for (const KernelRecord& k : run.kernels) {
    json["kernels"].push_back({{"name", k.name},
                               {"hash", k.hash},
                               {"options", k.options},
                               {"claim", k.claim},
                               {"coverage", k.coverage}});
  }
  const std::vector<Row> rows = shown_rows(run.results);
  const std::vector<std::vector<Slice>> ordinary = by_ordinary_data(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    json["rows"].push_back(row_json(rows[i], ordinary[i], kListedResults / rows.size()));
  }
  for (const Finding& f : run.findings) {
    json["findings"].push_back(
        {f.device, f.subject, f.property, f.found, f.reported, f.contradicts});
  }
  for (const Result& r : run.results) {
    const std::optional<Case>& test = r.named;
    if (!r.timing || !test) continue;
    json["timings"].push_back(
        {{"op", name(test->op)},
         {"case", r.test},
         {"kernel", r.kernel},
         {"device", r.device},
         {"work", work(test->sizes)},
         {"seconds", r.timing->seconds},
         {"withTransfers", r.timing->with_transfers},
         {"gflops", r.timing->gflops},
         {"gbytes", r.timing->gbytes},
         {"peak", r.timing->peak_share},
         {"figures", r.verdict ? slices_json({{.results = {&r}}})[0] : Json()}});
  }
  for (const auto& field : fields_of(run)) json["fields"].push_back(field[0]->test);
  return json;
}

}  // namespace

std::string to_html(const Run& run) {
  // Without a literal "<", no text can end the element that holds the data.
  const std::string data = replace_all(
      page_json(run).dump(-1, ' ', false, Json::error_handler_t::replace), '<', "\\u003c");
  const auto file = [](const std::string& name) { return page_files().at("report/page/" + name); };
  std::string script;
  for (const char* name :
       {"nodes.js", "charts.js", "accuracy.js", "speed.js", "kernels.js", "page.js"}) {
    script += file(name);
  }
  return fmt::format(fmt::runtime(file("page.html")), fmt::arg("style", file("page.css")),
                     fmt::arg("data", data), fmt::arg("script", script));
}

}  // namespace ulpscope
