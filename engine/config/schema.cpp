#include "engine/config/schema.h"

#include "engine/config/fields.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/sources.h"
#include "engine/config/values.h"

namespace abft {
namespace {

// All but the lists of names, which come from their tables.
constexpr const char* kFrame = R"json({
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "ABFT Explorer config, version 1",
  "description": "The form in which configs are written. The programs also read other cases and spellings.",
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "$schema": {"type": "string"},
    "version": {"const": 1},
    "format": {"$ref": "#/$defs/format"},
    "seed": {"type": "integer", "minimum": 0},
    "defaults": {"$ref": "#/$defs/settings"},
    "layers": {"type": "object", "additionalProperties": {"$ref": "#/$defs/settings"}},
    "hardware": {"$ref": "#/$defs/hardware"},
    "export": {"$ref": "#/$defs/export"}
  },
  "$defs": {
    "format": {"anyOf": [{"enum": []}, {"type": "string", "pattern": "^q[1-9][0-9]?\\.[0-9]{1,2}$"}]},
    "threshold": {
      "type": ["number", "string"],
      "minimum": 0,
      "maximum": 1e+100,
      "pattern": "^[0-9]*\\.?[0-9]+([eE][-+]?[0-9]+)?(sigma|σ)?$"
    },
    "settings": {
      "type": "object",
      "additionalProperties": false,
      "properties": {
        "ber": {
          "description": "The chance that one exposed bit has a fault.",
          "type": "number",
          "minimum": 0,
          "maximum": 0.01
        },
        "t1": {"description": "A GEMM or tile passes up to this deviation.", "$ref": "#/$defs/threshold"},
        "t2": {"description": "A row or column passes up to this deviation.", "$ref": "#/$defs/threshold"},
        "block": {
          "description": "The side of a tile. 0 means no tiles.",
          "type": "integer",
          "minimum": 0,
          "maximum": 1000000
        },
        "range": {
          "description": "The share of the calibrated range within which an output passes.",
          "type": "number",
          "exclusiveMinimum": 0,
          "maximum": 1000000.0
        },
        "format": {"$ref": "#/$defs/format"},
        "fault": {
          "anyOf": [{"enum": ["flip", "stuck-at-0", "stuck-at-1"]}, {"type": "string", "pattern": "^burst-([2-9]|[12][0-9]|3[0-2])$"}]
        },
        "bits": {
          "type": ["string", "integer", "array"],
          "minimum": 0,
          "maximum": 31,
          "pattern": "^(all|sign|exponent|mantissa|[0-9]+(-[0-9]+)?)(\\+(all|sign|exponent|mantissa|[0-9]+(-[0-9]+)?))*$"
        }
      }
    },
    "hardware": {
      "type": "object",
      "additionalProperties": false,
      "properties": {
        "array": {"type": "string", "pattern": "^[1-9][0-9]{0,3}x[1-9][0-9]{0,3}$"},
        "broken_pe": {
          "type": "array",
          "items": {"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": "integer", "minimum": 0}}
        },
        "broken_rate": {"type": "number", "minimum": 0, "maximum": 0.5},
        "chip": {"type": "integer", "minimum": 1, "maximum": 1000000},
        "energy": {
          "type": "object",
          "additionalProperties": {
            "type": "object",
            "required": ["addition", "multiplication"],
            "additionalProperties": {"type": "number", "exclusiveMinimum": 0}
          }
        }
      }
    },
    "export": {
      "type": "object",
      "additionalProperties": false,
      "properties": {
        "model": {"type": "string"},
        "model_sha256": {"type": "string"},
        "data": {"type": "string"},
        "skip": {"type": "integer", "minimum": 0, "maximum": 100000000},
        "images": {"type": "integer", "minimum": 1, "maximum": 100000000},
        "trials": {"type": "integer", "minimum": 1, "maximum": 100000},
        "margin": {"type": "number", "exclusiveMinimum": 0, "maximum": 0.5},
        "result": {"type": "object"},
        "thresholds": {
          "type": "object",
          "additionalProperties": {
            "type": "object",
            "required": ["t1", "t2", "block", "uncorrectable", "t1_floor", "t1_tile_floor", "t2_floor"]
          }
        }
      }
    }
  }
})json";

}  // namespace

OrderedJson config_schema() {
  OrderedJson schema = OrderedJson::parse(kFrame);
  OrderedJson& parts = schema["$defs"];
  parts["format"]["anyOf"][0]["enum"] = names_in(kNumberFormats);
  for (const Field field : kFields) {
    const FieldInfo& info = info_of(field);
    if (!info.choices.empty() && !info.takes_others)
      parts["settings"]["properties"][info.name] = {{"description", info.help}, {"enum", info.choices}};
  }
  for (const HardwareSetting& setting : hardware_settings()) {
    if (!setting.choices.empty())
      parts["hardware"]["properties"][setting.key()] = {{"description", setting.help},
                                                        {"enum", setting.choices}};
  }
  for (const auto& option : kModelOptions) parts["export"]["properties"][option.first] = {{"type", "string"}};
  return schema;
}

}  // namespace abft
