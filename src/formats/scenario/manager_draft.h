#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "fabric/manager_config.h"
#include "formats/scenario/types.h"
#include "wire/cci/fm_api.h"

namespace flitlab::formats::scenario {

/// A `[manager.NAME]` as written.
struct ManagerDraft {
  enum class Operation : std::uint8_t {
    kIdentify,
    kPorts,
    kAssertPerst,
    kDeassertPerst,
    kResetPort,
    kVcs,
    kBind,
    kUnbind,
    kShowLd,
    kSetLd,
    kShowQos,
    kSetQos,
    kListMrds,
    kSetMrds,
    kRemoveMrds,
    kRegisters,
    kHealth,
    kEvents,
    kReset,
    kRaw,
  };

  struct Mrd {
    std::optional<Reference> region;
    std::uint64_t offset = 0;
    std::optional<std::uint64_t> size;
    std::optional<Reference> target;
    std::optional<std::uint64_t> target_base;
    bool writable = true;
    bool secure = false;
    bool cacheable = true;
  };
  struct Access {
    std::optional<std::uint8_t> vppb;
    wire::cci::RegisterAccess::Space space = wire::cci::RegisterAccess::Space::kConfiguration;
    std::uint32_t offset = 0;
    std::optional<std::uint32_t> value;
  };

  struct Step {
    Operation operation = Operation::kIdentify;
    fabric::ManagerConfig::Schedule schedule;
    std::vector<Reference> switches;
    std::optional<Reference> device;
    std::optional<Reference> host;
    std::optional<std::uint8_t> vppb;
    wire::cci::Unbind::Option mode = wire::cci::Unbind::Option::kManaged;
    std::vector<std::uint64_t> sizes;
    mgmt::client::op::Qos qos;
    std::optional<Reference> region;
    std::vector<Mrd> mrds;
    std::vector<Access> accesses;
    bool clear = false;
    bool keep_links = false;
    std::uint16_t opcode = 0;
    Bytes payload;
  };

  Reference host;
  fabric::ManagerConfig::Settings settings;
  std::vector<Step> steps;
};

Keys<ManagerDraft> manager_keys();
std::string_view operation_name(ManagerDraft::Operation operation);
/// Refuses a step that lacks a key which its operation needs, or has one which it has no use for.
Expected<> check_step_keys(const Node& step, ManagerDraft::Operation operation);

}  // namespace flitlab::formats::scenario
