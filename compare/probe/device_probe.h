// What arithmetic a device really does, beside what it reports.
#pragma once

#include <vector>

#include "ulpscope/compare/run/result.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

// How a plain counting loop goes wrong on this device, if it does. May throw WorkerLost.
std::string loop_fault(Session& session);

// Appends as it goes, and may throw WorkerLost.
void probe_device(Session& session, std::vector<Finding>& findings);

}  // namespace ulpscope
