#include "ulpscope/compare/report/markdown.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/counts.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/figures.h"
#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/report/markdown_table.h"
#include "ulpscope/compare/report/speed.h"
#include "ulpscope/compare/verdict/metrics_text.h"

namespace ulpscope {
namespace {

using Rows = std::vector<Row>;

std::string device_text(const Run& run, std::string_view device) {
  return markdown_text(short_name(run, device));
}

std::string section(std::string_view title, std::string_view note, const std::string& body) {
  if (body.empty()) return "";
  return fmt::format("### {}\n\n{}{}{}", title, note, note.empty() ? "" : "\n\n", body);
}

// One that is closed until it is clicked.
std::string folded_section(std::string_view title, std::string_view note, const std::string& body) {
  if (body.empty()) return "";
  return fmt::format("<details><summary>{}</summary>\n\n{}\n\n{}</details>\n\n", title, note, body);
}

std::string lead_cell(const Slice& slice, size_t measure) {
  const Figures figures = pooled(slice.results);
  const Lead lead = leads(figures.ulp, figures.relative)[measure];
  return fmt::format("{} / {}{}", lead.typical, lead.rare, figures.failed != 0 ? " ✗" : "");
}

std::string verdict_table(const Run& run, const Rows& rows) {
  MarkdownTable table({"kernel"});
  for (const Row& row : rows) {
    const std::string left_out = why_left_out(row);
    const std::string_view verdict = row.tally.verdict();
    table.set({markdown_code(row.kernel)}, device_text(run, row.device),
              !left_out.empty()   ? "left out: " + markdown_text(left_out)
              : verdict == "pass" ? "✓ " + counts_text(row.tally)
                                  : fmt::format("**{}**: {}", verdict, counts_text(row.tally)));
  }
  table.fold(0);
  return table.text();
}

std::string failures(const Run& run, const Rows& rows) {
  constexpr size_t kMaxListed = 10;
  std::string text;
  size_t count = 0;
  for (const Row& row : rows) {
    for (const FailureGroup& group : group_failures(row)) {
      if (std::ranges::all_of(group.members, &Result::known) || ++count > kMaxListed) continue;
      const Result& example = *group.example;
      text += fmt::format("- {} on {}: {}, in {} of {} cases\n", markdown_code(row.kernel),
                          device_text(run, row.device), group.kind, group.members.size(),
                          row.results.size());
      for (const auto& [label, value] :
           {std::pair<std::string_view, std::string>{"Case", markdown_code(example.test)},
            {"Trigger", markdown_text(example.trigger)},
            {"Reason", markdown_text(fitted(first_line(example.reason), 500))},
            {"Evidence", markdown_text(example.evidence)},
            {"Repeat", markdown_code(example.command)}}) {
        if (!value.empty()) text += fmt::format("  - {}: {}\n", label, value);
      }
    }
  }
  if (count > kMaxListed) text += fmt::format("- And {} more.\n", count - kMaxListed);
  for (const Finding& f : run.findings) {
    if (!f.contradicts) continue;
    text += fmt::format("- Probe of {}, {}, on {}: {}\n", markdown_text(f.subject),
                        markdown_text(f.property), device_text(run, f.device),
                        markdown_text(describe(f)));
  }
  return text.empty() ? text : text + '\n';
}

// Calls visit(row, slice), for one kind of data after another.
void for_ordinary_data(const Rows& rows, const auto& visit) {
  const std::vector<std::vector<Slice>> slices = by_ordinary_data(rows);
  for (const std::string_view kind : kOrdinaryData) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto found = std::ranges::find(slices[i], kind, &Slice::name);
      if (found != slices[i].end()) visit(rows[i], *found);
    }
  }
}

std::string accuracy_tables(const Run& run, const Rows& rows) {
  std::string text;
  for (size_t measure = 0; measure < kLeadNames.size(); ++measure) {
    MarkdownTable table({std::string(kLeadNames[measure]) + " of", "data", "k"});
    for_ordinary_data(rows, [&](const Row& row, const Slice& slice) {
      table.set(
          {markdown_code(row.kernel), slice.name, fmt::to_string(pooled(slice.results).terms)},
          device_text(run, row.device), lead_cell(slice, measure));
    });
    table.fold(0);
    text += table.text();
  }
  return text;
}

