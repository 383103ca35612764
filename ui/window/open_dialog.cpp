#include "ui/window/open_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGroupBox>
#include <QLineEdit>
#include <QPushButton>

#include "ui/text.h"

namespace abft {
namespace {

std::string typed_name(const QComboBox& box) {
  const QString text = box.currentText().trimmed();
  return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

}  // namespace

OpenDialog::OpenDialog(const Setup& start, QWidget* parent) : QDialog(parent), start_(start) {
  setWindowTitle("Open a model and its data");
  setMinimumWidth(fontMetrics().averageCharWidth() * 110);
  auto* form = new QFormLayout(this);
  model_ = add_source(
      *form, "Model",
      {"demo:cnn", "demo:vit", "hf:timm/resnet18.a1_in1k", "hf:timm/resnet50.a1_in1k",
       "hf:google/vit-base-patch16-224", "hf:openai-community/gpt2", "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
       "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"},
      "Models (*.safetensors *.pt2 *.pt *.pth *.th *.ckpt *.bin *.onnx *.ts config.json)");
  form->addRow(
      "",
      plain_label("A model folder, hf:OWNER/NAME, or a safetensors, .pth, .pt2, ONNX or TorchScript file."));
  data_ = add_source(
      *form, "Data", {kDemoData},
      "Data sets (*.bin *.npy *.npz *.csv *.tsv *.txt *.raw *.jsonl *.parquet *ubyte *.gz test_batch)");
  form->addRow("", plain_label("A folder with a folder for each class, CIFAR, IDX, .npy, .npz, Parquet, a "
                               "CSV, JSON lines or plain text."));
  model_->setCurrentText(qt(start.model.name));
  data_->setCurrentText(qt(start.data));

  auto* group = new QGroupBox("Only where the model does not state them");
  auto* options = new QFormLayout(group);
  constexpr std::array kRows{
      std::pair{"Architecture", "such as resnet50"},
      std::pair{"Mean", "such as 0.485,0.456,0.406"},
      std::pair{"Std", "such as 0.229,0.224,0.225"},
      std::pair{"Size", "such as 224x224"},
      std::pair{"Crop", "such as 0.875, or none"},
      std::pair{"Classes", "such as cat,dog, or a file of names"},
      std::pair{"Head", "of several outputs, such as logits or 1"},
      std::pair{"Entry", "of a checkpoint's several state dicts, such as state_dict"},
      std::pair{"Allowed error", "of a model that is no classifier, such as 1% of its outputs' norm"},
      std::pair{"Context", "of a model of text, in tokens, such as 256"},
      std::pair{"Tokenizer", "of a model of text that has none beside it: a folder, or hf:OWNER/NAME"}};
  for (std::size_t index = 0; index < options_.size(); ++index) {
    QLineEdit* option = options_.at(index) = new QLineEdit(qt(start.model.*kModelOptions.at(index).second));
    option->setPlaceholderText(kRows.at(index).second);
    options->addRow(kRows.at(index).first, option);
    connect(model_, &QComboBox::currentTextChanged, option, &QLineEdit::clear);
  }
  form->addRow(group);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
  form->addRow(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(model_, &QComboBox::currentTextChanged, buttons, [buttons](const QString& name) {
    buttons->button(QDialogButtonBox::Open)->setEnabled(!name.trimmed().isEmpty());
  });
}

QComboBox* OpenDialog::add_source(QFormLayout& form, const QString& title, const QStringList& offers,
                                  const QString& filter) {
  auto* box = new QComboBox;
  box->setObjectName(title.toLower());
  box->setEditable(true);
  box->addItems(offers);
  auto* row = new QHBoxLayout;
  row->addWidget(box, 1);
  for (const bool folder : {false, true}) {
    auto* browse = new QPushButton(folder ? "Folder…" : "File…");
    browse->setAutoDefault(false);
    row->addWidget(browse);
    connect(browse, &QPushButton::clicked, this, [=, this] {
      const QString near = QFileInfo(box->currentText()).path();
      const QString path = folder
                               ? QFileDialog::getExistingDirectory(this, title, near)
                               : QFileDialog::getOpenFileName(this, title, near, filter + ";;All files (*)");
      if (!path.isEmpty()) box->setCurrentText(path);
    });
  }
  form.addRow(title, row);
  return box;
}

Setup OpenDialog::setup() const {
  Setup chosen = start_;
  chosen.use_model(typed_name(*model_));
  chosen.use_data(typed_name(*data_));
  for (std::size_t index = 0; index < options_.size(); ++index) {
    chosen.model.*kModelOptions.at(index).second = options_.at(index)->text().trimmed().toStdString();
  }
  return chosen;
}

}  // namespace abft
