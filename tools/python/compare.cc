#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/vector.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/compare/check.h"
#include "ulpscope/compare/operand_sources.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/python/arrays.h"
#include "ulpscope/tools/python/bindings.h"
#include "ulpscope/tools/python/keywords.h"

namespace ulpscope::python {
namespace {

// Arguments in the place of the command line's files. Each array goes by its operand's name.
class Arguments : public OperandSources {
 public:
  Arguments(nb::handle first, nb::handle second, Keywords& keywords) {
    op_name = "gemm";
    keywords.take("op", op_name);
    keywords.take("mode", mode);
    keywords.take("activation", activation);
    keywords.take("alpha", alpha);
    keywords.take("beta", beta);
    for (const auto& [operand, type] : keywords.take_types()) {
      types.push_back(fmt::format("{}={}", operand, name(type)));
    }
    const Op op = operation(op_name);
    add_operand(op->operands[0], first);
    if (std::vector<int64_t> factors; !op->has_times) {
      add_operand(op->operands[1], second);
    } else if (nb::try_cast(second, factors)) {
      times = fmt::to_string(fmt::join(factors, ","));
    }
    for (const char* const operand : {"bias", "c"}) {
      if (const nb::handle array = keywords.take(operand)) add_operand(operand, array);
    }
    add_values("scale", keywords, scales);
    add_values("zero", keywords, zeros);
    for (const auto& [operand, size] : keywords.take_group_sizes()) {
      groups.push_back(fmt::format("{}={}", operand, size));
    }
    reader = [this](const std::string& operand, std::optional<Type> type) {
      if (!arrays_.contains(operand)) {
        throw Error(fmt::format("{} is neither an f32 scale nor a whole zero", operand));
      }
      try {
        return retyped(arrays_.at(operand), type);
      } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", operand, error.what()));
      }
    };
  }

  void add(const std::string& source, nb::handle array) {
    arrays_[source] = to_tensor(array, source);
  }

 private:
  void add_operand(std::string_view operand, nb::handle array) {
    add(files[std::string(operand)] = operand, array);
  }

  // Each is an array, or a number for the whole factor.
  void add_values(const char* key, Keywords& keywords, std::vector<std::string>& values) {
    for (const auto& [operand, value] : keywords.take_by_operand(key)) {
      const bool is_number = nb::isinstance<nb::int_>(value) || nb::isinstance<nb::float_>(value);
      const std::string source =
          is_number ? fmt::to_string(nb::cast<double>(value)) : fmt::format("{}.{}", operand, key);
      if (!is_number) add(source, value);
      values.push_back(fmt::format("{}={}", operand, source));
    }
  }

  std::map<std::string, Tensor> arrays_;
};

// Runs without the GIL. Its errors speak of keywords.
template <class Work>
auto compute(const Work& work) try {
  const nb::gil_scoped_release unlocked;
  const StandardFloats standard;
  return work(make_thread_pool().get());
} catch (const Shortage&) {
  throw;
} catch (const Error& error) {
  throw Error(with_keywords(error.what()));
}

// As f64 or i32, which NumPy has and which hold every value.
Tensor widened(const Tensor& tensor) {
  if (tensor.type == Type::f64 || tensor.type == Type::i32) return tensor;
  if (is_integer(tensor.type)) return repack(tensor, Type::i32);
  Tensor wide = make_tensor(Type::f64, tensor.shape);
  widen(tensor.data(), tensor.type, 0, wide.as<double>());
  return wide;
}

nb::object reference(nb::handle first, nb::handle second, nb::dict options) {
  Keywords keywords(std::move(options));
  Arguments arguments(first, second, keywords);
  bool flush = false;
  keywords.take("flush", flush);
  keywords.finish();
  return to_numpy(compute([&](pthreadpool_t pool) {
    const Operands operands = arguments.read();
    Tensor result = reference_result(operands, pool, flush ? Flush::yes : Flush::no);
    if (!operands.op->copies) result.shape = arguments.product_shape(operands);
    return widened(result);
  }));
}

Verdict compare(nb::handle first, nb::handle second, nb::handle got, nb::dict options, bool brief) {
  Keywords keywords(std::move(options));
  Arguments arguments(first, second, keywords);
  arguments.add("got", got);
  const StatedClaim stated = keywords.take_claim();
  keywords.finish();
  return compute([&](pthreadpool_t pool) {
    const Operands operands = arguments.read();
    const Tensor output = arguments.read_output(operands, "got");
    return check(operands, output,
                 {.claim = stated.parse(output.type),
                  .flush = stated.flush,
                  .pool = pool,
                  .usual_claims = stated.empty(),
                  .brief = brief});
  });
}

}  // namespace

void bind_compare(nb::module_& module) {
  module.def("reference", reference, nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::sig("def reference(a: object, b: object, options: object, /) -> object"));
  module.def("compare", compare, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg(),
             nb::sig("def compare(a: object, b: object, got: object, options: object, brief: bool, "
                     "/) -> Verdict"));
}

}  // namespace ulpscope::python
