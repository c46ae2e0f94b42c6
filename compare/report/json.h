// JSON, the stored form of a run. docs/result.schema.json describes it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// One result a line.
std::string to_json(const Run& run);

// Each on one line. The header is a run without its results.
std::string to_json(const Result& result);
std::string header_json(const Run& run);

// These throw an Error that starts with `source`.
Run parse_run(std::string_view text, const std::string& source);
Result parse_result(std::string_view text, const std::string& source);

Run read_run(const std::filesystem::path& path);

}  // namespace ulpscope
