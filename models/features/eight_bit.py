"""Linear layers that multiply 8-bit integers, which an x86 processor does about twice as fast as floats."""

import platform

import torch

# A pair of products must fit 16 bits on processors without VNNI. Activations have the outliers, so they keep
# all 8 bits and the weights give one up.
WEIGHT_LIMIT = 63
ZERO = 128


class EightBitLinear(torch.nn.Module):
    """Each token and each output has its own scale, so no photo depends on the others in its batch."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(dim=1).clamp_min(1e-12) / WEIGHT_LIMIT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(
            (weight / self.scales[:, None]).round().to(torch.int8), None
        )
        self.offset = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        step = (
            torch.maximum(tokens.amax(-1, keepdim=True), -tokens.amin(-1, keepdim=True)).clamp_min(1e-12)
            / 127
        )
        whole = torch.addcmul(torch.tensor(ZERO + 0.5), tokens, 1 / step).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            whole,
            1.0,
            ZERO,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return torch.addcmul(self.offset, products, step, out=products)


def convert(layers: torch.nn.Module) -> None:
    """Replace the linear layers inside `layers`, if they are on a processor that gains by it."""
    on_cpu = next(layers.parameters()).device.type == "cpu"
    if on_cpu and platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available():
        for parent in list(layers.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(parent, name, EightBitLinear(child))
