#pragma once

// The LibTorch headers that the model code shares, compiled once. Its fmt is not ours: use c10::str here.
#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/InferenceMode.h>
