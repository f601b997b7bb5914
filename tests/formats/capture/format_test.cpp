#include "formats/capture/format.h"

#include <gmock/gmock.h>

#include "formats/capture/captured.h"
#include "formats/capture/output.h"

namespace flitlab::testing {
namespace {

namespace capture = formats::capture;

TEST(CaptureFormat, EachLineIsWrittenAsItWasRead) {
  const std::string flit(136, 'a');
  const std::string set = "bcf7f7803ec04a4a4a4a4a4a4a4a4a4a";
  for (const std::string& line : std::vector<std::string>{
           "flitlab-capture 1", "link a%20b%25%0A%23", "usp mem", "reaction 612.000001", "tagged-writeback",
           "gap", "end 3600000000000", "mode cxl 256b-lopt cache mem mld io-throttle", "mode pcie",
           "mode pcie 256b", "injected bad_lcrc up 2 io.lcrc",
           "declared tc_map both any io.completion-class io.ecrc", "0 down idle", "1.5 up-rx beacon 2.5 0001",
           "2 up data 32 00ff 68b bypass reversed", "3 down sets 2.5 ffff " + set,
           "3 down sets 8 0005 " + set + " " + flit.substr(0, 32), "12070.0625 down-rx flit68 " + flit,
           "9 up flit256 " + std::string(512, '7')}) {
    const Expected<capture::Entry> entry = capture::parse(line);
    ASSERT_TRUE(entry) << line << ": " << entry.error().cause;
    std::string text;
    capture::append(text, *entry);
    EXPECT_EQ(text, line + '\n');
  }
}

TEST(CaptureFormat, AFlitIsInWireOrderAndATimeInNanoseconds) {
  const auto record = std::get<check::Record>(
      capture::parse("  2.5\tup flit68 55CC01" + std::string(126, '0') + "3412 # x").value());
  EXPECT_EQ(record.at, Instant{Duration{2'500'000}});
  EXPECT_EQ(record.way, Direction::kUp);
  const auto& [id, flit] = std::get<check::Framed68>(record.bytes);
  EXPECT_THAT(id, ::testing::ElementsAre(0x55, 0xCC));
  EXPECT_EQ(flit.payload[0], 1);
  EXPECT_THAT(flit.crc, ::testing::ElementsAre(0x34, 0x12));
}

TEST(CaptureFormat, ABadLineGetsItsCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"flitlab-capture 2", "of version 2"},
           {"1 down flit68 00", "expected 136 hex digits, and found 2"},
           {"1 down flit68 " + std::string(135, '0') + "g", "expected 136 hex digits"},
           {"1 sideways idle", "expected down, up, down-rx or up-rx"},
           {"1,5 down idle", "expected a time"},
           {"3600000000001 down idle", "at most an hour"},
           {"1 down sets 8 0007 " + std::string(32, '0') + " " + std::string(32, '1'), "the line ends"},
           {"1 down idle now", "expected the end of the line"},
           {"injected x up 1 io.nothing", "a rule's id"},
           {"\x1b[2J", "\\x1"}}) {
    const Expected<capture::Entry> entry = capture::parse(line);
    ASSERT_FALSE(entry) << line;
    EXPECT_THAT(entry.error().cause, ::testing::HasSubstr(cause));
  }
}

TEST(CaptureFormat, IsRecognisedBehindCommentsAndWithoutItsHeading) {
  for (const char* const head :
       {"flitlab-capture 9\n", "# from the lab\r\n\r\nflitlab-capture 1", "12.5 down idle\n"})
    EXPECT_TRUE(capture::is_capture(head)) << head;
  for (const char* const head :
       {"", "# flitlab-capture 1\n00 08 81 01\n", "12.5ns down: 00 08 81 01", "12 down 0008", "dsp 0008"})
    EXPECT_FALSE(capture::is_capture(head)) << head;
}

TEST(FileStem, NeverLeavesItsFolderOrLooksLikeAnOption) {
  EXPECT_EQ(formats::file_stem("down_0-a", 0), "down_0-a");
  EXPECT_EQ(formats::file_stem("../x", 0), "%2E%2E%2Fx");
  EXPECT_EQ(formats::file_stem("-rf", 0), "%2Drf");
  EXPECT_EQ(formats::file_stem(std::string(300, 'a'), 7), std::string(120, 'a') + "~7");
}

}  // namespace
}  // namespace flitlab::testing
