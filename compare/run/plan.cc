#include "ulpscope/compare/run/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/trial.h"
#include "ulpscope/gpu/binding.h"

namespace ulpscope {
namespace {

// Cases are dealt like cards, in order of work, so shards are balanced. Who is dealt first depends
// on the kernel's name alone, so adding a kernel or a device moves no case to another shard.
std::vector<bool> deal(const Kernel& kernel, const std::vector<Case>& cases, Shard shard) {
  std::vector<size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return work(cases[i].sizes); });
  const size_t first = std::stoul(fingerprint(kernel.name).substr(0, 8), nullptr, 16);
  std::vector<bool> mine(cases.size());
  for (size_t i = 0; i < order.size(); ++i) {
    mine[order[i]] = (first + i) % shard.count + 1 == shard.index;
  }
  return mine;
}

// Evaluates every expression now, rather than hours into the run.
void rehearse(const Kernel& kernel, const Case& test) {
  try {
    if (!inadmissible(kernel, test).empty()) return;
    Variables variables = variables_of(kernel, test);
    variables[kComputeUnitsSlot] = 16;
    make_job(kernel, {}, {}, variables, 1, 0);
  } catch (const Error& error) {
    throw Error(fmt::format("{}\n  for the case {}", error.what(), to_string(test)));
  }
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard{parse_number<size_t>(parts.front()).value_or(0),
                    parse_number<size_t>(parts.back()).value_or(0)};
  if (parts.size() != 2 || shard.index < 1 || shard.index > shard.count ||
      shard.count > kMaxShards) {
    throw Error(fmt::format("bad shard '{}'; give K/N, with K from 1 to N and N at most {}", text,
                            kMaxShards));
  }
  return shard;
}

Plan make_plan(std::vector<Kernel> kernels, const Selection& selection) {
  for (const Case& test : selection.cases) {
    if (std::ranges::count(kernels, test.op, &Kernel::op) == 0) {
      throw Error(
          fmt::format("no selected kernel does {}, as {} asks", name(test.op), to_string(test)));
    }
  }
  Plan plan{.seed = selection.seed, .shard = selection.shard};
  if (selection.cases.empty()) plan.suite = name(selection.suite);
  for (Kernel& kernel : kernels) {
    SuiteCases own;
    if (selection.cases.empty()) own = suite_cases(selection.suite, kernel, selection.seed);
    std::unordered_set<std::string> seen;
    for (const Case& test : selection.cases) {
      if (test.op == kernel.op && seen.insert(to_string(test)).second) own.cases.push_back(test);
    }
    if (own.cases.empty()) continue;
    const std::vector<bool> mine = deal(kernel, own.cases, selection.shard);
    plan.fingerprint += kernel.name + kernel.hash;
    for (size_t i = 0; i < own.cases.size(); ++i) {
      rehearse(kernel, own.cases[i]);
      plan.fingerprint = fingerprint(plan.fingerprint + to_string(own.cases[i]));
      if (mine[i]) plan.tasks.push_back({plan.kernels.size(), own.cases[i]});
    }
    plan.records.emplace_back(record_of(kernel)).coverage = own.coverage;
    plan.kernels.push_back(std::move(kernel));
  }
  return plan;
}

void record_plan(const Plan& plan, Run& run) {
  run.plan = plan.fingerprint;
  run.suite = plan.suite;
  run.seed = plan.seed;
  run.shard = plan.shard;
  for (const KernelRecord& record : plan.records) {
    // CLBlast's two operations share a name.
    if (run.kernel(record.name).name.empty()) run.kernels.push_back(record);
  }
}

std::vector<std::vector<const Task*>> tasks_by_case(const Plan& plan) {
  std::map<std::string, size_t> numbers;
  std::vector<std::vector<const Task*>> groups;
  for (const Task& task : plan.tasks) {
    const size_t number = numbers.try_emplace(to_string(task.test), numbers.size()).first->second;
    groups.resize(numbers.size());
    groups[number].push_back(&task);
  }
  return groups;
}

bool is_reported_on(const Device& device, const Kernel& kernel, std::span<const Kernel> all) {
  const auto file = [](const Kernel& k) { return split(k.name, ':')[0]; };
  return device.matches(kernel.device) || std::ranges::none_of(all, [&](const Kernel& other) {
           return file(other) == file(kernel) && device.matches(other.device);
         });
}

}  // namespace ulpscope
