// libcxlmi's unmodified suites. docs/management.md says why each test that is not named here does not pass.

#include <gmock/gmock.h>

#include <cstdlib>
#include <sstream>

#include "cli/serve/served.h"

namespace flitlab::testing {
namespace {

struct SuiteRun {
  std::string name;
  std::string command;
  std::string passes;
};

void PrintTo(const SuiteRun& run, std::ostream* out) { *out << run.command; }

std::vector<SuiteRun> suite_runs() {
  const std::string generic =
      "identify bg_op_status get_response_msg_limit set_response_msg_limit request_bg_op_abort get_timestamp "
      "set_timestamp get_event_records get_mctp_event_interrupt_policy get_fw_info transfer_fw "
      "get_supported_logs get_log get_log_cel get_log_capabilities get_supported_features";
  const std::string memory =
      "identify get_partition_info get_lsa get_health_info get_alert_config set_alert_config "
      "get_shutdown_state get_scan_media_caps set_partition_info set_lsa "
      "scan_media sanitize secure_erase";
  return {
      {"GenericOnTheSwitch", "generic mctp:1,8", generic},
      {"GenericOnTheFmOwnedLd", "generic -p 0 mctp:1,8", generic},
      {"GenericOnAnLd", "generic -p 0 -l 0 mctp:1,8", generic},
      {"MemoryOnAnLd", "memdev -p 0 -l 0 mctp:1,8", memory},
      {"MemoryOnAnSld", "memdev mctp:1,11", memory},
      {"FmApiOnTheSwitch", "fmapi mctp:1,8",
       "identify_sw_device get_phys_port_state phys_port_control send_ppb_cxlio_config_request "
       "get_vcs_domain_validation_sv_state get_domain_validation_sv"},
      {"FmApiOnTheFmOwnedLd", "fmapi -p 0 mctp:1,8",
       "get_ld_info get_ld_allocations set_ld_allocations get_qos_control set_qos_control get_qos_status "
       "get_qos_allocated_bw set_qos_allocated_bw get_qos_bw_limit set_qos_bw_limit tunnel_switch_identify "
       "tunnel_switch_get_health_info"},
      {"FmApiThroughTwoTunnels", "fmapi -p 0 -l 0 mctp:1,8", "tunnel_switch_mld_identify"},
      {"FmApiThroughTheMldAlone", "fmapi -l 0 mctp:1,10", "tunnel_mld_identify"},
  };
}

class Libcxlmi : public ::testing::TestWithParam<SuiteRun> {};

/// Its exit status says little, since a timeout counts as a skip.
TEST_P(Libcxlmi, EachNamedTestPasses) {
  const char* const build = std::getenv("FLITLAB_LIBCXLMI");
  if (!build) GTEST_SKIP() << "set FLITLAB_LIBCXLMI to a build of libcxlmi, which has tests/cxl-test-generic";
  const Served served{{"--set", "device.mld.eid=10", "--set", "device.sld.eid=11"}};
  const Finished finished =
      served.run_preloaded(fmt::format("'{}'/tests/cxl-test-{}", build, GetParam().command));
  std::istringstream names{GetParam().passes};
  for (std::string name; names >> name;)
    EXPECT_THAT(finished.out, ::testing::HasSubstr("[PASS] " + name + '\n'));
}

INSTANTIATE_TEST_SUITE_P(Suites, Libcxlmi, ::testing::ValuesIn(suite_runs()),
                         [](const auto& named) { return named.param.name; });

}  // namespace
}  // namespace flitlab::testing
