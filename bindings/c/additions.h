#pragma once

#include <cstddef>
#include <string_view>

#include "fabric/description.h"
#include "formats/scenario/document.h"

// Faults and managers' steps that come while a scenario runs. Each is an inline table, and is read and
// checked as if the scenario had it.

namespace flitlab::capi {

struct LinkFault {
  std::size_t link = 0;
  fault::Fault fault;
};

Expected<LinkFault> read_fault(const formats::scenario::Node& scenario, std::string_view table);
Expected<fabric::ManagerConfig::Step> read_step(const formats::scenario::Node& scenario,
                                                std::string_view table);

}  // namespace flitlab::capi
