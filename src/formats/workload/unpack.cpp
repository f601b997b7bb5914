#include "formats/workload/unpack.h"

#include <archive.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>

namespace flitlab::formats::workload {
namespace {

/// libarchive does not check gzip's CRC, so the file goes through zlib first, which passes all else as it is.
class Unpacker {
 public:
  explicit Unpacker(const std::string& path) : path_{path}, file_{gzopen(path.c_str(), "rbe"), gzclose} {}

  Expected<> open() {
    if (!file_) return fail(path_, "cannot be read: {}", std::generic_category().message(errno));
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_read_support_format_raw(archive_.get());
    if (archive_read_open(archive_.get(), this, nullptr, feed, nullptr) != ARCHIVE_OK) return damaged();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return fail(path_, "the file is empty");
    return status == ARCHIVE_OK ? Expected<>{} : damaged();
  }

  Expected<std::size_t> read(std::span<char> room) {
    const la_ssize_t size = archive_read_data(archive_.get(), room.data(), room.size());
    if (size < 0) return damaged();
    return static_cast<std::size_t>(size);
  }

 private:
  static la_ssize_t feed(archive* /*reader*/, void* unpacker, const void** block) {
    Unpacker& self = *static_cast<Unpacker*>(unpacker);
    *block = self.block_.data();
    const int size = gzread(self.file_.get(), self.block_.data(), kBlockBytes);
    int status = Z_OK;
    const std::string_view cause = gzerror(self.file_.get(), &status);
    if (status == Z_OK) return size;
    self.zlib_cause_ = cause.substr(cause.starts_with(self.path_) ? self.path_.size() + 2 : 0);
    return ARCHIVE_FATAL;
  }

  [[nodiscard]] tl::unexpected<Error> damaged() const {
    const char* const cause =
        zlib_cause_.empty() ? archive_error_string(archive_.get()) : zlib_cause_.c_str();
    return fail(path_, "the file is damaged or cut short ({})", cause ? cause : "it cannot be unpacked");
  }

  static constexpr unsigned kBlockBytes = 1U << 16U;

  std::string path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::array<char, kBlockBytes> block_{};
  std::string zlib_cause_;
};

}  // namespace

Expected<intake::Lines::Read> unpack(const std::string& path) {
  std::error_code error;
  const bool regular = std::filesystem::is_regular_file(path, error);
  if (error) return fail(path, "cannot be read: {}", error.message());
  if (!regular) return fail(path, "a trace is read twice, so it must be a file, not a pipe or a folder");
  const auto unpacker = std::make_shared<Unpacker>(path);
  return unpacker->open().map([&]() -> intake::Lines::Read {
    return [unpacker](std::span<char> room) { return unpacker->read(room); };
  });
}

}  // namespace flitlab::formats::workload
