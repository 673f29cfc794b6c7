"""Embeddings that are trained to keep what an action changes."""

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from flywill.drives.base import Sizes
from flywill.drives.blocks import joined, mlp
from flywill.drives.transitions import Transitions


class InverseModel(nn.Module):
    """Names the action from the embeddings before and after it."""

    def __init__(self, embedding_dim: int, width: int, sizes: Sizes) -> None:
        super().__init__()
        self.network = mlp(2 * embedding_dim, width, width, sizes.actions)

    def loss(self, before: Tensor, after: Tensor, action: Tensor) -> Tensor:
        return cross_entropy(self.network(joined(before, after)), action)


class ICMLosses(nn.Module):
    """A forward and an inverse model on an embedding. Both train it (Pathak et al. 2017)."""

    def __init__(self, embedding: nn.Module, width: int, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = embedding
        self.forward_model = mlp(width + sizes.actions, width, width, width)
        self.inverse_model = InverseModel(width, width, sizes)

    def forward_error(self, before: Tensor, after: Tensor, action: Tensor) -> Tensor:
        return (self.forward_model(joined(before, action)) - after).square().sum(-1) / 2

    def loss(self, steps: Transitions) -> Tensor:
        seen = *steps.before_and_after(self.embedding), steps.action
        return 0.2 * self.forward_error(*seen).mean() + 0.8 * self.inverse_model.loss(*seen)
