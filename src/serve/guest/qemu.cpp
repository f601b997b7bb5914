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
  return Process::output_of({program, "-device", "help"}).and_then([&](const std::string& devices) {
    return identify(program, *version, devices);
  });
}

Expected<Qemu> Qemu::identify(const std::string& program, std::string_view version,
                              std::string_view devices) {
  constexpr std::string_view kLead = "QEMU emulator version ";
  Qemu qemu{.program = program};
  std::istringstream numbers{version.starts_with(kLead) ? std::string{version.substr(kLead.size())} : ""};
  if (char dot = 0; !(numbers >> qemu.major >> dot >> qemu.minor))
    return fail(program, "is not QEMU; {}", kVersionsThatWork);

  qemu.forwarder = qemu.major <= kLastProxyMajor ? Forwarder::kProxy : Forwarder::kVfioUser;
  if (devices.find(fmt::format("\"{}\"", kForwarderNames[raw(qemu.forwarder)])) != std::string_view::npos)
    return qemu;
  return fail(program, "is a QEMU {}.{} that cannot forward a guest's accesses; {}", qemu.major, qemu.minor,
              kVersionsThatWork);
}

std::unique_ptr<FrontEnd> Qemu::make_front_end() const {
  return forwarder == Forwarder::kProxy ? make_proxy() : make_vfio_user();
}

std::string Qemu::describe() const {
  return fmt::format("QEMU {}.{} through {}", major, minor, kForwarderNames[raw(forwarder)]);
}

}  // namespace flitlab::serve
