// A device's limits, measured.
#pragma once

#include "ulpscope/compare/run/result.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

// The device's record, with its rates of f32 multiply-adds and of memory reads. A rate that cannot
// be measured is zero.
DeviceRecord measure_peaks(Session& session);

}  // namespace ulpscope
