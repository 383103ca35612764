#pragma once

#include "engine/model/architectures/scope.h"

// What models of text have in common. No step here depends on the number of tokens, so a trace holds for any.
namespace abft {

inline at::Tensor embedded(const Scope& table, const at::Tensor& indices, std::int64_t rows,
                           std::int64_t width) {
  return at::embedding(table.get("weight", {rows, width}, Start::small), indices);
}

// From batch × tokens × (heads · width) to batch × heads × tokens × width.
inline at::Tensor by_heads(const at::Tensor& x, std::int64_t heads) {
  return x.unflatten(-1, {heads, -1}).transpose(1, 2);
}

// `hidden` marks the scores that are masked. They are overwritten, so that a fault in one does nothing.
inline at::Tensor attended(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                           double scale, const at::Tensor& hidden = {}) {
  const at::Tensor scores = at::matmul(query, key.mT()).mul_(scale);
  if (hidden.defined()) scores.masked_fill_(hidden, -INFINITY);
  return at::matmul(scores.softmax(-1), value).transpose(1, 2).flatten(2);
}

}  // namespace abft
