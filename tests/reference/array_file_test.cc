#include "ulpscope/reference/array_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "ulpscope/base/file.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  const std::string length = bytes_of<uint32_t>({static_cast<uint32_t>(header.size())});
  return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + header + data;
}

std::string dictionary(const std::string& descr, const std::string& shape, bool fortran = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", descr,
                     fortran ? "True" : "False", shape);
}

std::string safetensors(const std::string& header, const std::string& data = "") {
  return bytes_of<uint64_t>({header.size()}) + header + data;
}

std::string entry(const std::string& name, const std::string& dtype, size_t begin, size_t end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[2],"data_offsets":[{},{}]}})", name, dtype,
                     begin, end);
}

class ArrayFile : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name = "array") const { return folder_ / name; }

  std::string save(const std::string& contents, const std::string& name = "array") {
    std::filesystem::remove(path(name));
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
  }

  static std::vector<double> values(const std::string& source, std::optional<Type> type = {}) {
    return values_in(read_array(source, type).matrix());
  }

  static void expect_refusal(const std::string& source, const std::string& cause,
                             std::optional<Type> type = {}) {
    EXPECT_THAT([&] { read_array(source, type); }, Refuses(cause));
  }

 private:
  std::filesystem::path folder_ = testing::TempDir() + fmt::format("ulpscope:arrays-{}", getpid());
};

TEST_F(ArrayFile, ReadsEveryHeaderVersionAtAnyAlignment) {
  for (const char version : {1, 2, 3}) {
    for (size_t spaces = 0; spaces < 4; ++spaces) {
      const std::string header = dictionary("<f4", "(2L, 1L)") + std::string(spaces, ' ') + "\n";
      EXPECT_THAT(values(save(npy(header, bytes_of<float>({1.5, -2}), version))),
                  ElementsAre(1.5, -2));
    }
  }
}

TEST_F(ArrayFile, ReadsEveryDtypeInEitherByteOrder) {
  const std::tuple<std::string, std::string, Type, double> cases[] = {
      {"f2", "\x3E\x00"s, Type::f16, 1.5},
      {"f4", "\x3F\xC0\0\0"s, Type::f32, 1.5},
      {"f8", "\x3F\xF8\0\0\0\0\0\0"s, Type::f64, 1.5},
      {"i4", "\xFF\xFF\xFF\xFE", Type::i32, -2},
      {"u2", "\x01\x02", Type::u16, 258},
      {"u1", "\xFE", Type::u8, 254}};
  for (const auto& [dtype, big, type, value] : cases) {
    for (const std::string& file :
         {npy(dictionary(">" + dtype, "()"), big),
          npy(dictionary("<" + dtype, "()"), {big.rbegin(), big.rend()})}) {
      const Tensor scalar = read_array(save(file));
      EXPECT_TRUE(scalar.type == type && scalar.shape.empty()) << dtype;
      EXPECT_EQ(scalar.matrix().at(0, 0), value) << dtype;
    }
  }
}

