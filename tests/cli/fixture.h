#pragma once

#include "tests/support/files.h"

namespace abft::test {

using testing::HasSubstr;
using Words = std::vector<std::string>;

inline Json without_time(Json result) {
  result.erase("seconds");
  return result;
}

inline Words joined(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Json points_of(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  Json points = outcome.json()["points"];
  for (Json& point : points) point.erase("seconds");
  return points;
}

inline Json evaluate(Words words) {
  words.insert(words.begin(), {"eval", "--json"});
  const Outcome outcome = run_abft(words);
  EXPECT_EQ(outcome.err, "");
  return without_time(outcome.json());
}

inline void expect_refusal(const Words& words, const std::string& cause, const std::string& before = "") {
  const Outcome outcome = run_abft(words, before);
  EXPECT_EQ(outcome.status, 2) << cause;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr(cause));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
}

}  // namespace abft::test
