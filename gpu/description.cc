#include "ulpscope/gpu/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "ulpscope/base/text.h"
#include "ulpscope/gpu/source.h"

namespace ulpscope {
namespace {

Type type_at(const toml::table& table) {
  if (!table.contains("type")) return Type::f32;
  const std::string word = string_at(table, "type");
  return located(*table.get("type"), [&] { return parse_operand_type(word); });
}

bool is_zero_at(const toml::table& table, std::string_view key) {
  return choice_at(table, key, {"poison", "zero"}) == 1;
}

class Reader {
 public:
  Reader(const toml::table& file, Kernel& kernel) : file_(file), kernel_(kernel) {
    require_known_keys(
        file, {"op",     "source",   "include",    "options",  "defines", "let",    "extensions",
               "device", "requires", "accumulate", "rounding", "inputs",  "finite", "alpha",
               "beta",   "bias",     "mode",       "operands", "scratch", "launch", "variant"});
    required(file, "op");
    kernel.op = enum_at<Op>(file, "op");
    kernel.device = string_at(file, "device");
    for (const auto* node : list_at(file, "options")) kernel.options += as_string(*node) + ' ';
    kernel.options = std::string(trim(kernel.options));
    for (const auto* node : list_at(file, "extensions")) {
      kernel.extensions.push_back(as_string(*node));
    }
    read_names();
    for (const auto* node : list_at(file, "requires")) {
      kernel.requirements.push_back(expression(*node, scope_));
    }
    // Which cases there are must not depend on the device, so `requires` cannot name this.
    scope_.slots["compute_units"] = kComputeUnitsSlot;
    read_operands();
    read_scratch();
    required(file, "launch");
    for (const auto* node : list_at(file, "launch")) read_launch(as_table(*node));
    read_claim();
  }

 private:
  Expression expression(const toml::node& node, const Scope& scope) {
    Expression result(as_source_text(node), scope, location(node));
    kernel_.mentioned |= result.slots();
    return result;
  }

  void require_new_name(const std::string& name, const toml::node& node) const {
    if (name.empty() || !std::ranges::all_of(name, is_name_letter)) {
      fail_at(node, fmt::format("'{}' is not a name", name));
    }
    if (scope_.slots.contains(name) || scope_.named_expressions.contains(name) ||
        std::ranges::count(memories_, name) != 0) {
      fail_at(node, fmt::format("the name '{}' is already taken", name));
    }
  }

  void read_names() {
    const Op op = kernel_.op;
    for (size_t i = 0; i < size_names(op).size(); ++i) {
      scope_.slots.emplace(size_names(op)[i], i);
    }
    for (size_t i = 0; i < operand_names(op).size(); ++i) {
      const std::string& operand = memories_.emplace_back(operand_names(op)[i]);
      scope_.slots[operand + "_offset"] = offset_slot(i);
      scope_.slots[operand + "_stride"] = stride_slot(i);
    }
    for (const auto& [key, node] : table_at(file_, "defines")) {
      const std::string value = as_source_text(node);
      kernel_.source += define_line(key.str(), value);
      scope_.named_expressions.emplace(key.str(), value);
    }
    for (const auto& [key, node] : table_at(file_, "let")) {
      require_new_name(std::string(key.str()), node);
      scope_.named_expressions.emplace(key.str(), as_source_text(node));
    }
  }

  void read_operands() {
    const toml::table& operands = table_at(file_, "operands");
    const Names names = operand_names(kernel_.op);
    require_known_keys(operands, names);
    for (size_t i = 0; i < names.size(); ++i) {
      const toml::table& table = table_at(operands, names[i]);
      require_known_keys(table, {"type", "layout", "storage", "index", "count", "padding", "init"});
      OperandSpec spec{type_at(table), choice_at(table, "layout", {"row", "col"}) == 1,
                       choice_at(table, "storage", {"buffer", "image"}) == 1,
                       is_zero_at(table, "padding"), is_zero_at(table, "init")};
      if (table.contains("index") || table.contains("count")) {
        Scope with_position = scope_;
        with_position.slots.insert({{"row", kRowSlot}, {"col", kColSlot}});
        spec.blocked = {expression(required(table, "index"), with_position),
                        expression(required(table, "count"), scope_)};
        if (spec.blocked[0].slots()[offset_slot(i)]) {
          spec.blocked[0].fail("an index counts from the offset, so leave the offset out");
        }
      }
      if (spec.image && !spec.blocked.empty()) fail_at(table, "an image cannot have an index");
      if (spec.image && bit_width(spec.type) < 8) {
        fail_at(table, fmt::format("an image cannot hold {}", name(spec.type)));
      }
      if (spec.column_major && kernel_.op == Op::expand) {
        fail_at(table, "a tensor is NCHW; give index and count for another layout");
      }
      if (spec.zero_init && i + 1 != names.size()) fail_at(table, "only the output takes init");
      kernel_.operands.push_back(std::move(spec));
    }
  }

