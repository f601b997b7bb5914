#include "wire/seal256.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "base/random.h"
#include "support/vectors.h"
#include "wire/codes256.h"
#include "wire/codes256_simd.h"
#include "wire/header256.h"

namespace flitlab::wire {
namespace {

using testing::to_hex;

constexpr std::array kLayouts{Layout256::kStandard, Layout256::kLatencyOptimized, Layout256::kPcie};

Flit256 flit_of(const nlohmann::json& hex, std::size_t at = 0) {
  Flit256 flit;
  std::ranges::copy(testing::from_hex(hex.get<std::string>()), std::span{flit.bytes}.subspan(at).begin());
  return flit;
}

std::string hex_of(const Flit256& flit, std::size_t at, std::size_t size) {
  return to_hex(std::span{flit.bytes}.subspan(at, size));
}

Flit256 counting() {
  Flit256 flit;
  for (unsigned i = 0; i < kFlit256Bytes; ++i) flit.bytes[i] = static_cast<std::uint8_t>(i);
  return flit;
}

/// Every other one has runs of zeros, which the fast paths pass over.
Flit256 random_flit(Random& random) {
  Flit256 flit;
  const bool sparse = random.below(2) == 0;
  bool blank = false;
  for (std::uint8_t& byte : flit.bytes) {
    if (sparse && random.below(blank ? 60 : 4) == 0) blank = !blank;
    byte = blank ? 0 : static_cast<std::uint8_t>(random.next());
  }
  return flit;
}

void expect_agrees_with_plain(Codes256 (*kernel)(const Flit256&, Part256)) {
  Random random{1};
  for (int i = 0; i < 1000; ++i) {
    const Flit256 flit = i == 0 ? Flit256{} : random_flit(random);
    for (const Part256 part : {Part256::kWhole, Part256::kEvenHalf, Part256::kOddHalf})
      ASSERT_EQ(kernel(flit, part), codes_plain(flit, part)) << to_hex(flit.bytes);
  }
}

TEST(Codes256, TheTablesAgreeWithLongDivision) { expect_agrees_with_plain(codes_by_table); }

#ifdef __x86_64__
/// The two instructions, byte by byte, as the processor's manual defines them.
struct GfniModel {
  using Row = std::array<std::uint8_t, 32>;

  static std::uint8_t affine_byte(const Row& bytes, const Row& matrices, std::size_t i) {
    unsigned result = 0;
    for (unsigned bit = 0; bit < 8; ++bit) {
      const unsigned row = matrices[(i / 8 * 8) + 7 - bit];
      result |= static_cast<unsigned>(std::popcount(row & bytes[i]) % 2) << bit;
    }
    return static_cast<std::uint8_t>(result);
  }

  static std::uint8_t multiply_byte(const Row& a, const Row& b, std::size_t i) {
    unsigned product = 0;
    for (unsigned bit = 0; bit < 8; ++bit) product ^= ((b[i] >> bit) & 1U) * (unsigned{a[i]} << bit);
    for (unsigned bit = 14; bit >= 8; --bit) product ^= ((product >> bit) & 1U) * (0x11BU << (bit - 8));
    return static_cast<std::uint8_t>(product);
  }

