#include <archive.h>
#include <archive_entry.h>

#include <map>

#include "formats/workload/replaying.h"

namespace flitlab::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using TraceFormats = Replaying;

TEST_F(TraceFormats, LoadStoreIsDecimalWithoutAPrefix) {
  EXPECT_EQ(requests("LD 0x1f40\nST 8064\nLD 0XFFFFFFFFFFFFFFFF"), "R 1f40, W 1f80, R ffffffffffffffc0");
}

TEST_F(TraceFormats, Ramulator1IsAlwaysHex) { EXPECT_EQ(requests("0x1f40 R\n8064 W\n"), "R 1f40, W 8040"); }

TEST_F(TraceFormats, SimpleO3CountsTheLoadAmongTheInstructions) {
  EXPECT_EQ(requests("5 8000\n2 8064 12288\n"), "R 1f40, R 1f80, W 3000");
  EXPECT_EQ(requests("5 8000\n2 8064 12288\n", {"trace_tick=1ns"}), "R 1f40, R 1f80 at 3, W 3000 at 3");
}

TEST_F(TraceFormats, ReadWriteIsRefusedWithTheReason) {
  EXPECT_THAT(requests("R 0,1,2,3,117,8\n"), HasSubstr("DRAM coordinates"));
}

TEST_F(TraceFormats, WIsAReadToDramsim3AWriteToXerxesAndRefusedUnnamed) {
  const std::string trace = "0x1F40 READ 0\n80 WRITE 0\nc0 W 0\n";
  EXPECT_EQ(requests(trace, {"trace_format=dramsim3"}), "R 1f40, W 80, R c0");
  EXPECT_EQ(figure("trace.taken_as_reads", {"trace_format=dramsim3"}), 1);
  EXPECT_EQ(requests(trace, {"trace_format=xerxes"}), "R 1f40, W 80, W c0");
  EXPECT_THAT(requests(trace),
              AllOf(StartsWith("t:3: "), HasSubstr("a read to DRAMsim3 and a write to Xerxes")));
  EXPECT_EQ(requests("0 P_MEM_WR 0\n40\tBOFF  0\n80 write 0\nc0 P_FETCH 0"), "W 0, W 40, W 80, R c0");
}

TEST_F(TraceFormats, CyclesNeedTheirLengthAndKeepTheOrderOfTheFile) {
  const std::string trace = "0 READ 30\n40 READ 50\n80 READ 40\n";
  EXPECT_THAT(requests(trace), HasSubstr("set trace_tick"));
  EXPECT_EQ(requests(trace, {"trace_tick=0.5ns"}), "R 0, R 40 at 10, R 80 at 10");
  EXPECT_EQ(requests(trace, {"trace_tick=0"}), "R 0, R 40, R 80");
  EXPECT_THAT(requests("0 READ 0\n0 READ 18446744073709551615\n", {"trace_tick=1s"}), HasSubstr("an hour"));
}

TEST_F(TraceFormats, LackeySplitsAtLinesAndCountsWhatItSkips) {
  const std::string trace =
      "==42== Command: ./prog\nI  00401a30,3\n L 1ffefff8a0,8\nI think\n S 004c7030,32\n M 004c7080,4\n";
  EXPECT_EQ(requests(trace, {"trace_cache=0"}), "R 1ffefff880, W 4c7000, W 4c7040, R 4c7080, W 4c7080");
  EXPECT_EQ(figure("trace.skipped_lines", {"trace_cache=0"}), 2);
  EXPECT_EQ(figure("trace.instructions", {"trace_cache=0"}), 1);
  EXPECT_EQ(figure("trace.wrapped", {"trace_cache=0"}), 1);
  EXPECT_THAT(requests(trace), HasSubstr("before any cache"));
  EXPECT_THAT(requests(trace + " L 004c", {"trace_cache=0"}), StartsWith("t:7: expected I, L, S or M"));
}

/// By offset.
std::string instruction(std::size_t size, const std::map<std::size_t, std::uint64_t>& words) {
  std::string bytes(size, '\0');
  for (const auto& [offset, word] : words) {
    for (std::size_t i = 0; i < 8; ++i) bytes[offset + i] = static_cast<char>(word >> (8 * i));
  }
  return bytes;
}

