#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/csv.h"
#include "ulpscope/compare/report/html.h"
#include "ulpscope/compare/report/json.h"
#include "ulpscope/compare/report/junit.h"
#include "ulpscope/compare/report/markdown.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/tools/python/bindings.h"
#include "ulpscope/tools/python/keywords.h"

namespace ulpscope::python {
namespace {

void save(const Run& run, const std::filesystem::path& path) {
  const std::map<std::string, std::string (*)(const Run&)> formats = {{".html", to_html},
                                                                      {".json", to_json},
                                                                      {".xml", to_junit},
                                                                      {".csv", to_csv},
                                                                      {".md", to_markdown}};
  const auto format = formats.find(path.extension().string());
  if (format == formats.end()) {
    throw Error(fmt::format("{} must end in .html, .md, .json, .xml or .csv", path.string()));
  }
  write_file(path, {format->second(run)});
}

// In a frame, the page's style and script stay apart from the notebook's. Without a base of its
// own, its links would lead to the notebook's address.
std::string framed_page(const Run& run) {
  const std::string page = R"(<base href="about:srcdoc">)" + to_html(run);
  return fmt::format(R"(<iframe title="ulpscope report" sandbox="allow-scripts" )"
                     R"(style="width: 100%; height: 640px; border: 0" srcdoc="{}"></iframe>)",
                     replace_all(replace_all(page, '&', "&amp;"), '"', "&quot;"));
}

void bind_verdict(nb::module_& module) {
  nb::class_<Distribution>(module, "Distribution", "Of the absolute values of errors.")
      .def_ro("max", &Distribution::max)
      .def_ro("mean", &Distribution::mean)
      .def_ro("rms", &Distribution::rms)
      .def_ro("p50", &Distribution::p50)
      .def_ro("p90", &Distribution::p90)
      .def_ro("p99", &Distribution::p99)
      .def("__repr__", [](const Distribution& d) {
        return fmt::format(
            "Distribution(max={:g}, mean={:g}, rms={:g}, p50={:g}, p90={:g}, p99={:g})", d.max,
            d.mean, d.rms, d.p50, d.p90, d.p99);
      });
  nb::class_<Element>(module, "Element", "One output.")
      .def_ro("index", &Element::index)
      .def_ro("got", &Element::got)
      .def_ro("expected", &Element::expected)
      .def_ro("ulp", &Element::ulp)
      .def("__repr__", [](const Element& e) { return element_lines({.worst = {e}})[0]; });
  nb::class_<Verdict>(module, "Verdict",
                      "What judging an output found. It is true if it passed, and prints as the "
                      "whole diagnosis.")
      .def_prop_ro("passed", &Verdict::passed)
      .def_prop_ro(
          "status",
          [](const Verdict& v) {
            return v.passed() ? "pass" : v.failed() ? "fail" : "inconclusive";
          },
          "'pass', 'fail' or 'inconclusive'.")
      .def_prop_ro(
          "rule", [](const Verdict& v) { return name(v.rule); }, "The rule that was broken.")
      .def_ro("reason", &Verdict::reason, "That rule, in words.")
      .def_ro("where", &Verdict::where, "The pattern of the wrong outputs, if there is one.")
      .def_ro("cause", &Verdict::cause, "A fault that explains their values, if one does.")
      .def_prop_ro(
          "claim", [](const Verdict& v) { return v.claim ? describe(*v.claim) : ""; },
          "The arithmetic that a floating-point result was held to.")
      .def_prop_ro(
          "remedy", [](const Verdict& v) { return as_keywords(v.remedy); },
          "The keywords under which a failure would pass, if any.")
      .def_prop_ro(
          "ulp", [](const Verdict& v) { return v.metrics.ulp; }, "Reported; it never decides.")
      .def_prop_ro(
          "relative", [](const Verdict& v) { return v.metrics.relative; },
          "Reported; it never decides.")
      .def_prop_ro(
          "count", [](const Verdict& v) { return v.metrics.count; }, "All outputs.")
      .def_ro("wrong", &Verdict::wrong, "The outputs that the claim does not allow.")
      .def_ro("excused", &Verdict::excused, "The outputs that overflow or infinities make legal.")
      .def_ro("bound_used", &Verdict::bound_used, "The largest error as a share of its bound.")
      .def_ro("detectable", &Verdict::detectable,
              "A further error of this share of S in every output would have failed.")
      .def_ro("worst", &Verdict::worst, "The few outputs with the largest errors.")
      .def("__bool__", &Verdict::passed)
      .def("__repr__",
           [](const Verdict& v) { return std::string(trim(verdict_text(v, as_keywords))); });
}

void bind_run(nb::module_& module) {
  nb::class_<Timing>(module, "Timing", "The speed of one case.")
      .def_ro("seconds", &Timing::seconds, "The median.")
      .def_ro("low", &Timing::low, "The 10th percentile.")
      .def_ro("high", &Timing::high, "The 90th percentile.")
      .def_ro("with_transfers", &Timing::with_transfers, "Seconds, from and to the host's memory.")
      .def_ro("gflops", &Timing::gflops)
      .def_ro("gbytes", &Timing::gbytes);
  nb::class_<Result>(module, "Result", "One case of a run.")
      .def_ro("case", &Result::test, "Its name, as `cases` takes it.")
      .def_ro("kernel", &Result::kernel)
      .def_ro("device", &Result::device)
      .def_prop_ro(
          "status", [](const Result& r) { return name(r.status); },
          "'pass', 'fail', 'crash', 'timeout', 'build_error', 'skip', 'inconclusive' or 'not_run'.")
      .def_ro("reason", &Result::reason, "Why it did not pass, with any traceback.")
      .def_ro("verdict", &Result::verdict, "None unless an output was judged.")
      .def_ro("smallest", &Result::smallest,
              "The smallest case that fails alike, for one of each group of failures.")
      .def_ro("evidence", &Result::evidence, "What further attempts showed.")
      .def_ro("timing", &Result::timing, "None unless it was timed.")
      .def("__repr__",
           [](const Result& r) { return fmt::format("<{}: {}>", describe(r), name(r.status)); });
  nb::class_<Run>(module, "Run",
                  "What a check found. It is true if it passed, and shows as its report.")
      .def_prop_ro("passed", passed, "Whether some case passed, and none failed or was not run.")
      .def_ro("results", &Run::results)
      .def_prop_ro(
          "failures",
          [](const Run& run) {
            std::vector<Result> failures;
            std::ranges::copy_if(run.results, std::back_inserter(failures), is_failure,
                                 &Result::status);
            return failures;
          },
          "The results that are wrong, crashed, hung or did not build.")
      .def_prop_ro(
          "claim", [](const Run& run) { return run.kernels.empty() ? "" : run.kernels[0].claim; },
          "The arithmetic that it was held to.")
      .def("save", save, nb::arg("path"),
           nb::sig("def save(self, path: str | os.PathLike[str]) -> None"),
           "Writes a report: .html, .md, .json, .xml for JUnit, or .csv.")
      .def("__bool__", passed)
      .def("__repr__",
           [](const Run& run) {
             std::string claims;
             for (const KernelRecord& kernel : run.kernels) {
               claims += fmt::format("claim: {}: {}\n", kernel.name, kernel.claim);
             }
             return std::string(trim(run_text(run, claims)));
           })
      .def("_repr_html_", framed_page);
}

}  // namespace

void bind_results(nb::module_& module) {
  bind_verdict(module);
  bind_run(module);
}

}  // namespace ulpscope::python
