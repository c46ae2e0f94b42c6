// The OpenCL devices of a run, and kernels as subjects on them. What a driver does outside any case
// is a result too.
#pragma once

#include <list>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/compare/run/subject.h"
#include "ulpscope/gpu/discovery.h"
#include "ulpscope/gpu/kernel.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

using Sessions = std::list<Session>;

// Adds the selected devices to `run`. With no selectors, a driver that was lost while listing its
// own becomes a result in `lost`.
Sessions open_sessions(const Inventory& inventory, std::span<const std::string> selectors,
                       Deadlines deadlines, Run& run, std::vector<Result>& lost);

// Adds what the device's arithmetic is to `run`, or a result if its driver is lost over that.
void probe_session(Session& session, Run& run);

// Closes each session, and adds a result for each driver that crashes or hangs over it.
void close_sessions(Sessions& sessions, std::vector<Result>& results);

// Of a driver as a whole.
Result result_of(const WorkerLost& lost, std::string_view test, const Device& device);

DeviceRecord record_of(const Device& device);

// The kernels outlive what these return. A station leaves out a kernel that is for other devices,
// if a variant of the same file is for its own.
std::vector<Implementation> implementations_of(std::span<const Kernel> kernels);
Station station_of(Session& session, std::span<const Kernel> kernels);
std::vector<Station> stations_of(Sessions& sessions, std::span<const Kernel> kernels);

}  // namespace ulpscope
