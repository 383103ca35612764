#pragma once

#include <string>

#include "engine/common/json.h"

// Figures are only comparable within one revision of the engine, so every file that holds any states its own.
namespace abft {

// Raise it with any change that gives other figures for the same model, data and settings. The test
// EngineRevision fails until you do, and says how to record the new figures.
inline constexpr int kEngineRevision = 4;

inline constexpr const char* kRevisionKey = "engine_revision";

// Files from before there were stamps are of revision 1.
int revision_in(const Json& json);

// Empty for this engine's revision. Otherwise a sentence that warns of the figures.
std::string revision_note(int revision);

}  // namespace abft
