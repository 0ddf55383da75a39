"""Writes field.obj: rolling ground, with a ridge for the defenders in the east."""

from pathlib import Path

import numpy as np

WIDTH_M, DEPTH_M, CELL_M = 132, 120, 3


def height(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ridge = 3.5 * np.exp(-(((x - 100) / 24) ** 2))
    return ridge + 0.7 * np.sin(x / 9 + y / 17) + 0.5 * np.sin(y / 7 - x / 23)


def main() -> None:
    x, y = np.mgrid[0 : WIDTH_M + 1 : CELL_M, 0 : DEPTH_M + 1 : CELL_M]
    number = 1 + np.arange(x.size).reshape(x.shape)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], axis=2)
    lines = ["mtllib field.mtl", "o field", "usemtl grass"]
    lines += [f"v {a} {b} {c:.2f}" for a, b, c in zip(x.flat, y.flat, height(x, y).flat, strict=True)]
    lines += ["f {} {} {} {}".format(*quad) for quad in quads.reshape(-1, 4)]
    Path(__file__).with_name("field.obj").write_text("\n".join(lines) + "\n", encoding="utf-8")
    Path(__file__).with_name("field.mtl").write_text("newmtl grass\nKd 0.33 0.42 0.2\n", encoding="utf-8")


if __name__ == "__main__":
    main()
