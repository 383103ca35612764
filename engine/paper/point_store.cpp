#include "engine/paper/point_store.h"

#include "engine/common/revision.h"
#include "engine/results/report.h"

namespace abft {
namespace {

Journal journal_for(const Evaluator& evaluator, const Path& folder) {
  const OrderedJson header{{"study", "paper"},
                           {"version", 1},
                           {kRevisionKey, kEngineRevision},
                           {"config", export_json(evaluator.subject(), evaluator.selection(), {})},
                           {"fingerprint", evaluator.subject().fingerprint()}};
  return {folder / ("points." + Journal::tag_of(header) + ".study"), header};
}

std::vector<Count> counts_of(const Histogram& histogram) {
  std::vector<Count> counts(std::begin(histogram.finite), std::end(histogram.finite));
  counts.push_back(histogram.non_finite);
  return counts;
}

}  // namespace

PointStore::PointStore(Evaluator& evaluator, const Path& folder)
    : evaluator_(evaluator), journal_(journal_for(evaluator, folder)) {
  for (const Json& record : journal_.earlier_records()) known_[record.value("key", "")] = record;
}

const Json& PointStore::measure(const Config& config, bool survey, const Monitor& monitor) {
  const std::string key = sha256(json_text(to_json({config, {}}))) + (survey ? " survey" : "");
  if (known_.contains(key)) return known_[key];
  const Result result =
      evaluator_.advance(std::vector<Request>{{config, survey}}, Selection::kMostSamples, monitor).front();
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
