#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "bindings/link_abi/handle.h"

namespace flitlab::testing {
namespace {

void expect_refusal(const LinkHandle& fabric, flitlab_status got, flitlab_status status, const char* words) {
  EXPECT_EQ(got, status) << words;
  EXPECT_THAT(fabric.message(), ::testing::HasSubstr(words));
}

/// The status of each call that needs an end.
std::vector<flitlab_status> call_all(flitlab_fabric* fabric) {
  LinkItem item{{.kind = FLITLAB_ELECTRICAL_IDLE}};
  std::int64_t now = 0;
  int verdict = 0;
  const char* text = nullptr;
  return {flitlab_link_wait(fabric, 0, &now), flitlab_link_send(fabric, 0, &item.fields, nullptr),
          flitlab_link_receive(fabric, 0, &item.fields, nullptr, 0), flitlab_link_verdict(fabric, &verdict),
          flitlab_link_report(fabric, FLITLAB_REPORT_VERDICT, &text)};
}

TEST(LinkMisuse, ANullHandleOrArgumentIsNamed) {
  int end = 0;
  EXPECT_THAT(call_all(nullptr), ::testing::Each(FLITLAB_NULL_ARGUMENT));
  EXPECT_EQ(flitlab_link_attach(nullptr, "slot", 0, 0, 0, &end), FLITLAB_NULL_ARGUMENT);
  EXPECT_EQ(flitlab_link_compliance(nullptr, "", 0, 1), FLITLAB_NULL_ARGUMENT);

  const LinkHandle fabric{kHostAndDevice};
  flitlab_fabric* handle = fabric.get();
  const auto null = [&](flitlab_status got, const char* name) {
    expect_refusal(fabric, got, FLITLAB_NULL_ARGUMENT, name);
  };
  null(flitlab_link_compliance(handle, nullptr, 0, 1), "`tests`");
  null(flitlab_link_attach(handle, nullptr, 0, 0, 0, &end), "`link`");
  null(flitlab_link_attach(handle, "slot", 0, 0, 0, nullptr), "`end`");
  fabric.attach("slot", FLITLAB_USP);
  flitlab_item item{.kind = FLITLAB_WIRE_FLIT, .size = 68};
  null(flitlab_link_send(handle, 0, nullptr, nullptr), "`item`");
  null(flitlab_link_send(handle, 0, &item, nullptr), "`bytes`");
  null(flitlab_link_receive(handle, 0, nullptr, nullptr, 0), "`item`");
  null(flitlab_link_receive(handle, 0, &item, nullptr, 1), "`bytes`");
  null(flitlab_link_wait(handle, 0, nullptr), "`now`");
  null(flitlab_link_verdict(handle, nullptr), "`verdict`");
  null(flitlab_link_report(handle, 0, nullptr), "`text`");
}

TEST(LinkMisuse, ACallOutOfOrderChangesNothing) {
  const LinkHandle fabric;
  flitlab_fabric* handle = fabric.get();
  const auto early = [&](flitlab_status got, const char* words) {
    expect_refusal(fabric, got, FLITLAB_OUT_OF_ORDER, words);
  };
  int end = 0;
  early(flitlab_link_attach(handle, "slot", 0, 0, 0, &end), "no scenario");
  fabric.require(flitlab_load_text(handle, kHostAndDevice));
  EXPECT_THAT(call_all(handle), ::testing::Each(FLITLAB_OUT_OF_ORDER));
  early(flitlab_link_compliance(handle, "", 0, 1), "need a new handle");

  fabric.attach("slot", FLITLAB_USP, FLITLAB_ARBMUX, FLITLAB_NS);
  const LinkItem flit{{.kind = FLITLAB_PHY_FLIT, .size = 66, .protocol = FLITLAB_IO}};
  early(flitlab_link_send(handle, 0, &flit.fields, flit.bytes.data()), "has not come up");
  early(flitlab_link_attach(handle, "slot", FLITLAB_DSP, 0, 0, &end), "before any call");
  EXPECT_EQ(flitlab_run(handle), FLITLAB_OUT_OF_ORDER);
  const char* text = nullptr;
  early(flitlab_link_report(handle, FLITLAB_REPORT_JUNIT, &text), "no compliance tests");
  EXPECT_STREQ(text, "");
  std::int64_t now = 0;
  fabric.require(flitlab_link_wait(handle, FLITLAB_NEVER, &now));
  early(flitlab_link_wait(handle, 5, &now), "is past");
  EXPECT_EQ(fabric.receive(0).value().fields.state, FLITLAB_PHY_L0);
}

TEST(LinkMisuse, AShortBufferGivesTheSizeAndKeepsTheItem) {
  const LinkHandle fabric{kHostAndDevice, {"link.slot.width=4"}};
  const int end = fabric.attach("slot", FLITLAB_DSP);
  std::int64_t now = 0;
  fabric.require(flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now));
  flitlab_item item{};
  std::vector<std::uint8_t> bytes(63);
  expect_refusal(fabric, flitlab_link_receive(fabric.get(), end, &item, bytes.data(), 63),
                 FLITLAB_SHORT_BUFFER, "has 64 bytes");
  bytes.resize(item.size);
  fabric.require(flitlab_link_receive(fabric.get(), end, &item, bytes.data(), item.size));
  EXPECT_EQ(bytes[48], 0xBC);
}

TEST(LinkMisuse, ABadAttachmentIsExplained) {
  const LinkHandle fabric{kHostAndDevice, {"link.slot.dsp.flit=256b"}};
  const auto bad = [&](const char* link, int side, int level, std::int64_t latency, const char* words) {
    int end = 0;
    expect_refusal(fabric, flitlab_link_attach(fabric.get(), link, side, level, latency, &end),
                   FLITLAB_BAD_INPUT, words);
  };
  bad("slo", 0, 0, 0, "'slot'");
  bad("slot", 2, 0, 0, "no flitlab_side");
  bad("slot", 0, 3, 0, "no flitlab_level");
  bad("slot", 0, FLITLAB_WIRE, 0, "at both ends or at neither");
  bad("slot", 0, FLITLAB_ARBMUX, 0, "needs a latency");
  bad("slot", 0, FLITLAB_ARBMUX, -1, "from 0 to 10 us");
  bad("slot", 0, FLITLAB_ARBMUX, FLITLAB_NEVER, "from 0 to 10 us");
  fabric.attach("slot", FLITLAB_DSP, FLITLAB_ABOVE_PHY);
  bad("slot", 0, FLITLAB_ABOVE_PHY, 0, "external already");

  const LinkHandle empty;
  expect_refusal(empty, flitlab_link_compliance(empty.get(), "14.6", 0, 1), FLITLAB_BAD_INPUT,
                 "section 14.5");
  expect_refusal(empty, flitlab_link_compliance(empty.get(), "fast", 0, 1), FLITLAB_BAD_INPUT, "no test has");
}

TEST(LinkMisuse, ABadItemIsExplained) {
  const LinkHandle fabric{kHostAndDevice};
  const int end = fabric.attach("slot", FLITLAB_USP);
  const auto bad = [&](const flitlab_item& fields, const char* words, int at = 0) {
    const LinkItem item{fields};
    expect_refusal(fabric, flitlab_link_send(fabric.get(), at, &fields, item.bytes.data()), FLITLAB_BAD_INPUT,
                   words);
  };
  bad({.kind = FLITLAB_ELECTRICAL_IDLE}, "there is no end 1", end + 1);
  bad({}, "`kind` is 0");
  bad({.kind = FLITLAB_PHY_STATE}, "none that can be sent");
  bad({.kind = FLITLAB_WIRE_FLIT, .size = 257}, "more than 256");
  bad({.kind = FLITLAB_WIRE_FLIT, .size = 66}, "68 or 256 bytes");
  bad({.kind = FLITLAB_DATA_STREAM, .rate = 8000}, "`lanes` is 0x0");
  bad({.kind = FLITLAB_DATA_STREAM, .rate = 8000, .lanes = 0x10000}, "lanes 0 to 15");
  bad({.kind = FLITLAB_DATA_STREAM, .rate = 32, .lanes = 1}, "MT/s");
  bad({.kind = FLITLAB_ORDERED_SETS, .size = 16, .rate = 2500, .lanes = 2}, "take 32 bytes");
  bad({.kind = FLITLAB_VLSM_STATE, .protocol = FLITLAB_IO, .state = 257}, "no flitlab_vlsm_state");
  bad({.kind = FLITLAB_VLSM_STATE, .protocol = FLITLAB_ALMP}, "expected FLITLAB_IO");
  bad({.kind = FLITLAB_VLSM_STATE, .protocol = FLITLAB_IO}, "only signals and whole flits");
}

std::map<std::string, std::string> constants_in(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{FLITLAB_SOURCE_DIR "/" + path}.rdbuf();
  const std::string whole = text.str();
  const std::regex constant{R"((FLITLAB_\w+) = (\d+)[,; \n])"};
  std::map<std::string, std::string> found;
  for (std::sregex_iterator at{whole.begin(), whole.end(), constant}; at != std::sregex_iterator{}; ++at)
    found[(*at)[1]] = (*at)[2];
  return found;
}

TEST(LinkHeader, TheSystemVerilogPackageHasEachConstant) {
  const auto header = constants_in("include/flitlab/link.h");
  EXPECT_GT(header.size(), 50);
  EXPECT_THAT(constants_in("bindings/systemverilog/flitlab_pkg.sv"), ::testing::IsSupersetOf(header));
}

}  // namespace
}  // namespace flitlab::testing
