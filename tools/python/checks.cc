#include <fmt/format.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"
#include "ulpscope/base/text.h"
#include "ulpscope/bench/bench_arrays.h"
#include "ulpscope/compare/check_kernel.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/tools/python/arrays.h"
#include "ulpscope/tools/python/bindings.h"
#include "ulpscope/tools/python/keywords.h"

namespace ulpscope::python {
namespace {

// Drives a Caller of ulpscope/_arrays.py. It holds the GIL only during a step.
class PythonFunction final : public ArrayFunction {
 public:
  explicit PythonFunction(nb::handle caller) : caller_(caller) {}

  // An exception here is not the function's, and so is passed on.
  void load(const ArrayCall& call) override {
    step(false, [&] {
      nb::list views, arguments;
      nb::dict keywords;
      for (const ArrayView& view : call.arrays) {
        views.append(nb::make_tuple(view.keyword, to_numpy(view.memory), dtype_of(view.type),
                                    view.shape, view.strides, view.offset));
      }
      if (const auto& times = call.times) {
        arguments.append(nb::make_tuple((*times)[0], (*times)[1], (*times)[2], (*times)[3]));
      }
      if (call.scalars) {
        keywords["alpha"] = call.scalars->first;
        keywords["beta"] = call.scalars->second;
      }
      caller_.attr("load")(views, arguments, keywords);
    });
  }

  void call(size_t count) override {
    step(true, [&] { caller_.attr("call")(count); });
  }

  void store() override {
    step(true, [&] { caller_.attr("store")(); });
  }

  Tensor result() override {
    Tensor tensor;
    step(true, [&] {
      const nb::object returned = caller_.attr("result");
      if (returned.is_none()) {
        throw Raised("it returned None; if it writes to an argument, give out=True");
      }
      try {
        tensor = to_tensor(returned, "its result");
      } catch (const Shortage&) {
        throw;
      } catch (const Error& error) {
        throw Raised(error.what());
      }
    });
    return tensor;
  }

  bool device_is_alive() override {
    const nb::gil_scoped_acquire locked;
    return nb::cast<bool>(caller_.attr("device_is_alive")());
  }

 private:
  // KeyboardInterrupt, SystemExit and the like are no Exception, and so end the check.
  template <class Body>
  void step(bool blames_function, const Body& body) {
    const nb::gil_scoped_acquire locked;
    try {
      body();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      if (nb::cast<bool>(caller_.attr("is_shortage")(error.value()))) {
        throw Shortage("there is not enough memory for the case");
      }
      if (!blames_function) throw;
      throw Raised(nb::cast<std::string>(from_arrays_module("describe_error")(error.value())));
    }
  }

