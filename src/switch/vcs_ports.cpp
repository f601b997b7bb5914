#include "switch/vcs_ports.h"

#include <algorithm>
#include <utility>

#include "regs/pci.h"
#include "wire/ld_id.h"

namespace flitlab::sw {

std::uint32_t VcsPorts::View::read(regs::PortRegister which) const {
  namespace pci = regs::pci;
  const link::Port* port = ports_[vppb_].port;
  std::uint32_t value = port ? port->read(which) : 0;
  if (which == regs::PortRegister::kLinkCapabilities) {
    pci::kPortNumber.set(value, number);
    pci::kLinkActiveReporting.set(value, 1);
  } else if (which == regs::PortRegister::kLinkControlStatus) {
    pci::kLinkDisable.set(value, link_disable ? 1 : 0);
    if (!ports_.is_present(vppb_)) pci::kLinkActive.set(value, 0);
  }
  return value;
}

/// Link Disable is the vPPB's own. The Binder passes it on to a port that is bound whole.
void VcsPorts::View::write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) {
  constexpr std::uint32_t kDisable = regs::pci::kLinkDisable.mask();
  if (which == regs::PortRegister::kLinkControlStatus && (mask & kDisable) != 0) {
    link_disable = (value & kDisable) != 0;
    mask &= ~kDisable;
  }
  const Binding& binding = ports_[vppb_];
  if (binding.port != nullptr && binding.mld == nullptr) binding.port->write(which, value, mask);
}

VcsPorts::VcsPorts(const VcsSpec& spec, const link::Ports& ports, std::deque<MldPort>& mlds)
    : physical_{ports}, mlds_{mlds}, bindings_(1 + spec.vppbs.size()) {
  const auto add = [&](const VcsSpec::Vppb& vppb) {
    const std::size_t port = views_.size();
    views_.emplace_back(*this, port, vppb.number);
    if (vppb.port) bind(port, ports.index_of(*vppb.port), vppb.ld);
  };
  add({.number = spec.upstream, .port = spec.upstream});
  std::ranges::for_each(spec.vppbs, add);
}

std::optional<std::size_t> VcsPorts::numbered(unsigned number) const {
  for (std::size_t vppb = 1; vppb < size(); ++vppb) {
    if (views_[vppb].number == number) return vppb;
  }
  return std::nullopt;
}

std::vector<regs::PortRegisters*> VcsPorts::registers() {
  std::vector<regs::PortRegisters*> all{&upstream()};
  for (std::size_t vppb = 1; vppb < size(); ++vppb) all.push_back(&views_[vppb]);
  return all;
}

bool VcsPorts::is_occupied(std::size_t vppb) const {
  return bindings_[vppb].port != nullptr && !views_[vppb].withdrawn;
}

bool VcsPorts::is_enabled(std::size_t vppb) const { return views_[vppb].powered && !views_[vppb].disabled; }

/// An MLD whose link did not negotiate MLD is its first logical device (§7.6.6.7).
bool VcsPorts::is_linked(std::size_t port) const {
  const Binding& binding = bindings_[port];
  return binding.port != nullptr && !binding.port->is_down() && (binding.ld == 0 || binding.port->is_mld());
}

/// An MLD's link stays up through the reset of one logical device, so its vPPB shows the loss in its place.
bool VcsPorts::is_present(std::size_t port) const {
  const bool ld_in_reset = views_[port].in_reset && bindings_[port].mld != nullptr;
  return is_linked(port) && is_occupied(port) && is_enabled(port) && !ld_in_reset;
}

void VcsPorts::bind(std::size_t vppb, std::size_t index, std::optional<unsigned> ld) {
  bindings_[vppb] = {
      .port = &physical_[index], .index = index, .mld = ld ? &mlds_[index] : nullptr, .ld = ld.value_or(0)};
}

void VcsPorts::set_withdrawn(std::size_t vppb, bool withdrawn) { views_[vppb].withdrawn = withdrawn; }

void VcsPorts::unbind(std::size_t vppb) {
  bindings_[vppb] = {};
  views_[vppb].withdrawn = false;
}

wire::Tlp VcsPorts::addressed(std::size_t port, wire::Tlp tlp) const {
  const Binding& binding = bindings_[port];
  if (binding.port->is_mld()) add_ld_id(tlp, binding.ld);
  return tlp;
}

void VcsPorts::send(std::size_t port, wire::Tlp tlp) {
  if (is_present(port)) bindings_[port].port->send(addressed(port, std::move(tlp)));
}

void VcsPorts::send_viral(std::size_t port) {
  if (!is_present(port)) return;
  const Binding& binding = bindings_[port];
  binding.port->send_viral(static_cast<std::uint16_t>(binding.port->is_mld() ? 1U << binding.ld : 0));
}

void VcsPorts::reset(std::size_t vppb) {
  if (!is_linked(vppb)) return;
  Binding& binding = bindings_[vppb];
  binding.open = false;
  if (binding.mld != nullptr && binding.port->is_mld()) {
    binding.mld->reset(binding.ld);
  } else {
    binding.port->reset_link();
  }
}

}  // namespace flitlab::sw
