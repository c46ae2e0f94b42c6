#include "ulpscope/gpu/standalone.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ulpscope/base/placement.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/catalog.h"

namespace ulpscope {
namespace {

// A string literal for each line. Two question marks in a row could start a trigraph.
std::string literal(std::string_view text) {
  std::string result = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto letter = static_cast<unsigned char>(text[i]);
    if (letter == '\n') {
      result += i + 1 < text.size() ? "\\n\"\n    \"" : "\\n";
    } else if (letter == '"' || letter == '\\' || (letter == '?' && result.back() == '?')) {
      result += {'\\', char(letter)};
    } else {
      result += letter < ' ' || letter > '~' ? fmt::format("\\{:03o}", letter)
                                             : std::string(1, char(letter));
    }
  }
  return result + '"';
}

std::string number(double value) {
  if (std::isfinite(value)) return fmt::format("{:#.17g}", value);
  return std::isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
}

std::string format_macros(Type type) {
  const Format format = is_integer(type) ? Format{} : format_of(type);
  const int fraction = is_integer(type) ? 0 : format.precision - 1;
  uint64_t largest = 0;
  if (!is_integer(type)) {
    const int top = std::ilogb(format.max);
    largest = (uint64_t(top - format.min_exponent) << fraction) +
              uint64_t(std::ldexp(format.max, fraction - top));
  }
  return fmt::format(
      "/* The output is {}. */\n#define BITS {}\n#define FRACTION_BITS {}\n#define SIGNED {}\n"
      "#define LEAST_VALUE {:a}\n#define LARGEST_BITS {:#x}\n",
      name(type), bit_width(type), fraction, int{is_signed(type)},
      is_integer(type) ? 1.0 : format.min_subnormal(), largest);
}

std::string_view channel_type(Type type) {
  if (type == Type::f32) return "CL_FLOAT";
  if (type == Type::f16) return "CL_HALF_FLOAT";
  if (type == Type::i32) return "CL_SIGNED_INT32";
  if (type == Type::u32) return "CL_UNSIGNED_INT32";
  if (type == Type::i8) return "CL_SIGNED_INT8";
  return bit_width(type) == 16 ? "CL_UNSIGNED_INT16" : "CL_UNSIGNED_INT8";
}

// Guards and wide gaps hold one word over and over, so only the runs between them are spelt out.
std::string create(size_t number, const Memory& memory, std::span<const std::byte> arena) {
  constexpr size_t kWideGap = 16, kWordsInLine = 7;
  const auto word = [&](size_t i) {
    uint32_t value = 0;
    std::memcpy(&value, &arena[memory.before + 4 * i], 4);
    return value;
  };
  const uint32_t fill = word(0);
  std::string text = fmt::format("  Memory m{} = memory({}, {}, {}, {:#010x});\n", number,
                                 literal(memory.name), memory.bytes, memory.guard, fill);
  const size_t count = ceil_div(memory.guarded_bytes(), 4);
  for (size_t first = 0; first < count; ++first) {
    if (word(first) == fill) continue;
    size_t end = first + 1;
    for (size_t i = end; i < std::min(count, end + kWideGap); ++i) {
      if (word(i) != fill) end = i + 1;
    }
    text += fmt::format("  static const uint32_t m{}_{}[] = {{", number, first);
    for (size_t i = first; i < end; ++i) {
      text +=
          fmt::format("{}{:#010x},", (i - first) % kWordsInLine == 0 ? "\n      " : " ", word(i));
    }
    text += fmt::format("}};\n  memcpy(m{0}.before + {1}, m{0}_{1}, sizeof m{0}_{1});\n", number,
                        first);
    first = end;
  }
  return text + (memory.is_image()
                     ? fmt::format("  make_image(&m{}, {}, {}, {});\n\n", number, memory.width,
                                   memory.height, channel_type(memory.type))
                     : fmt::format("  make_buffer(&m{});\n\n", number));
}

std::string pass(size_t index, const Argument& argument, const Job& job) {
  switch (argument.kind) {
    case ArgumentKind::memory:
      if (argument.as_image1d) {
        const Memory& memory = job.memories[argument.number];
        return fmt::format("pass_image1d(kernel, {}, &m{}, {}, {})", index, argument.number,
                           memory.bytes / storage_bytes(memory.type, kTexelLanes),
                           channel_type(memory.type));
      }
      return fmt::format("pass(kernel, {}, sizeof(cl_mem), &m{}.given)", index, argument.number);
    case ArgumentKind::local:
      return fmt::format("pass(kernel, {}, {}, NULL)", index, argument.number);
    case ArgumentKind::null:
      return fmt::format("pass(kernel, {}, sizeof(cl_mem), NULL)", index);
    case ArgumentKind::sampler:
      return fmt::format("pass_sampler(kernel, {})", index);
    default:
      return fmt::format("pass(kernel, {}, {}, (cl_uchar[]){{{}}})", index, argument.bytes.size(),
                         fmt::join(argument.bytes, ", "));
  }
}

std::string enqueue(const Launch& launch, const Job& job) {
  const auto sizes = [](const std::vector<size_t>& list) {
    return list.empty() ? "NULL" : fmt::format("(size_t[]){{{}}}", fmt::join(list, ", "));
  };
  const size_t colon = launch.kernel.find(':');  // After the label of a source, if there is one.
  std::string text =
      fmt::format("  kernel = kernel_named({}, {});\n",
                  literal(colon == std::string::npos ? "" : launch.kernel.substr(0, colon)),
                  literal(launch.kernel.substr(colon + 1)));
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    text += "  " + pass(i, launch.arguments[i], job) + ";\n";
  }
  return text + fmt::format("  launch(kernel, {}, {}, {});\n\n", launch.global.size(),
                            sizes(launch.global), sizes(launch.local));
}

