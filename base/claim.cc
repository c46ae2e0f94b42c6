#include "ulpscope/base/claim.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "ulpscope/base/error.h"

namespace ulpscope {
namespace {

// Each setting that differs, as `layout` spells its key and its value.
std::vector<std::string> settings(const Claim& claim, const Claim& from, std::string_view layout,
                                  const char* finite) {
  std::vector<std::string> words;
  const auto add = [&](std::string_view key, auto Claim::*field) {
    if (claim.*field != from.*field) {
      words.push_back(fmt::format(fmt::runtime(layout), key, name(claim.*field)));
    }
  };
  add("accumulate", &Claim::accumulate);
  add("rounding", &Claim::rounding);
  add("inputs", &Claim::inputs);
  add("partials", &Claim::partials);
  add("products", &Claim::products);
  if (claim.finite && !from.finite) words.emplace_back(finite);
  return words;
}

}  // namespace

Names names_of(Accumulate) {
  static constexpr std::string_view kNames[] = {"f32", "f16", "i32", "f22"};
  return kNames;
}

Names names_of(Rounding) {
  static constexpr std::string_view kNames[] = {"nearest", "truncate", "toward_zero"};
  return kNames;
}

Names names_of(Inputs) {
  static constexpr std::string_view kNames[] = {"stored", "f16", "bf16", "tf32"};
  return kNames;
}

Names names_of(Partials) {
  static constexpr std::string_view kNames[] = {"wide", "f16", "bf16"};
  return kNames;
}

Names names_of(Products) {
  static constexpr std::string_view kNames[] = {"wide", "f16"};
  return kNames;
}

void require_claim_fits(const Claim& claim, Type operands) {
  if (is_integer(operands) &&
      (claim.partials != Partials::wide || claim.products != Products::wide)) {
    throw Error("integer operands have no partials or products in a floating-point type");
  }
  if ((claim.accumulate == Accumulate::i32) != is_integer(operands)) {
    throw Error("integer operands accumulate in i32, and others in f32, f22 or f16");
  }
}

Accumulate parse_accumulator(std::string_view text, Type operands) {
  if (text == name(Type::f64)) require_operand_type(Type::f64);
  const auto accumulator = parse_name<Accumulate>(text, "accumulator");
  require_claim_fits({accumulator}, operands);
  return accumulator;
}

std::string as_options(const Claim& claim, const Claim& from) {
  return fmt::format("{}", fmt::join(settings(claim, from, "--{} {}", "--finite"), " "));
}

std::string as_keys(const Claim& claim, const Claim& from) {
  return fmt::format("{}",
                     fmt::join(settings(claim, from, "{} = \"{}\"", "finite = true"), " and "));
}

std::string describe(const Claim& claim) {
  std::string text = fmt::format("{} sums", name(claim.accumulate));
  if (claim.rounding == Rounding::truncate) text += ", truncated";
  if (claim.rounding == Rounding::toward_zero) text += ", toward zero";
  if (claim.inputs != Inputs::stored) text += fmt::format(", inputs as {}", name(claim.inputs));
  if (claim.partials != Partials::wide) {
    text += fmt::format(", partials as {}", name(claim.partials));
  }
  if (claim.products != Products::wide) {
    text += fmt::format(", products as {}", name(claim.products));
  }
  return claim.finite ? text + ", finite" : text;
}

}  // namespace ulpscope
