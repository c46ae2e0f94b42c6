#include "ulpscope/compare/run/subject.h"
#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

void conclude(Result& result, Outcome outcome) {
  result.verdict.reset();
  result.output_hash.clear();
  result.phase = outcome.phase;
  if (outcome.status == Status::fail) {
    return conclude(result, Verdict{Rule::launch, outcome.reason});
  }
  conclude(result, outcome.status, std::move(outcome.reason));
}

Recipe Subject::recipe(const Case& test) const { return recipe_of(contract(), test); }

Arithmetic Subject::arithmetic() const {
  const Contract& own = contract();
  Arithmetic arithmetic{.claim = own.claim};
  for (const OperandSpec& spec : own.operands) {
    const bool is_image = spec.image || spec.image1d;
    (&spec == &own.operands.back() ? arithmetic.image_output : arithmetic.image_input) |= is_image;
    arithmetic.flush_f32 |= is_image && spec.type == Type::f32;
  }
  return arithmetic;
}

}  // namespace ulpscope
