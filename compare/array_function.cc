#include "ulpscope/compare/array_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/stated_claim.h"

namespace ulpscope {
namespace {

// The variables that the options let vary, and what arrays need of them.
class Variety {
 public:
  Variety(const ArrayCheckOptions& options, Contract& contract)
      : options_(options), contract_(contract), op_(contract.op) {}

  void add_scalars() {
    if (!op_->has_scalars) throw Error(fmt::format("{} takes no alpha or beta", op_->name));
    contract_.alpha.swept = contract_.beta.swept = true;
  }

  void add_stack_axis(size_t axis) {
    const size_t size = plain_sizes(op_) + axis;
    allowed_.set(size);
    if (!options_.broadcast && !options_.grouped) return;
    allowed_.set(repeat_slot(0, axis)).set(repeat_slot(1, axis));
    // One factor must show how long the axis is.
    require(fmt::format("a_{0}_repeat == 1 || b_{0}_repeat == 1", op_->sizes[size]));
    if (options_.grouped) return;
    require(fmt::format("a_{0}_repeat * b_{0}_repeat == 1 || a_{0}_repeat * b_{0}_repeat == {0}",
                        op_->sizes[size]));
  }

  void add_operand(size_t i) {
    const OperandSpec& spec = contract_.operands[i];
    const bool is_returned = i == output_operand(op_) && !options_.out;
    if (is_returned && spec.column_major) {
      throw Error(fmt::format("{} can be transposed only with out=True", op_->operands[i]));
    }
    if (bit_width(spec.stored_type()) < 8) {
      if (i == output_operand(op_)) throw Error("the output's elements must fill whole bytes");
      require_whole_bytes(spec, line_of(i));
    } else if (options_.strided && !is_returned) {
      allowed_.set(offset_slot(i)).set(stride_slot(i), op_->axes[i].size() > 1);
      for (size_t axis = 0; axis < options_.batch_axes && is_stacked(op_, i); ++axis) {
        allowed_.set(stack_stride_slot(i, axis));
      }
    }
  }

  // Blocks come whole. Scales and zeros come as arguments of their own.
  void add_field(Field& field) {
    const Quantisation& form = *contract_.operands[field.operand].quantisation;
    field.spec.is_passed = form.block() == nullptr;
    if (bit_width(field.spec.type) >= 8) return;
    std::string line = line_of(field.operand);
    if (has_k_last(op_, field.operand) != field.spec.column_major) {
      if (form.group == 0) throw Error("one zero for each line of k must fill whole bytes");
      line = fmt::format("ceildiv({}, {})", line, form.group);
    }
    require_whole_bytes(field.spec, line);
  }

  // A requirement on anything else holds it to the value that it has anyway.
  void finish() {
    for (size_t size = 0; size < plain_sizes(op_); ++size) {
      allowed_[size] = contract_.mentioned[size];
    }
    contract_.mentioned = allowed_;
  }

 private:
  void require(const std::string& text) {
    contract_.requirements.emplace_back(text, scope_of(op_), "arrays");
  }

  // The length of the axis that runs through memory.
  [[nodiscard]] std::string line_of(size_t i) const {
    return std::string(contract_.operands[i].column_major ? op_->axes[i].front()
                                                          : op_->axes[i].back());
  }

  void require_whole_bytes(const OperandSpec& spec, const std::string& line) {
    require(fmt::format("({}) % {} == 0", line, 8 / bit_width(spec.stored_type())));
  }

  const ArrayCheckOptions& options_;
  Contract& contract_;
  Op op_;
  SlotSet allowed_;
};

Contract array_contract(const ArrayCheckOptions& options) {
  Contract contract = contract_of(options);
  if (options.batch_axes > (contract.op->is_stacked ? kStackAxes : 0)) {
    throw Error("batch_axes is 0, 1 or 2, and only gemm has any");
  }
  if ((options.broadcast || options.grouped) && options.batch_axes == 0) {
    throw Error("broadcast and grouped need batch_axes");
  }
  if (options.bias_by_row && !(options.bias && contract.op->is_stacked)) {
    throw Error("bias_by_row needs gemm with bias=True");
  }
  Variety variety(options, contract);
  if (options.scalars) variety.add_scalars();
  for (size_t axis = 0; axis < options.batch_axes; ++axis) variety.add_stack_axis(axis);
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    if (contract.uses(i)) variety.add_operand(i);
  }
  for (Field& field : contract.fields) variety.add_field(field);
  variety.finish();
  return contract;
}

class ArraySubject final : public HostSubject {
 public:
  ArraySubject(ArrayFunction& function, ArrayCheckOptions options, Contract contract,
               std::shared_ptr<bool> is_lost)
      : HostSubject(options.name, options.device, std::move(contract), options.flush),
        function_(function),
        options_(std::move(options)),
        output_(output_operand(contract_.op)),
        is_lost_(std::move(is_lost)) {}

