#include "cli/decode/decoding.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

constexpr std::string_view kEndpoint =
    "0000:21:00.0 CXL: Device 1234:0003\n"
    "00: 34 12 03 00 06 00 10 00 01 10 02 05 00 00 00 00\n"
    "30: 00 00 00 00 40 00 00 00 00 00 00 00 00 00 00 00\n";
/// It can do 32 GT/s x8, and runs at 16 GT/s x4.
constexpr std::string_view kExpress =
    "40: 10 00 02 00 00 00 00 00 00 00 00 00 85 00 00 00\n"
    "50: 00 00 44 00 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "70: 05 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n";

Finished decode_endpoint(std::string_view extended) {
  return decode({"config"}, std::string{kEndpoint}.append(kExpress).append(extended));
}

TEST(DecodeConfig, AgreesWithTrainOnHowEachLinkCameUp) {
  for (const auto& [settings, cause] :
       std::initializer_list<std::pair<std::vector<std::string>, const char*>>{
           {{"usp.vh=false"}, "CXL 1.1 (RCD), not VH: the partner 0000:01:00.0 did not offer it"},
           {{"usp.cxl=false"}, "PCIe, not CXL: the partner 0000:01:00.0 is a PCIe-only port"},
           {{"usp.width=4"}, "x4, not x16: the partner 0000:01:00.0 has only x4"},
           {{"usp.rate=16"}, "16 GT/s, not 32: the partner 0000:01:00.0 supports at most 16 GT/s"},
           {{"usp.sync_header_bypass=false"},
            "no sync header bypass: the partner 0000:01:00.0 did not offer it"},
           {{"rate=64"}, "64 GT/s needs Flit Mode"},
           {{"flit=256b-lopt", "usp.flit=256b"}, "no latency-optimized flits: the partner"},
           {{"flit=256b-lopt", "rate=64"}, "it does not exist at 64 GT/s"}}) {
    SCOPED_TRACE(cause);
    std::vector<std::string> command{"dump-config", "examples/training/clean.toml"};
    for (const std::string& setting : settings)
      command.insert(command.end(), {"--set", "link.slot." + setting});
    const Finished run = decode({"config"}, run_program(command).out);
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    command.front() = "train";
    command.emplace_back("--json");
    const json trained = run_program(command).json()["links"]["slot"];
    const json records = run.json()["records"];
    ASSERT_EQ(records.size(), 2U);
    for (const json& end : records) {
      for (const char* field : {"state", "mode", "flit", "rate", "width", "sync_header_bypass"})
        EXPECT_EQ(end[field], trained[field]) << field;
    }
    EXPECT_THAT(records[0]["why"].dump(), HasSubstr(cause));
  }
}

TEST(DecodeConfig, BothEndsSayWhyACxl11PartnerWasRefused) {
  for (const auto& [example, cause] : {std::pair{"cxl11-host-switch", "a switch refuses a CXL 1.1 host"},
                                       std::pair{"cxl11-hot-add", "Disable_RCD_Training"}}) {
    const Finished dump = run_program({"dump-config", std::string{"examples/training/"} + example + ".toml"});
    const json document = decode({"config"}, dump.out).json();
    for (const std::size_t end : {0U, 1U}) {
      EXPECT_EQ(document["records"].at(end)["mode"], "pcie");
      EXPECT_THAT(document["records"].at(end)["why"].dump(), HasSubstr(cause));
    }
  }
}

TEST(DecodeConfig, ColoursAndNoBreakSpacesOfAPasteChangeNothing) {
  const Finished run =
      decode({"config"}, "\x1b[01;31m\x1b[KLnkSta:\x1b[m\x1b[K\tSpeed\u00a016GT/s, Width\u00a0x8\n");
  ASSERT_EQ(run.status, 0) << run.err;
  expect_fields(run.json()["records"][0], R"({"rate": 16, "width": 8})");
}

