#include "ulpscope/base/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <algorithm>
#include <mutex>
#include <vector>
#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// The file that a write to `path` replaces.
fs::path target_of(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_same_file(const fs::path& x, const fs::path& y) {
  std::error_code missing;
  return fs::is_regular_file(x, missing) && fs::equivalent(x, y, missing);
}

// An output that is spelled FILE:TENSOR would hide that tensor from every later run.
void require_distinct(const fs::path& input, const fs::path& output) {
  const std::string& name = output.native();
  for (size_t end = name.size(); end != name.npos && end != 0; end = name.rfind(':', end - 1)) {
    if (!is_same_file(input, target_of(name.substr(0, end)))) continue;
    throw Error(fmt::format("cannot write {}: it is the input {}; choose another name", name,
                            input.string()));
  }
}

// The files that the program has read, and those that it is going to write.
struct Ledger {
  std::mutex mutex;
  bool is_kept = false;
  std::vector<fs::path> inputs, outputs, updated;

  [[nodiscard]] bool guards(const fs::path& path) const {
    const auto is_it = [&](const fs::path& other) { return is_same_file(path, other); };
    return is_kept && std::ranges::none_of(updated, is_it);
  }
} ledger;

void note_input(const fs::path& path) {
  const std::lock_guard lock(ledger.mutex);
  if (!ledger.guards(path)) return;
  for (const fs::path& output : ledger.outputs) require_distinct(path, output);
  if (ledger.inputs.empty() || ledger.inputs.back() != path) ledger.inputs.push_back(path);
}

void require_unread(const fs::path& path) {
  const std::lock_guard lock(ledger.mutex);
  if (!ledger.guards(path)) return;
  for (const fs::path& input : ledger.inputs) require_distinct(input, path);
}

void note_output(const fs::path& path) {
  const std::lock_guard lock(ledger.mutex);
  if (!ledger.is_kept) return;
  if (std::ranges::count(ledger.outputs, target_of(path), target_of) != 0) {
    throw Error(fmt::format("two reports would be written to {}", path.string()));
  }
  ledger.outputs.push_back(path);
}

// A new file beside the target, removed again unless it is committed.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(path), target_(target_of(path)) {
    std::error_code error;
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
  note_input(path);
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
  require_unread(path);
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
  require_unread(path);
  if (is_stream(path)) return;
  const Replacement trial(path);
  note_output(path);
}

void protect_inputs() {
  const std::lock_guard lock(ledger.mutex);
  ledger.is_kept = true;
}

void allow_update(const fs::path& path) {
  const std::lock_guard lock(ledger.mutex);
  ledger.updated.push_back(path);
}

}  // namespace ulpscope
