#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/gpu/catalog.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

std::string describe(const Kernel& kernel) {
  std::vector<std::string> operands;
  for (size_t i = 0; i < kernel.contract.operands.size(); ++i) {
    const OperandSpec& spec = kernel.contract.operands[i];
    if (!kernel.contract.uses(i)) continue;
    operands.push_back(spec.quantisation ? name(*spec.quantisation) : std::string(name(spec.type)));
  }
  return fmt::format("{:<34} {:<16} {:<19} {}{}\n", kernel.name, name(kernel.contract.op),
                     fmt::format("{}", fmt::join(operands, " ")), describe(kernel.contract),
                     kernel.device.empty() ? "" : "; " + kernel.device);
}

struct ListOptions {
  CaseOptions cases;
  bool source = false;
};

int list(const CaseOptions& options, bool source) {
  std::vector<Kernel> kernels = options.chosen_kernels(options.seed());
  if (source) {
    for (const Kernel& kernel : kernels) {
      print(fmt::format("// {}\n{}", kernel.name, kernel.source));
    }
    return 0;
  }
  const Selection selection = options.selection();
  if (options.chose_suite() || !selection.cases.empty()) {
    const Plan plan = make_plan(implementations_of(kernels), selection);
    for (const std::vector<const Task*>& tasks : tasks_by_case(plan)) {
      print(to_string(tasks[0]->test) + '\n');
    }
    return 0;
  }
  if (options.kernels.empty() && !options.chose_forms() && has_clblast()) {
    kernels.push_back(clblast_kernel(operation("gemm")));
  }
  print(fmt::format("{:<34} {:<16} {:<19} {}\n", "kernel", "operation", "operands",
                    "claim; devices"));
  for (const Kernel& kernel : kernels) print(describe(kernel));
  return 0;
}

}  // namespace

Command list_command() {
  const auto o = std::make_shared<ListOptions>();
  Command command{
      "list", "List kernels, or with --suite their cases",
      "  ulpscope list\n  ulpscope list --kernel gemm_f32_tiled --suite quick > cases.txt\n"
      "  ulpscope list --kernel form/gemm/rows=2/loop=do --source",
      o->cases.options(), [o](const Invocation&) { return list(o->cases, o->source); }};
  command.add(
      {o->cases.forms_option(), {"--source", &o->source, "", "Print each kernel's OpenCL C"}});
  return command;
}

}  // namespace ulpscope