  // Out of line, where the compiler may not use GFNI itself.
  [[gnu::target("avx2"), gnu::noinline]] static __m256i each(__m256i a, __m256i b,
                                                             decltype(affine_byte)* byte) {
    Row left;
    Row right;
    Row result;
    std::memcpy(left.data(), &a, sizeof a);
    std::memcpy(right.data(), &b, sizeof b);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = byte(left, right, i);
    std::memcpy(&a, result.data(), sizeof a);
    return a;
  }
  [[gnu::target("avx2")]] static __m256i affine(__m256i a, __m256i b) { return each(a, b, affine_byte); }
  [[gnu::target("avx2")]] static __m256i multiply(__m256i a, __m256i b) { return each(a, b, multiply_byte); }
};

TEST(Codes256, TheModelOfGfniGivesTheKnownAnswersOfAes) {
  EXPECT_EQ(GfniModel::multiply_byte({0x57}, {0x83}, 0), 0xC1);
  // The S-box takes 53h, whose inverse is CAh, to EDh. Its matrix is the word F1E3C78F1F3E7CF8h.
  EXPECT_EQ(GfniModel::affine_byte({0xCA}, {0xF8, 0x7C, 0x3E, 0x1F, 0x8F, 0xC7, 0xE3, 0xF1}, 0) ^ 0x63, 0xED);
}

TEST(Codes256, Avx2AgreesWithLongDivision) {
  if (!has_avx2()) GTEST_SKIP() << "this processor has no AVX2";
  expect_agrees_with_plain(codes_by_avx2);
}

TEST(Codes256, TheGfniKernelAgreesWithLongDivisionOnAModelOfItsInstructions) {
  if (!has_avx2()) GTEST_SKIP() << "this processor has no AVX2";
  expect_agrees_with_plain(simd::gfni_kernel<GfniModel>);
}

TEST(Codes256, GfniAgreesWithLongDivision) {
  if (!has_gfni()) GTEST_SKIP() << "this processor has no GFNI";
  expect_agrees_with_plain(codes_by_gfni);
}
#endif

TEST(Seal256, KnownAnswers) {
  Flit256 flit = counting();
  seal(flit, Layout256::kStandard);
  EXPECT_EQ(hex_of(flit, 242, 14), "bce52c431bba505615a03dc7ffa8");
  invert_crc(flit, Part256::kWhole);
  EXPECT_EQ(hex_of(flit, 242, 14), "431ad3bce445afa9659baec70057");
  // x^8 modulo the generator is the generator's own lower terms.
  EXPECT_EQ(to_hex(crc8_plain(std::array<std::uint8_t, 1>{1})), "694d4133d5fe68d5");
}

TEST(Seal256, SharedVectorsOfWholeFlits) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["flit_256b"].empty());
  for (const auto& vector : file["vectors"]["flit_256b"]) {
    Flit256 flit = flit_of(vector["data"]);
    seal(flit, Layout256::kStandard);
    EXPECT_EQ(hex_of(flit, 242, 8), vector["crc"].get<std::string>());
    EXPECT_EQ(hex_of(flit, 250, 6), vector["fec"].get<std::string>());
    invert_crc(flit, Part256::kWhole);
    EXPECT_EQ(hex_of(flit, 250, 6), vector["fec_if_crc_inverted"].get<std::string>());
  }
}

TEST(Seal256, SharedVectorsOfTheCrcs) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["crc8_single_bit"].empty() || file["vectors"]["crc6_lopt"].empty());
  for (const auto& vector : file["vectors"]["crc8_single_bit"]) {
    Flit256 flit;
    flit.bytes[testing::number(vector["byte"])] =
        static_cast<std::uint8_t>(1U << testing::number(vector["bit"]));
    seal(flit, Layout256::kPcie);
    EXPECT_EQ(hex_of(flit, 242, 8), vector["crc"].get<std::string>());
  }
  for (const auto& vector : file["vectors"]["crc6_lopt"]) {
    const bool even = vector["half"] == "even";
    Flit256 flit = flit_of(vector["data"], even ? 0 : 128);
    seal(flit, Layout256::kLatencyOptimized);
    EXPECT_EQ(hex_of(flit, even ? 122 : 250, 6), vector["r0_to_r5"].get<std::string>());
  }
}

