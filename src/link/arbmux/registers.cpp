#include "link/arbmux/registers.h"

#include "base/field.h"

namespace flitlab::arbmux {
namespace {

using enum regs::PortRegister;

constexpr Field kTimeoutControl{"PMTimeout Enable and Value", 0, 3};
constexpr Field kErrors{"PM Timeout Error and L0p Timeout Error", 0, 2};
constexpr Field kWeight{"Weighted Round Robin Arbitration Weight", 4, 4};

}  // namespace

std::uint32_t Registers::read(regs::PortRegister which) const {
  switch (which) {
    case kPmTimeoutControl: return pm_timeout_control_;
    case kArbMuxErrorStatus: return error_status_;
    case kArbMuxErrorMask: return error_mask_;
    case kIoWeight: return kWeight.of(arbiter_.io_weight);
    case kCacheMemWeight: return kWeight.of(arbiter_.cachemem_weight);
    default: return 0;
  }
}

void Registers::write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) {
  const auto written = [&](const Field& field) {
    return static_cast<std::uint32_t>(field.get((read(which) & ~mask) | (value & mask)));
  };
  switch (which) {
    case kPmTimeoutControl: pm_timeout_control_ = written(kTimeoutControl); break;
    case kArbMuxErrorStatus: error_status_ &= ~(value & mask); break;
    case kArbMuxErrorMask: error_mask_ = written(kErrors); break;
    case kIoWeight: arbiter_.io_weight = written(kWeight); break;
    case kCacheMemWeight: arbiter_.cachemem_weight = written(kWeight); break;
    default: break;
  }
}

}  // namespace flitlab::arbmux
