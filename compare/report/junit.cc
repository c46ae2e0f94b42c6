#include "ulpscope/compare/report/junit.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

void set(pugi::xml_node node, const char* key, const std::string& value) {
  node.append_attribute(key) = value.c_str();
}

std::string outcome(const Result& result) {
  if (result.status == Status::pass) return "";
  if (result.status == Status::skip || result.known) return "skipped";
  return result.status == Status::fail ? "failure" : "error";
}

void add_properties(const Run& run, const Row& row, pugi::xml_node list) {
  const auto add = [&](const char* key, const std::string& value) {
    const pugi::xml_node property = list.append_child("property");
    set(property, "name", key);
    set(property, "value", value);
  };
  add("ulpscope_version", run.version);
  add("command", run.command);
  add("seed", std::to_string(run.seed));
  add("device", row.device);
  const DeviceRecord device = run.device(row.device);
  add("platform", device.platform);
  add("driver_version", device.driver_version);
  const KernelRecord kernel = run.kernel(row.kernel);
  add("kernel_hash", kernel.hash);
  add("options", kernel.options);
}

void add_case(const Result& result, pugi::xml_node test) {
  set(test, "classname", result.kernel + " on " + result.device);
  set(test, "name", result.test);
  if (result.status == Status::pass) return;
  pugi::xml_node detail = test.append_child(outcome(result).c_str());
  set(detail, "message",
      (result.known ? "known failure: " : "") + std::string(split(result.reason, '\n')[0]));
  if (outcome(result) == "skipped") return;
  set(detail, "type", std::string(name(result.status)));
  std::string text = result.reason + '\n';
  if (result.verdict) {
    for (const std::string& line : element_lines(*result.verdict)) text += line + '\n';
  }
  detail.text() = (text + result.command).c_str();
}

void add_counts(const std::map<std::string, size_t>& counts, pugi::xml_node node) {
  size_t tests = 0;
  for (const auto& entry : counts) tests += entry.second;
  const auto count = [&](const char* key) { return counts.contains(key) ? counts.at(key) : 0; };
  node.append_attribute("tests") = tests;
  node.append_attribute("failures") = count("failure");
  node.append_attribute("errors") = count("error");
  node.append_attribute("skipped") = count("skipped");
}

}  // namespace

std::string to_junit(const Run& run) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "ulpscope");
  std::map<std::string, size_t> totals;
  for (const Row& row : rows_of(run.results)) {
    pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", row.kernel + " on " + row.device);
    set(suite, "timestamp", run.started);
    add_properties(run, row, suite.append_child("properties"));
    std::map<std::string, size_t> counts;
    for (const Result* result : row.results) {
      add_case(*result, suite.append_child("testcase"));
      ++counts[outcome(*result)];
      ++totals[outcome(*result)];
    }
    add_counts(counts, suite);
  }
  add_counts(totals, root);
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace ulpscope