TEST(Seal256, SharedVectorsOfErrors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["flit_256b_errors"].empty());
  for (const auto& vector : file["vectors"]["flit_256b_errors"]) {
    const Flit256 sent = flit_of(vector["sent"]);
    Flit256 flit = sent;
    for (const auto& error : vector["errors"])
      flit.bytes[error[0].get<unsigned>()] ^= error[1].get<std::uint8_t>();
    const bool corrected = vector["outcome"] == "corrected";
    EXPECT_EQ(check(flit, Layout256::kStandard).valid, corrected) << vector["name"];
    EXPECT_EQ(flit == sent, corrected) << vector["name"];
  }
}

TEST(Seal256, SharedVectorsOfAlmps) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["almp_256b_standard"].empty());
  for (const auto& vector : file["vectors"]["almp_256b_standard"]) {
    const auto word = load<std::uint32_t>(flit_of(vector["almp"]).bytes);
    const Header256 header{.type = Protocol::kAlmp,
                           .prior_was_payload = testing::number(vector["prior_flit_type"]) != 0,
                           .command = static_cast<ReplayCommand>(testing::number(vector["replay_command"])),
                           .sequence = static_cast<std::uint16_t>(testing::number(vector["sequence"]))};
    Flit256 flit = counting();
    put_almp(flit, word);
    write_header(flit, Layout256::kStandard, header);
    seal(flit, Layout256::kStandard);
    EXPECT_EQ(to_hex(flit.bytes), vector["flit"].get<std::string>());
    EXPECT_EQ(read_header(flit, Layout256::kStandard), header);
    EXPECT_EQ(almp_word(flit), word);
  }
}

TEST(Seal256, PcieHasItsHeaderInTheDlpBytes) {
  Flit256 flit;
  write_header(flit, Layout256::kPcie, {Protocol::kIo, false, true, ReplayCommand::kNak, 0x2A5});
  EXPECT_EQ(hex_of(flit, 235, 4), "005aa500");
  EXPECT_EQ(hex_of(flit, 0, 2), "0000");
}

TEST(Seal256, AnyThreeBytesInARowAreMended) {
  Random random{2};
  for (const Layout256 layout : kLayouts) {
    Flit256 sent = random_flit(random);
    seal(sent, layout);
    EXPECT_EQ(check(sent, layout), Checked256{});
    for (std::size_t first = 0; first + 3 <= kFlit256Bytes; ++first) {
      Flit256 flit = sent;
      for (std::size_t i = first; i < first + 3; ++i)
        flit.bytes[i] ^= static_cast<std::uint8_t>(1 + random.below(255));
      const Checked256 checked = check(flit, layout);
      ASSERT_TRUE(checked.valid && checked.corrected && flit == sent) << "from byte " << first;
    }
  }
}

TEST(Seal256, TwoWrongDataBytesInOneGroupAreNeverTakenForGood) {
  Random random{3};
  for (const Layout256 layout : kLayouts) {
    for (int i = 0; i < 1000; ++i) {
      Flit256 flit = random_flit(random);
      seal(flit, layout);
      const std::size_t first = random.below(120);
      for (const std::size_t at : {first, first + (3 * (1 + random.below(40)))})
        flit.bytes[at] ^= static_cast<std::uint8_t>(1 + random.below(255));
      const Checked256 checked = check(flit, layout);
      ASSERT_TRUE(!checked.valid && checked.crc_error);
    }
  }
}

TEST(Seal256, AnInvertedCrcSpoilsItsOwnHalfAndTheFecLeavesItSo) {
  for (const Part256 half : {Part256::kEvenHalf, Part256::kOddHalf}) {
    Flit256 flit = counting();
    seal(flit, Layout256::kLatencyOptimized);
    invert_crc(flit, half);
    EXPECT_EQ(crc_holds(flit, Part256::kEvenHalf), half != Part256::kEvenHalf);
    EXPECT_EQ(crc_holds(flit, Part256::kOddHalf), half != Part256::kOddHalf);
    EXPECT_EQ(check(flit, Layout256::kLatencyOptimized), (Checked256{.valid = false, .crc_error = true}));
  }
}

}  // namespace
}  // namespace flitlab::wire
