#include "ulpscope/compare/report/junit.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/verdict_text.h"

namespace ulpscope {
namespace {

void set(pugi::xml_node node, const char* key, const std::string& value) {
  node.append_attribute(key) = value.c_str();
}

// Of a result that did not pass.
std::string outcome(const Result& result) {
  if (result.status == Status::skip || result.status == Status::inconclusive || result.known) {
    return "skipped";
  }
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
      (result.known                            ? "known failure: "
       : result.status == Status::inconclusive ? "inconclusive: "
                                               : "") +
          std::string(first_line(whole_reason(result))));
  if (outcome(result) == "skipped") return;
  set(detail, "type", std::string(name(result.status)));
  std::string text = whole_reason(result) + '\n';
  if (result.verdict) {
    for (const std::string& line : element_lines(*result.verdict)) text += line + '\n';
  }
  detail.text() = (text + result.command).c_str();
}

void add_counts(pugi::xml_node node) {
  for (const auto& [key, path] : {std::pair{"tests", ".//testcase"},
                                  {"failures", ".//failure"},
                                  {"errors", ".//error"},
                                  {"skipped", ".//skipped"}}) {
    node.append_attribute(key) = node.select_nodes(path).size();
  }
}

void add_finding(const Finding& finding, pugi::xml_node test) {
  set(test, "classname", finding.subject + " on " + finding.device);
  set(test, "name", finding.property);
  const std::string text = describe(finding);
  if (finding.contradicts) {
    set(test.append_child("failure"), "message", text);
  } else {
    test.append_child("system-out").text() = text.c_str();
  }
}

}  // namespace

std::string to_junit(const Run& run) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "ulpscope");
  const auto add_suite = [&](const std::string& name) {
    const pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", name);
    set(suite, "timestamp", run.started);
    return suite;
  };
  for (const Row& row : rows_of(run.results)) {
    pugi::xml_node suite = add_suite(row.kernel + " on " + row.device);
    add_properties(run, row, suite.append_child("properties"));
    for (const Result* result : row.results) add_case(*result, suite.append_child("testcase"));
  }
  if (!run.findings.empty()) {
    pugi::xml_node suite = add_suite("probe");
    for (const Finding& finding : run.findings) {
      add_finding(finding, suite.append_child("testcase"));
    }
  }
  for (const pugi::xml_node suite : root) add_counts(suite);
  add_counts(root);

  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace ulpscope
