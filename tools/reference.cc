#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/reference/array_file.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/operand_options.h"

namespace ulpscope {
namespace {

struct ReferenceOptions {
  OperandOptions operands;
  std::string out, round;
  bool flush = false;
};

int write_reference(ReferenceOptions& options) {
  const Operands operands = options.operands.read();
  const Type type = options.round.empty() ? Type::f64 : parse_name<Type>(options.round, "type");
  sizes_of(operands);
  const bool rounds = operands.rounds();
  if (!is_float(type) || (!rounds && (options.flush || !options.round.empty()))) {
    throw Error("--round and --flush are for floating-point products and types");
  }
  require_writable(options.out);
  const ThreadPool pool = make_thread_pool();
  const Flush flush = options.flush ? Flush::yes : Flush::no;
  Tensor result = reference_result(operands, pool.get(), flush);
  if (type != Type::f64) result = round_to(result, type, pool.get(), flush);
  if (!operands.op->copies) result.shape = options.operands.product_shape(operands);
  write_npy(options.out, result);
  return 0;
}

}  // namespace

Command reference_command() {
  const auto o = std::make_shared<ReferenceOptions>();
  Command command{"reference", "Compute the reference result of operands in files",
                  "  ulpscope reference --op gemm --a a.npy --b b.npy --out ref.npy\n"
                  "  ulpscope reference --op fully_connected --input x.npy --weights w.npy \\\n"
                  "      --type weights=f16alt --round f32 --flush --out ref.npy",
                  o->operands.options(), [o](const Invocation&) { return write_reference(*o); }};
  command.add(
      {{"--out", &o->out, "FILE", "The .npy file to write; float64 for a floating-point product",
        true},
       {"--round", &o->round, "TYPE", "Round the result to this type, such as f32"},
       {"--flush", &o->flush, "", "Count f32 subnormals as zero, going in and coming out"}});
  return command;
}

}  // namespace ulpscope
