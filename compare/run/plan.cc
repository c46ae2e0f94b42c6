#include "ulpscope/compare/run/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/form_name.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/audit.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/form_cases.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Cases are dealt like cards, in order of work, so shards are balanced. Who is dealt first depends
// on the kernel's name alone, so adding a kernel or a device moves no case to another shard.
std::vector<bool> deal(const std::string& kernel, const std::vector<Case>& cases, Shard shard) {
  std::vector<size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return work(cases[i].sizes); });
  const size_t first = std::stoul(fingerprint(kernel).substr(0, 8), nullptr, 16);
  // A form's time goes into compiling it, so its cases stay together.
  const size_t turn = is_form_name(kernel) ? 0 : 1;
  std::vector<bool> mine(cases.size());
  for (size_t i = 0; i < order.size(); ++i) {
    mine[order[i]] = (first + i * turn) % shard.count + 1 == shard.index;
  }
  return mine;
}

// Evaluates every expression now, rather than hours into the run.
void rehearse(const Implementation& kernel, const Case& test) {
  try {
    if (inadmissible(kernel.contract, test).empty()) kernel.rehearse(test);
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

Plan make_plan(std::vector<Implementation> kernels, const Selection& selection) {
  for (const Case& test : selection.cases) {
    if (std::ranges::none_of(kernels, [&](const auto& k) { return k.contract.op == test.op; })) {
      throw Error(
          fmt::format("no selected kernel does {}, as {} asks", name(test.op), to_string(test)));
    }
  }
  Plan plan{.kernels = std::move(kernels), .seed = selection.seed, .shard = selection.shard};
  if (selection.cases.empty()) plan.suite = name(selection.suite);
  const auto is_spared = [&](const Implementation& kernel) {
    return selection.spares_forms && is_form_name(kernel.record.name);
  };
  std::vector<SuiteCases> suites(plan.kernels.size());
  if (selection.cases.empty()) {
    if (std::ranges::any_of(plan.kernels, is_spared)) plan.suite = kAllForms;
    parallel_for(suites.size() > 1 ? make_thread_pool().get() : nullptr, suites.size(), 1,
                 [&](size_t i, size_t) {
                   const Contract& contract = plan.kernels[i].contract;
                   suites[i] = is_spared(plan.kernels[i])
                                   ? SuiteCases{form_cases(contract, selection.seed)}
                                   : suite_cases(selection.suite, contract, selection.seed);
                 });
  }
  for (size_t number = 0; number < plan.kernels.size(); ++number) {
    const Implementation& kernel = plan.kernels[number];
    SuiteCases own = std::move(suites[number]);
    std::unordered_set<std::string> seen;
    for (const Case& test : selection.cases) {
      if (test.op == kernel.contract.op && seen.insert(to_string(test)).second) {
        own.cases.push_back(test);
      }
    }
    if (own.cases.empty()) continue;
    const std::vector<bool> mine = deal(kernel.record.name, own.cases, selection.shard);
    const std::vector<bool> audited = kernel.is_audited ? choose_audited(kernel.contract, own.cases)
                                                        : std::vector<bool>(own.cases.size());
    plan.fingerprint += kernel.record.name + kernel.record.hash;
    for (size_t i = 0; i < own.cases.size(); ++i) {
      rehearse(kernel, own.cases[i]);
      plan.fingerprint = fingerprint(plan.fingerprint + to_string(own.cases[i]));
      if (mine[i]) plan.tasks.push_back({number, own.cases[i], audited[i]});
    }
    plan.records.emplace_back(kernel.record).coverage = own.coverage;
  }
  return plan;
}

void record_plan(const Plan& plan, Run& run) {
  run.plan = plan.fingerprint;
  run.suite = plan.suite;
  run.seed = plan.seed;
  run.shard = plan.shard;
  std::unordered_set<std::string> names;
  for (const KernelRecord& record : run.kernels) names.insert(record.name);
  for (const KernelRecord& record : plan.records) {
    // CLBlast's two operations share a name.
    if (names.insert(record.name).second) run.kernels.push_back(record);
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

}  // namespace ulpscope
