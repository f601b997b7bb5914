// Known answers of our own, and bad input.

#include "cli/decode/decoding.h"
#include "support/hex.h"
#include "wire/almp.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

Finished decode_sample(std::vector<std::string> arguments, const std::string& name) {
  arguments.insert(arguments.begin(), "decode");
  arguments.push_back("examples/decode/" + name);
  return run_program(arguments);
}

TEST(Decode, FollowsAWritesDataIntoTheNextFlit) {
  const Finished run = decode_sample({"flit68", "--direction", "down", "--json"}, "write-and-read.hex");
  ASSERT_EQ(run.status, 0) << run.err;
  const json document = run.json();
  expect_fields(document["records"][0],
                R"({"line": 2, "slots": ["H4", "G0", "G0", "G0"], "credits": {"S2M DRS": 4}})");
  ASSERT_EQ(document["messages"].size(), 2U);
  expect_fields(document["messages"][0], R"({"opcode": "MemWr", "tag": 7, "address": "0x100000040"})");
  EXPECT_THAT(document["messages"][0]["data"].get<std::string>(),
              ::testing::MatchesRegex("000102.{116}3d3e3f"));
  expect_fields(document["messages"][1],
                R"({"opcode": "MemRd", "tag": 8, "address": "0x100000080", "line": 3})");
}

TEST(Decode, CacheMemFlitsNeedTheirDirection) {
  const Finished run = decode_sample({"flit68", "--json"}, "write-and-read.hex");
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("write-and-read.hex:2: CXL.cachemem flits read differently each way"));
}

TEST(Decode, SaysWhatANegotiationEnabled) {
  const Finished run = decode_sample({"ts"}, "negotiation.hex");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("line 4, down: Modified TS2: enables CXL 1.1 (RCD), not VH"));
}

TEST(Decode, GivesTheCauseOfEachErrorInAKernelLog) {
  const Finished run = decode_sample({"tlp", "--json"}, "dmesg.txt");
  ASSERT_EQ(run.status, 0) << run.err;
  const json document = run.json();
  ASSERT_EQ(document["records"].size(), 1U);
  expect_fields(document["records"][0],
                R"({"kind": "MRd", "address": "0x480000000", "requester": "21:00.0", "length": 16})");
  ASSERT_EQ(document["messages"].size(), 2U);
  expect_fields(document["messages"][0],
                R"({"device": "0000:21:00.0", "severity": "correctable", "causes": ["Bad TLP"]})");
  EXPECT_THAT(
      document["messages"][1]["text"].get<std::string>(),
      HasSubstr("0000:20:01.0 reports Unsupported Request (non-fatal) for MRd of 64 bytes at 0x480000000"));
}

TEST(Decode, ALogIsKnownByItsTimestampsLongBeforeItsFirstError) {
  std::string log;
  while (log.size() < 300'000) log += "[ 5120.000417] eth0: link becomes ready\n";
  const Finished run =
      decode({"tlp"}, log + "[ 5121.000001] TLP Header: 40000001 2100000f fee00000 00000000\n");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.json()["records"][0]["address"], "0xfee00000");
}

TEST(Decode, NamesTheCausesInFirmwareRecordsAndInTraces) {
  const Finished run =
      decode({"tlp"},
             "{1}[Hardware Error]:   device_id: 0000:3b:00.0\n"
             "{1}[Hardware Error]:   vendor_id: 0x1234, device_id: 0x0004\n"
             "{1}[Hardware Error]:   aer_cor_status: 0x00002000, aer_cor_mask: 0x00002000\n"
             "{1}[Hardware Error]:   aer_uncor_status: 0x00100000, aer_uncor_mask: 0x00010000\n"
             "{1}[Hardware Error]:   TLP\u00a0Header: 40000001 0000030f 90028090 00000000\n"
             "aer_event: 0000:0c:00.0 PCIe Bus Error: severity=Corrected, Bad TLP|Bad DLLP, TLP Header=Not "
             "available\n"
             "cxl_aer_uncorrectable_error: memdev=mem0 serial=0: status: 'Cache Data Parity Error | Receiver "
             "Overflow'\n");
  ASSERT_EQ(run.status, 0) << run.err;
  const json messages = run.json()["messages"];
  ASSERT_EQ(messages.size(), 3U);
  EXPECT_THAT(
      messages[0]["text"].get<std::string>(),
      HasSubstr("0000:3b:00.0 reports Unsupported Request (uncorrectable) for MWr of 4 bytes at 0x90028090"));
  expect_fields(messages[1], R"({"severity": "correctable", "causes": ["Bad TLP", "Bad DLLP"]})");
  expect_fields(messages[2],
                R"({"device": "mem0", "causes": ["Cache Data Parity Error", "Receiver Overflow"]})");
}

