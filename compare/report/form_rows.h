// Thousands of forms as one row, with a group of failures for each trigger.
#pragma once

#include <vector>

#include "ulpscope/compare/report/failure_group.h"

namespace ulpscope {

bool is_of_forms(const Row& row);

// As `rows_of`, but each device's forms are one row.
std::vector<Row> shown_rows(const std::vector<Result>& results);

// Those that are reduced come first, and among them the largest.
std::vector<FailureGroup> group_form_failures(const Row& row);

// How many different kernels the results are of.
size_t kernel_count(const std::vector<const Result*>& results);

}  // namespace ulpscope
