#include "ulpscope/base/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// A new file beside the target, removed again unless it is committed.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(fs::absolute(path, error), error);
    if (fs::is_directory(target_, error)) {
      throw Error(fmt::format("cannot write {}: it is a folder", path.string()));
    }
    temporary_ = target_.parent_path() / fmt::format(".ulpscope-{}.tmp", gettid());
    file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (file_.get() < 0) throw_file_error("write", path);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(temporary_.c_str()); }

  [[nodiscard]] int fd() const { return file_.get(); }

  void commit() {
    std::error_code missing;
    const fs::file_status old = fs::status(target_, missing);
    if (!missing) fs::permissions(temporary_, old.permissions(), missing);
    if (fdatasync(file_.get()) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) {
      throw_file_error("write", path_);
    }
  }

 private:
  fs::path path_, target_, temporary_;
  Descriptor file_;
};

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout";
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

void throw_file_error(std::string_view action, const fs::path& path) {
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(errno)));
}

std::string read_all(const Descriptor& file, size_t limit, const fs::path& path) {
  const auto require_within_limit = [&](size_t size) {
    if (size > limit) {
      throw Error(fmt::format("{} is larger than the limit of {} MiB", path.string(), limit >> 20));
    }
  };
  if (fs::is_regular_file(path)) require_within_limit(fs::file_size(path));
  std::string bytes;
  char block[1 << 16];
  while (const ssize_t count = read(file.get(), block, sizeof block)) {
    if (count < 0) throw_file_error("read", path);
    bytes.append(block, count);
    require_within_limit(bytes.size());
  }
  return bytes;
}

Descriptor open_for_reading(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw_file_error("read", path);
  return file;
}

std::string read_text(const fs::path& path, size_t limit) {
  std::string text = read_all(open_for_reading(path), limit, path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error(fmt::format("{} is UTF-16; save it as UTF-8", path.string()));
  }
  size_t kept = 0;
  for (size_t i = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (text[i + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

void for_each_line(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  const std::string text = read_text(path, 64 << 20);
  size_t number = 0;
  for (const std::string_view untrimmed : split(text, '\n')) {
    ++number;
    try {
      const std::string_view line = trim(untrimmed);
      if (!line.empty() && !line.starts_with('#')) visit(line);
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
  }
}

void write_all(int fd, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error("write", path);
    bytes.remove_prefix(count);
  }
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  if (is_stream(path)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (file.get() < 0) throw_file_error("write", path);
    for (const std::string_view piece : pieces) write_all(file.get(), piece, path);
    return;
  }
  Replacement replacement(path);
  for (const std::string_view piece : pieces) write_all(replacement.fd(), piece, path);
  replacement.commit();
}

void require_writable(const fs::path& path) {
  if (!is_stream(path)) const Replacement trial(path);
}

}  // namespace ulpscope
