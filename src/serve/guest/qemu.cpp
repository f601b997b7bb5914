#include "serve/guest/qemu.h"

#include <array>
#include <sstream>

#include "base/ids.h"
#include "serve/process.h"

namespace flitlab::serve {
namespace {

/// By Forwarder.
constexpr std::array<std::string_view, 2> kForwarderNames{"x-pci-proxy-dev", "vfio-user-pci"};
/// The proxy of QEMU 10.0 crashes without KVM, and those in between have not been tried.
constexpr unsigned kLastProxyMajor = 7;
constexpr std::string_view kVersionsThatWork =
    "flitlab needs QEMU 7 with x-pci-proxy-dev (qemu-system-x86 of Debian 12), or QEMU 10.1 or later with "
    "vfio-user-pci; --qemu names one that is not on the PATH";

}  // namespace

Expected<Qemu> Qemu::find(const std::string& program) {
  const Expected<std::string> version = Process::output_of({program, "--version"});
  if (!version) return fail(program, "{}; {}", version.error().cause, kVersionsThatWork);
  Expected<Qemu> qemu = identify(program, *version);
  if (!qemu) return qemu;

  // To list all devices QEMU would load every module, and those of another QEMU on the machine can crash it.
  const std::string device{kForwarderNames[raw(qemu->forwarder)]};
  if (Process::output_of({program, "-device", device + ",help"}).value_or("").starts_with(device))
    return qemu;
  return fail(program, "is a QEMU {}.{} that cannot forward a guest's accesses; {}", qemu->major, qemu->minor,
              kVersionsThatWork);
}

Expected<Qemu> Qemu::identify(const std::string& program, std::string_view version) {
  constexpr std::string_view kLead = "QEMU emulator version ";
  Qemu qemu{.program = program};
  std::istringstream numbers{version.starts_with(kLead) ? std::string{version.substr(kLead.size())} : ""};
  if (char dot = 0; !(numbers >> qemu.major >> dot >> qemu.minor))
    return fail(program, "is not QEMU; {}", kVersionsThatWork);
  qemu.forwarder = qemu.major <= kLastProxyMajor ? Forwarder::kProxy : Forwarder::kVfioUser;
  return qemu;
}

std::unique_ptr<FrontEnd> Qemu::make_front_end() const {
  return forwarder == Forwarder::kProxy ? make_proxy() : make_vfio_user();
}

std::string Qemu::describe() const {
  return fmt::format("QEMU {}.{} through {}", major, minor, kForwarderNames[raw(forwarder)]);
}

}  // namespace flitlab::serve
