#pragma once

#include "engine/config/sources.h"
#include "engine/data/labels.h"

// The ways in which the names of some labels can stand for a model's classes, as far as the names tell.
namespace abft {

struct Reading {
  std::string order;         // As --classes takes it. Empty where the names themselves decide.
  std::vector<int> classes;  // For each of the labels' names.
};

struct Readings {
  std::vector<Reading> possible;  // At least one, and no two alike.
  // The names whose classes are a conjecture until the model's predictions agree, and the error if they do
  // not.
  std::vector<int> unconfirmed;
  std::string doubt;
};

// Names are tried as the model's own, as ImageNet synsets, as numbers, and in the orders in which torchvision
// and timm number folders. The labels are `named()`. Throws where no reading fits.
Readings readings_of(const Labels& labels, const Classes& classes, const ModelSource& source = {});

}  // namespace abft
