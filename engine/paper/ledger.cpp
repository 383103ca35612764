#include "engine/paper/ledger.h"

#include "engine/common/revision.h"
#include "engine/study/report.h"

namespace abft {
namespace {

Journal journal_for(const Study& study, const Path& folder) {
  const OrderedJson header{{"study", "paper"},
                           {"version", 1},
                           {kRevisionKey, kEngineRevision},
                           {"config", export_json(study.subject(), study.selection(), {})},
                           {"fingerprint", study.subject().fingerprint()}};
  return {folder / ("points." + Journal::tag_of(header) + ".study"), header};
}

std::vector<Count> counts_of(const Histogram& histogram) {
  std::vector<Count> counts(std::begin(histogram.finite), std::end(histogram.finite));
  counts.push_back(histogram.non_finite);
  return counts;
}

}  // namespace

Ledger::Ledger(Study& study, const Path& folder) : study_(study), journal_(journal_for(study, folder)) {
  for (const Json& record : journal_.earlier_records()) known_[record.value("key", "")] = record;
}

const Json& Ledger::measure(const Config& config, bool survey, const Monitor& monitor) {
  const std::string key = sha256(json_text(to_json({config, {}}))) + (survey ? " survey" : "");
  if (known_.contains(key)) return known_[key];
  const Result result =
      study_.advance(std::vector<Request>{{config, survey}}, Selection::kMostImages, monitor).front();
  OrderedJson record = summary_json(result, model());
  record["key"] = key;
  for (const Survey& layer : result.surveys) {
    record["msd"].push_back(counts_of(layer.msd));
    record["rcsd"].push_back(counts_of(layer.rcsd));
  }
  journal_.append(record);
  return known_[key] = record;
}

}  // namespace abft
