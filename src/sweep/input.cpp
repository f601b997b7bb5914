#include "sweep/input.h"

#include <zlib.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <vector>

namespace flitlab::sweep {
namespace {

/// Empty for what is no regular file.
std::string stamp_of(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return {};
  return fmt::format("{} {}", size, std::filesystem::last_write_time(path, error).time_since_epoch().count());
}

std::string digest_of(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rb"), std::fclose};
  if (!file) return {};
  std::vector<Bytef> block(std::size_t{1} << 16U);
  std::uint64_t size = 0;
  uLong crc = 0;
  while (std::feof(file.get()) == 0) {
    const std::size_t more = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) return {};
    crc = crc32_z(crc, block.data(), more);
    size += more;
  }
  return fmt::format("{} {:08x}", size, crc);
}

}  // namespace

Input Input::of(const std::string& path) {
  Input input{.path = path, .stamp = stamp_of(path)};
  if (!input.stamp.empty()) input.digest = digest_of(path);
  return input;
}

Expected<> check_inputs(std::span<Input> inputs) {
  for (Input& input : inputs) {
    if (stamp_of(input.path) == input.stamp) continue;
    const Input now = Input::of(input.path);
    if (now.digest != input.digest) {
      return fail(input.path,
                  "it {} since the sweep began; put back what it was, or begin with another --out",
                  now.digest.empty() ? "has become unreadable" : "has changed");
    }
    input = now;
  }
  return {};
}

}  // namespace flitlab::sweep
