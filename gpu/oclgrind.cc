#include "ulpscope/gpu/oclgrind.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "ulpscope/base/text.h"
#include "ulpscope/gpu/source.h"

namespace ulpscope {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// A headline, and the indented lines after it.
using Report = std::vector<std::string_view>;

std::vector<Report> reports_in(std::string_view output) {
  std::vector<Report> reports;
  for (const std::string_view line : split(output, '\n')) {
    if (trim(line).empty()) continue;
    if (reports.empty() || !line.starts_with('\t')) reports.emplace_back();
    reports.back().push_back(trim(line));
  }
  return reports;
}

// Oclgrind does not know that atomics can order other accesses, nor that a plain read may be the
// first guess of a compare-and-swap. An index past an inner array's end is left out too: kernels
// often treat a tile as flat, and one that leaves the whole tile is an invalid access as well.
bool shows_fault(const Report& report, std::string_view code) {
  const std::string_view headline = report[0];
  if (has(headline, "data race at global")) return !has(code, "atomic_") && !has(code, "atom_");
  if (has(headline, "data race at local")) {
    return std::ranges::none_of(report, [](std::string_view line) { return has(line, "atom"); });
  }
  for (const char* const start :
       {"Invalid read of", "Invalid write of", "Invalid memory", "Unaligned address",
        "Work-group divergence", "Invalid wait event", "Work-item finished without"}) {
    if (headline.starts_with(start)) return true;
  }
  return false;
}

// From "At line 7 (column 3) of my.cl:". The line that Oclgrind then quotes is the seventh of all
// that it was given, and so the wrong one.
std::string place_in(std::string_view line, std::string_view source) {
  const size_t of = line.find(") of ");
  if (!line.starts_with("At line ") || of == line.npos) return "";
  const size_t number = parse_number<size_t>(split(line, ' ')[2]).value_or(0);
  std::string_view file = line.substr(of + 5, line.size() - of - 6);
  file.remove_prefix(file.rfind('/') + 1);
  const std::string_view text = source_line(source, file, number);
  return text.empty() ? "" : fmt::format("{}:{} `{}`", file, number, text.substr(0, 200));
}

}  // namespace

std::string oclgrind_fault(std::string_view output, const std::string& source) {
  if (output.empty()) return "";
  const std::string code = blank_comments(source);
  for (const Report& report : reports_in(output)) {
    if (!shows_fault(report, code)) continue;
    std::vector<std::string> places;
    for (const std::string_view line : report) {
      std::string place = place_in(line, source);
      if (!place.empty() && std::ranges::count(places, place) == 0) places.push_back(place);
    }
    return printable(fmt::format("\"{}\"{}{}", report[0].substr(0, report[0].find(" address 0x")),
                                 places.empty() ? "" : " at ", fmt::join(places, " and ")));
  }
  return "";
}

std::string oclgrind_limit(std::string_view output) {
  const size_t start = output.find("OCLGRIND FATAL ERROR");
  if (start == output.npos) return "";
  // The cause is on the next line.
  return printable(
      trim(first_line(output.substr(std::min(output.find('\n', start), output.size() - 1) + 1))));
}

}  // namespace ulpscope
