#pragma once

#include "engine/model/card.h"
#include "engine/model/torch.h"

// Turns decoded images into input tensors.
namespace abft {

// torchvision's Resize, CenterCrop, ToTensor and Normalize, into a C×H×W tensor.
void preprocess(const Image& image, const Preprocessing& steps, const at::Tensor& into);

}  // namespace abft
