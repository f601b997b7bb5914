#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kSingleWriter{
    .id = "cache.single-writer",
    .clause = "CXL 2.0 §3.2.5.9",
    .text = "While a cache holds a line Exclusive or Modified, no other holds it at all."};

inline constexpr Rule kLatestValue{
    .id = "cache.latest-value",
    .clause = "CXL 2.0 §3.2.5.13",
    .text = "A line that is given to a cache holds what was last written to it."};

inline constexpr Rule kH2dResponse{
    .id = "cache.h2d-response",
    .clause = "CXL 2.0 §3.2.4.1, Table 19",
    .text =
        "An H2D response or H2D data names a request in flight, and is of a kind that the request allows."};

inline constexpr Rule kD2hResponse{.id = "cache.d2h-response",
                                   .clause = "CXL 2.0 §3.2.4.3, Table 22",
                                   .text =
                                       "A D2H response or D2H data names a snoop or a WritePull in flight, "
                                       "and is of a kind that it allows."};

inline constexpr Rule kSnoopOverlap{
    .id = "cache.snoop-overlap",
    .clause = "CXL 2.0 §3.2.5.2, §3.2.5.5",
    .text = "Until a cache has answered a snoop, it gets no other snoop and no response for that line."};

inline constexpr Rule kBogusData{
    .id = "cache.bogus",
    .clause = "CXL 2.0 §3.2.5.4",
    .text = "The data of an eviction is marked Bogus if a snoop has taken the line, and no other data is."};

inline constexpr Rule kCacheRoute{
    .id = "cache.route",
    .clause = "CXL 3.1 §9.15.2",
    .text = "A CXL.cache message crosses only ports whose Cache ID registers are set up for it."};

// Only the checker judges these.
inline constexpr Rule kCacheIdInUse{"cache.id-in-use", "CXL 2.0 §3.2.3",
                                    "No two requests of a cache have the same CQID, and no two snoops or "
                                    "WritePulls the same UQID, while both are in flight."};
inline constexpr Rule kSnoopBeforeGo{"cache.snoop-before-go", "CXL 2.0 §3.2.5.2",
                                     "A line is not snooped between the data of a read and its GO."};
inline constexpr Rule kPullOverlap{
    "cache.pull-overlap", "CXL 2.0 §3.2.5.3",
    "A snoop and a WritePull are never in flight to one cache for the same line."};
inline constexpr Rule kRequestOverlap{
    "cache.request-overlap", "CXL 2.0 §3.2.5.6, §3.2.5.7",
    "A cache has at most one cacheable read and one eviction of a line in flight."};

inline constexpr std::array kCoherenceRules{&kSingleWriter,  &kLatestValue, &kH2dResponse,   &kD2hResponse,
                                            &kSnoopOverlap,  &kBogusData,   &kCacheRoute,    &kCacheIdInUse,
                                            &kSnoopBeforeGo, &kPullOverlap, &kRequestOverlap};

}  // namespace flitlab::rules
