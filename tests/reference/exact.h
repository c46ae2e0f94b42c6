// Arithmetic without rounding, through MPFR.
#pragma once

#include <mpfr.h>

namespace ulpscope {

// Wide enough by default to hold any sum of products of floats exactly.
class Exact {
 public:
  explicit Exact(double value, mpfr_prec_t precision = 1024) {
    mpfr_init2(value_, precision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  ~Exact() { mpfr_clear(value_); }

  void add(double term) { mpfr_add_d(value_, value_, term, MPFR_RNDN); }
  void scale(double factor) { mpfr_mul_d(value_, value_, factor, MPFR_RNDN); }
  [[nodiscard]] double rounded(mpfr_rnd_t mode) const { return mpfr_get_d(value_, mode); }

 private:
  mpfr_t value_;
};

}  // namespace ulpscope