TEST(Decode, WorksOutTheSeverityOfAReportThatFirmwareHandedToTheKernel) {
  const Finished run = decode({"tlp"},
                              "pcieport 0000:80:01.0: AER: aer_status: 0x00001000, aer_mask: 0x00002000\n"
                              "pcieport 0000:80:01.0: AER:    [12] Timeout\n"
                              "pcieport 0000:80:01.0: AER: aer_status: 0x00001020, aer_mask: 0x00000020\n"
                              "pcieport 0000:80:01.0: AER:    [12] TLP                    (First)\n"
                              "pcieport 0000:80:01.0: AER: aer_uncor_severity: 0x00462030\n"
                              "pcieport 0000:80:01.0: AER: aer_status: 0x00000020, aer_mask: 0x00000000\n"
                              "pcieport 0000:80:01.0: AER: aer_uncor_severity: 0x00462030\n");
  ASSERT_EQ(run.status, 0) << run.err;
  const json messages = run.json()["messages"];
  ASSERT_EQ(messages.size(), 3U);
  expect_fields(messages[0], R"({"severity": "correctable", "causes": ["Replay Timer Timeout"]})");
  expect_fields(messages[1], R"({"severity": "non-fatal", "causes": ["Poisoned TLP Received"]})");
  expect_fields(messages[2], R"({"severity": "fatal", "causes": ["Surprise Down Error"]})");
}

TEST(Decode, AStarWithoutOffsetsNamesItsRemedy) {
  const Finished run = decode({"almp"}, " 00 08 81 01\n*\n");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("input.txt:2: '*' stands for repeated lines, and no offsets say how many"));
}

TEST(Decode, FindsTheFirst256BFlitAfterAnyNumberOfIdleBytes) {
  wire::Flit256 flit;
  put_almp(flit, encode(wire::L0pAlmp{.request = true, .width = 4}));
  write_header(flit, wire::Layout256::kStandard, {.type = wire::Protocol::kAlmp, .sequence = 9});
  seal(flit, wire::Layout256::kStandard);
  for (const std::size_t idle : {255U, 256U, 497U}) {
    const Finished run =
        decode({"flit256"}, std::string(2 * idle, '0') + to_hex(flit.bytes) + to_hex(flit.bytes));
    ASSERT_EQ(run.status, 0) << idle;
    expect_fields(run.json()["records"].back(), R"({"outcome": "ok", "sequence": 9})");
  }
}

TEST(Decode, ReadsEachFormOfAHeaderLog) {
  const Finished run =
      decode({"tlp"},
             "a: TLP Header: 0x20000010 0x210005ff 0x00000004 0x80000000 E-E Prefixes: 0x91000007\n"
             "b: TLP Header (Flit): 0x60000001 0x21002345 0x00000004 0x80000040\n"
             "\t\tHeaderLog: 00000000 00000000 00000000 00000000\n"
             "c: TLP Header: 40000001 2100\n");
  EXPECT_EQ(run.status, 1);
  const json records = run.json()["records"];
  ASSERT_EQ(records.size(), 4U);
  EXPECT_EQ(records[0]["prefixes"][0]["pasid"], 7);
  expect_fields(records[1], R"({"ok": true, "kind": "MWr", "address": "0x480000040", "tag": 9029})");
  expect_fields(records[2], R"({"ok": true, "kind": "none"})");
  expect_fields(records[3], R"({"ok": false, "line": 4})");
}

