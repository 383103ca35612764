#pragma once

#include <QComboBox>
#include <QDialog>
#include <QFormLayout>

#include "engine/run/setup.h"

namespace abft {

// Names a model and its data together, since neither is of use without the other.
class OpenDialog : public QDialog {
  Q_OBJECT

 public:
  OpenDialog(const Setup& start, QWidget* parent);

  Setup setup() const;

 private:
  QComboBox* add_source(QFormLayout& form, const QString& title, const QStringList& offers,
                        const QString& filter);

  Setup start_;
  QComboBox* model_;
  QComboBox* data_;
  std::array<QLineEdit*, kModelOptions.size()> options_{};
};

}  // namespace abft