  Outcome prepare(const Case& test) override {
    if (*is_lost_) throw Interrupted();
    return HostSubject::prepare(test);
  }

  // Calls are timed in batches of about a millisecond, which hides the wait for the device.
  Outcome time(Samples& samples) override try {
    const auto seconds = [&](size_t count, bool transfers) {
      const Stopwatch watch;
      if (transfers) function_.load(arguments());
      function_.call(count);
      if (transfers) options_.out ? function_.store() : void(function_.result());
      return watch.seconds() / double(count);
    };
    while (samples.with_transfers.size() < 3) samples.with_transfers.push_back(seconds(1, true));
    const auto batch = size_t(std::clamp(1e-3 / seconds(1, false), 1.0, 1000.0));
    for (const Stopwatch watch; samples.seconds.size() < 3 || watch.seconds() < 0.2;) {
      samples.seconds.push_back(seconds(batch, false));
    }
    return {};
  } catch (const Raised& raised) {
    return outcome_of(raised);
  } catch (const Shortage& shortage) {
    return {Status::skip, shortage.what()};
  }

  [[nodiscard]] std::unique_ptr<Subject> under(const Contract& other) const override {
    Contract contract = other;
    // Packed elements fill whole bytes only in their own layout.
    for (size_t i = 0; i < output_; ++i) {
      if (bit_width(contract.operands[i].stored_type()) < 8) {
        contract.operands[i].column_major = contract_.operands[i].column_major;
      }
    }
    contract.operands.back().column_major &= options_.out;  // A returned array has its own layout.
    return std::make_unique<ArraySubject>(function_, options_, contract, is_lost_);
  }

 private:
  Outcome call() override try {
    function_.load(arguments());
    function_.call(1);
    function_.store();
    if (!options_.out) take(function_.result());
    return {};
  } catch (const Raised& raised) {
    return outcome_of(raised);
  }

  Outcome outcome_of(const Raised& raised) {
    std::string reason = printable(raised.what());
    *is_lost_ = !function_.device_is_alive();
    if (*is_lost_) reason.insert(0, "the device was lost, which ends the run: ");
    return {Status::crash, reason, Action::run};
  }

  [[nodiscard]] ArrayView view(size_t buffer, std::string keyword) const {
    const Op op = contract_.op;
    const Field* const field = contract_.field(buffer);
    const size_t i = field != nullptr ? field->operand : buffer, rank = op->axes[i].size();
    const Memory& memory = memories_.memories[buffer];
    const Placement p = stored_outline(contract_, variables_, buffer);
    Shape shape = rank == 1   ? Shape{p.cols}
                  : rank == 2 ? Shape{p.rows, p.cols}
                              : operand_shape(op, recipe_.sizes, i);
    Shape strides(shape.size(), p.col_stride);
    for (size_t axis = shape.size() - 1, step = p.row_stride; axis-- > 0; step *= shape[axis]) {
      strides[axis] = step;
    }
    if (contract_.bias_by_row && op->bias == i) {
      shape.push_back(1);
      strides.push_back(1);
    }
    const size_t bits = bit_width(memory.type), unit = std::max<size_t>(8 / bits, 1);
    const size_t along = contract_.spec(buffer).column_major ? 0 : shape.size() - 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      (axis == along ? shape : strides)[axis] /= unit;
    }
    for (size_t axis = is_stacked(op, i) ? options_.batch_axes : 0; axis-- > 0;) {
      const size_t length = stack_sizes(op, recipe_.sizes)[axis] / variables_[repeat_slot(i, axis)];
      shape.insert(shape.begin(), length);
      strides.insert(strides.begin(), length > p.stack[axis] ? 0 : p.stack_strides[axis] / unit);
    }
    return {
        std::move(keyword),
        {Type::u8, {memory.guarded_bytes()}, false, {arena_.storage, arena_.data() + memory.after}},
        unit == 1 ? memory.type : Type::u8,
        std::move(shape),
        std::move(strides),
        (memory.guard * 8 / bits + p.first) / unit};
  }

