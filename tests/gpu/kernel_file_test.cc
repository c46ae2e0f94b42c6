#include "ulpscope/gpu/kernel_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "ulpscope/base/error.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/gpu/binding.h"
#include "ulpscope/gpu/catalog.h"

namespace ulpscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

auto fails_with(const std::string& place, const std::string& cause) {
  return ThrowsMessage<Error>(AllOf(testing::StartsWith(place), HasSubstr(cause)));
}

int64_t value_of(const std::string& text) {
  const Scope scope{{{"m", 0}, {"n", 1}}, {{"TILE", "4 + 4"}, {"loop", "loop + 1"}}};
  return Expression(text, scope, "f:1").evaluate({10, 0});
}

TEST(Expression, FollowsC) {
  const std::map<std::string, int64_t> expected = {
      {"1 + 2 * 3", 7},         {"m - 3 - 2", 5},       {"-7 / 2", -3},
      {"-7 % 2", -1},           {"1 << 2 + 1", 8},      {"6 & 3 == 3", 0},
      {"1 | 6 ^ 3 & 2", 5},     {"!m + ~0", -1},        {"m >= 10 && m < 11", 1},
      {"n ? 1 : m ? 2 : 3", 2}, {"0x10 + 010", 24},     {"TILE * 2", 16},
      {"ceildiv(m, 4)", 3},     {"ceildiv(-m, 4)", -2}, {"roundup(m, 8)", 16},
      {"max(min(m, 3), 2)", 3}, {"n != 0 && m / n", 0}, {"n == 0 || m / n", 1}};
  for (const auto& [text, value] : expected) EXPECT_EQ(value_of(text), value) << text;
}

