// Reading and writing whole files. Every failure is an Error that names the file and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace ulpscope {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// Throws "cannot ACTION PATH: " and the text of errno.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path);

Descriptor open_for_reading(const std::filesystem::path& path);

// Every byte up to the end of a file or a pipe. Refuses more than `limit`.
std::string read_all(const Descriptor& file, size_t limit, const std::filesystem::path& path);

// The file's text without a byte-order mark and with LF line ends. Refuses more than `limit` bytes.
std::string read_text(const std::filesystem::path& path, size_t limit);

// Calls `visit` with each line, trimmed, that is neither blank nor starts with `#`. An Error from
// it gains the file and line. Refuses more than 64 MiB.
void for_each_line(const std::filesystem::path& path,
                   const std::function<void(std::string_view)>& visit);

// `path` names the descriptor in an Error.
void write_all(int fd, std::string_view bytes, const std::filesystem::path& path);

// Whether the path is a device or a pipe, which can be written to but not replaced.
bool is_stream(const std::filesystem::path& path);

// Replaces the file atomically with `pieces`, one after another.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

// Throws if `write_file` could not create this file, and otherwise notes it as an output. Changes
// nothing on disk.
void require_writable(const std::filesystem::path& path);

// For a program: from now on no file may be both read and written through these functions, by any
// of its names, nor be noted as an output twice. Whichever comes second throws an Error.
void protect_inputs();

// Lifts that for one file, whose new contents are meant to follow from its old ones.
void allow_update(const std::filesystem::path& path);

}  // namespace ulpscope