  [[nodiscard]] ArrayCall arguments() const {
    ArrayCall call;
    for (size_t i = 0; i < output_; ++i) {
      if (contract_.uses(i)) call.arrays.push_back(view(i, ""));
    }
    for (size_t i = output_ + 1; i < contract_.buffers(); ++i) {
      if (!contract_.stages(i)) continue;
      call.arrays.push_back(view(i, replace_all(contract_.buffer_name(i), '.', "_")));
    }
    if (options_.out || options_.scalars) {
      call.arrays.push_back(view(output_, options_.out ? "out" : "c"));
    }
    if (options_.scalars) call.scalars = {recipe_.alpha, recipe_.beta};
    if (contract_.op->has_times) {
      std::copy_n(recipe_.sizes.begin() + 4, 4, call.times.emplace().begin());
    }
    return call;
  }

  // Puts what the function returned where the output belongs.
  void take(const Tensor& result) const {
    const ArrayView wanted = view(output_, "");
    if (result.shape != wanted.shape) {
      throw Raised(fmt::format("it returned the shape ({}), where ({}) is right",
                               fmt::join(result.shape, ", "), fmt::join(wanted.shape, ", ")));
    }
    // f16alt has no type in array libraries, and so travels as its bits.
    if (result.type != wanted.type && (wanted.type != Type::f16alt || result.type != Type::u16)) {
      throw Raised(
          fmt::format(R"(it returned {0}, not {1}; if that is meant, give types={{"{2}": "{0}"}})",
                      ulpscope::name(result.type), ulpscope::name(wanted.type),
                      contract_.op->operands[output_]));
    }
    copy_matrix(result.matrix(), wanted.memory.data(), wanted.offset, wanted.shape.back(), 1,
                options_.pool);
  }

  ArrayFunction& function_;
  const ArrayCheckOptions options_;
  const size_t output_;
  const std::shared_ptr<bool> is_lost_;  // Shared with the subjects that `under` makes.
};

// Flushing is no part of a contract, so the diagnosis does not try it.
void suggest_flushing(ArrayFunction& function, ArrayCheckOptions options, Run& run) {
  options.flush = true;
  const auto subject = array_subject(function, options);
  for (Result& result : run.results) {
    const bool is_unexplained = result.status == Status::fail && result.evidence.empty();
    if (!is_unexplained || !is_extreme(result.named->data)) continue;
    const Trial again =
        try_case(*subject, *result.named, generated_problems(options.pool), options.pool);
    if (again.result.status == Status::pass) result.evidence = "it passes with flush = true";
  }
}

}  // namespace

std::unique_ptr<HostSubject> array_subject(ArrayFunction& function,
                                           const ArrayCheckOptions& options) {
  return std::make_unique<ArraySubject>(function, options, array_contract(options),
                                        std::make_shared<bool>());
}

std::optional<ArrayCheckOptions> with_tensor_cores(const ArrayCheckOptions& options) {
  const Contract contract = contract_of(options);
  if (!options.usual_claims || contract.op->copies || is_integer(contract.operands.back().type) ||
      !suits_tensor_cores(contract.operands[0].stored_type(), contract.operands[1].stored_type())) {
    return std::nullopt;
  }
  ArrayCheckOptions looser = options;
  looser.usual_claims = false;
  looser.claim.rounding = Rounding::truncate;
  return looser;
}

Run check_arrays(ArrayFunction& function, const ArrayCheckOptions& options) {
  const StandardFloats standard;
  std::unique_ptr<HostSubject> subject = array_subject(function, options);
  Run run = new_run("");
  const Plan plan = subject->plan(selection_of(options.suite, options.cases, options.seed), run);
  Station station;
  station.push_back(std::move(subject));
  Campaign campaign = plain_campaign(options.pool, options.progress);

  // The first wrong value under the strictest claim starts the run afresh under the looser one.
  struct TooStrict {};
  const std::optional<ArrayCheckOptions> looser = with_tensor_cores(options);
  campaign.hooks.finished = [&, show = campaign.hooks.finished](const Result& result, size_t left) {
    if (looser && result.status == Status::fail && result.verdict->rule >= Rule::exact) {
      throw TooStrict();
    }
    show(result, left);
  };
  campaign.close = [&](std::vector<Result>&) {
    if (!options.flush && function.device_is_alive()) suggest_flushing(function, options, run);
  };
  try {
    conduct(plan, {&station, 1}, campaign, options.pool, run);
  } catch (const TooStrict&) {
    station.clear();
    run = check_arrays(function, *looser);
    // Stating what the evidence names would end the trying of usual claims.
    for (Result& result : run.results) {
      const std::string& text = result.evidence;
      if ((text.ends_with('"') || text.ends_with("true")) && text.find("rounding") == text.npos) {
        result.evidence += " and " + as_keys(looser->claim);
      }
    }
  }
  return run;
}

}  // namespace ulpscope
