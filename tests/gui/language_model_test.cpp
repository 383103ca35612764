#include "tests/gui/fixture.h"
#include "tests/support/tiny_language_model.h"
#include "ui/overview/sample_strip.h"

namespace abft::test {
namespace {

class LanguageWindow : public Window {
 protected:
  void SetUp() override {
    Window::SetUp();
    session.sources.open(
        {.model = {.name = files.model, .context = "32"}, .data = files.text, .selection = {.samples = 8}});
    settle();
    session.editor.edit({}, Field::ber, "1e-6");
    settle();
  }

  Json printed(const std::string& method) const {
    return run_abft({"eval", "--json", "--model", files.model, "--data", files.text, "--context", "32",
                     "--samples", "8", "--ber", "1e-6", "--method", method})
        .json();
  }

  const TinyLanguageModel files = write_tiny_language_model(scratch);
};

TEST_F(LanguageWindow, PerplexityTakesThePlaceOfAccuracy) {
  EXPECT_THAT(text_of("answer"), HasSubstr("perplexity rises"));
  EXPECT_EQ(part<Plot>("quality_plot").chart().y.title, "Perplexity rise (%)");
  EXPECT_EQ(session.measurements.results().current.measures[Role::quality].value,
            printed("block-approx")["perplexity"]);
  EXPECT_THAT(part<SampleStrip>("samples").accessibleDescription().toStdString(),
              HasSubstr("With faults: ✗"));
}

TEST_F(LanguageWindow, ChangedTokensAreMarkedWithWhatBothModelsExpected) {
  session.editor.edit({}, Field::method, "none");
  part<QTabWidget>("pages").setCurrentIndex(1);
  part<QTabWidget>("views").setCurrentIndex(4);
  settle();
  const std::vector<Prediction>& mistakes = session.measurements.results().current.mistakes;
  std::size_t changed = 0;
  for (const Prediction& window_with_changes : mistakes) changed += window_with_changes.changed_tokens.size();
  ASSERT_NEAR(static_cast<double>(changed) / (8 * 31), printed("none")["sdc_rate"], 1e-6);
  const std::string expected = "[“word" + std::to_string(mistakes.at(0).changed_tokens.at(0).clean) + "” → ";
  EXPECT_THAT(part<QTextEdit>("marked_text").toPlainText().toStdString(), HasSubstr(expected));
}

TEST_F(LanguageWindow, ARoleIsSetInAllBlocks) {
  turn_to_table();
  click("by_role");
  ASSERT_EQ(cell(6, LayerModel::name).data(), "mlp.c_proj");
  edit_cell(6, LayerModel::block, "4");
  EXPECT_THAT(session.editor.config().layers,
              testing::ElementsAre(testing::Key("transformer.h.0.mlp.c_proj"),
                                   testing::Key("transformer.h.1.mlp.c_proj")));
}

}  // namespace
}  // namespace abft::test
