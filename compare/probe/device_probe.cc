#include "ulpscope/compare/probe/device_probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ulpscope/gpu/catalog.h"
#include "ulpscope/reference/format.h"

namespace ulpscope {
namespace {

constexpr size_t kImageWidth = 256;

Memory memory_for(Type type, size_t count, bool image) {
  return {type, storage_bytes(type, count), 0, image ? kImageWidth : 0,
          image ? count / 4 / kImageWidth : 0};
}

// Runs a kernel that takes one input and one output. Empty if the driver refuses, with its `error`.
template <class Out, class In>
std::vector<Out> transform(Session& session, const Program& program, const std::string& kernel,
                           size_t work_items, const std::vector<In>& input, const Memory& from,
                           const Memory& to, std::string& error) {
  Job job{{}, {{kernel, {{ArgumentKind::memory, 0}, {ArgumentKind::memory, 1}}, {work_items}}}};
  job.add(from);
  job.add(to);
  const std::span<std::byte> arena = session.arena(job);
  std::ranges::fill(arena.first(job.arena_bytes()), std::byte{0xA5});
  std::memcpy(&arena[job.memories[0].before], input.data(), from.bytes);
  const Reply reply = session.run(program, job, double(work_items));
  error = reply.error;
  if (reply.code != 0) return {};
  std::vector<Out> output(to.bytes / sizeof(Out));
  std::memcpy(output.data(), &arena[job.memories[1].after], to.bytes);
  return output;
}

void probe_arithmetic(Session& session, const std::string& options,
                      std::vector<Finding>& findings) {
  // (1 + 2^-12)^2 - 1 keeps its last bit, 2^-24, only if the product is not rounded.
  const float root = 1 + 0x1p-12F;
  const std::vector<float> x = {root, root,      -1,      root,     root,     -1, root,    root,
                                -1,   0x1p-140F, 0x1p40F, 0x1p-70F, 0x1p-70F, 1,  0x1p30F, NAN};
  const Device& device = session.device();
  const auto add = [&](std::string property, std::string found, std::string reported = "",
                       bool contradicts = false) {
    findings.push_back({device.name, "f32 arithmetic", std::move(property), std::move(found),
                        std::move(reported), contradicts});
  };
  std::string error;
  const std::vector<float> y = transform<float>(
      session, {std::string(gpu_files().at("probes/arithmetic.cl")), options}, "arithmetic", 1, x,
      memory_for(Type::f32, x.size(), false), memory_for(Type::f32, 7, false), error);
  if (y.empty()) return add("probe", error, "", true);

  const auto fusion = [](float value) -> std::string {
    if (value == 0x1p-11F + 0x1p-24F) return "fused";
    return value == 0x1p-11F ? "not fused"
                             : fmt::format("neither fused nor rounded twice: {:a}", value);
  };
  // The embedded profile allows mad any value.
  add("mad(a, b, c)", fusion(y[0]),
      device.has_fma ? "reports CL_FP_FMA" : "does not report CL_FP_FMA",
      fusion(y[0]).starts_with("neither") && !device.is_embedded);
  add("a * b + c", fusion(y[1]));
  add("fma(a, b, c)", fusion(y[2]), "must be fused", fusion(y[2]) != "fused");
  const std::string denorm =
      device.f32.subnormals ? "reports CL_FP_DENORM" : "does not report CL_FP_DENORM";
  add("subnormal inputs", y[3] != 0 ? "kept" : "flushed", denorm,
      y[3] == 0 && device.f32.subnormals);
  add("subnormal results", y[4] != 0 ? "kept" : "flushed", denorm,
      y[4] == 0 && device.f32.subnormals);
  add("(a + b) - b", y[5] == 0 ? "as written" : "simplified to a", "", y[5] != 0);
  add("isnan", y[6] == 1 ? "sees NaN" : "assumed false", "", y[6] != 1 && device.f32.specials);
}

constexpr uint32_t kHalfInfinity = 0x7C00, kHalfMinNormal = 0x0400, kHalfSign = 0x8000;

// Every finite half, the midpoint above it, and the floats on either side of that.
std::vector<float> halves_and_midpoints() {
  std::vector<float> values;
  for (const float sign : {1.0F, -1.0F}) {
    for (uint32_t bits = 0; bits < kHalfInfinity; ++bits) {
      const auto value = float(decode(Type::f16, bits));
      const float middle = (value + float(decode(Type::f16alt, bits + 1))) / 2;
      for (const float x :
           {value, std::nextafter(middle, 0.0F), middle, std::nextafter(middle, INFINITY)}) {
        values.push_back(sign * x);
      }
    }
  }
  return values;
}

enum class HalfRounding { nearest_even, toward_zero, nearest_away };

// How a device stores halves, and how many values that does not explain.
struct Stores {
  HalfRounding rounding = HalfRounding::nearest_even;
  bool flushes = false;
  size_t misses = 0;
};

size_t count_misses(const Stores& stores, const std::vector<float>& values,
                    const std::vector<uint16_t>& halves) {
  size_t misses = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    // Values come in fours, from the half below.
    const uint32_t below = i / 4 % kHalfInfinity, sign = std::signbit(values[i]) ? kHalfSign : 0;
    const bool away = stores.rounding == HalfRounding::nearest_away && i % 4 >= 2;
    const uint32_t wanted = stores.rounding == HalfRounding::nearest_even
                                ? encode(Type::f16, values[i])
                                : sign | (below + uint32_t{away});
    const bool flushed = stores.flushes && below < kHalfMinNormal && (halves[i] & ~kHalfSign) == 0;
    misses += size_t{halves[i] != wanted && !flushed};
  }
  return misses;
}

// The way that explains every result, or else the nearest miss.
Stores classify_stores(const std::vector<float>& values, const std::vector<uint16_t>& halves) {
  std::vector<Stores> ways;
  for (const bool flushes : {false, true}) {
    for (const HalfRounding rounding :
         {HalfRounding::nearest_even, HalfRounding::toward_zero, HalfRounding::nearest_away}) {
      ways.push_back({rounding, flushes, count_misses({rounding, flushes}, values, halves)});
    }
  }
  return std::ranges::min(ways, {}, &Stores::misses);
}

Finding judge_stores(const Stores& stores, size_t count, bool image, const Device& device) {
  constexpr std::string_view kWords[] = {"to nearest even", "toward zero",
                                         "to nearest, ties away from zero"};
  std::string found = fmt::format("{}{}", kWords[static_cast<size_t>(stores.rounding)],
                                  stores.flushes ? ", subnormals flushed" : "");
  if (stores.misses != 0) {
    found =
        fmt::format("irregular: {} of {} values are not rounded {}", stores.misses, count, found);
  }
  // vstore_half rounds in the default mode, and may flush only in the embedded profile.
  const bool may_truncate = image || !device.f32.rounds_to_nearest || !device.f16.rounds_to_nearest;
  const bool may_flush = image || device.is_embedded;
  const bool legal = (stores.rounding == HalfRounding::nearest_even ||
                      (stores.rounding == HalfRounding::toward_zero && may_truncate)) &&
                     (may_flush || !stores.flushes);
  return {.found = found,
          .reported =
              may_truncate ? "may be to nearest even or toward zero" : "must be to nearest even",
          .contradicts = !legal || stores.misses != 0};
}

Finding judge_loads(const std::vector<float>& floats, const Device& device) {
  size_t misses = 0, flushed = 0;
  for (size_t i = 0; i < floats.size(); ++i) {
    const double wanted = decode(Type::f16, i);
    if (std::isnan(wanted) ? std::isnan(floats[i]) : floats[i] == wanted) continue;
    ++(floats[i] == 0 && (i & ~size_t{kHalfSign}) < kHalfMinNormal ? flushed : misses);
  }
  return {.found = misses != 0    ? fmt::format("wrong for {} halves", misses + flushed)
                   : flushed != 0 ? "exact, but subnormals are flushed"
                                  : "exact for every half",
          .reported = device.is_embedded ? "must be exact, or flush subnormals" : "must be exact",
          .contradicts = misses != 0 || (flushed != 0 && !device.is_embedded)};
}

void probe_halves(Session& session, const std::string& options, std::vector<Finding>& findings) {
  const Device& device = session.device();
  const bool has_images = device.max_image_width != 0;
  const Program program{
      std::string(gpu_files().at("probes/halves.cl")),
      has_images ? fmt::format("-DIMAGE_WIDTH={} {}", kImageWidth, options) : options};
  const std::string subject = "half conversion";
  const std::vector<float> values = halves_and_midpoints();
  std::vector<uint16_t> patterns(1 << 16);
  for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = i;

  for (const bool image : {false, true}) {
    if (image && !has_images) continue;
    const std::string way = image ? "image" : "buffer";
    std::string error;
    const auto halves = transform<uint16_t>(session, program, "store_" + way, values.size() / 4,
                                            values, memory_for(Type::f32, values.size(), false),
                                            memory_for(Type::f16, values.size(), image), error);
    const auto add = [&](std::string property, const Finding& finding) {
      findings.push_back({device.name, subject, std::move(property), finding.found,
                          finding.reported, finding.contradicts});
    };
    add(image ? "write_imagef" : "vstore_half",
        halves.empty()
            ? Finding{.found = error, .contradicts = true}
            : judge_stores(classify_stores(values, halves), values.size(), image, device));

    const auto floats = transform<float>(session, program, "load_" + way, patterns.size() / 4,
                                         patterns, memory_for(Type::f16, patterns.size(), image),
                                         memory_for(Type::f32, patterns.size(), false), error);
    add(image ? "read_imagef" : "vload_half", floats.empty()
                                                  ? Finding{.found = error, .contradicts = true}
                                                  : judge_loads(floats, device));
  }
}

}  // namespace

