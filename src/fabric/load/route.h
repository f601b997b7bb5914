#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <vector>

#include "wire/message.h"

namespace flitlab::fabric {
class System;
}  // namespace flitlab::fabric

namespace flitlab::fabric::load {

/// A port's transmit queues: one for each wire::CreditClass, and then CXL.io's together.
inline constexpr std::size_t kIoQueue = wire::kCreditClasses;
inline constexpr std::size_t kQueues = kIoQueue + 1;

/// What a traffic source's requests and their answers may pass through. Each list is sorted.
struct Route {
  static Route of(const System& system, std::size_t traffic);

  [[nodiscard]] bool crosses(std::size_t link) const;
  void add(const Route& other);

  std::size_t host = 0;
  std::vector<std::size_t> links;
  std::vector<std::size_t> memories;           ///< Devices whose media it uses.
  std::vector<std::size_t> translators;        ///< Switches whose MRDs map its region.
  std::array<std::bitset<kQueues>, 2> queues;  ///< By Direction.
};

}  // namespace flitlab::fabric::load