TEST_F(TraceFormats, ChampSimHasTwoLayoutsAndMustBeNamed) {
  const std::vector<std::string> standard{"trace_format=champsim", "trace_cache=0", "trace_tick=1ns"};
  const std::vector<std::string> cloud{"trace_format=champsim-cloudsuite", "trace_cache=0"};
  const std::string narrow = instruction(64, {{0, 0x401000}, {24, 0x7ffc00000040}, {32, 0x80}}) +
                             instruction(64, {{0, 0x401004}, {8, 0x0101}}) +
                             instruction(64, {{16, 0x100}, {56, 0xc0}});
  const std::string wide =
      instruction(96, {{0, 0x401000}, {24, 0x40}, {48, 0x80}, {56, 0xc0}, {80, 0x100}, {88, 0xffff}}) +
      instruction(96, {{0, 0x401004}});
  EXPECT_EQ(requests(narrow, standard), "R 80, W 7ffc00000040, R c0 at 2, W 100 at 2");
  EXPECT_EQ(requests(wide, cloud), "R c0, R 100, W 40, W 80");
  EXPECT_THAT(requests(narrow), HasSubstr("nothing in the file tells those apart"));
  EXPECT_THAT(requests(narrow.substr(0, 100), standard), HasSubstr("record 2 has only 36 of its 64 bytes"));
  EXPECT_THAT(requests(instruction(64, {{8, 2}}), standard), HasSubstr("branch flag"));
}

TEST_F(TraceFormats, TextMayBeSavedAnyWay) {
  EXPECT_EQ(requests("\xEF\xBB\xBF# made by hand\r\n\r\n  LD\t64 \r\nST 128"), "R 40, W 80");
}

TEST_F(TraceFormats, AMistakeNamesItsLineAndTheForm) {
  EXPECT_EQ(requests("LD 64\n\nLD 1f40\n"),
            "t:3: expected LD or ST and an address, as in `LD 0x1f40`, not `LD 1f40`");
  EXPECT_THAT(requests("LD 64\nLD 0x10000000000000000\n"), StartsWith("t:2: expected"));
  EXPECT_THAT(requests("address,type\n"), StartsWith("t:1: `address,type` is a record of no format"));
  EXPECT_THAT(requests("LD 64\n", {"trace_format=lackey", "trace_cache=0"}), HasSubstr("no load or store"));
  EXPECT_EQ(requests(""), "t: the file is empty");
  EXPECT_THAT(describe({"trace=" + folder().path()}).error().cause, HasSubstr("must be a file"));
  EXPECT_THAT(describe({"trace=" + folder().path("none")}).error().cause, HasSubstr("No such file"));
}

std::string packed(const std::string& text, int filter) {
  std::string room(text.size() + 1024, '\0');
  std::size_t used = 0;
  const std::unique_ptr<archive, int (*)(archive*)> writer{archive_write_new(), archive_write_free};
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry{archive_entry_new(),
                                                                       archive_entry_free};
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_write_add_filter(writer.get(), filter);
  archive_write_set_format_raw(writer.get());
  archive_write_open_memory(writer.get(), room.data(), room.size(), &used);
  archive_write_header(writer.get(), entry.get());
  archive_write_data(writer.get(), text.data(), text.size());
  archive_write_close(writer.get());
  return room.substr(0, used);
}

TEST_F(TraceFormats, ACompressedFileIsReadWholeOrRefused) {
  std::string text;
  for (unsigned i = 0; i < 30'000; ++i) text += fmt::format("LD {}\n", 64 * i);
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_ZSTD}) {
    const std::string whole = packed(text, filter);
    ASSERT_LT(whole.size(), text.size() / 2);
    EXPECT_EQ(load(whole + whole).value().traffic.at(0).config.requests, 60'000) << filter;
    EXPECT_THAT(requests(whole.substr(0, whole.size() * 9 / 10)).substr(0, 99),
                HasSubstr("damaged or cut short"))
        << filter;
  }
  std::string wrong_crc = packed(text, ARCHIVE_FILTER_GZIP);
  ++wrong_crc[wrong_crc.size() - 8];
  EXPECT_EQ(requests(wrong_crc).substr(0, 99), "t: the file is damaged or cut short (incorrect data check)");
}

}  // namespace
}  // namespace flitlab::testing
