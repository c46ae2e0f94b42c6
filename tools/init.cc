#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/source.h"
#include "ulpscope/gpu/starter.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

struct InitOptions {
  std::string source, op, entry, out;
  std::vector<std::string> defines, includes;
  DeviceOptions devices;
};

// Asks the compiler, which sees through macros and typedefs: that of the first device that builds
// it.
Build compile(const DeviceOptions& devices, const std::string& source) {
  Run run;
  std::vector<Result> lost;
  std::string first_error = "there is no working device";
  Sessions sessions = devices.open(run, lost);
  for (Session& session : sessions) {
    const Build& build = session.build({source});
    if (build.error.empty()) return build;
    if (&session == &sessions.front()) first_error = build.error;
  }
  throw Error(
      first_error +
      "\nIf the source needs macros or headers, give --define NAME=VALUE or --include FOLDER.");
}

int init(const InitOptions& options, const Invocation& invocation) {
  const fs::path out = options.out.empty() ? fs::path(options.source).replace_extension(".toml")
                                           : fs::path(options.out);
  if (fs::exists(out) && !is_stream(out)) {
    throw Error(fmt::format("{} exists; move it, or choose another name with --out", out.string()));
  }
  require_writable(out);
  const fs::path folder = fs::absolute(out).parent_path();
  Starter starter{operation(options.op), fs::proximate(options.source, folder).string(),
                  read_text(options.source, kMaxSourceBytes)};
  std::string prelude;
  for (const std::string& define : options.defines) {
    const size_t equals = define.find('=');
    const auto& [key, value] = starter.defines.emplace_back(
        define.substr(0, equals), equals == std::string::npos ? "1" : define.substr(equals + 1));
    prelude += define_line(key, value);
  }
  std::vector<fs::path> folders{fs::path(options.source).parent_path()};
  for (const std::string& include : options.includes) {
    starter.includes.push_back(fs::proximate(folders.emplace_back(include), folder).string());
  }
  const Build build =
      compile(options.devices,
              prelude + inline_includes(options.source, starter.source, folders, read_from_disk));

  std::vector<std::string_view> names;
  for (const auto& entry : build.signatures) names.push_back(entry.first);
  if (names.empty()) throw Error(options.source + " has no kernel");
  // Of several, the one with the most parameters is most often the operation itself.
  starter.kernel = !options.entry.empty()
                       ? names[index_of(names, options.entry, "kernel")]
                       : std::ranges::max(names, {}, [&](std::string_view name) {
                           return build.signatures.at(std::string(name)).parameters.size();
                         });
  starter.signature = build.signatures.at(starter.kernel);
  write_file(out, {starter_file(starter)});
  print(printable(fmt::format(
      "Wrote {} for the kernel {}{}. Check its guesses, then:\n  {} run --kernel {}\n",
      out.string(), starter.kernel,
      names.size() > 1 ? fmt::format(" (--entry chooses among {})", fmt::join(names, ", ")) : "",
      shell_word(invocation.program), shell_word(out.string()))));
  return 0;
}

}  // namespace

Command init_command() {
  const auto o = std::make_shared<InitOptions>();
  Command command{
      "init",
      "Write a starting kernel file for an OpenCL source",
      "  ulpscope init my.cl --op gemm\n  ulpscope init tiled.cl --op gemm --define TILE=16",
      {{"source", &o->source, "FILE", "The .cl file", true},
       {"--op", &o->op, "OP", "gemm, fully_connected or expand", true},
       {"--entry", &o->entry, "NAME", "Which kernel, if the source has several"},
       {"-D,--define", &o->defines, "NAME=VALUE", "A macro that the source needs"},
       {"-I,--include", &o->includes, "FOLDER", "Where else its headers are"},
       {"--out", &o->out, "FILE", "By default, the source's name with .toml"}},
      [o](const Invocation& invocation) { return init(*o, invocation); }};
  command.add(o->devices.options());
  return command;
}

}  // namespace ulpscope
