"""MuJoCo's pictures, as videos. This is the only code that needs OpenGL."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import mujoco
import numpy as np

from flywill.errors import FlywillError

WIDTH, HEIGHT = 640, 480


@contextmanager
def opengl() -> Iterator[None]:
    """On Linux through EGL, which needs neither a display nor a GPU."""
    # torch loads Triton at its first optimiser, which crashes if Mesa's LLVM was loaded before.
    import_module("torch._dynamo")
    try:
        if sys.platform == "linux":
            from mujoco.egl import GLContext
        else:
            from mujoco import GLContext
        context: Any = GLContext(WIDTH, HEIGHT)
        context.make_current()
    except Exception as error:  # PyOpenGL reports a missing library in many ways
        raise FlywillError(
            f"videos need OpenGL, which did not start ({type(error).__name__}): "
            "on Debian or Ubuntu, install the packages libegl1, libgl1 and libgl1-mesa-dri"
        ) from None
    try:
        yield
    finally:
        context.free()


def mp4(frames: Iterable[np.ndarray], rate_hz: float) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft.mp4")
        with imageio.get_writer(draft, format="ffmpeg", fps=rate_hz) as video:
            for frame in frames:
                video.append_data(frame)
        return draft.read_bytes()


class Screen:
    """Use it inside `opengl()`."""

    def __init__(self, model: mujoco.MjModel, width: int = WIDTH, height: int = HEIGHT) -> None:
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        self._model, self._frame = model, mujoco.MjrRect(0, 0, width, height)
        self.scene = mujoco.MjvScene(model, maxgeom=1000)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def compose(self, data: mujoco.MjData, view: mujoco.MjvCamera) -> None:
        everything, options = mujoco.mjtCatBit.mjCAT_ALL, mujoco.MjvOption()
        options.flags[mujoco.mjtVisFlag.mjVIS_FLEXEDGE] = False
        mujoco.mjv_updateScene(self._model, data, options, None, view, everything, self.scene)

    def image(self) -> np.ndarray:
        image = np.empty((self._frame.height, self._frame.width, 3), np.uint8)
        mujoco.mjr_render(self._frame, self.scene, self._context)
        mujoco.mjr_readPixels(image, None, self._frame, self._context)
        return image[::-1]
