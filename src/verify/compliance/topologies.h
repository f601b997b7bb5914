#pragma once

#include <string_view>

// The topologies of CXL 3.1 §14.2.1. A device's link has the device's name.

namespace flitlab::compliance {

/// A single host and a directly attached device (SHDA).
inline constexpr std::string_view kDirect = R"(
host.host = {}
device.dut = { capacity = "1GiB" }
link.dut = { between = ["host", "dut"] }
region.hdm = { host = "host", targets = ["dut"] }
traffic.mem = { region = "hdm", requests = 600, reads = 1, writes = 1, footprint = "4KiB", outstanding = 16 }
traffic.io_down = { protocol = "io", from = "host", to = "dut", requests = 300, reads = 1, writes = 1, payload = 64, footprint = "4KiB", outstanding = 16 }
traffic.io_up = { protocol = "io", from = "dut", requests = 300, reads = 1, writes = 1, payload = 64, footprint = "4KiB", outstanding = 16 }
)";

/// The same with a Type 1 device, whose small cache shares lines with the host's.
inline constexpr std::string_view kDirectCache = R"(
host.host = {}
device.dut = { type = 1, cache_size = "2KiB", cache_ways = 2 }
link.dut = { between = ["host", "dut"] }
traffic.device = { protocol = "cache", from = "dut", requests = 1000, reads = 1, writes = 2, footprint = "4KiB", outstanding = 16 }
traffic.cpu = { protocol = "cache", from = "host", requests = 1000, reads = 1, writes = 1, footprint = "4KiB", outstanding = 4 }
)";

/// A single host, and a device of each type behind a switch (SHSW). No HDM decoder is in use.
inline constexpr std::string_view kSwitched = R"(
host.host = {}
switch.sw = {}
device.dut = { capacity = "2GiB" }
device.type1 = { type = 1 }
device.type2 = { type = 2 }
link.sw = { between = ["host", "sw:0"] }
link.dut = { between = ["sw:1", "dut"] }
link.type1 = { between = ["sw:2", "type1"] }
link.type2 = { between = ["sw:3", "type2"] }
)";

/// Two hosts and a managed switch (DHSW-FM). VCS 0 is a's and VCS 1 b's. `pooled` and the MLD are unbound.
/// The traffic lasts for 100 ms.
inline constexpr std::string_view kManaged = R"(
host.a = { binds = ["sld0", "sld1"] }
host.b = {}
switch.sw = { spare_vppbs = 1 }
device.mld = { capacity = "4GiB", logical_devices = 4 }
device.sld0 = {}
device.sld1 = {}
device.sld2 = {}
device.pooled = {}
link.a = { between = ["a", "sw:0"] }
link.b = { between = ["b", "sw:1"] }
link.mld = { between = ["sw:2", "mld"] }
link.sld0 = { between = ["sw:3", "sld0"] }
link.sld1 = { between = ["sw:4", "sld1"] }
link.sld2 = { between = ["sw:5", "sld2"] }
link.pooled = { between = ["sw:6", "pooled"] }
region.b = { host = "b", targets = ["sld2"] }
traffic.b = { region = "b", requests = 200, reads = 1, writes = 1, footprint = "1KiB", burst = 4, burst_period = "2ms" }
)";
inline constexpr unsigned char kMldPort = 2;
inline constexpr unsigned char kSld0Port = 3;
inline constexpr unsigned char kPooledPort = 6;

/// These make it DHSW-FM-MLD: LD 0 is a's, and LD 1 is b's and in its region.
inline constexpr const char* kLdOfA = R"(host.a.binds=["mld.0", "sld0", "sld1"])";
inline constexpr const char* kLdOfB = R"(region.b={ host = "b", targets = ["mld.1", "sld2"] })";

}  // namespace flitlab::compliance
