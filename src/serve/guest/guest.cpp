#include "serve/guest/guest.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <system_error>

#include "serve/guest/acpi.h"
#include "serve/guest/start_script.h"

namespace flitlab::serve {
namespace {

/// Memory stays offline until it is asked for, a panic ends QEMU, and an empty slot has room for a device's
/// BAR 2. The rest saves time under emulation, or allows for a busy machine.
constexpr std::string_view kKernelParameters =
    "console=ttyS0 quiet panic=-1 memhp_default_state=offline pci=hpmmioprefsize=256M "
    "mitigations=off cryptomgr.notests no_timer_check";

/// By Stream. QEMU's ISA devices cannot share an interrupt, so the last two have their own.
constexpr std::array<std::string_view, 4> kSerialPorts{"iobase=0x3f8,irq=4", "iobase=0x2f8,irq=3",
                                                       "iobase=0x3e8,irq=6", "iobase=0x2e8,irq=7"};
constexpr std::size_t kConsoleTailBytes = 2048;

/// Within one of QEMU's options, a comma is written twice.
std::string option_value(const std::filesystem::path& path) {
  std::string value;
  for (const char character : path.string()) value.append(character == ',' ? 2 : 1, character);
  return value;
}

template <typename Text>
Expected<> write_file(const std::filesystem::path& path, const Text& text) {
  std::ofstream file{path, std::ios::binary};
  file << std::string{text.begin(), text.end()};
  file.close();
  if (!file) return fail(path, "cannot be written: {}", std::generic_category().message(errno));
  return {};
}

}  // namespace

Guest::Guest(std::string name, std::unique_ptr<FrontEnd> front_end)
    : name_{std::move(name)}, front_end_{std::move(front_end)} {}

Guest::~Guest() {
  process_.reset();
  std::error_code ignored;
  if (!directory_.empty()) std::filesystem::remove_all(directory_, ignored);
}

Expected<std::unique_ptr<Guest>> Guest::prepare(const Boot& boot, std::string name,
                                                const host::AddressMap& map, bool has_terminal) {
  auto guest = std::make_unique<Guest>(std::move(name), boot.qemu.make_front_end());
  guest->has_command_ = boot.command.has_value();
  guest->has_terminal_ = has_terminal && !boot.command;
  guest->add_machine(boot);
  Expected<FrontEnd::Launch> launch =
      guest->write_files(boot, map).and_then([&] { return guest->add_serial_ports(); }).and_then([&] {
        return guest->front_end_->open(guest->directory_);
      });
  if (!launch) return tl::unexpected{launch.error()};
  std::ranges::move(launch->inherited, std::back_inserter(guest->inherited_));
  std::ranges::copy(launch->arguments, std::back_inserter(guest->words_));
  std::ranges::copy(boot.qemu_arguments, std::back_inserter(guest->words_));
  return guest;
}

/// Linux commits no region under a hypervisor, where it cannot flush the caches. With a NUMA node for the
/// RAM, each window becomes a node too. `flitlab.exec` tells an init that nobody is at the console.
void Guest::add_machine(const Boot& boot) {
  add({boot.qemu.program, "-accel", "tcg", "-M", "q35", "-cpu", "qemu64,hypervisor=off", "-m", "1G"});
  add({"-object", "memory-backend-memfd,id=ram,size=1G", "-numa", "node,memdev=ram,cpus=0"});
  add({"-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-no-reboot"});
  add({"-kernel", boot.kernel, "-initrd", boot.initramfs, "-append",
       fmt::format("{}{}{}{}", kKernelParameters, boot.command ? " flitlab.exec" : "",
                   boot.parameters.empty() ? "" : " ", boot.parameters)});
}

Expected<> Guest::write_files(const Boot& boot, const host::AddressMap& map) {
  std::error_code error;
  std::string directory = std::filesystem::temp_directory_path(error) / "flitlab-XXXXXX";
  if (error || mkdtemp(directory.data()) == nullptr) {
    return fail("the directory for temporary files", "cannot be written: {}",
                error ? error.message() : std::generic_category().message(errno));
  }
  directory_ = directory;
  add({"-acpitable", "file=" + option_value(directory_ / "cedt.aml"), "-acpitable",
       "file=" + option_value(directory_ / "ssdt.aml"), "-fw_cfg",
       "name=opt/flitlab/start,file=" + option_value(directory_ / "start.sh")});
  return write_file(directory_ / "cedt.aml", make_cedt(map))
      .and_then([&] { return write_file(directory_ / "ssdt.aml", make_ssdt(map, front_end_->apertures())); })
      .and_then([&] { return write_file(directory_ / "start.sh", start_script(name_, map, boot.command)); });
}

/// Even a guest without a command has the last three, whose end shows that of QEMU.
Expected<> Guest::add_serial_ports() {
  for (std::size_t port = 0; port < kStreams; ++port) {
    std::string backend = has_terminal_ ? "stdio,mux=on,signal=off" : "pty";
    if (has_command_ || port != raw(Stream::kConsole)) {
      Expected<SocketPair> pair = SocketPair::open();
      if (!pair) return tl::unexpected{pair.error()};
      backend = fmt::format("socket,fd={}", pair->theirs.get());
      streams_[port] = std::move(pair->ours);
      inherited_.push_back(std::move(pair->theirs));
    }
    add({"-chardev", fmt::format("{},id=ttyS{}", backend, port), "-device",
         fmt::format("isa-serial,chardev=ttyS{},{}", port, kSerialPorts[port])});
  }
  return {};
}

Expected<> Guest::start(host::Bridge& bridge, Sink sink) {
  bridge_ = &bridge;
  sink_ = std::move(sink);
  Expected<Process> process =
      Process::start(words_, {.inherited = inherited_, .output = has_terminal_ ? -1 : STDERR_FILENO});
  inherited_.clear();
  if (!process) return tl::unexpected{process.error()};
  process_.emplace(std::move(*process));
  return {};
}

void Guest::watch(std::vector<pollfd>& watched) {
  while (const auto interrupt = bridge_->poll_interrupt()) {
    if (!has_ended()) front_end_->interrupt(*interrupt);
  }
  if (has_ended()) return;
  first_watched_ = watched.size();
  for (const Descriptor& stream : streams_) watched.push_back({.fd = stream.get(), .events = POLLIN});
  front_end_->watch(watched);
  last_watched_ = watched.size();
}

Expected<> Guest::serve(std::span<const pollfd> watched) {
  if (has_ended()) return {};
  const std::span own = watched.first(last_watched_).subspan(first_watched_);
  for (std::size_t port = 0; port < kStreams; ++port) {
    if (own[port].revents != 0) take(static_cast<Stream>(port), read_some(streams_[port]));
  }
  if (Expected<> served = front_end_->serve(own.subspan(kStreams), *bridge_); !served) return served;
  // QEMU closes its serial ports first, and complains if its device goes before it does.
  if (std::ranges::any_of(streams_, &Descriptor::is_open) || front_end_->is_connected()) return {};
  qemu_status_ = process_->wait();
  return {};
}

void Guest::take(Stream stream, std::string_view text) {
  if (text.empty()) {
    streams_[raw(stream)] = Descriptor{};
  } else if (stream == Stream::kStatus) {
    status_ += text;
  } else if (has_command_) {
    sink_(stream, text);
  }
  if (stream != Stream::kConsole) return;
  console_tail_ += text;
  if (console_tail_.size() > kConsoleTailBytes)
    console_tail_.erase(0, console_tail_.size() - kConsoleTailBytes);
}

Expected<int> Guest::status() const {
  if (int status = 0; std::istringstream{status_} >> status) return status;
  if (qemu_status_ != 0) return fail(name_, "QEMU ended with status {}", qemu_status_.value());
  if (has_command_) return fail(name_, "the guest stopped before the command had ended");
  return 0;
}

}  // namespace flitlab::serve
