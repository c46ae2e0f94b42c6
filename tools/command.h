// A subcommand's description of itself. Only main.cc turns these into the command-line parser.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ulpscope {

struct Option {
  std::string name;  // With its dashes, or without any for a positional argument.
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<double>*> value;
  std::string placeholder, help;
  bool required = false;
};

// How this program was started.
struct Invocation {
  std::string program, command;
};

struct Command {
  std::string name, summary, examples;
  std::vector<Option> options;
  // Returns the exit code. It owns what `options` point to.
  std::function<int(const Invocation&)> run;

  void add(const std::vector<Option>& more) {
    options.insert(options.end(), more.begin(), more.end());
  }
};

Command devices_command();
Command list_command();
Command init_command();
Command run_command();
Command accuracy_command();
Command probe_command();
Command bench_command();
Command reference_command();
Command compare_command();
Command report_command();
Command diff_command();

// To standard output. Throws an Error if that fails.
void print(std::string_view text);
// To standard error.
void warn(std::string_view text);

}  // namespace ulpscope
