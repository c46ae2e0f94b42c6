#include <gmock/gmock.h>

#include <set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/form_cases.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/gpu/forms/draw.h"
#include "ulpscope/gpu/forms/generator.h"
#include "ulpscope/gpu/forms/parameters.h"
#include "ulpscope/gpu/forms/reduce.h"

namespace ulpscope::forms {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Forms, ANameMakesTheSameKernelAgain) {
  for (const Kernel& kernel : drawn_kernels(7, 100, operations())) {
    EXPECT_EQ(shell_word(kernel.name), kernel.name);
    const Kernel again = select_kernels({&kernel.name, 1}, operations()).at(0);
    EXPECT_EQ(again.name, kernel.name);
    EXPECT_EQ(again.hash, kernel.hash);
    for (const Case& test : form_cases(kernel.contract, 7)) {
      EXPECT_EQ(inadmissible(kernel.contract, test), "") << kernel.name;
    }
  }
}

TEST(Forms, ASeedDrawsTheSameOnEveryMachine) {
  EXPECT_EQ(to_string(draw(1, 2)),
            "form/gemm/group_x=8/stage=b/index=long/sums=flat/multiply=mad/restrict=yes");
  EXPECT_NE(draw(1, 2), draw(uint64_t{1} << 32 | 1, 2));
}

// A drawn form has only parameters that change its kernel.
TEST(Forms, EveryValueIsDrawnAndMakesADifference) {
  std::set<std::string> missing;
  const auto label = [](const Parameter& parameter, std::string_view value) {
    return std::string(parameter.key) + '=' + std::string(value);
  };
  for (const Parameter& parameter : parameters()) {
    for (const std::string_view value : parameter.values) missing.insert(label(parameter, value));
  }
  for (uint64_t number = 0; number < 3000 && !missing.empty(); ++number) {
    const Form form = draw(1, number);
    for (const Parameter& p : parameters()) missing.erase(label(p, form.word(p.key)));
  }
  EXPECT_THAT(missing, testing::IsEmpty());
}

TEST(Forms, ParametersMayBeGivenInAnyOrder) {
  EXPECT_EQ(to_string(parse_form("form/gemm/loop=do/cols=1/rows=2")), "form/gemm/rows=2/loop=do");
}

TEST(Forms, ABadNameSaysWhatIsWrong) {
  for (const auto& [text, message] : {
           std::pair{"form/", "unknown op ''"},
           {"form/rows=2", "write it as form/gemm/"},
           {"form/gemm/rows", "write it as form/gemm/"},
           {"form/gemm/height=2", "unknown parameter of a form 'height'"},
           {"form/gemm/rows=6", "unknown rows '6'; choose from 1, 2, 3, 4, 8"},
           {"form/gemm/rows=2/rows=4", "gives rows twice"},
           {"form/gemm/group_x=32/group_y=16", "group_y=16 does not go with"},
           {"form/expand/stage=a", "stage=a does not go with"},
       }) {
    EXPECT_THAT([name = text] { parse_form(name); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(Forms, ReductionEndsAtTheTriggerWhateverFormItStartsFrom) {
  const Form trigger = parse_form("form/gemm/group_y=3/stage=a/loop=while");
  const Predicate fails = [](const Form& form) {
    return form.number("group_y") >= 3 && form.has("stage") && form.has("loop");
  };
  size_t reduced = 0;
  for (uint64_t number = 0; reduced < 5; ++number) {
    const Form form = draw(2, number);
    if (!fails(form) || !form.has("depth")) continue;
    ++reduced;
    // A loop over one term is no loop, so a tile must have two for its style to matter.
    const Form found = simplify_values(drop_parameters(form, fails), fails);
    EXPECT_TRUE(contains(found, trigger)) << to_string(found);
    EXPECT_EQ(found.complexity(), trigger.complexity() + 1) << to_string(found);
  }
}

TEST(Forms, TriggersAreAlikeIfOnlyTheirCarriersDiffer) {
  const auto alike = [](const std::string& reduced, const std::string& trigger) {
    return is_alike(parse_form("form/gemm/" + reduced), parse_form("form/gemm/" + trigger));
  };
  EXPECT_TRUE(alike("partials=4/loop=do", "partials=2"));
  EXPECT_TRUE(alike("cols=2/inner_loop=do/inner_unroll=2", "steps=2/loop=do/unroll=2"));
  EXPECT_FALSE(alike("rows=2", "partials=2"));
  EXPECT_FALSE(alike("loop=goto/unroll=2", "loop=do/unroll=2"));
  EXPECT_FALSE(alike("stage=a/pipeline=break", "group_x=2/stage=a"));
}

}  // namespace
}  // namespace ulpscope::forms
