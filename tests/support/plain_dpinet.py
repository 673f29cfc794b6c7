"""DPINet and its reward functions, written out plainly: one graph at a time, and nothing shared."""

import numpy as np
import torch
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation


def layer(weights, name, rows):
    return rows @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def head(weights, name, rows):
    for index in (0, 1):
        rows = layer(weights, f"{name}_particle_predictor.linear_{index}", rows).relu()
    return layer(weights, f"{name}_particle_predictor.linear_2", rows)


def effects(weights, positions, velocities, objects, is_cloth):
    particles, floor = np.arange(len(objects)), len(objects)
    roots = floor + 1 + np.arange(objects.max() + 1)
    inputs = np.zeros((roots[-1] + 1, 15), np.float32)
    inputs[floor:, 2] = 1
    inputs[particles, 12:] = velocities
    states = np.hstack([positions, velocities]).astype(float)
    for number, root in enumerate(roots):
        own = np.flatnonzero(objects == number)
        inputs[root, 12:] = states[own, 3:].mean(0)
        if not is_cloth[own[0]]:
            inputs[own, 3:9] = states[own] - states[own].mean(0)
    inputs = torch.from_numpy(inputs)

    tree = cKDTree(positions)
    near = tree.sparse_distance_matrix(tree, 0.08, output_type="ndarray")
    low = particles[positions[:, 1] < 0.1]
    stages = [
        (np.r_[near["i"], low], np.r_[near["j"], np.full(len(low), floor)], particles, 2),
        (roots[objects], particles, roots, 1),
        (roots, roots, roots, 2),
        (particles, roots[objects], particles, 1),
    ]
    h = torch.zeros(len(inputs), len(weights["rigid_particle_predictor.linear_0.bias"]))
    for stage, (*indices, steps) in enumerate(stages):
        receivers, senders, updated = map(torch.from_numpy, indices)
        c = inputs[updated]
        for index in (0, 2):
            c = layer(weights, f"particle_encoder_list.{stage}.model.{index}", c).relu()
        flag = torch.full((len(senders), 1), float(stage > 0))
        e = torch.cat([inputs[receivers], inputs[senders], flag], 1)
        for index in (0, 2, 4):
            e = layer(weights, f"relation_encoder_list.{stage}.model.{index}", e).relu()
        for _ in range(steps):
            joined = torch.cat([e, h[receivers], h[senders]], 1)
            messages = layer(weights, f"relation_propagator_list.{stage}.linear", joined).relu()
            incoming = torch.zeros_like(h).index_add(0, receivers, messages)[updated]
            joined = torch.cat([c, incoming], 1)
            change = layer(weights, f"particle_propagator_list.{stage}.linear", joined)
            h[updated] = (change + h[updated]).relu()
    return h[:floor]


def predict(weights, positions, velocities, objects, is_cloth):
    h = effects(weights, positions, velocities, objects, is_cloth)
    predicted = np.empty_like(velocities)
    for number in range(objects.max() + 1):
        own = objects == number
        if is_cloth[own][0]:
            predicted[own] = head(weights, "fluid", h[own]).numpy()
            continue
        t = head(weights, "rigid", h[own].mean(0)).double().numpy()
        turn = Rotation.from_quat(t[:4] + np.array([1, 0, 0, 0]), scalar_first=True)
        centroid = positions[own].astype(float).mean(0)
        moved = turn.apply(positions[own] - centroid) + centroid + t[4:]
        predicted[own] = (moved - positions[own]) / 0.01
    return predicted


def embed(weights, positions, velocities, objects, is_cloth):
    h = effects(weights, positions, velocities, objects, is_cloth)
    embedded = np.empty(h.shape)
    for number in range(objects.max() + 1):
        own = objects == number
        name, rows = ("fluid", h[own]) if is_cloth[own][0] else ("rigid", h[own].mean(0))
        embedded[own] = head(weights, name, rows).numpy()
    return embedded


def roll_out(model, motion, step, k):
    positions, velocities, *labels = motion.scene(step)
    for _ in range(k):
        velocities = predict(model.state_dict(), positions, velocities, *labels)
        positions = positions + np.float32(0.03) * velocities
    return velocities


def reward(motion, judges, step, name, checkpoint, k, delta):
    def error(at):
        predicted = roll_out(judges.world_models[at][0], motion, step, k)
        return np.mean((predicted - motion.velocities_m_s[step + k]) ** 2)

    if name == "adversarial":
        return error(checkpoint)
    if name == "progress":
        return error(checkpoint - delta) - error(checkpoint)
    if name == "disagreement":
        models = judges.world_models[checkpoint]
        return np.var([roll_out(model, motion, step, k) for model in models], axis=0).mean()
    networks = judges.predictors[checkpoint], judges.target
    ours, theirs = (embed(network.state_dict(), *motion.scene(step)) for network in networks)
    return np.sqrt(np.mean((ours - theirs) ** 2))
