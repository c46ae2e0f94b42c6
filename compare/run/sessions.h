// The devices of a run. What a driver does outside any case is a result too.
#pragma once

#include <list>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/compare/report/result.h"
#include "ulpscope/gpu/discovery.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

using Sessions = std::list<Session>;

// Adds the selected devices to `run`. With no selectors, a driver that was lost while listing its
// own becomes a result in `lost`.
Sessions open_sessions(const Inventory& inventory, std::span<const std::string> selectors,
                       Deadlines deadlines, Run& run, std::vector<Result>& lost);

// Closes each session, and adds a result for each driver that crashes or hangs over it.
void close_sessions(Sessions& sessions, std::vector<Result>& results);

}  // namespace ulpscope
