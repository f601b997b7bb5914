#include <gtest/gtest.h>

#include <chrono>
#include <string>

#include "formats/scenario.h"

namespace flitlab::formats {
namespace {

Expected<fabric::Description> with_device(const std::string& keys) {
  return parse_scenario("host.cpu = {}\nlink.l.between = [\"cpu\", \"mem\"]\n[device.mem]\n" + keys,
                        "keys.toml");
}

TEST(DeviceManagementKeys, ReachTheDevice) {
  const auto system = with_device(R"(persistence = "persistent"
                                     label_storage = "4KiB"
                                     sanitize_time = "2ms"
                                     temperature = -10)");
  const device::MgmtConfig& config = system.value().devices.at(0).config.mgmt;
  EXPECT_EQ(config.persistence, device::Persistence::kPersistent);
  EXPECT_EQ(config.label_storage, 4096);
  EXPECT_EQ(config.sanitize_time, std::chrono::milliseconds{2});
  EXPECT_EQ(config.temperature, -10);
  EXPECT_FALSE(with_device("label_storage = \"1GiB\""));
}

}  // namespace
}  // namespace flitlab::formats
