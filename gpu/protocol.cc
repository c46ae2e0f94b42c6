#include "ulpscope/gpu/protocol.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <new>
#include <nlohmann/json.hpp>

#include "ulpscope/base/sizes.h"

namespace ulpscope {

// Structures travel as arrays of their fields, which is several times quicker than by name.
#define ULPSCOPE_GET_FIELD(field) json.at(next++).get_to(value.field);
#define ULPSCOPE_PUT_FIELD(field) json.push_back(value.field);
#define ULPSCOPE_MESSAGE(Struct, ...)                                          \
  void to_json(nlohmann::json& json, const Struct& value) {                    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ULPSCOPE_PUT_FIELD, __VA_ARGS__)) \
  }                                                                            \
  void from_json(const nlohmann::json& json, Struct& value) { /* NOLINT */     \
    size_t next = 0;                                                           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ULPSCOPE_GET_FIELD, __VA_ARGS__)) \
  }

ULPSCOPE_MESSAGE(Device::Floats, subnormals, specials, rounds_to_nearest)
ULPSCOPE_MESSAGE(Device, name, platform, version, driver_version, kind, extensions, library, number,
                 compute_units, global_bytes, max_allocation, local_bytes, constant_bytes,
                 alignment, max_group_size, max_group_sizes, max_image_width, max_image_height,
                 max_image1d_width, shares_host_memory, f32, f16, has_fma, is_embedded,
                 compute_capability)
ULPSCOPE_MESSAGE(Folding, extent, pages)
ULPSCOPE_MESSAGE(Memory, type, bytes, guard, width, height, before, after, input, output, zeroed,
                 folding)
ULPSCOPE_MESSAGE(Argument, kind, number, bytes, as_image1d)
ULPSCOPE_MESSAGE(Launch, kernel, arguments, global, local)
ULPSCOPE_MESSAGE(Job, memories, launches, local_word)
ULPSCOPE_MESSAGE(Parameter, name, type, space)
ULPSCOPE_MESSAGE(Signature, parameters, max_group_size, local_bytes, required_group_size)
ULPSCOPE_MESSAGE(Program, source, options, other_sources)
ULPSCOPE_MESSAGE(Request, action, number, program, job)
ULPSCOPE_MESSAGE(Reply, code, error, launch, is_shortage, devices, signatures, seconds,
                 transfer_seconds)

namespace {

std::string frame(const nlohmann::json& value) {
  std::string bytes(kLengthBytes, '\0');
  nlohmann::json::to_msgpack(value, bytes);
  const uint32_t length = bytes.size();
  std::memcpy(bytes.data(), &length, kLengthBytes);
  return bytes;
}

nlohmann::json unframe(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes.substr(kLengthBytes));
}

}  // namespace

std::string encode(const Request& request) { return frame(request); }
std::string encode(const Reply& reply) { return frame(reply); }

bool is_whole_message(std::string_view bytes) {
  if (bytes.size() < kLengthBytes) return false;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  return bytes.size() >= length;
}

Request decode_request(std::string_view bytes) { return unframe(bytes).get<Request>(); }

std::optional<Reply> decode_reply(std::string_view bytes) {
  try {
    return unframe(bytes).get<Reply>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void Mapping::release() {
  munmap(bytes_.data(), bytes_.size());
  bytes_ = {};
}

std::span<std::byte> Mapping::reserve(int fd, size_t bytes) {
  if (bytes <= bytes_.size()) return bytes_;
  release();
  // Spare room saves mapping again, but counts against a limit on address space.
  const auto size = static_cast<off_t>(round_up(bytes, std::bit_ceil(bytes / 8 + (1 << 20))));
  if (lseek(fd, 0, SEEK_END) < size && ftruncate(fd, size) != 0) throw std::bad_alloc();
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return bytes_ = {static_cast<std::byte*>(start), size_t(size)};
}

}  // namespace ulpscope