TEST(DecodeConfig, OneEndTellsWhatItsPartnerDidNotOffer) {
  const Finished run =
      decode_endpoint("100: 23 00 01 00 98 1e 41 01 07 00 26 00 2e 00 26 00\n110: 17 00 00 00\n");
  ASSERT_EQ(run.status, 0) << run.out;
  expect_fields(run.json()["records"][0], R"({"mode": "cxl-vh", "flit": "68b", "rate": 16, "width": 4,
      "sync_header_bypass": false, "flex_bus": {"revision": 1, "partner_did_not_offer": ["sync_bypass"]}})");
}

TEST(DecodeConfig, RevisionZeroHasNoVhBitAndNoRecordOfThePartner) {
  const Finished run =
      decode_endpoint("100: 23 00 01 00 98 1e 00 01 07 00 26 00 26 00 26 00\n110: 17 04 00 00\n");
  ASSERT_EQ(run.status, 0) << run.out;
  expect_fields(run.json()["records"][0],
                R"({"mode": "cxl-rcd", "flex_bus": {"revision": 0, "partner_offered": null}})");
}

TEST(DecodeConfig, AListThatLoopsIsReportedAndWhatItHeldIsKept) {
  const Finished run =
      decode_endpoint("100: 23 00 01 10 98 1e 41 01 07 00 26 00 2e 00 2e 00\n110: 17 04 00 00\n");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("loops back to 100h"));
  EXPECT_EQ(run.json()["records"][0]["mode"], "cxl-vh");
}

TEST(DecodeConfig, AShortDumpIsNotTakenForAPcieLink) {
  for (const Finished& run : {decode({"config"}, std::string{kEndpoint}), decode_endpoint("")}) {
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, HasSubstr("too short"));
    EXPECT_EQ(run.json()["records"][0]["mode"], nullptr);
  }
  EXPECT_EQ(decode_endpoint("100: 00 00 00 00\n").json()["records"][0]["mode"], "pcie");
}

TEST(DecodeConfig, ReadsTheTextOfLspciAlone) {
  const Finished run =
      decode({"config"},
             "\t\tLnkSta:\tSpeed 32GT/s, Width x8 (downgraded)\n"
             "\t\tFBCap:\tCache- IO+ Mem+ 68BFlit+ MltLogDev- 256BFlit+ PBRFlit-\n"
             "\t\tFBCtl:\tCache- IO+ Mem+ SynHdrByp+ DrftBuf- 68BFlit+ MltLogDev- RCD- 256BFlit+\n"
             "\t\tFBSta:\tCache- IO+ Mem+ SynHdrByp+ DrftBuf- 68BFlit- MltLogDev- 256BFlit-\n"
             "\t\tFBModTS:\tReceived FB Data: 000417\n");
  ASSERT_EQ(run.status, 0) << run.err;
  expect_fields(run.json()["records"][0], R"({"mode": "cxl-vh", "flit": "256b", "rate": 32, "width": 8,
      "why": ["no latency-optimized flits: the partner did not offer it"]})");
}

TEST(DecodeConfig, TheTextCannotClearAHostOfHavingNegotiationOff) {
  const auto why = [](const std::string& port) {
    const std::string text = "Capabilities: [40] Express (v2) " + port +
                             "\nFBSta:\tCache- IO- Mem-\nFBModTS:\tReceived FB Data: 000000\n";
    return decode({"config"}, text).json()["records"][0]["why"][0].get<std::string>();
  };
  EXPECT_THAT(why("Root Port"), ::testing::EndsWith("32 GT/s, or this port has negotiation off"));
  EXPECT_THAT(why("Endpoint"), ::testing::EndsWith("does not advertise 32 GT/s"));
}

TEST(DecodeConfig, OnlyAPortThatReportsItsLinkCanShowItDown) {
  const auto state = [](const char* capability, const char* status) {
    const std::string text = std::string{capability} + "\nLnkSta:\tSpeed 32GT/s, Width x8\n" + status;
    return decode({"config"}, text).json()["records"][0]["state"];
  };
  EXPECT_EQ(state("Surprise+ LLActRep+", "SlotClk+ DLActive-"), "down");
  EXPECT_EQ(state("Surprise- LLActRep-", "SlotClk+ DLActive-"), "up");
  EXPECT_EQ(state("Surprise+ LLActRep+", ""), "up");
}

}  // namespace
}  // namespace flitlab::testing
