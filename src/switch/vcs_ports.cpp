#include "switch/vcs_ports.h"

#include <algorithm>
#include <utility>

#include "wire/ld_id.h"

namespace flitlab::sw {

VcsPorts::VcsPorts(const VcsSpec& spec, const link::Ports& ports, std::deque<MldPort>& mlds) {
  const auto add = [&](const VcsSpec::Vppb& vppb) {
    Binding& binding = bindings_.emplace_back();
    if (vppb.port) {
      binding.index = ports.index_of(*vppb.port);
      binding.port = &ports[binding.index];
      binding.mld = vppb.ld ? &mlds[binding.index] : nullptr;
      binding.ld = vppb.ld.value_or(0);
    }
    numbers_.push_back(vppb.number);
    views_.emplace_back(binding.port, vppb.ld.has_value(), vppb.number);
  };
  add({.number = spec.upstream, .port = spec.upstream});
  std::ranges::for_each(spec.vppbs, add);
}

std::optional<std::size_t> VcsPorts::numbered(unsigned number) const {
  const auto found = std::find(std::next(numbers_.begin()), numbers_.end(), number);
  if (found == numbers_.end()) return std::nullopt;
  return found - numbers_.begin();
}

/// An MLD whose link did not negotiate MLD is its first logical device (§7.6.6.7).
bool VcsPorts::is_present(std::size_t port) const {
  const Binding& binding = bindings_[port];
  return binding.port != nullptr && !binding.port->is_down() && (binding.ld == 0 || binding.port->is_mld());
}

std::vector<regs::PortRegisters*> VcsPorts::registers() {
  std::vector<regs::PortRegisters*> all;
  all.reserve(views_.size());
  for (regs::PortView& view : views_) all.push_back(&view);
  return all;
}

void VcsPorts::refresh() {
  for (std::size_t port = 0; port < size(); ++port) {
    if (bindings_[port].mld) views_[port].set_present(is_present(port));
  }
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
  if (!is_present(vppb)) return;
  const Binding& binding = bindings_[vppb];
  if (binding.mld != nullptr && binding.port->is_mld()) {
    binding.mld->reset(binding.ld);
  } else {
    binding.port->phy().request(phy::Directive::kHotReset);
  }
}

}  // namespace flitlab::sw
