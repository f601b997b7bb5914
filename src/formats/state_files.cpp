#include "formats/state_files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <system_error>

#include "fabric/topology.h"
#include "switch/mgmt/saved_state.h"

namespace flitlab::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxStateBytes = std::uintmax_t{1} << 30U;

using File =
    std::unique_ptr<std::FILE,
                    decltype([](std::FILE* file) { std::fclose(file); })>;  // NOLINT(*-owning-memory)

/// The old file stays until the new one is whole on the disk.
Expected<> replace_file(const fs::path& path, const Bytes& bytes) {
  const fs::path next = fmt::format("{}.{}.new", path.string(), getpid());
  const File file{std::fopen(next.c_str(), "wb")};
  const File folder{std::fopen(path.parent_path().c_str(), "r")};
  if (file && folder && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(next.c_str(), path.c_str()) == 0 && fsync(fileno(folder.get())) == 0) {
    return {};
  }
  const std::string cause = std::generic_category().message(errno);
  unlink(next.c_str());
  return fail(path.string(), "cannot be written: {}", cause);
}

/// What saves that were killed have left.
void remove_unfinished(const fs::path& path) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{path.parent_path(), ignored}) {
    const fs::path& other = entry.path();
    if (other.extension() == ".new" && other.stem().stem() == path.filename()) fs::remove(other, ignored);
  }
}

Expected<Bytes> read_state(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return fail({}, "it cannot be read: {}", error.message());
  if (size > kMaxStateBytes) return fail({}, "it is larger than the 1 GiB that a saved state may have");
  Bytes bytes(size);
  const File file{std::fopen(path.c_str(), "rb")};
  if (file && std::fread(bytes.data(), 1, bytes.size(), file.get()) == bytes.size()) return bytes;
  return fail({}, "it cannot be read: {}", std::generic_category().message(errno));
}

std::map<unsigned, std::optional<unsigned>> downstream_ports(const fabric::Description& description,
                                                             std::size_t index) {
  using enum fabric::Description::Kind;
  std::map<unsigned, std::optional<unsigned>> ports;
  for (const fabric::Description::Link& link : description.links) {
    if (link.dsp.kind != kSwitch || link.dsp.part != index) continue;
    ports[link.dsp.port] =
        link.usp.kind == kDevice ? description.devices[link.usp.part].config.logical_devices : std::nullopt;
  }
  return ports;
}

}  // namespace

Expected<> attach_state_files(const std::string& directory, fabric::Description& description) {
  if (description.switches.empty())
    return fail("--state", "the scenario has no switch, and only a switch saves its state");
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) return fail(directory, "cannot be made a directory: {}", error.message());

  const fabric::Topology topology = fabric::Topology::of(description);
  for (std::size_t index = 0; index < description.switches.size(); ++index) {
    const fs::path path = fs::path{directory} / (description.switches[index].name + ".state");
    sw::Storage& storage = description.switches[index].config.mgmt.storage;
    storage.save = [path](const Bytes& bytes) { return replace_file(path, bytes); };
    remove_unfinished(path);
    if (fs::symlink_status(path, error).type() == fs::file_type::not_found) continue;
    const Expected<Bytes> bytes = read_state(path);
    const Expected<> fits = bytes.and_then(sw::decode_saved_state).and_then([&](const sw::SavedState& state) {
      return check_fit(state, topology.virtual_switches(index), downstream_ports(description, index));
    });
    if (!fits)
      return fail(path.string(), "{}. It is left as it is; move it away to start from the scenario",
                  fits.error().cause);
    storage.saved = *bytes;
  }
  return {};
}

}  // namespace flitlab::formats
