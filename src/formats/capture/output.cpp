#include "formats/capture/output.h"

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace flitlab::formats {

OutputFile::OutputFile(std::filesystem::path path) : path_{std::move(path)} { drain("wb"); }

void OutputFile::drain(const char* mode) {
  if (!failure_) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path_.c_str(), mode), &std::fclose};
    if (!file || std::fwrite(buffer_.data(), 1, buffer_.size(), file.get()) != buffer_.size() ||
        std::fflush(file.get()) != 0) {
      failure_ = {path_.string(), "cannot be written: " + std::generic_category().message(errno)};
    }
  }
  buffer_.clear();
}

Expected<> OutputFile::flush() {
  if (!buffer_.empty()) drain("ab");
  if (failure_) return tl::unexpected{*failure_};
  return {};
}

Output::Output(std::filesystem::path folder, std::string scenario, Selection selection)
    : folder_{std::move(folder)}, scenario_{std::move(scenario)}, selection_{std::move(selection)} {}

OutputFile& Output::create(std::string_view name) {
  return *files_.emplace_back(std::make_unique<OutputFile>(folder_ / name));
}

Expected<> Output::flush() {
  Expected<> all;
  for (const auto& file : files_) {
    const Expected<> one = file->flush();
    if (all) all = one;
  }
  return all;
}

std::string file_stem(std::string_view name, std::size_t index) {
  constexpr std::size_t kLongest = 120;
  std::string stem;
  for (const char letter : name) {
    if (stem.size() >= kLongest) return fmt::format("{}~{}", stem, index);
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || letter == '_' || (letter == '-' && !stem.empty());
    stem += plain ? std::string{letter} : fmt::format("%{:02X}", byte);
  }
  return stem;
}

}  // namespace flitlab::formats
