"""DPINet (Li et al. 2019) as Physion trains it, with the parameter names of its `GNSRigidH`."""

import os
import pickle
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from flywill.drives.blocks import affine
from flywill.drives.physion.graph import NODE_INPUTS, Graph, Scene, build_graph
from flywill.errors import FlywillError

FULL_WIDTH = 200
MAX_PARTICLES = 200_000
_STEPS = 2, 1, 2, 1
"""Of the stages: among neighbours, up to the roots, within them, and back down."""
_RIGID_STEP_S = 0.01  # as in the reference, although a rollout's step is 0.03 s
_VALUES_IN_CACHE = 2**18
_NOT_WEIGHTS = (
    pickle.UnpicklingError,
    EOFError,
    RuntimeError,
    LookupError,
    AttributeError,
    TypeError,
    ValueError,
)


class _Encoder(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.model = nn.ModuleDict(
            {str(2 * index): nn.Linear(*pair) for index, pair in enumerate(pairwise(widths))}
        )

    def forward(self, rows: Tensor) -> Tensor:
        for layer in self.model.values():
            rows = affine(rows, *layer.parameters()).relu_()
        return rows


class _Predictor(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.linear_0, self.linear_1 = nn.Linear(width, width), nn.Linear(width, width)
        self.linear_2 = nn.Linear(width, outputs)

    def forward(self, effects: Tensor) -> Tensor:
        return self.linear_2(self.linear_1(self.linear_0(effects).relu_()).relu_())


class _Propagator(nn.Module):
    """One layer on joined inputs, applied block by block so that no product is taken twice."""

    def __init__(self, *input_widths: int, width: int) -> None:
        super().__init__()
        self.linear, self._input_widths = nn.Linear(sum(input_widths), width), input_widths

    def blocks(self) -> list[Tensor]:
        return [block.contiguous() for block in self.linear.weight.split(self._input_widths, 1)]


class DPINet(nn.Module):
    """Predicts each particle's next velocity or, if `embeds`, gives it a `width`-wide embedding."""

    def __init__(self, width: int = FULL_WIDTH, embeds: bool = False) -> None:
        super().__init__()
        self.width, self._embeds = width, embeds
        edge, stages = width * 3 // 2, range(len(_STEPS))
        self.particle_encoder_list = nn.ModuleList(
            _Encoder(NODE_INPUTS, width, width) for _ in stages
        )
        self.relation_encoder_list = nn.ModuleList(
            _Encoder(2 * NODE_INPUTS + 1, edge, edge, edge) for _ in stages
        )
        self.relation_propagator_list: Any = nn.ModuleList(
            _Propagator(edge, width, width, width=width) for _ in stages
        )
        self.particle_propagator_list: Any = nn.ModuleList(
            _Propagator(width, width, width=width) for _ in stages
        )
        self.rigid_particle_predictor = _Predictor(width, width if embeds else 7)
        self.fluid_particle_predictor = _Predictor(width, width if embeds else 3)

    @classmethod
    def from_weights(cls, weights: Mapping[str, Any], embeds: bool = False) -> Self:
        with torch.device("meta"):
            model = cls(len(weights["rigid_particle_predictor.linear_0.bias"]), embeds)
        tensors = {k: torch.asarray(v, dtype=torch.float32, copy=True) for k, v in weights.items()}
        model.load_state_dict(tensors, assign=True)
        return model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a state dict, or a checkpoint of the reference's. Only tensors and numbers load."""
        try:
            saved = torch.load(os.path.expanduser(path), "cpu", weights_only=True)
            return cls.from_weights(saved.get("model_state_dict", saved))
        except _NOT_WEIGHTS:
            raise FlywillError(
                f"{path} does not hold DPINet's 68 tensors as plain weights: "
                "save them with torch.save(model.state_dict(), FILE)"
            ) from None

    @torch.no_grad()
    def predict(
        self,
        positions: ArrayLike,
        velocities: ArrayLike,
        object_index: ArrayLike,
        is_cloth: ArrayLike,
    ) -> np.ndarray:
        """Velocities 0.03 s later. Arrays have a row per particle, in m and m/s, with y up."""
        graph = build_graph(_checked(positions, velocities, object_index, is_cloth))
        return self(graph.to(next(self.parameters()).device)).numpy(force=True)

    def forward(self, graph: Graph) -> Tensor:
        particles, roots, objects = graph.nodes[:-1], graph.roots, graph.object_index
        each, each_root = (torch.arange(len(x), device=x.device) for x in (particles, roots))
        effects = self._stage(0, particles, graph.nodes, graph.receivers, graph.senders)
        of_roots = self._stage(1, roots, particles, objects, each, sent=effects)
        of_roots = self._stage(2, roots, roots, each_root, each_root, of_roots)
        effects = self._stage(3, particles, roots, each, objects, effects, sent=of_roots)

        pooled = torch.zeros_like(of_roots).index_add_(0, objects, effects)
        rigid = self.rigid_particle_predictor(pooled / objects.bincount()[:, None])
        outputs = rigid.index_select(0, objects)
        if not self._embeds:
            outputs = _rigid_velocities(outputs, graph.offsets_m)
        cloth = self.fluid_particle_predictor(effects.index_select(0, graph.cloth))
        return outputs.index_copy(0, graph.cloth, cloth)

    def _stage(
        self,
        stage: int,
        receiving: Tensor,
        sending: Tensor,
        receivers: Tensor,
        senders: Tensor,
        effects: Tensor | None = None,
        sent: Tensor | None = None,
    ) -> Tensor:
        """The receiving nodes' new effects, where None stands for zeros.

        Without `sent`, these nodes send their own effects, and the floor after them sends zeros.
        """
        relation, update = (
            self.relation_propagator_list[stage],
            self.particle_propagator_list[stage],
        )
        on_edge, on_receiver, on_sender = relation.blocks()
        on_node, on_messages = update.blocks()
        node_codes = self.particle_encoder_list[stage](receiving)
        node_terms = affine(node_codes, on_node, update.linear.bias)

        in_pieces = receiving.is_cpu and not torch.is_grad_enabled()
        size = _VALUES_IN_CACHE // self.width if in_pieces else 2**18
        flagged, pieces = pad(sending, (0, 1), value=min(stage, 1)), []
        for to, of in zip(receivers.split(size), senders.split(size), strict=True):
            inputs = torch.cat([receiving.index_select(0, to), flagged.index_select(0, of)], 1)
            codes = self.relation_encoder_list[stage](inputs)
            pieces.append((to, of, affine(codes, on_edge, relation.linear.bias)))

        for _ in range(_STEPS[stage]):
            source = effects if sent is None else sent
            own = None if effects is None else affine(effects, on_receiver)
            others = None if source is None else pad(affine(source, on_sender), (0, 0, 0, 1))
            total = torch.zeros_like(node_terms)
            for to, of, terms in pieces:
                if others is None:
                    messages = terms.relu()
                else:
                    messages = others.index_select(0, of).add_(terms)
                    if own is not None:
                        messages += own.index_select(0, to)
                    messages.relu_()
                total.index_add_(0, to, messages)
            updated = affine(total, on_messages).add_(node_terms)
            effects = (updated if effects is None else updated.add_(effects)).relu_()
        assert effects is not None
        return effects


def _rigid_velocities(motions: Tensor, offsets_m: Tensor) -> Tensor:
    """`motions` are a quaternion less (1, 0, 0, 0), scalar first, and a shift."""
    quaternions = normalize(torch.cat([motions[:, :1] + 1, motions[:, 1:4]], 1))
    scalar, axis = quaternions[:, :1], quaternions[:, 1:]
    swung = 2 * torch.linalg.cross(axis, offsets_m)
    return (scalar * swung + torch.linalg.cross(axis, swung) + motions[:, 4:]) / _RIGID_STEP_S


def _checked(
    positions: ArrayLike, velocities: ArrayLike, object_index: ArrayLike, is_cloth: ArrayLike
) -> Scene:
    states = [np.asarray(values, np.float32) for values in (positions, velocities)]
    labels, cloth = np.asarray(object_index), np.asarray(is_cloth, bool)
    shapes, count = [array.shape for array in (*states, labels, cloth)], labels.size
    if shapes != [(count, 3), (count, 3), (count,), (count,)]:
        raise FlywillError(
            f"the arrays have shapes {shapes}: give (n, 3), (n, 3), (n,) and (n,) for n particles"
        )
    if not 1 <= count <= MAX_PARTICLES:
        raise FlywillError(f"the scene has {count:,} particles: give 1 to {MAX_PARTICLES:,}")
    if not np.isfinite(states).all():
        raise FlywillError("a position or velocity is not finite: leave that particle out")
    _, firsts, objects = np.unique(labels, return_index=True, return_inverse=True)
    if (cloth != cloth[firsts][objects]).any():
        raise FlywillError("an object is only partly cloth: give the cloth an index of its own")
    return Scene(states[0], states[1], objects, cloth)