  void read_scratch() {
    for (const auto& [key, node] : table_at(file_, "scratch")) {
      const toml::table& table = as_table(node);
      require_known_keys(table, {"type", "count", "init"});
      require_new_name(std::string(key.str()), node);
      memories_.emplace_back(key.str());
      kernel_.scratch.push_back({memories_.back(), type_at(table),
                                 expression(required(table, "count"), scope_),
                                 is_zero_at(table, "init")});
    }
  }

  void read_launch(const toml::table& table) {
    require_known_keys(table, {"kernel", "when", "args", "global", "local"});
    LaunchSpec launch{as_string(required(table, "kernel")), location(required(table, "args")),
                      table.contains("when") ? expression(*table.get("when"), scope_)
                                             : Expression("1", scope_, location(table))};
    for (const auto* node : list_at(table, "args")) {
      ArgumentSpec& argument = launch.arguments.emplace_back(
          parse_argument(as_source_text(*node), memories_, scope_, location(*node)));
      for (const Expression& value : argument.values) kernel_.mentioned |= value.slots();
      kernel_.alpha.swept |= argument.kind == ArgumentKind::alpha;
      kernel_.beta.swept |= argument.kind == ArgumentKind::beta;
      if (argument.kind == ArgumentKind::memory && is_bias(kernel_.op, argument.memory)) {
        kernel_.has_bias = bool_at(file_, "bias", true);
        if (!kernel_.has_bias) argument.kind = ArgumentKind::null;
      }
    }
    for (const auto* node : list_at(table, "global")) {
      launch.global.push_back(expression(*node, scope_));
    }
    for (const auto* node : list_at(table, "local")) {
      launch.local.push_back(expression(*node, scope_));
    }
    if (launch.global.empty() || launch.global.size() > 3) {
      fail_at(required(table, "global"), "global needs one, two or three sizes");
    }
    if (!launch.local.empty() && launch.local.size() != launch.global.size()) {
      fail_at(*table.get("local"), "local needs as many sizes as global");
    }
    kernel_.launches.push_back(std::move(launch));
  }

  void read_scalar(std::string_view key, Scalar& scalar) const {
    const toml::node* node = file_.get(key);
    if ((node != nullptr || scalar.swept) && !operation(kernel_.op).has_scalars) {
      fail_at(node != nullptr ? *node : *file_.get("launch"),
              fmt::format("{} has no {}", name(kernel_.op), key));
    }
    if (node == nullptr) return;
    scalar = {false, node->value_or(NAN)};
    if (!std::isfinite(scalar.value)) fail_at(*node, "expected a finite number");
  }

  void read_claim() {
    const Type output = kernel_.operands.back().type;
    const toml::node& blamed = file_.contains("operands") ? *file_.get("operands") : file_;
    for (size_t i = 0; i < kernel_.operands.size(); ++i) {
      const OperandSpec& spec = kernel_.operands[i];
      if (kernel_.op == Op::expand && spec.type != output) {
        fail_at(blamed, "expand copies bits, so input and output need the same type");
      }
      if (kernel_.uses(i)) located(blamed, [&] { require_same_kind(spec.type, output); });
      if (spec.image && (kernel_.mentioned[offset_slot(i)] || kernel_.mentioned[stride_slot(i)])) {
        fail_at(blamed, fmt::format("{} is an image, which has no offset or stride", memories_[i]));
      }
    }
    Claim& claim = kernel_.claim;
    claim = {usual_accumulator(output), enum_at<Rounding>(file_, "rounding"),
             enum_at<Inputs>(file_, "inputs")};
    if (const toml::node* node = file_.get("accumulate")) {
      const std::string word = as_string(*node);
      claim.accumulate = located(*node, [&] { return parse_accumulator(word, output); });
    }
    kernel_.finite_only = bool_at(file_, "finite", false);
    if (const toml::node* node = file_.get("mode"); node != nullptr && kernel_.op != Op::expand) {
      fail_at(*node, "only expand has a mode");
    }
    if (const toml::node* node = file_.get("bias");
        node != nullptr && !operation(kernel_.op).has_bias) {
      fail_at(*node, fmt::format("{} has no bias", name(kernel_.op)));
    }
    kernel_.mode = enum_at<ExpandMode>(file_, "mode");
    read_scalar("alpha", kernel_.alpha);
    read_scalar("beta", kernel_.beta);
    if (kernel_.operands.back().zero_init && (kernel_.beta.swept || kernel_.beta.value != 0)) {
      fail_at(blamed, "an output that starts as zero cannot be read through beta");
    }
  }

  const toml::table& file_;
  Kernel& kernel_;
  Scope scope_;
  std::vector<std::string> memories_;
};

}  // namespace

void read_description(const toml::table& file, Kernel& kernel) {
  const Reader reader(file, kernel);
}

}  // namespace ulpscope
