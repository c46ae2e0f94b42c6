#include "ulpscope/compare/report/baseline.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "ulpscope/base/driver_name.h"
#include "ulpscope/base/text.h"
#include "ulpscope/base/toml_table.h"
#include "ulpscope/compare/report/device_names.h"

namespace ulpscope {
namespace {

constexpr std::string_view kWildcards = "*?[\\";

bool matches(const std::string& pattern, const std::string& text) {
  return pattern.empty() || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// A TOML string with a pattern that matches only `text`.
std::string literally(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (kWildcards.find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return toml_string(pattern);
}

bool is_bad(Status status) { return is_failure(status) || status == Status::not_run; }

}  // namespace

Baseline parse_baseline(std::string_view text, const std::string& path) {
  const toml::table file = parse_toml(text, path);
  require_known_keys(file, {"known"});
  Baseline baseline;
  for (const toml::node* node : list_at(file, "known")) {
    const toml::table& table = as_table(*node);
    require_known_keys(table, {"kernel", "case", "device", "driver", "status", "note"});
    const auto pattern = [&](std::string_view key) {
      return std::string(trim(string_at(table, key)));
    };
    required(table, "kernel");
    KnownFailure known{location(table), pattern("kernel"), pattern("device"), pattern("driver")};
    if (table.contains("status")) known.status = enum_at<Status>(table, "status");
    if (known.status && !is_bad(*known.status)) {
      fail_at(required(table, "status"), "that status is no failure");
    }
    for (const toml::node* test : list_at(table, "case")) {
      known.cases.emplace_back(trim(as_string(*test)));
    }
    if (!table.contains("case")) known.cases.emplace_back("*");
    baseline.push_back(std::move(known));
  }
  return baseline;
}

std::string to_baseline(const Run& run) {
  std::string text =
      "# Known failures, for ulpscope's --baseline. Each string is a shell pattern.\n";
  for (const Row& row : rows_of(run.results)) {
    std::map<Status, std::string> lists;
    for (const Result* result : row.results) {
      if (is_bad(result->status)) {
        lists[result->status] += fmt::format("  {},\n", literally(result->test));
      }
    }
    for (const auto& [status, cases] : lists) {
      text += fmt::format(
          "\n[[known]]\nkernel = {}\ndevice = {}\ndriver = {}\nstatus = \"{}\"\ncase = [\n{}]\n",
          literally(row.kernel), literally(own_name(run, row.device)),
          literally(run.device(row.device).driver_version), name(status), cases);
    }
  }
  return text;
}

BaselineNews apply_baseline(const Baseline& baseline, Run& run) {
  BaselineNews news;
  for (Result& result : run.results) result.known = false;
  const std::vector<Row> rows = rows_of(run.results);
  std::set<const Result*> fixed;
  for (const KnownFailure& known : baseline) {
    // For each listed case. Whole names are looked up, not tried.
    std::map<std::string_view, bool> ran;
    std::vector<std::string> patterns;
    for (const std::string& test : known.cases) {
      ran[test] = false;
      if (test.find_first_of(kWildcards) != std::string::npos) patterns.push_back(test);
    }
    bool applies = false;
    for (const Row& row : rows) {
      if (!matches(known.device, own_name(run, row.device)) ||
          !matches(known.driver, run.device(row.device).driver_version)) {
        continue;
      }
      applies = true;
      if (!matches(known.kernel, row.kernel)) continue;
      for (const Result* result : row.results) {
        const auto listed_as = [&](const std::string& test) {
          if (result->status == Status::pass) fixed.insert(result);
          const bool expected =
              is_bad(result->status) && known.status.value_or(result->status) == result->status;
          run.results[result - run.results.data()].known |= expected;
          ran[test] |= result->status != Status::skip && result->status != Status::inconclusive &&
                       (result->status != Status::not_run || known.status == Status::not_run);
        };
        if (ran.contains(result->test)) listed_as(result->test);
        for (const std::string& pattern : patterns) {
          if (matches(pattern, result->test)) listed_as(pattern);
        }
      }
    }
    for (const auto& [test, found] : ran) {
      // The other shards may have it.
      if (applies && !found && run.shard.count == 1) {
        news.missing.push_back(
            printable(fmt::format("{} {} ({})", known.kernel, test, known.where)));
      }
    }
  }
  for (const Result& result : run.results) {
    const auto words = [&] {
      return with_driver(describe(result), driver_of(run.device(result.device)));
    };
    if (fixed.contains(&result)) news.fixed.push_back(words());
    if (is_failure(result.status) && !result.known) news.fresh.push_back(words());
  }
  return news;
}

}  // namespace ulpscope
