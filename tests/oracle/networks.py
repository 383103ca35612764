"""PyTorch definitions of the networks that timm and torchvision lack."""

import timm
import torch
import torchvision
from torch import nn
from torch.nn import functional


class CifarBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.extra = (outputs - inputs) // 2
        self.conv1 = nn.Conv2d(inputs, outputs, 3, 2 if self.extra else 1, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        if self.extra > 0:
            x = functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.extra, self.extra))
        y += x
        return y.relu()


class CifarResNet20(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 16, 3, 1, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(16)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(CifarBlock(inputs, width), CifarBlock(width, width), CifarBlock(width, width))
            for inputs, width in [(16, 16), (16, 32), (32, 64)]
        )
        self.linear = nn.Linear(64, 10)

    def forward(self, x):
        x = self.layer3(self.layer2(self.layer1(self.bn1(self.conv1(x)).relu())))
        return self.linear(x.mean((2, 3)))


def cifar_vgg(configuration, classifier):
    model = nn.Sequential()
    model.features = torchvision.models.vgg.make_layers(
        torchvision.models.vgg.cfgs[configuration], batch_norm=True
    )
    model.flatten = nn.Flatten()
    model.classifier = classifier
    return model


def cifar_vgg11_bn():
    hidden = [part for _ in range(2) for part in (nn.Linear(512, 512), nn.ReLU(), nn.Dropout())]
    return cifar_vgg("A", nn.Sequential(*hidden, nn.Linear(512, 10)))


class DeepVitBlock(nn.Module):
    def __init__(self, reattends):
        super().__init__()
        plain = timm.models.vision_transformer.Block(
            396, 12, 3, norm_layer=lambda n, **_: nn.LayerNorm(n, 1e-6)
        )
        self.norm1, self.attn, self.norm2, self.mlp = plain.norm1, plain.attn, plain.norm2, plain.mlp
        if reattends:
            self.attn.reatten_matrix = nn.Conv2d(12, 12, 1)
            self.attn.var_norm = nn.BatchNorm2d(12)

    def forward(self, x):
        q, k, v = self.attn.qkv(self.norm1(x / 2)).unflatten(-1, (3, 12, 33)).permute(2, 0, 3, 1, 4)
        weights = (q @ k.mT * 33**-0.5).softmax(-1)
        if hasattr(self.attn, "var_norm"):
            weights = self.attn.var_norm(self.attn.reatten_matrix(weights)) * 33**-0.5
        x = x + 2 * self.attn.proj((weights @ v).transpose(1, 2).flatten(2))
        return x + 2 * self.mlp(self.norm2(x / 2))


class DeepVit(nn.Module):
    def __init__(self):
        super().__init__()
        self.patch_embed = stem = nn.Sequential()
        stem.conv1, stem.bn1, stem.relu1 = (
            nn.Conv2d(3, 64, 7, 2, 3, bias=False),
            nn.BatchNorm2d(64),
            nn.ReLU(),
        )
        stem.conv2, stem.bn2, stem.relu2 = (
            nn.Conv2d(64, 64, 3, 1, 1, bias=False),
            nn.BatchNorm2d(64),
            nn.ReLU(),
        )
        stem.proj = nn.Conv2d(64, 396, 8, 8)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, 396))
        self.pos_embed = nn.Parameter(torch.zeros(1, 197, 396))
        self.blocks = nn.Sequential(*(DeepVitBlock(number >= 11) for number in range(16)))
        self.norm = nn.LayerNorm(396, 1e-6)
        self.head = nn.Linear(396, 10)

    def forward(self, x):
        x = torch.cat([self.cls_token.expand(len(x), -1, -1), self.patch_embed(x).flatten(2).mT], 1)
        return self.head(self.norm(self.blocks(x + self.pos_embed))[:, 0])


class EncoderClassifier(nn.Module):
    def __init__(self, batch_first):
        super().__init__()
        self.batch_first = batch_first
        self.embed = nn.Conv2d(3, 32, 8, 8)
        layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=batch_first)
        self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.head = nn.Linear(32, 10)

    def forward(self, x):
        x = self.embed(x).flatten(2)
        if self.batch_first:
            return self.head(self.encoder(x.transpose(1, 2)).mean(1))
        return self.head(self.encoder(x.permute(2, 0, 1)).mean(0))


class Oddities(nn.Module):
    """Every kind of convolution, a module called twice, writes through views, and einsum."""

    def __init__(self):
        super().__init__()
        self.oblong = nn.Conv2d(3, 8, (3, 2), (2, 1), (0, 2), (1, 2))
        self.grouped = nn.Conv2d(8, 8, 4, padding="same", groups=2)
        self.twice = nn.Conv2d(8, 8, 3, padding=1, groups=8, padding_mode="reflect")
        self.line = nn.Conv1d(8, 6, 3, 2)
        self.mix = nn.Parameter(torch.zeros(10, 6))

    def forward(self, x):
        x = self.twice(self.twice(self.grouped(self.oblong(x))).relu_())
        old = x[:, 2:6]
        x[:, :4] *= 2
        canvas = torch.zeros_like(x)
        canvas[:, 4:] = old
        x = self.line((x + canvas).view(x.size(0), 8, -1))
        return torch.einsum("bct,oc->bot", x, self.mix).amax(2)