TEST_F(ArrayFile, ReadsFortranOrder) {
  std::vector<float> counting(12);
  std::iota(counting.begin(), counting.end(), 0);
  const auto read = [&](const std::string& shape) {
    return values(save(npy(dictionary("<f4", shape, true), bytes_of(counting))));
  };
  EXPECT_THAT(read("(3,)"), ElementsAre(0, 1, 2));
  EXPECT_THAT(read("(2, 3)"), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(read("(2, 1, 3, 2)"), ElementsAre(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
  EXPECT_THAT(read("(2, 0, 3)"), ElementsAre());
}

TEST_F(ArrayFile, TakesTypesThatFilesCannotMark) {
  const std::string bits = bytes_of<uint16_t>({0x7C00, 3});
  for (const char* descr : {"<f2", "<u2", "<i2", "|V2", "<V2"}) {
    const std::string file = save(npy(dictionary(descr, "(1,)"), bits));
    EXPECT_THAT(values(file, Type::f16alt), ElementsAre(65536));
    EXPECT_THAT(values(file, Type::bf16), ElementsAre(0x1p121));
  }
  expect_refusal(path(), "give that type");
  save(npy(dictionary("|u1", "(3,)"), "\1\3\2"));
  EXPECT_THAT(values(path(), Type::u2), ElementsAre(1, 3, 2));
  expect_refusal(path(), "element 1 is 3, which does not fit u1", Type::u1);
  expect_refusal(path(), "u8, which cannot be taken as bf16", Type::bf16);
}

TEST_F(ArrayFile, WritesWhatNumPyWrites) {
  write_npy(path(), matrix_of(Type::f32, 2, {1, 2}).owner);
  const std::string header = fmt::format("{:117}\n", dictionary("<f4", "(2, 1)"));
  EXPECT_EQ(read_text(path(), 1000), npy(header, bytes_of<float>({1, 2})));
}

TEST_F(ArrayFile, ReadsBackWhatItWrites) {
  Random random(1);
  for (const Type type : kOperandTypes) {
    Tensor tensor = random_matrix(type, 3, 5, Layout::rows, Data::special, random).owner;
    for (const Shape& shape : {Shape{15}, Shape{3, 5}, Shape{1, 3, 5, 1}}) {
      tensor.shape = shape;
      tensor.column_major = shape.size() == 2;
      write_npy(path(), tensor);
      const Tensor read = read_array(path(), type);
      EXPECT_TRUE(same_bits(read, tensor)) << name(type);
      EXPECT_EQ(read.column_major, tensor.column_major);
    }
  }
}

TEST_F(ArrayFile, ChangingATensorLeavesItsFileAlone) {
  write_npy(path(), matrix_of(Type::f32, 1, {1}).owner);
  read_array(path()).as<float>()[0] = 2;
  EXPECT_THAT(values(path()), ElementsAre(1));
}

TEST_F(ArrayFile, ReadsAPipe) {
  ASSERT_EQ(mkfifo(path().c_str(), 0600), 0);
  const std::jthread writer([&] { write_npy(path(), matrix_of(Type::f32, 1, {1, 2}).owner); });
  EXPECT_THAT(values(path()), ElementsAre(1, 2));
}

TEST_F(ArrayFile, FindsTensorsByName) {
  const std::string header =
      fmt::format(R"({{"__metadata__":{{"note":"\"{}"}},{},{},{},{}}})", std::string(40, '['),
                  entry("a:0", "F32", 0, 8), entry("b", "F16", 8, 12), entry("c", "BF16", 8, 12),
                  entry("d", "I32", 12, 20));
  const std::string data =
      bytes_of<float>({1, 2}) + bytes_of<uint16_t>({0x4000, 0x3F80}) + bytes_of<int32_t>({-1, 7});
  const std::string file = save(safetensors(header, data), "a:b.safetensors");
  EXPECT_THAT(values(file + ":a:0"), ElementsAre(1, 2));
  EXPECT_THAT(values(file + ":b"), ElementsAre(2, 1.875));
  EXPECT_THAT(values(file + ":c"), ElementsAre(2, 1));
  EXPECT_THAT(values(file + ":d"), ElementsAre(-1, 7));
  expect_refusal(file, "FILE:TENSOR; the file holds 'a:0', 'b', 'c', 'd'");
  expect_refusal(file + ":e", file + ": there is no tensor 'e'; the file holds 'a:0'");
  EXPECT_THAT(values(save(safetensors("{" + entry("only", "F32", 0, 8) + "}", data))),
              ElementsAre(1, 2));
}

TEST_F(ArrayFile, NamesTheCauseOfARefusal) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"1,2,3\n4,5,6\n", "neither"},
      {"version git-lfs/spec/v1\noid sha256:0\n", "Git LFS pointer"},
      {"PK\3\4 and so on", ".npz"},
      {"\x80\4\x95 and so on", "pickle"},
      {npy(dictionary("|O", "(1,)")), "pickled"},
      {npy(dictionary("<i8", "(1,)")), "dtype 'i8' is not supported"},
      {npy(dictionary("<f4", "(-1,)")), "negative"},
      {npy(dictionary("<f4", "(4294967296, 4294967296)")), "too large"},
      {npy(dictionary("<f4", "(99999999999999999999999,)")), "too large"},
      {npy(dictionary("<f4", std::string(5000, '('))), "nested too deeply"},
      {npy("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': ()}"), "structured"},
      {npy("{'descr': '<f4', 'shape': ()}"), "no valid 'fortran_order'"},
      {npy("descr"), "malformed"},
      {npy("{}", "", 4), "version 4"},
      {bytes_of<uint64_t>({~0ULL}) + "{}", "header is too large"},
      {safetensors("{}"), "no tensors"},
      {safetensors(R"({"a":1})"), "no valid 'dtype'"},
      {safetensors(R"({"a":)" + std::string(100000, '[')), "nested too deeply"},
      {safetensors("{" + entry("a", "F8_E8M0", 0, 2) + "}"), "'F8_E8M0' is not supported"},
      {safetensors("{" + entry("a", "F32", 0, 4) + "}", "12345678"), "disagrees"},
      {safetensors("{" + entry("a", "F32", ~0ULL - 8, ~0ULL) + "}"), "disagrees"}};
  for (const auto& [contents, cause] : cases) expect_refusal(save(contents), cause);
  expect_refusal(save(npy(dictionary("<f4", "(0,)"))) + ":a", "takes no tensor name");
  expect_refusal(path("x.safetensors:a"), "x.safetensors: No such file");
  expect_refusal(path("array:x.safetensors:a"), "array:x.safetensors: No such file");
  expect_refusal(path(""), "Is a directory");
}

TEST_F(ArrayFile, NoticesEveryTruncation) {
  const std::string data = bytes_of<float>({1, 2});
  for (const std::string& file : {npy(dictionary("<f4", "(2,)"), data),
                                  safetensors("{" + entry("a", "F32", 0, 8) + "}", data)}) {
    // A .safetensors file is known by its ninth byte.
    for (size_t size = file[0] == '\x93' ? 1 : 9; size < file.size(); ++size) {
      expect_refusal(save(file.substr(0, size)), "truncated");
    }
  }
}

}  // namespace
}  // namespace ulpscope
