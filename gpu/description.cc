#include "ulpscope/gpu/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <climits>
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

// The type of a scale or a zero, which may be a table that says how it lies.
std::optional<Type> field_type(const toml::table& operand, std::string_view key) {
  const toml::node* const node = operand.get(key);
  if (node == nullptr || node->is_integer()) return std::nullopt;
  if (node->is_table()) return type_at(as_table(*node));
  const std::string word = as_string(*node);
  return located(*node, [&] { return parse_operand_type(word); });
}

std::optional<Quantisation> quantisation_at(const toml::table& table) {
  Quantisation form{type_at(table), 0, field_type(table, "scale"), field_type(table, "zero")};
  if (table["scale"].is_integer()) fail_at(table, R"(scale is a type, such as "f16")");
  if (table["zero"].is_integer()) form.constant_zero = table["zero"].value_or(INT_MAX);
  if (const toml::node* node = table.get("group");
      node != nullptr && node->value_or("") != std::string("k")) {
    if (!node->is_integer() || node->value_or<int32_t>(0) < 1) {
      fail_at(*node, R"(a group is a number of elements, or "k" for all)");
    }
    form.group = node->value_or<int64_t>(0);
  }
  if (form == Quantisation{form.codes} && form.block() == nullptr) return std::nullopt;
  return form;
}

bool is_zero_at(const toml::table& table, std::string_view key) {
  return choice_at(table, key, {"poison", "zero"}) == 1;
}

// A name, or a table with one key whose value is the numbers.
Activation activation_at(const toml::node& node) {
  std::string text = node.is_table() ? "" : as_string(node);
  if (const toml::table* table = node.as_table()) {
    require_known_keys(*table, {"clamp", "leaky_relu"});
    for (const auto& [key, value] : *table) {
      std::vector<std::string> numbers;
      std::ranges::transform(list_at(*table, key.str()), std::back_inserter(numbers),
                             [](const toml::node* number) { return as_source_text(*number); });
      text += fmt::format("{}={}", key.str(), fmt::join(numbers, ","));
    }
  }
  try {
    return parse_activation(text);
  } catch (const Error&) {
    fail_at(
        node,
        R"(an activation is "relu", "relu6", { clamp = [LOW, HIGH] } or { leaky_relu = SLOPE })");
  }
}

class Reader {
 public:
  Reader(const toml::table& file, Operations operations, Kernel& kernel)
      : file_(file), kernel_(kernel), contract_(kernel.contract) {
    require_known_keys(file,
                       {"op",       "source",     "include",  "options",    "defines",
                        "let",      "extensions", "device",   "requires",   "accumulate",
                        "rounding", "inputs",     "partials", "products",   "finite",
                        "alpha",    "beta",       "bias",     "mode",       "operands",
                        "scratch",  "launch",     "variant",  "activation", "computed_defines"});
    const std::string op = as_string(required(file, "op"));
    contract_.op = located(*file.get("op"), [&] { return find_operation(operations, op); });
    kernel.device = string_at(file, "device");
    for (const auto* node : list_at(file, "options")) kernel.options += as_string(*node) + ' ';
    kernel.options = std::string(trim(kernel.options));
    for (const auto* node : list_at(file, "extensions")) {
      kernel.extensions.push_back(as_string(*node));
    }
    read_names();
    for (const auto* node : list_at(file, "requires")) {
      contract_.requirements.push_back(condition(*node));
    }
    // Which cases there are must not depend on the device, so `requires` cannot name this.
    scope_.slots["compute_units"] = kComputeUnitsSlot;
    read_computed_defines();
    read_operands();
    read_scratch();
    required(file, "launch");
    for (const auto* node : list_at(file, "launch")) read_launch(as_table(*node));
    read_claim();
    settle_blocks();
  }

 private:
  Expression expression(const toml::node& node, const Scope& scope) {
    Expression result(as_source_text(node), scope, location(node));
    contract_.mentioned |= result.slots();
    return result;
  }

