#include "engine/config/fields.h"

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

struct Entry {
  FieldInfo info;
  std::string (*get)(const LayerSettings&);
  void (*set)(LayerSettings&, std::string_view);
};

std::vector<std::string> listed(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

// "none checks nothing. accurate acts on …"
template <class Table>
std::string explained(const Table& table) {
  std::string text;
  for (const auto& row : table)
    text += fmt::format("{}`{}` {}.", text.empty() ? "" : " ", row.name, row.help);
  return text;
}

std::vector<std::string> suggested_formats() {
  std::vector<std::string> names = listed(names_in(kNumberFormats));
  names.insert(names.end(), {"q8.8", "q4.12", "q16.16"});
  return names;
}

using In = const LayerSettings&;
using Out = LayerSettings&;
using Text = std::string_view;

const std::array<Entry, kFields.size()> kEntries{{
    {{"method", "Method", explained(kMethodTable), listed(names_in(kMethodTable))},
     [](In in) { return text_of(in.method); },
     [](Out out, Text text) { out.method = parse_method(text); }},
    {{"ber", "BER", "Bit error rate: the chance that one exposed bit has a fault."},
     [](In in) { return exact_text(in.ber); },
     [](Out out, Text text) { out.ber = parse_ber(text); }},
    {{"t1", "T1",
      "A GEMM or tile whose sum deviates (MSD) by no more than T1 is left alone. A number, or a multiple of "
      "the "
      "standard deviation of the layer's clean output, such as 8sigma."},
     [](In in) { return text_of(in.t1); },
     [](Out out, Text text) { out.t1 = parse_threshold(text); }},
    {{"t2", "T2",
      "A row or column is faulty where its sum deviates (R/CSD) by more than T2. A number, or a multiple "
      "such as "
      "8sigma."},
     [](In in) { return text_of(in.t2); },
     [](Out out, Text text) { out.t2 = parse_threshold(text); }},
    {{"block", "Block", "The side of the tiles that are tested and searched one by one. 0 means no tiles."},
     [](In in) { return std::to_string(in.block); },
     [](Out out, Text text) { out.block = parse_block(text); }},
    {{"uncorrectable", "Uncorrectable",
      "What becomes of values out of range, and of the suspects when several rows and several columns of a "
      "tile are faulty. Each method has its own default. " +
          explained(kUncorrectableTable),
      listed(names_in(kUncorrectableTable))},
     [](In in) { return in.uncorrectable ? text_of(*in.uncorrectable) : ""; },
     [](Out out, Text text) {
       out.uncorrectable = text.empty() ? std::nullopt : std::optional(parse_uncorrectable(text));
     }},
    {{"range",
      "Range",
      "An output passes within this share of the layer's calibrated range. The default is 2 where outliers "
      "are zeroed, and 1 where they are clamped. Otherwise it is 1 for range, and 0.6 for guarded.",
      {"0.4", "0.6", "0.8", "1", "1.5", "2"},
      true},
     [](In in) { return in.range ? exact_text(*in.range) : ""; },
     [](Out out, Text text) {
       out.range = trim(text).empty() ? std::nullopt : std::optional(parse_range(text));
     }},
    {{"stages", "Stages", "Which are on, in a method that has both a range test and checksums.",
      listed(kStagesNames)},
     [](In in) { return name_in(kStagesNames, in.stages); },
     [](Out out, Text text) { out.stages = parse_name<Stages>(text, kStagesNames, "a choice of stages"); }},
    {{"format", "Format",
      explained(kNumberFormats) + " `qI.F` is fixed point with I integer and F fraction bits: faults hit "
                                  "that value, and outputs are rounded to it.",
      suggested_formats(), true},
     [](In in) { return text_of(in.format); },
     [](Out out, Text text) { out.format = parse_format(text); }},
    {{"site", "Site", "What faults hit. " + explained(kFaultSites), listed(names_in(kFaultSites))},
     [](In in) { return text_of(in.faults.site); },
     [](Out out, Text text) { out.faults.site = parse_site(text); }},
    {{"fault",
      "Fault",
      "What a fault does to its bit. burst-N flips N adjacent bits, from that one up.",
      {"flip", "stuck-at-0", "stuck-at-1", "burst-2", "burst-4"},
      true},
     [](In in) { return text_of(in.faults.kind); },
     [](Out out, Text text) { out.faults.kind = parse_fault_kind(text); }},
    {{"bits",
      "Bits",
      "Which bits faults hit: names and numbers, such as sign+exponent or 0-7+30. Bit 0 is the lowest.",
      {"all", "sign", "exponent", "mantissa"},
      true},
     [](In in) { return text_of(in.faults.bits); },
     [](Out out, Text text) { out.faults.bits = parse_bits(text); }},
    {{"checks", "Checks", "Whether the checksums' own products and sums have faults too, at the layer's BER.",
      listed(kChecksNames)},
     [](In in) { return name_in(kChecksNames, in.faults.faulty_checks); },
     [](Out out, Text text) {
       out.faults.faulty_checks = parse_name<bool>(text, kChecksNames, "a kind of checks");
     }},
}};

const Entry& entry_of(Field field) { return kEntries.at(static_cast<std::size_t>(field)); }

}  // namespace

const FieldInfo& info_of(Field field) { return entry_of(field).info; }
std::string get(const LayerSettings& settings, Field field) { return entry_of(field).get(settings); }
void set(LayerSettings& settings, Field field, std::string_view text) { entry_of(field).set(settings, text); }

bool applies(Field field, const LayerSettings& settings) {
  const EffectiveSettings in_force = effective(settings, {});
  if (field == Field::t1 || field == Field::t2)
    return in_force.checksums && stages_of(settings.method).thresholds;
  if (field == Field::block) return in_force.checksums && stages_of(settings.method).tiles;
  if (field == Field::uncorrectable) return in_force.checksums || in_force.range_test;
  if (field == Field::range) return in_force.range > 0;
  if (field == Field::stages) return has_two_stages(settings.method);
  return field != Field::checks || in_force.checksums;
}

bool is_worth_stating(Field field, const LayerSettings& settings) {
  return field <= Field::block || get(settings, field) != get({}, field);
}

}  // namespace abft
