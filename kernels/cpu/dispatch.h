#pragma once

#include <hwy/targets.h>

// HWY_DYNAMIC_DISPATCH, looked up only once: many of these calls last a few nanoseconds.
#define ABFT_DISPATCH(name)                                   \
  [] {                                                        \
    static const auto chosen = [] {                           \
      hwy::GetChosenTarget().Update(hwy::SupportedTargets()); \
      return &HWY_DYNAMIC_DISPATCH(name);                     \
    }();                                                      \
    return chosen;                                            \
  }()
