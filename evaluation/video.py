"""Film a policy, with what its eyes report beside it."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from flywill.agent.seeds import Stream, generator
from flywill.evaluation.camera import Camera
from flywill.evaluation.pilot import Pilot, Trained
from flywill.evaluation.rendering import HEIGHT, WIDTH, mp4, opengl
from flywill.evaluation.settings import VideoSettings
from flywill.progress import Progress
from flywill.worlds.arena import Arena
from flywill.worlds.ball import Ball
from flywill.worlds.interface import DECISION_S, SAMPLE_RATE_HZ, Observation, Primitive
from flywill.worlds.retina import IMAGE_SIDE, to_images

_EYE_SIDE = 6 * IMAGE_SIDE
_PANEL_WIDTH = 224
_MOST_DRAWS = 20
_FONT = ImageFont.load_default(16)


def film(trained: Trained, world: Arena | Ball, settings: VideoSettings) -> bytes:
    """An MP4 file. When an episode ends, another begins."""
    with opengl():
        return mp4(_frames(trained, world, settings), SAMPLE_RATE_HZ / 2)


def lively_pilot(
    trained: Trained, skill: int | None, first: Observation, rng: np.random.Generator
) -> Pilot:
    """Many skills keep still, which makes a dull film, so such a draw is made again."""
    for _ in range(_MOST_DRAWS):
        pilot = Pilot(trained, skill, rng)
        fresh = pilot.save()
        likeliest = int(pilot.decide(first)[1].logits.argmax())
        pilot.restore(fresh)
        if skill is not None or likeliest not in (Primitive.STOP, Primitive.GROOM):
            break
    return pilot


def _frames(trained: Trained, world: Arena | Ball, settings: VideoSettings) -> Iterator[np.ndarray]:
    rng = generator(settings.seed, Stream.VIDEO)
    decisions = round(settings.seconds / DECISION_S)
    with Progress("watch", decisions) as progress:
        camera = Camera(world)
        views: list[np.ndarray] = []
        world.on_sample = lambda: views.append(camera.photograph())
        starting = True
        for decision in range(decisions):
            if starting:
                observation = world.reset(rng)
                pilot = lively_pilot(trained, settings.skill, observation, rng)
            action, _ = pilot.decide(observation)
            skill = "" if pilot.skill_number is None else f"   skill {pilot.skill_number}"
            primitive = Primitive(action).name.lower().replace("_", " ")
            caption = f"{decision * DECISION_S:.1f} s{skill}   {primitive}"
            eyes = to_images(observation.ommatidia).sum(axis=1)
            observation, _, ending = world.step(action)
            starting = ending is not None
            for view in views:
                yield _frame(view, eyes, caption)
            views.clear()
            progress.advance(1)


def _frame(view: np.ndarray, eyes: np.ndarray, caption: str) -> np.ndarray:
    frame = Image.new("RGB", (WIDTH + _PANEL_WIDTH, HEIGHT), "#303030")
    frame.paste(Image.fromarray(view))
    pen = ImageDraw.Draw(frame)
    pen.text((12, 10), caption, "white", _FONT, stroke_width=2, stroke_fill="black")
    left = WIDTH + (_PANEL_WIDTH - _EYE_SIDE) // 2
    for top, name, eye in zip((0, HEIGHT // 2), ("left eye", "right eye"), eyes, strict=True):
        pen.text((left, top + 10), name, "white", _FONT)
        cells = Image.fromarray(np.round(255 * eye).astype(np.uint8))
        frame.paste(
            cells.resize((_EYE_SIDE, _EYE_SIDE), Image.Resampling.NEAREST), (left, top + 34)
        )
    return np.asarray(frame)