// A table for each operation, with a column for each piece that `split` makes.
std::string sweep_tables(const Run& run, const Rows& rows,
                         std::vector<Slice> (*split)(const Slice&), std::string_view prefix) {
  Slice all;
  for_ordinary_data(rows, [&](const Row& /*row*/, const Slice& slice) {
    std::ranges::copy(slice.results, std::back_inserter(all.results));
  });
  std::string text;
  for (const Slice& op : by_operation(all)) {
    const std::vector<Slice> columns = split(op);
    if (columns.size() < 2) continue;
    MarkdownTable table({op.name, "device", "data"});
    for (const Slice& column : columns) table.add_column(std::string(prefix) + column.name);
    for_ordinary_data(rows, [&](const Row& row, Slice slice) {
      std::erase_if(slice.results, [&](const Result* r) { return name(r->named->op) != op.name; });
      for (const Slice& piece : split(slice)) {
        if (std::ranges::count(columns, piece.name, &Slice::name) == 0) continue;
        table.set({markdown_code(row.kernel), device_text(run, row.device), slice.name},
                  std::string(prefix) + piece.name, lead_cell(piece, 0));
      }
    });
    table.fold(1);
    table.fold(0);
    text += table.text();
  }
  return text;
}

std::string arithmetic_table(const Run& run) {
  MarkdownTable table({"subject", "property"});
  for (const Finding& f : run.findings) {
    table.set({markdown_text(f.subject), markdown_text(f.property)}, device_text(run, f.device),
              f.contradicts ? "✗ " + markdown_text(describe(f)) : markdown_text(f.found));
  }
  return table.text();
}

std::string speed_tables(const Run& run) {
  std::string text;
  for (const std::vector<const Result*>& field : fields_of(run)) {
    MarkdownTable table({markdown_code(field[0]->test), "device"});
    for (const Result* result : field) {
      const MarkdownTable::Cells row{markdown_code(result->kernel),
                                     device_text(run, result->device)};
      const bool copies = result->named->op->copies;
      table.set(row, copies ? "GB/s" : "GFLOP/s",
                short_number(copies ? result->timing->gbytes : result->timing->gflops));
      for (size_t measure = 0; measure < kLeadNames.size() && !copies && result->verdict;
           ++measure) {
        table.set(row, std::string(kLeadNames[measure]), lead_cell({.results = {result}}, measure));
      }
    }
    text += table.text();
  }
  return text;
}

std::string record(const Run& run) {
  std::string text;
  for (const DeviceRecord& device : run.devices) {
    text += fmt::format("- Device: {}\n", markdown_text(full_name(run, device.name)));
  }
  for (const std::string_view command : split(run.command, '\n')) {
    text += fmt::format("- Command: {}\n", markdown_code(command));
  }
  return text + fmt::format("- ulpscope {}, {}, seed {}\n", markdown_text(run.version),
                            markdown_text(run.started.substr(0, run.started.find('T'))), run.seed);
}

}  // namespace

std::string to_markdown(const Run& run) {
  const Rows rows = shown_rows(run.results);
  return fmt::format("## {}\n\n", summary_line(run)) + verdict_table(run, rows) +
         section("Failures", "", failures(run, rows)) +
         section("Accuracy",
                 "Error against sums in fp64, at the median / at the 99th percentile of the "
                 "outputs. Each figure, like k, is the median over cases. ✗ marks failed cases "
                 "among them.",
                 accuracy_tables(run, rows)) +
         folded_section("Error against k", "ULP, at the median / at the 99th percentile.",
                        sweep_tables(run, rows, by_terms, "k ≈ ")) +
         folded_section("Error across shapes",
                        "ULP for m×n×k, at the median / at the 99th percentile.",
                        sweep_tables(run, rows, by_shape, "")) +
         folded_section("Each device's arithmetic",
                        "As probes find it. ✗ contradicts what is reported or claimed. Under a "
                        "build option, only what changes is listed.",
                        arithmetic_table(run)) +
         section("Speed against accuracy", "Device time, fastest first.", speed_tables(run)) +
         section("How this was made", "", record(run));
}

}  // namespace ulpscope
