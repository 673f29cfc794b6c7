"""Synthetic trials, written here from Physion's schema rather than by flywill's generator."""

import h5py
import numpy as np
import trimesh

FRAMES = 31


def unit_box():
    box = trimesh.creation.box(bounds=[(-0.5, 0, -0.5), (0.5, 1, 0.5)])
    return np.array(box.vertices), np.array(box.faces)


def thing(identity, model="cube", scale=(0.2, 0.2, 0.2), at=(0, 0, 0), **more):
    """`more` may give `velocity`, `rotation`, `mesh`, `true_size` and `particles`."""
    plain = {
        "velocity": (0, 0, 0),
        "rotation": (0, 0, 0, 1),
        "mesh": unit_box(),
        "true_size": scale,
    }
    return plain | {"id": identity, "model": model, "scale": scale, "at": at} | more


def write_trial(path, things, collisions=(), massless=0):
    """A collision is a frame, two ids and a state."""

    def column(name):
        return np.array([own[name] for own in things], np.float32)

    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file["static/object_ids"] = [own["id"] for own in things]
        file["static/model_names"] = [own["model"].encode() for own in things]
        file["static/scale"] = column("scale")
        file["static/mass"] = np.ones(len(things) - massless)
        file["static/distractors"] = np.empty(0)
        for row, own in enumerate(things):
            file[f"static/mesh/vertices_{row}"] = own["mesh"][0].astype(np.float32)
            file[f"static/mesh/faces_{row}"] = own["mesh"][1].astype(np.int32)
        for number in range(FRAMES):
            frame = file.create_group(f"frames/{number:04}")
            moved = 0.01 * number * column("velocity")
            frame.create_dataset("objects/positions", data=column("at") + moved, compression="gzip")
            frame["objects/rotations"] = column("rotation")
            frame["objects/velocities"] = column("velocity")
            for axis, ends in enumerate([("left", "right"), ("bottom", "top"), ("back", "front")]):
                for sign, end in zip((-0.5, 0.5), ends, strict=True):
                    frame[f"objects/{end}"] = (
                        column("at") + sign * column("true_size") * np.eye(3)[axis]
                    )
            now = [event for event in collisions if event[0] == number]
            frame["collisions/object_ids"] = np.reshape([event[1:3] for event in now], (-1, 2))
            frame["collisions/states"] = np.array([event[3] for event in now], "S")
            for own in (own for own in things if "particles" in own):
                world = own["particles"](number)
                frame[f"particles/{own['id']}"] = np.c_[world, np.ones(len(world))]
    return path
