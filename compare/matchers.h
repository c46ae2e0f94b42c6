// GoogleTest matchers. Link GTest::gmock too.
//
//   EXPECT_THAT(c, ulpscope::IsProductOf(a, b));
//   EXPECT_THAT(my_gemm, ulpscope::PassesSuite());
#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "ulpscope/compare/check.h"
#include "ulpscope/compare/check_function.h"

namespace ulpscope {

class ProductMatcher {
 public:
  using is_gtest_matcher = void;

  ProductMatcher(Tensor a, Tensor b, CheckOptions options)
      : a_(std::move(a)), b_(std::move(b)), options_(std::move(options)) {}

  template <class Got>
  bool MatchAndExplain(const Got& got, std::ostream* explanation) const {
    const Verdict verdict = check_product(a_, b_, shaped(got), options_);
    if (explanation != nullptr) *explanation << '\n' << verdict_text(verdict);
    return verdict.passed();
  }

  void DescribeTo(std::ostream* text) const {
    *text << "is the product, with " << describe(options_.claim);
  }
  void DescribeNegationTo(std::ostream* text) const {
    *text << "is not the product, with " << describe(options_.claim);
  }

 private:
  // A span or a vector is taken as the row-major result.
  template <class Got>
  [[nodiscard]] Tensor shaped(const Got& got) const {
    if constexpr (requires { to_tensor(got); }) {
      return borrow(got);
    } else {
      return to_tensor(got, {a_.matrix().rows, b_.matrix().cols});
    }
  }

  Tensor a_, b_;
  CheckOptions options_;
};

template <class A, class B>
ProductMatcher IsProductOf(const A& a, const B& b, const CheckOptions& options = {}) {
  return {to_tensor(a), to_tensor(b), options};
}

class SuiteMatcher {
 public:
  using is_gtest_matcher = void;

  explicit SuiteMatcher(FunctionCheckOptions options) : options_(std::move(options)) {}

  bool MatchAndExplain(const Function& function, std::ostream* explanation) const {
    const Run run = check_function(function, options_);
    if (explanation != nullptr) *explanation << '\n' << run_text(run);
    return passed(run);
  }
  void DescribeTo(std::ostream* text) const { *text << "is a right " << options_.op; }
  void DescribeNegationTo(std::ostream* text) const { *text << "is no right " << options_.op; }

 private:
  FunctionCheckOptions options_;
};

inline SuiteMatcher PassesSuite(FunctionCheckOptions options = {}) {
  return SuiteMatcher(std::move(options));
}

inline void PrintTo(const Tensor& tensor, std::ostream* text) {
  *text << name(tensor.type) << " tensor of shape " << ::testing::PrintToString(tensor.shape);
}

}  // namespace ulpscope
