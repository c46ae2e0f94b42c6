#include "ulpscope/compare/report/junit.h"

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/counts.h"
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

void add_property(pugi::xml_node list, const char* key, const std::string& value) {
  const pugi::xml_node property = list.append_child("property");
  set(property, "name", key);
  set(property, "value", value);
}

// A driver's version is in no name, so that a test keeps its history from one to the next.
pugi::xml_node add_suite(const Run& run, const std::string& subject, const std::string& device,
                         pugi::xml_node root) {
  pugi::xml_node suite = root.append_child("testsuite");
  set(suite, "name", subject + " on " + device);
  set(suite, "timestamp", run.started);
  const pugi::xml_node list = suite.append_child("properties");
  add_property(list, "ulpscope_version", run.version);
  add_property(list, "command", run.command);
  add_property(list, "seed", std::to_string(run.seed));
  add_property(list, "device", device);
  add_property(list, "platform", run.device(device).platform);
  add_property(list, "driver_version", run.device(device).driver_version);
  return suite;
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
  for (const Row& row : rows_of(run.results)) {
    pugi::xml_node suite = add_suite(run, row.kernel, row.device, root);
    const KernelRecord kernel = run.kernel(row.kernel);
    add_property(suite.first_child(), "kernel_hash", kernel.hash);
    add_property(suite.first_child(), "options", kernel.options);
    if (const std::string reason = why_left_out(row); !reason.empty()) {
      add_case({"every case", row.kernel, row.device, Status::skip, reason},
               suite.append_child("testcase"));
      continue;
    }
    for (const Result* result : row.results) add_case(*result, suite.append_child("testcase"));
  }
  std::map<std::string_view, pugi::xml_node> probes;  // By device.
  for (const Finding& finding : run.findings) {
    pugi::xml_node& suite = probes[finding.device];
    if (suite.empty()) suite = add_suite(run, "probe", finding.device, root);
    add_finding(finding, suite.append_child("testcase"));
  }
  for (const pugi::xml_node suite : root) add_counts(suite);
  add_counts(root);
  root.remove_attribute("skipped");  // Jenkins's schema allows it only on a suite.

  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace ulpscope
