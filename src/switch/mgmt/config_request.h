#pragma once

#include <cstdint>

#include "regs/pci.h"
#include "switch/mgmt/plant.h"
#include "wire/tlp.h"

// The first DWORD of Send PPB and Send LD CXL.io Configuration Request.

namespace flitlab::sw {

inline unsigned config_port(std::uint32_t request) {
  return static_cast<unsigned>(cci::config_request::kPort.get(request));
}

inline Found<wire::Tlp> config_tlp(std::uint32_t request, std::uint32_t data) {
  namespace field = cci::config_request;
  const auto offset = static_cast<unsigned>(4 * field::kRegister.get(request));
  if (offset >= regs::pci::kConfigSpaceBytes)
    return refuse(Code::kInvalidInput,
                  "register {:#x} lies past configuration space; the number counts DWORDs", offset / 4);
  const auto enables = static_cast<unsigned>(field::kByteEnables.get(request));
  return to_type0(field::kWrite.get(request) != 0 ? wire::config_write({}, {}, offset, data, enables)
                                                  : wire::config_read({}, {}, offset));
}

}  // namespace flitlab::sw
