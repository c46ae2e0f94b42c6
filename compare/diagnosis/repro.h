// A failure as a folder of files, to attach to a bug report and to run again.
#pragma once

#include <filesystem>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Before any work: creates the folder. Throws an Error if it cannot be written, or if an input lies
// in an earlier repro that this run could replace.
void prepare_repro_folder(const std::filesystem::path& parent, const Run& run);

// Writes a subfolder of `parent`, named for the kernel and unique to the case and the device.
// `trial` is a fresh run of the failure that `diagnosed` describes.
void save_repro(const std::filesystem::path& parent, Subject& subject, const Run& run,
                const Trial& trial, const Result& diagnosed);

}  // namespace ulpscope
