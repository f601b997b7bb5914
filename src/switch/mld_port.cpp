#include "switch/mld_port.h"

#include <utility>

#include "regs/cxl.h"
#include "regs/pci.h"
#include "wire/ld_id.h"

namespace flitlab::sw {

namespace pci = regs::pci;

void MldPort::reset(unsigned ld) {
  resets_ |= 1U << ld;
  if (step_ != Step::kNone) return;
  found_ ? write_vector() : read_header(pci::kFirstExtended);
}

void MldPort::handle_tlp(const wire::Tlp& tlp) {
  if (!tlp.is_completion()) return;
  const Step step = std::exchange(step_, Step::kNone);
  if (step == Step::kWrite && resets_ != 0) write_vector();
  if (step == Step::kNone || step == Step::kWrite || !tlp.has_data()) return;

  const std::uint32_t dword = tlp.dword(0);
  if (step == Step::kHeader) next_ = static_cast<unsigned>(pci::kNextExtended.get(dword)) & ~3U;
  found_ = step == Step::kDvsecId && pci::kDvsecId.get(dword) == raw(regs::cxl::Dvsec::kMld);
  if (found_) {
    write_vector();
  } else if (step == Step::kHeader && pci::kExtendedId.get(dword) == pci::kDvsecCapabilityId) {
    send(Step::kDvsecId, wire::config_read({}, {}, offset_ + pci::kDvsecHeader2));
  } else if (next_ != 0) {
    read_header(next_);
  }
}

void MldPort::handle_link_down() {
  step_ = Step::kNone;
  found_ = false;
  resets_ = 0;
}

void MldPort::read_header(unsigned offset) {
  offset_ = offset;
  send(Step::kHeader, wire::config_read({}, {}, offset));
}

void MldPort::write_vector() {
  send(Step::kWrite,
       wire::config_write({}, {}, offset_ + regs::cxl::kHotResetVector, std::exchange(resets_, 0)));
}

void MldPort::send(Step step, wire::Tlp request) {
  step_ = step;
  request = to_type0(std::move(request));
  add_ld_id(request, wire::kFmLd);
  port_.send(std::move(request));
}

}  // namespace flitlab::sw
