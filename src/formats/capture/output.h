#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace flitlab::fabric {
class System;
struct Results;
}  // namespace flitlab::fabric

namespace flitlab::formats {

struct Traces;

/// The links and the stretch of time that are written.
struct Selection {
  std::vector<bool> links;  ///< By link.
  Instant from;
  Instant until = kNever;  ///< Not included.

  [[nodiscard]] bool covers(Instant at) const { return at >= from && at < until; }
};

/// A file that is written as a run goes on. It is open only while its buffer is emptied, so there may be any
/// number. The first failure is kept for the end.
class OutputFile {
 public:
  /// Creates it, or empties it.
  explicit OutputFile(std::filesystem::path path);

  void write(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kBufferBytes) drain("ab");
  }
  [[nodiscard]] Expected<> flush();
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{64} << 10U;

  void drain(const char* mode);

  std::filesystem::path path_;
  std::string buffer_;
  std::optional<Error> failure_;
};

/// The folder of `--out`, and what goes into it.
class Output {
 public:
  /// `folder` must exist.
  Output(std::filesystem::path folder, std::string scenario, Selection selection);

  /// The file lives as long as this, which flushes it. `name` may hold text from a scenario only through
  /// file_stem().
  OutputFile& create(std::string_view name);
  /// Flushes every file, and gives the first failure.
  [[nodiscard]] Expected<> flush();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// The name of the scenario's file, without its folder.
  [[nodiscard]] const std::string& scenario() const { return scenario_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] std::size_t files() const { return files_.size(); }

 private:
  std::filesystem::path folder_;
  std::string scenario_;
  Selection selection_;
  std::vector<std::unique_ptr<OutputFile>> files_;
};

/// `name` as a part of a file's name. Letters, digits, `_` and an inner `-` stay, and any other byte becomes
/// `%XX`. A long one is cut, and ends in `~` and `index`.
std::string file_stem(std::string_view name, std::size_t index);

/// Writes one kind of file. It is made before the system's first step and subscribes to its events, so the
/// system must not be stepped once the writer is gone.
class Writer {
 public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer(Writer&&) = delete;
  Writer& operator=(const Writer&) = delete;
  Writer& operator=(Writer&&) = delete;
  virtual ~Writer() = default;

  /// Once, when the run has ended or was interrupted.
  virtual void finish(const fabric::Results& results, const Traces& traces) = 0;
};

/// Both outlive the writer.
using MakeWriter = std::unique_ptr<Writer> (*)(fabric::System& system, Output& output);

}  // namespace flitlab::formats