  // It may also name alpha and beta, unless the file has given those names a meaning.
  Expression condition(const toml::node& node) {
    Scope scope = scope_;
    for (const auto& [name, slot] : {std::pair("alpha", kAlphaSlot), {"beta", kBetaSlot}}) {
      if (contract_.op->has_scalars && !scope.named_expressions.contains(name)) {
        scope.slots[name] = slot;
      }
    }
    return expression(node, scope);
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

  [[nodiscard]] bool is_optional(size_t slot) const {
    const Op op = contract_.op;
    return (slot >= plain_sizes(op) && slot < kMaxSizes) || slot >= repeat_slot(0, 0) ||
           (op->bias && (slot == offset_slot(*op->bias) || slot == stride_slot(*op->bias)));
  }

  void read_names() {
    const Op op = contract_.op;
    scope_ = scope_of(op);
    memories_.assign(op->operands.begin(), op->operands.end());
    // A file's own names come before those of a bias and of stacks, which it need not have.
    for (const char* list : {"defines", "let", "scratch"}) {
      for (const auto& [key, node] : table_at(file_, list)) {
        const auto slot = scope_.slots.find(key.str());
        if (slot != scope_.slots.end() && is_optional(slot->second)) scope_.slots.erase(slot);
        if (op->bias && key.str() == op->operands[*op->bias] && list != std::string("defines")) {
          memories_[*op->bias].clear();
        }
      }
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
    for (const auto& [key, node] : table_at(file_, "computed_defines")) {
      require_new_name(std::string(key.str()), node);
      if (!node.is_table()) scope_.named_expressions.emplace(key.str(), as_source_text(node));
    }
  }

  void read_computed_defines() {
    for (const auto& [key, node] : table_at(file_, "computed_defines")) {
      const toml::table* const condition = node.as_table();
      if (condition != nullptr) require_known_keys(*condition, {"when"});
      const toml::node& value = condition != nullptr ? required(*condition, "when") : node;
      const std::string text = as_source_text(value);
      kernel_.computed_defines.push_back(
          {std::string(key.str()), expression(value, scope_), condition != nullptr});
      contract_.build_keys.emplace_back(condition != nullptr ? "!(" + text + ")" : text, scope_,
                                        location(value));
    }
  }

  // How an operand, or its scales or its zeros, lie in memory.
  void read_storage(const toml::table& table, OperandSpec& spec) {
    const auto storage = Storage(choice_at(table, "storage", {"buffer", "image", "image1d"}));
    spec.image = storage == Storage::image;
    spec.image1d = storage == Storage::image1d;
    if (table.contains("layout")) {
      spec.column_major = choice_at(table, "layout", {"row", "col"}) == 1;
    }
    if (table.contains("index") || table.contains("count")) {
      Scope with_position = scope_;
      with_position.slots.insert({{"row", kRowSlot}, {"col", kColSlot}});
      spec.blocked = {expression(required(table, "index"), with_position),
                      expression(required(table, "count"), scope_)};
    }
    if (spec.image && !spec.blocked.empty()) fail_at(table, "an image cannot have an index");
    if (storage != Storage::buffer && bit_width(spec.type) < 8) {
      fail_at(table, fmt::format("an image cannot hold {}", name(spec.type)));
    }
  }

  void read_quantisation(const toml::table& table, size_t operand) {
    const std::optional<Quantisation> form = quantisation_at(table);
    if (!form) return;
    OperandSpec& spec = contract_.operands[operand];
    const bool was_column_major = spec.column_major;
    located(table, [&] { quantise(contract_, operand, *form); });
    if (table.contains("layout") && spec.column_major != was_column_major) {
      fail_at(table, "blocks run along k, so that layout cannot be");
    }
    for (Field& field : contract_.fields) {
      const toml::table* const own = table[field.name].as_table();
      if (field.operand != operand || own == nullptr) continue;
      require_known_keys(*own, {"type", "layout", "storage", "index", "count"});
      read_storage(*own, field.spec);
    }
  }

  void read_operands() {
    const toml::table& operands = table_at(file_, "operands");
    const Names names = contract_.op->operands;
    require_known_keys(operands, names);
    for (size_t i = 0; i < names.size(); ++i) {
      const toml::table& table = table_at(operands, names[i]);
      require_known_keys(table, {"type", "layout", "storage", "index", "count", "padding", "init",
                                 "along", "group", "scale", "zero"});
      OperandSpec spec{.type = type_at(table),
                       .zero_padding = is_zero_at(table, "padding"),
                       .zero_init = is_zero_at(table, "init")};
      read_storage(table, spec);
      if (!spec.blocked.empty() && spec.blocked[0].slots()[offset_slot(i)]) {
        spec.blocked[0].fail("an index counts from the offset, so leave the offset out");
      }
      if (spec.zero_init && i + 1 != names.size()) fail_at(table, "only the output takes init");
      if (table.contains("along") && contract_.op->bias != i) {
        fail_at(table, "only a bias takes along");
      }
      const std::vector<std::string_view>& axes = contract_.op->axes.back();
      contract_.bias_by_row |= choice_at(table, "along", {axes[1], axes[0]}) == 1;
      contract_.operands.push_back(std::move(spec));
      read_quantisation(table, i);
    }
    for (size_t i = names.size(); i < contract_.buffers(); ++i) {
      memories_.push_back(contract_.buffer_name(i));
    }
  }

  void read_scratch() {
    for (const auto& [key, node] : table_at(file_, "scratch")) {
      const toml::table& table = as_table(node);
      require_known_keys(table, {"type", "count", "init", "storage"});
      require_new_name(std::string(key.str()), node);
      if (is_block(type_at(table))) fail_at(table, "a scratch buffer holds elements, not blocks");
      memories_.emplace_back(key.str());
      kernel_.scratch.push_back(
          {memories_.back(), type_at(table), expression(required(table, "count"), scope_),
           is_zero_at(table, "init"), choice_at(table, "storage", {"buffer", "image1d"}) == 1});
      if (kernel_.scratch.back().image1d && bit_width(type_at(table)) < 8) {
        fail_at(table, "an image holds elements of 8 bits or more");
      }
    }
  }

  void read_launch(const toml::table& table) {
    require_known_keys(table, {"kernel", "source", "when", "args", "global", "local"});
    LaunchSpec launch{as_string(required(table, "kernel")), location(required(table, "args")),
                      table.contains("when") ? condition(*table.get("when"))
                                             : Expression("1", scope_, location(table))};
    for (const auto* node : list_at(table, "args")) {
      ArgumentSpec& argument = launch.arguments.emplace_back(
          parse_argument(as_source_text(*node), memories_, scope_, location(*node)));
      for (const Expression& value : argument.values) contract_.mentioned |= value.slots();
      contract_.alpha.swept |= argument.kind == ArgumentKind::alpha;
      contract_.beta.swept |= argument.kind == ArgumentKind::beta;
      if (argument.kind == ArgumentKind::memory && contract_.op->bias == argument.memory) {
        contract_.has_bias = bool_at(file_, "bias", true);
        if (!contract_.has_bias) argument.kind = ArgumentKind::null;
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
    if (launch.when.slots().any()) contract_.regions.push_back(launch.when);
    contract_.compiles_for_shapes |= launch.local.empty() || !are_constant(launch.local);
    kernel_.launches.push_back(std::move(launch));
  }

  // A launch may take a factor's blocks whole, or their fields. Only what is taken is staged.
  void settle_blocks() {
    const auto is_taken = [&](size_t buffer) {
      return std::ranges::any_of(kernel_.launches, [&](const LaunchSpec& launch) {
        return std::ranges::any_of(launch.arguments, [&](const ArgumentSpec& argument) {
          return argument.kind == ArgumentKind::memory && argument.memory == buffer;
        });
      });
    };
    for (Field& field : contract_.fields) {
      if (!is_block(field.spec.type)) continue;
      const size_t buffer = contract_.operands.size() + (&field - contract_.fields.data());
      bool& whole = contract_.operands[field.operand].is_passed;
      field.spec.is_passed = is_taken(buffer);
      whole &= is_taken(field.operand) || !field.spec.is_passed;
    }
  }

  void read_scalar(std::string_view key, Scalar& scalar) const {
    const toml::node* node = file_.get(key);
    if ((node != nullptr || scalar.swept) && !contract_.op->has_scalars) {
      fail_at(node != nullptr ? *node : *file_.get("launch"),
              fmt::format("{} has no {}", name(contract_.op), key));
    }
    if (node == nullptr) return;
    scalar = {false, node->value_or(NAN)};
    if (!std::isfinite(scalar.value)) fail_at(*node, "expected a finite number");
  }

  void read_claim() {
    const Type output = contract_.operands.back().type;
    const toml::node& blamed = file_.contains("operands") ? *file_.get("operands") : file_;
    if (const toml::node* node = file_.get("activation")) {
      contract_.activation = activation_at(*node);
      located(*node, [&] { require_activation(contract_.activation, is_integer(output)); });
    }
    located(blamed, [&] { require_operands_fit(contract_); });
    Claim& claim = contract_.claim;
    claim = {usual_accumulator(output),
             enum_at<Rounding>(file_, "rounding"),
             enum_at<Inputs>(file_, "inputs"),
             enum_at<Partials>(file_, "partials"),
             enum_at<Products>(file_, "products"),
             bool_at(file_, "finite", false)};
    if (const toml::node* node = file_.get("accumulate")) {
      const std::string word = as_string(*node);
      claim.accumulate = located(*node, [&] { return parse_accumulator(word, output); });
    }
    located(file_, [&] { require_claim_fits(claim, output); });
    if (const toml::node* node = file_.get("mode");
        node != nullptr && contract_.op->modes.empty()) {
      fail_at(*node, fmt::format("{} has no mode", name(contract_.op)));
    }
    if (const toml::node* node = file_.get("bias"); node != nullptr && !contract_.op->bias) {
      fail_at(*node, fmt::format("{} has no bias", name(contract_.op)));
    }
    contract_.mode = choice_at(file_, "mode", contract_.op->modes);
    read_scalar("alpha", contract_.alpha);
    read_scalar("beta", contract_.beta);
    if (contract_.operands.back().zero_init &&
        (contract_.beta.swept || contract_.beta.value != 0)) {
      fail_at(blamed, "an output that starts as zero cannot be read through beta");
    }
  }

  const toml::table& file_;
  Kernel& kernel_;
  Contract& contract_;
  Scope scope_;
  std::vector<std::string> memories_;
};

}  // namespace

void read_description(const toml::table& file, Operations operations, Kernel& kernel) {
  const Reader reader(file, operations, kernel);
}

}  // namespace ulpscope
