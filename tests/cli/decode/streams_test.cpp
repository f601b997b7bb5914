// The flits of real runs: whole, damaged, and begun anywhere.

#include <sstream>

#include "cli/decode/decoding.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;

constexpr unsigned kReads = 400;
constexpr unsigned kWrites = 200;

struct Captured {
  std::string text;
  json link;
};

Captured capture_of(const std::vector<std::string>& link_settings) {
  const Scratch scratch;
  std::vector<std::string> command{
      "run", "examples/noisy-link.toml", "--json", "--out", scratch.path(), "--only", "capture"};
  for (const char* setting : {"requests=600", "offered=100GB/s", "footprint=4KiB"})
    command.insert(command.end(), {"--set", std::string{"traffic.load."} + setting});
  for (const std::string& setting : link_settings)
    command.insert(command.end(), {"--set", "link.slot." + setting});
  const Finished run = run_program(command);
  EXPECT_EQ(run.status, 0) << run.err;
  return {scratch.read("slot.capture"), run.json()["links"]["slot"]};
}

json count_of(const json& document, const std::string& name) {
  for (const json& row : document["summary"]["messages"]) {
    if (row["name"] == name) return row["count"];
  }
  return 0;
}

/// The hex of the last `count` flits that went up.
std::vector<std::string> last_flits_up(const std::string& capture, std::size_t count) {
  std::vector<std::string> flits;
  std::istringstream lines{capture};
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" up flit") != std::string::npos) flits.push_back(line.substr(line.rfind(' ') + 1) + '\n');
  }
  flits.erase(flits.begin(), flits.end() - static_cast<std::ptrdiff_t>(count));
  return flits;
}

/// The tag and the data of each read that has all its data.
std::vector<std::string> read_data(const json& document) {
  std::vector<std::string> reads;
  for (const json& message : document["messages"]) {
    if (message["channel"] == "S2M DRS" && message.contains("data"))
      reads.push_back(message["tag"].dump() + message["data"].dump());
  }
  return reads;
}

Finished decode_flits(const std::vector<std::string>& flits, const char* direction = "up") {
  std::string text;
  for (const std::string& flit : flits) text += flit;
  return decode({"flit68", "--direction", direction}, text);
}

TEST(DecodeStreams, OurCapturesHoldEachRequestAndResponseOnceThoughFlitsAreReplayed) {
  for (const auto& [format, kind] :
       {std::pair{"68b", "flit68"}, {"256b", "flit256"}, {"256b-lopt", "flit256"}}) {
    SCOPED_TRACE(format);
    const Captured run = capture_of({std::string{"flit="} + format, "ber=1e-4"});
    EXPECT_GT(run.link["replays"], 0);
    const Finished summary = decode({kind, "--summary"}, run.text);
    ASSERT_EQ(summary.status, 0) << summary.out << summary.err;
    const json document = summary.json();
    EXPECT_EQ(count_of(document, "M2S Req MemRd"), kReads);
    EXPECT_EQ(count_of(document, "S2M DRS MemData"), kReads);
    EXPECT_EQ(count_of(document, "M2S RwD MemWr"), kWrites);
    EXPECT_EQ(count_of(document, "S2M NDR Cmp"), kWrites);
    EXPECT_GT(count_of(document, "TLP CfgRd0"), 0);
    EXPECT_EQ(decode({"ts", "--summary"}, run.text).status, 0);
  }
}

TEST(DecodeStreams, ACaptureMayBeginWhileDataIsOwed) {
  const std::string capture = capture_of({"ber=0"}).text;
  const std::vector<std::string> all = read_data(decode({"flit68", "--direction", "up"}, capture).json());
  ASSERT_EQ(all.size(), kReads);
  unsigned within_data = 0;
  for (std::size_t count = 100; count < 116; ++count) {
    const Finished run = decode_flits(last_flits_up(capture, count));
    ASSERT_EQ(run.status, 0) << count;
    const json document = run.json();
    const std::vector<std::string> tail = read_data(document);
    ASSERT_GT(tail.size(), 10U);
    EXPECT_TRUE(std::equal(tail.rbegin(), tail.rend(), all.rbegin())) << count;
    within_data += document["records"][0]["warnings"].empty() ? 0U : 1U;
  }
  EXPECT_GT(within_data, 0U);
}

TEST(DecodeStreams, TheWrongDirectionIsNamedWhereverTheCaptureBegins) {
  const std::string capture = capture_of({"ber=0"}).text;
  for (std::size_t count = 100; count < 108; ++count) {
    const Finished run = decode_flits(last_flits_up(capture, count), "down");
    EXPECT_THAT(run.json()["records"][0]["warnings"].dump(), ::testing::HasSubstr("legal going up")) << count;
  }
}

TEST(DecodeStreams, ABadCrcCostsOnlyTheMessagesNearIt) {
  std::vector<std::string> flits = last_flits_up(capture_of({"ber=0"}).text, 100);
  const std::vector<std::string> clean = read_data(decode_flits(flits).json());
  flits[40][60] = flits[40][60] == '0' ? '1' : '0';
  const Finished run = decode_flits(flits);
  EXPECT_EQ(run.status, 1);
  const json document = run.json();
  EXPECT_EQ(document["summary"]["bad"], 1);
  EXPECT_EQ(document["records"][40]["crc_check"], "bad");
  EXPECT_THAT(read_data(document), ::testing::IsSubsetOf(clean));
  EXPECT_GE(read_data(document).size(), clean.size() - 4);
}

}  // namespace
}  // namespace flitlab::testing
