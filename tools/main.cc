#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "ulpscope/base/file.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/result.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {
namespace {

constexpr int kBadUsage = 2;
constexpr char kClosingHelp[] =
    "Exit 0: all that ran passed. 1: something failed. 2: bad usage or input, or nothing ran.\n"
    "Each subcommand has --help, with examples.";

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(option.name, *value, option.help);
    } else if constexpr (std::is_same_v<T, std::optional<double>>) {
      return app.add_option_function<double>(
          option.name, [value](double x) { *value = x; }, option.help);
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      CLI::Option* const repeated = app.add_option(option.name, *value, option.help);
      // An option takes one value each time, as its help then shows, and leaves what follows to the
      // positionals.
      if (option.name.starts_with('-')) repeated->expected(1)->take_all()->allow_extra_args(false);
      return repeated;
    } else {
      return app.add_option(option.name, *value, option.help);
    }
  };
  std::visit(add, option.value)->type_name(option.placeholder)->required(option.required);
}

int dispatch(int argc, char** argv) {
  const StandardFloats standard;
  CLI::App app("Checks OpenCL matrix and tensor kernels against an fp64 reference.", "ulpscope");
  app.set_version_flag("--version", fmt::format("ulpscope {}", version()));
  app.require_subcommand(0, 1);
  const Command commands[] = {devices_command(), list_command(),      init_command(),
                              run_command(),     accuracy_command(),  probe_command(),
                              bench_command(),   reference_command(), compare_command(),
                              report_command(),  diff_command()};
  for (const Command& command : commands) {
    CLI::App& sub = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) add_option(sub, option);
  }
  const auto chosen = [&]() -> const Command* {
    for (const Command& command : commands) {
      if (app.got_subcommand(command.name)) return &command;
    }
    return nullptr;
  };
  // Not as a footer, whose lines CLI11 may refill.
  const auto help = [&] {
    return fmt::format("{}\n\n{}\n", trim(app.help()),
                       chosen() != nullptr ? "Examples:\n" + chosen()->examples : kClosingHelp);
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print(help());
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  Invocation invocation{argv[0]};
  for (int i = 0; i < argc; ++i) invocation.command += (i == 0 ? "" : " ") + shell_word(argv[i]);
  if (chosen() != nullptr) return chosen()->run(invocation);
  warn(help());
  return kBadUsage;
}

}  // namespace

void print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) throw_file_error("write", "standard output");
}

void warn(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace ulpscope

int main(int argc, char** argv) {
  using namespace ulpscope;
  // A closed pipe or a file-size limit must not end a run before its reports are written.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Left to itself, the allocator would keep the arrays of large cases in its heap.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  protect_inputs();
  try {
    const int code = dispatch(argc, argv);
    return interrupt_signal() != 0 ? 128 + interrupt_signal() : code;
  } catch (const Interrupted&) {
    return 128 + interrupt_signal();
  } catch (const std::bad_alloc&) {
    warn("ulpscope: out of memory\n");
  } catch (const std::exception& error) {
    warn(fmt::format("ulpscope: {}\n", printable(error.what())));
  }
  return kBadUsage;
}