std::string checks(const Expectation& expectation) {
  std::string text = "  static const Element elements[] = {\n";
  for (const ExpectedElement& e : expectation.elements) {
    text += fmt::format("      {{{}, {}, {}, {:#x}}},\n", e.position, number(e.value),
                        e.tolerance == 0 ? "0" : number(e.tolerance), e.bits);
  }
  text += fmt::format("  }};\n  expect_elements(&m{}, elements, COUNT(elements), {}, {});\n",
                      expectation.output, expectation.cols, int{expectation.by_bits});
  if (expectation.zeros_to != 0) {
    text += fmt::format("  expect_zeros(&m{}, {}, {});\n", expectation.output,
                        expectation.zeros_from, expectation.zeros_to);
  }
  for (const ByteRange& range : expectation.unchanged) {
    text += fmt::format("  expect_unchanged(&m{}, {}, {});\n", range.memory, range.from, range.to);
  }
  return text;
}

std::string run_case(const Job& job, std::span<const std::byte> arena,
                     const Expectation& expectation) {
  if (expectation.elements.empty()) return "static void run_case(void) {}";
  std::string text = "static void run_case(void) {\n", downloads, releases;
  for (size_t i = 0; i < job.memories.size(); ++i) {
    text += create(i, job.memories[i], arena);
    downloads += fmt::format("  download(&m{});\n", i);
    releases += fmt::format("  release(&m{});\n", i);
  }
  text += "  cl_kernel kernel;\n";
  for (const Launch& launch : job.launches) text += enqueue(launch, job);
  return text + downloads + checks(expectation) + releases + '}';
}

}  // namespace

std::string standalone_program(const Program& program, const Device& device, const Job& job,
                               std::span<const std::byte> arena, const Expectation& expectation) {
  const bool runs = !expectation.elements.empty();
  std::string sources = fmt::format("    {{\"\",\n    {}}},\n", literal(program.source));
  for (const auto& [label, source] : program.other_sources) {
    sources += fmt::format("    {{{},\n    {}}},\n", literal(label), literal(source));
  }
  const std::string kernel = fmt::format(
      "static const char title[] =\n    {};\nstatic const char found_on[] = {};\n\n"
      "static const char options[] = {};\n"
      "/* Each is a label and a source, which is built apart. */\n"
      "static const char* const sources[][2] = {{\n{}}};\n\n"
      "#define RUNS {}\n#define DEADLINE {}\n{}",
      literal(expectation.title), literal(device.name),
      literal("-cl-kernel-arg-info " + program.options), sources, expectation.runs,
      expectation.seconds, format_macros(runs ? job.memories[expectation.output].type : Type::f32));

  // The later mark first, so that the kernel's own text is never searched.
  std::string text(gpu_files().at("standalone/program.c"));
  const auto fill_in = [&](std::string_view mark, const std::string& part) {
    text.replace(text.find(mark), mark.size(), trim(part));
  };
  fill_in("/* CASE */", run_case(job, arena, expectation));
  fill_in("/* KERNEL */", kernel);
  return text;
}

}  // namespace ulpscope