std::string loop_fault(Session& session) {
  constexpr float kTurns = 200'000;
  std::string error;
  const std::vector<float> y =
      transform<float>(session, {std::string(gpu_files().at("probes/arithmetic.cl"))}, "count", 1,
                       std::vector<float>{kTurns, 1, 1}, memory_for(Type::f32, 3, false),
                       memory_for(Type::f32, 1, false), error);
  return y.empty() || y[0] == kTurns
             ? ""
             : fmt::format("a plain loop of {} turns stops after {}", kTurns, y[0]);
}

void probe_device(Session& session, std::vector<Finding>& findings) {
  std::vector<Finding> plain;
  const auto probe = [&](const std::string& options, std::vector<Finding>& into) {
    probe_arithmetic(session, options, into);
    probe_halves(session, options, into);
  };
  probe("", plain);
  findings.insert(findings.end(), plain.begin(), plain.end());
  const std::string fault = loop_fault(session);
  findings.push_back({session.device().name, "control flow", "long loops",
                      fault.empty() ? "run to their end" : fault, "", !fault.empty()});
  for (const std::string options :
       {"-cl-mad-enable", "-cl-denorms-are-zero", "-cl-fast-relaxed-math"}) {
    std::vector<Finding> relaxed;
    probe(options, relaxed);
    std::erase_if(relaxed, [&](const Finding& finding) {
      const auto before = std::ranges::find(plain, finding.property, &Finding::property);
      return before != plain.end() && before->found == finding.found;
    });
    if (relaxed.empty()) {
      relaxed.push_back({session.device().name, "", "all of the above", "unchanged"});
    }
    for (const Finding& change : relaxed) {
      findings.push_back({change.device, "with " + options, change.property, change.found});
    }
  }
}

}  // namespace ulpscope