TEST(Expression, NamesItsMistakes) {
  std::string long_sum = "1";
  for (int i = 0; i < 3000; ++i) long_sum += "+1";
  const std::map<std::string, std::string> causes = {
      {"m / n", "division by zero"},
      {"roundup(m, n)", "division by zero"},
      {"m * 4611686018427387904", "overflow"},
      {"99999999999999999999", "overflow"},
      {"(-9223372036854775807 - 1) % -1", "overflow"},
      {"1 << 64", "overflow"},
      {std::string(100'000, '(') + "1", "nested more than"},
      {std::string(100'000, '-') + "1", "nested more than"},
      {"loop", "defined by itself"},
      {long_sum, "more than 2000 operations"},
      {"M + 1", "unknown name 'M'"},
      {"1.5", "expected an operator"},
      {"min(1)", "expected ','"},
      {"", "expected a number or a name"}};
  for (const auto& entry : causes) {
    EXPECT_THAT([&] { value_of(entry.first); }, fails_with("f:1: ", entry.second))
        << entry.first.substr(0, 40);
  }
}

using Files = std::map<std::string, std::string>;

std::vector<Kernel> parse(const std::string& text, const Files& files = {{"k.cl", ""}}) {
  return parse_kernel_file(
      text, "k.toml",
      [&](const std::filesystem::path& path) -> std::optional<std::string> {
        const auto found = files.find(path.lexically_normal().string());
        return found == files.end() ? std::nullopt : std::optional(found->second);
      },
      operations());
}

// `extra` starts on line 3.
std::string gemm_file(const std::string& extra, const std::string& args = R"("a", "b", "c")") {
  return fmt::format(
      "op = 'gemm'\nsource = 'k.cl'\n{}\n[[launch]]\nkernel = 'k'\nargs = [{}]\nglobal = ['n']\n",
      extra, args);
}

TEST(KernelFile, GivesFileAndLineOfEachMistake) {
  const std::map<std::string, std::string> causes = {
      {"acumulate = 'f16'", "unknown key 'acumulate'"},
      {"accumulate = 'f64'", "fp64 cannot judge"},
      {"accumulate = 'i32'", "integer operands accumulate in i32"},
      {"operands.a = { type = 'f64' }", "fp64 cannot judge"},
      {"operands.a = { typ = 'f16' }", "unknown key 'typ'"},
      {"operands.x = {}", "unknown key 'x'"},
      {"operands.a = { type = 'i32' }", "cannot be mixed"},
      {"operands.a = { index = 'row' }", "'count' is missing"},
      {"requires = ['k / 0 +']", "expected a number"},
      {"requires = ['compute_units > 1']", "unknown name"},
      {"scratch.m = { count = 1 }", "already taken"},
      {"beta = 'one'", "expected a finite number"},
      {"mode = 'tile'", "gemm has no mode"},
      {"options = 3", "expected a string"},
      {"defines = = 1", ""},
      {"x = " + std::string(1000, '['), ""},
      {std::string(5000, 'a') + " = 1", "longer than the limit"}};
  for (const auto& entry : causes) {
    EXPECT_THAT([&] { parse(gemm_file(entry.first)); }, fails_with("k.toml:3: ", entry.second))
        << entry.first.substr(0, 40);
  }
  EXPECT_THAT([] { parse(gemm_file("", "'int2: m'")); }, fails_with("k.toml:6: ", "takes 2"));
  EXPECT_THAT([] { parse(gemm_file("", "'size: m'")); },
              fails_with("k.toml:6: ", "unknown argument type"));
  EXPECT_THAT([] { parse(gemm_file(""), {}); }, fails_with("k.toml:2: ", "no file k.cl"));
  EXPECT_THAT([] { parse(gemm_file("") + "[[variant]]\nname = 'v'\nroundin = 1"); },
              fails_with("k.toml:10: ", "unknown key"));
}

TEST(KernelFile, SweepsWhatIsMentioned) {
  const Contract kernel =
      parse(gemm_file("beta = 1", "'a', 'b', 'c', 'alpha', 'beta', 'ulong: c_offset * 4'"))[0]
          .contract;
  EXPECT_TRUE(kernel.alpha.swept);
  EXPECT_FALSE(kernel.beta.swept);
  EXPECT_EQ(kernel.beta.value, 1);
  EXPECT_TRUE(kernel.mentioned[offset_slot(3)]);
  EXPECT_FALSE(kernel.mentioned[offset_slot(0)] || kernel.mentioned[stride_slot(3)]);
}

TEST(KernelFile, VariantsMergeTablesAndStandAlone) {
  const auto kernels = parse(gemm_file("defines = { X = 1, Y = 2 }") +
                             "[[variant]]\nname = 'v'\ndefines = { Y = 3 }");
  ASSERT_EQ(kernels.size(), 2U);
  EXPECT_EQ(kernels[1].name, "k:v");
  EXPECT_THAT(kernels[1].source, HasSubstr("#define X 1\n#define Y 3\n"));
  EXPECT_NE(kernels[0].hash, kernels[1].hash);
  EXPECT_EQ(parse(kernels[1].toml, {{"kernel.cl", ""}})[0].toml, kernels[1].toml);
}

TEST(KernelFile, ExtendsFilesAndVariants) {
  const Files files = {{"lib/k.cl", "body"},
                       {"lib/base.toml", gemm_file("defines = { X = 1, Y = 1 }") +
                                             "[[variant]]\nname = 'v'\ndefines.Y = 2"},
                       {"k.toml", "extends = 'k.toml'"}};
  const auto kernels = parse(
      "extends = 'lib/base.toml'\n[[variant]]\nname = 'v'\ndefines.X = 3\n"
      "[[variant]]\nname = 'w'\nextends = 'v'\ndefines.Z = 4",
      files);
  ASSERT_EQ(kernels.size(), 3U);
  EXPECT_THAT(kernels[0].source, AllOf(HasSubstr("#define X 1\n#define Y 1\n"), HasSubstr("body")));
  EXPECT_THAT(kernels[2].source, HasSubstr("#define X 3\n#define Y 2\n#define Z 4\n"));
  EXPECT_THAT([&] { parse(files.at("k.toml"), files); },
              fails_with("k.toml:1: ", "extend one another"));
  EXPECT_THAT([] { parse(gemm_file("") + "[[variant]]\nname = 'v'\nextends = 'v'"); },
              fails_with("k.toml:10: ", "no other variant"));
}

TEST(KernelFile, HeadersAreInlinedAndHashed) {
  Files files = {{"k.cl", "#include \"a.h\" /* x\n#include \"no.h\" */\n#include <system.h>\nmain"},
                 {"a.h", "#pragma once\n#include \"b.h\"\n"},
                 {"no.h", "unwanted"},
                 {"lib/b.h", "#include \"../a.h\"\ninner"}};
  const std::string text = gemm_file("include = ['lib']");
  const Kernel kernel = parse(text, files)[0];
  EXPECT_THAT(kernel.source,
              AllOf(HasSubstr("inner"), Not(HasSubstr("unwanted")),
                    HasSubstr("#include <system.h>"), HasSubstr("#line 1 \"k.cl\"\n /* x\n")));
  files["lib/b.h"] += " changed";
  EXPECT_NE(parse(text, files)[0].hash, kernel.hash);
}

TEST(KernelFile, RefusesIncludesThatExplode) {
  Files files = {{"k.cl", "#include \"0\""}};
  for (int i = 0; i < 40; ++i) {
    files[std::to_string(i)] =
        fmt::format("#include \"{0}\"\n#include \"{0}\"\n{1:4000}", i + 1, "");
  }
  EXPECT_THAT([&] { parse(gemm_file(""), files); }, ThrowsMessage<Error>(HasSubstr("16 MiB")));
}

TEST(Binding, PassesTypedArguments) {
  const Kernel kernel =
      parse(gemm_file("", "'int3: m, -1, max(n, 2)', 'uchar: k', 'local: m * 4', 'beta'"))[0];
  const auto job = [&](int64_t k) { return make_job(kernel, {}, {}, {3, 1, k}, 1, -2); };
  const std::vector<Argument> arguments = job(255).launches[0].arguments;
  EXPECT_THAT(arguments[0].bytes,
              ElementsAre(3, 0, 0, 0, 255, 255, 255, 255, 2, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(arguments[1].bytes, ElementsAre(255));
  EXPECT_EQ(arguments[2].number, 12U);
  EXPECT_THAT(arguments[3].bytes, ElementsAre(0, 0, 0, 0xC0));
  EXPECT_THAT([&] { job(256); }, ThrowsMessage<CannotPass>(HasSubstr("cannot hold 256")));
}

TEST(Binding, LaysOutImagesAsDocumented) {
  Variables variables = {5, 3, 6};
  variables[stride_slot(0)] = 6;
  const Placement matrix =
      place(parse(gemm_file("operands.a.storage = 'image'"))[0].contract, variables, 0);
  EXPECT_EQ(std::pair(matrix.width, matrix.height), (std::pair<size_t, size_t>(2, 5)));
  EXPECT_EQ(matrix.position(3, 5), (3 * 2 + 1) * 4 + 1U);

  // (n, c, h, w) = (1, 5, 2, 3) of 2x6x3x7 is at x = 1 * 7 + 3, y = 1 * 3 + 2, lane 1.
  const std::vector<std::string> expand = {"expand_f32_image"};
  const Placement tensor =
      place(select_kernels(expand, operations())[0].contract, {2, 6, 3, 7, 1, 1, 1, 1}, 0);
  EXPECT_EQ(std::pair(tensor.width, tensor.height), (std::pair<size_t, size_t>(14, 6)));
  EXPECT_EQ(tensor.position((1 * 6 + 5) * 3 + 2, 3), (5 * 14 + 10) * 4 + 1U);
}

TEST(Binding, RefusesABlockedLayoutThatOverlaps) {
  const Kernel kernel =
      parse(gemm_file("operands.a = { index = 'row + col', count = 'm * k' }"))[0];
  EXPECT_THAT(
      [&] {
        place(kernel.contract, {2, 2, 2}, 0);
      },
      fails_with("k.toml:3: ", "taken already"));
}

}  // namespace
}  // namespace ulpscope
