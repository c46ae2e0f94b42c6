// Any text must give an Error, or a value that can be used. The first byte chooses the parser.
#include <cstdint>
#include <cstdlib>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/report/baseline.h"
#include "ulpscope/compare/report/csv.h"
#include "ulpscope/compare/report/html.h"
#include "ulpscope/compare/report/json.h"
#include "ulpscope/compare/report/markdown.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/run/plan.h"
#include "ulpscope/gpu/kernel_file.h"

namespace ulpscope {
namespace {

void parse(char parser, const std::string& text) {
  const auto read = [&](const std::filesystem::path& path) {
    return path.string().size() == 1 ? std::optional(text.substr(text.size() / 2)) : std::nullopt;
  };
  if (parser == 'e') {
    std::ignore =
        Expression(text, {{{"m", 0}, {"n", 1}}, {{"T", "m * n"}}}, "").evaluate({INT64_MAX, -1});
  } else if (parser == 'k') {
    make_plan(implementations_of(parse_kernel_file(
                  text, "k.toml", [](const auto&) { return ""; }, operations())),
              {.cases = {parse_case("gemm/m=3/n=4/k=5")}});
  } else if (parser == 's') {
    inline_includes("k.cl", text, {""}, read);
  } else if (parser == 'c') {
    const Case test = parse_case(text);
    if (parse_case(to_string(test)) != test) std::abort();
  } else if (parser == 'b') {
    Run run{.results = {{"gemm", "k", "d", Status::fail}}};
    apply_baseline(parse_baseline(text, "b.toml"), run);
  } else if (parser == 'j') {
    const Run run = parse_run(text, "");
    for (const auto write : {to_csv, to_html, to_markdown, to_baseline}) write(run);
    run_text(run);
  } else if (printable(printable(text)) != printable(text)) {
    std::abort();
  }
}

}  // namespace
}  // namespace ulpscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  if (size != 0) ulpscope::parse(char(data[0]), {data + 1, data + size});
  return 0;
} catch (const ulpscope::Error&) {
  return 0;
}
