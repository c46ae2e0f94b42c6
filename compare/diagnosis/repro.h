// A failure as a folder of files, to attach to a bug report and to run again.
#pragma once

#include <filesystem>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Writes a subfolder of `parent`, named for the kernel and unique to the case and the device.
// `trial` is a fresh run of the failure that `diagnosed` describes.
void save_repro(const std::filesystem::path& parent, const Subject& subject, const Run& run,
                const Trial& trial, const Result& diagnosed);

}  // namespace ulpscope