  nb::handle caller_;
};

// As in a kernel file: `scale` is a type, and `zero` a type or a whole number.
void choose_groups(Keywords& keywords, ArrayCheckOptions& options) {
  const auto form = [&](const std::string& operand) -> Quantisation& {
    index_of(operation(options.op)->operands, operand, "operand");
    return options.groups.emplace(operand, Quantisation{options.types.at(operand)}).first->second;
  };
  for (const auto& [operand, size] : keywords.take_group_sizes()) form(operand).group = size;
  for (const auto& [operand, type] : keywords.take_by_operand("scale")) {
    form(operand).scale = type_named(type, operand + "'s scale");
  }
  for (const auto& [operand, zero] : keywords.take_by_operand("zero")) {
    if (!nb::try_cast(zero, form(operand).constant_zero)) {
      form(operand).zero = type_named(zero, operand + "'s zero");
    }
  }
}

// Every operand has the type of `like`, but that sums of integers are i32, or f32 once scaled.
void choose_types(nb::handle like, Keywords& keywords, ArrayCheckOptions& options) {
  const Op op = operation(options.op);
  options.types = keywords.take_types();
  std::vector<std::string> sums;
  for (size_t i = 0; i < op->operands.size(); ++i) {
    const std::string operand(op->operands[i]);
    if (options.types.contains(operand)) continue;
    const Type type = options.types[operand] = type_named(like.attr("dtype"), "like");
    if (!op->copies && i >= needed_inputs(op) && is_integer(type)) sums.push_back(operand);
  }
  choose_groups(keywords, options);
  const std::string first(op->operands[0]);
  const auto form = options.groups.find(first);
  const Type values = form != options.groups.end() ? form->second.values() : options.types[first];
  for (const std::string& operand : sums) {
    options.types[operand] = is_integer(values) ? Type::i32 : Type::f32;
  }
}

ArrayCheckOptions options_of(nb::handle caller, Keywords& keywords) {
  ArrayCheckOptions options;
  options.name = nb::cast<std::string>(caller.attr("name"));
  options.device = printable(nb::cast<std::string>(caller.attr("library").attr("name")));
  options.progress = on_terminal();
  options.pool = make_thread_pool().get();
  std::string activation;
  keywords.take("op", options.op);
  keywords.take("mode", options.mode);
  keywords.take("bias", options.bias);
  keywords.take("bias_by_row", options.bias_by_row);
  keywords.take("activation", activation);
  keywords.take("scalars", options.scalars);
  keywords.take("out", options.out);
  keywords.take("strided", options.strided);
  keywords.take("transposed", options.column_major);
  keywords.take("batch_axes", options.batch_axes);
  keywords.take("broadcast", options.broadcast);
  keywords.take("grouped", options.grouped);
  keywords.take("requires", options.requirements);
  keywords.take("name", options.name);
  keywords.take("progress", options.progress);
  keywords.take_selection(options.suite, options.cases, options.seed);
  choose_types(caller.attr("library").attr("like"), keywords, options);
  const StatedClaim stated = keywords.take_claim();
  keywords.finish();

  options.name = printable(options.name);
  if (!activation.empty()) options.activation = parse_activation(activation);
  options.claim =
      stated.parse(options.types.at(std::string(operation(options.op)->operands.back())));
  options.flush = stated.flush;
  options.usual_claims = stated.empty();
  if ((options.out || options.strided || !options.column_major.empty()) &&
      !nb::cast<bool>(caller.attr("library").attr("has_views"))) {
    throw Error("out, strided and transposed need views of memory, as in NumPy, PyTorch or CuPy");
  }
  return options;
}

// The diagnosis names a claim as a kernel file has it.
void respell_evidence(Run& run) {
  for (Result& result : run.results) {
    for (const auto& [key, keyword] :
         {std::pair<std::string_view, const char*>{" = true", "=True"}, {" = \"", "=\""}}) {
      for (size_t at = 0; (at = result.evidence.find(key, at)) != std::string::npos;) {
        result.evidence.replace(at, key.size(), keyword);
      }
    }
  }
}

template <Run (*kCheck)(ArrayFunction&, const ArrayCheckOptions&)>
Run run_function(nb::handle caller, nb::dict given) {
  Keywords keywords(std::move(given));
  const ArrayCheckOptions options = options_of(caller, keywords);
  PythonFunction function(caller);
  const nb::gil_scoped_release unlocked;
  Run run = kCheck(function, options);
  respell_evidence(run);
  return run;
}

Run run_kernel(const nb::bytes& kernel, bool on_main_thread, nb::dict given) {
  Keywords keywords(std::move(given));
  KernelCheckOptions options{.pool = make_thread_pool().get(), .progress = on_terminal()};
  keywords.take("devices", options.devices);
  keywords.take("progress", options.progress);
  keywords.take_selection(options.suite, options.cases, options.seed);
  keywords.finish();
  const std::string source(kernel.c_str(), kernel.size());
  Run run;
  try {
    const nb::gil_scoped_release unlocked;
    std::optional<DeferredInterrupt> deferred;
    if (on_main_thread) deferred.emplace();
    run = check_kernel(source, options);
  } catch (const Interrupted&) {
    // It came before any case, and the empty run has not passed.
  }
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return run;
}

}  // namespace

void bind_checks(nb::module_& module) {
  module.def("check", run_function<check_arrays>,
             nb::sig("def check(caller: object, options: object, /) -> Run"));
  module.def("bench", run_function<bench_arrays>,
             nb::sig("def bench(caller: object, options: object, /) -> Run"));
  module.def(
      "check_kernel", run_kernel,
      nb::sig("def check_kernel(kernel: bytes, on_main_thread: bool, options: object, /) -> Run"));
}

}  // namespace ulpscope::python