TEST(Decode, NamesTheFaultOfABadRecord) {
  struct Case {
    const char* kind;
    const char* hex;
    const char* fault;
  };
  for (const auto& [kind, hex, fault] : std::initializer_list<Case>{
           {"ts", "bc0000803ec04a4a0201981e1f040061", "parity in symbol 15 is 61h"},
           {"ts", "bcf7f7800a004a4a4a4a4a4a4a4a4a4a", "Speeds 00101b is reserved"},
           {"ts", "bcf7f78002004a4a4a4a4a4b4a4a4a4a", "symbol 11 is 4Bh"},
           {"ts", "bcf7f7800200b5b5b5b5b5b5b5b5b5b5", "polarity is reversed"},
           {"almp", "00088901", "state 9h is reserved"},
           {"almp", "00088001", "Reset can only be reported"},
           {"almp", "01810800", "reversed it is io Request{Active}"},
           {"almp", "00088101000881010008810100088102", "copies of the ALMP differ"},
           {"dllp", "00000000b363", "its bytes give b362"},
           {"dllp", "000000", "there are 3"},
           {"tlp", "40000002 0100000f 00001000 00000000 00000000", "must enable a byte"},
           {"tlp", "00000002 010000ff 00000ffc", "cross a 4 KiB boundary"},
           {"tlp", "40000001 0100000f 00001000", "calls for 16 bytes, but there are 12"},
           {"tlp", "1f000001 0100000f 00001000", "is reserved"},
           {"tlp", "0000 04000001 0000000f 01000000 4fa62afe", "the TLP gives 4fa62aff"},
           {"tlp", "04008001 0000000f 01000000 00000000", "the TLP gives 295b5eb6"},
           {"mctp", "020908c8008002", "version 2"},
           {"cci", "000600015206000000000000000103", "announces 6 bytes of payload, but there are 3"},
           {"cci", "000600005304000000000000 0400ff00", "tunnel's payload is shorter"}}) {
    const Finished run = decode({kind}, hex);
    ASSERT_EQ(run.status, 1) << hex << run.err;
    const json record = run.json()["records"][0];
    EXPECT_EQ(record["ok"], false);
    EXPECT_THAT(record["errors"].dump(), HasSubstr(fault));
  }
}

TEST(Decode, NamesTheFieldsOfACommandInsideAnMctpMessage) {
  const json document = decode({"mctp"}, "010908c8 07 000700015206000000000000 010204000500\n").json();
  expect_fields(document["messages"][0]["cci"],
                R"({"command": "Bind vPPB", "fields": {"vcs": 1, "vppb": 2, "port": 4, "ld": 5}})");
}

TEST(Decode, TellsLatencyOptimizedFlitsByTheirCrcAndMendsThem) {
  wire::Flit256 flit;
  put_almp(flit, encode(wire::L0pAlmp{.request = true, .width = 4}));
  write_header(flit, wire::Layout256::kLatencyOptimized, {.type = wire::Protocol::kAlmp, .sequence = 9});
  seal(flit, wire::Layout256::kLatencyOptimized);
  flit.bytes[5] ^= 0x40U;
  expect_fields(decode({"flit256"}, to_hex(flit.bytes)).json()["records"][0],
                R"({"outcome": "corrected", "layout": "lopt", "sequence": 9, "almp": {"width": "x4"}})");
  const Finished forced = decode({"flit256", "--layout", "standard"}, to_hex(flit.bytes));
  EXPECT_EQ(forced.status, 1);
  EXPECT_THAT(forced.out, HasSubstr("holds with --layout lopt"));
}

TEST(Decode, ANoBreakSpaceEndsAWordOfAMemoryFile) {
  const Finished run = decode({"almp", "--byte-order", "little"}, "@0\u00a001810800\u00a0// a request\n");
  ASSERT_EQ(run.status, 0) << run.err;
  expect_fields(run.json()["records"][0], R"({"vlsm": "io", "kind": "request", "state": "Active"})");
}

TEST(Decode, ReportsABadLineAndDecodesTheRest) {
  const Finished run = decode({"almp"}, "00088101\nhello\n00080102\n");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("input.txt:2: "));
  const json records = run.json()["records"];
  ASSERT_EQ(records.size(), 3U);
  expect_fields(records[1], R"({"line": 2, "ok": false})");
  expect_fields(records[2], R"({"ok": true, "vlsm": "cachemem", "kind": "status", "state": "Active"})");
}

TEST(Decode, InputWithNothingToDecodeIsBadInput) {
  for (const char* kind : {"ts", "flit68", "tlp", "config", "flit"}) {
    for (const char* text : {"", "hello\n"}) EXPECT_EQ(decode({kind}, text).status, 2) << kind << ' ' << text;
  }
}

TEST(Decode, UnknownBitsStayUnknown) {
  const Finished run = decode({"tlp"}, "40000001 0100xx0f 00001000 12x45678\n");
  EXPECT_EQ(run.status, 1);
  expect_fields(run.json()["records"][0],
                R"({"kind": "MWr", "tag": null, "address": "0x1000", "data": "12x45678"})");
  expect_fields(decode({"dllp"}, "00000005xxxx\n").json()["records"][0],
                R"({"sequence": 5, "crc_check": "unknown"})");
  expect_fields(decode({"almp"}, "00088x01\n").json()["records"][0],
                R"({"vlsm": "io", "state": null, "text": "something with unknown bits"})");
}

}  // namespace
}  // namespace flitlab::testing
