"""A stream's frames, stored in tiles over frames and agents, so that those who are absent take little room.

A tile is an HDF5 chunk behind the built-in shuffle and gzip filters, so any reader sees plain F × N datasets.
"""

import zlib

import h5py
import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.records import FRAME_LAYOUT, Frames

# Taller tiles pack the absent better, and make a single frame slower to read.
TILE_FRAMES = TILE_AGENTS = 128
# A row of tiles is gathered in memory, and takes at most about 120 MB.
ROW_AGENT_FRAMES = 4_000_000
# A tile with this share of its agents present would shrink too little to be worth the time.
BUSY = 0.75
CACHE_SLOTS = 10_007  # a prime, well above the tiles in two rows
UNFILTERED = 0b11  # a chunk's mask, which skips both filters


class TileWriter:
    def __init__(self, group: h5py.Group, frames: int, agents: int) -> None:
        height = max(1, min(TILE_FRAMES, frames, ROW_AGENT_FRAMES // agents))
        self._width = width = min(TILE_AGENTS, agents)
        self._datasets = [
            group.create_dataset(
                name,
                (frames, agents, *FRAME_LAYOUT[name][0]),
                FRAME_LAYOUT[name][1],
                chunks=(height, width, *FRAME_LAYOUT[name][0]),
                shuffle=True,
                compression="gzip",
                fillvalue=0,
            )
            for name in Frames._fields
        ]
        # Chunks at the edges are stored whole too.
        padded = -(-agents // width) * width
        self._row = Frames(*(np.zeros((height, padded, *d.shape[2:]), d.dtype) for d in self._datasets))
        self._first = self._filled = 0  # the row's first frame, and how many it has
        # By dataset and first agent: the values that a tile last held throughout, and that tile packed.
        self._held: dict[tuple[h5py.Dataset, int], tuple[bytes, bytes]] = {}

    def add(self, frames: Frames) -> None:
        height, (total, agents) = len(self._row.active), self._datasets[0].shape[:2]
        while count := min(len(frames.active), height - self._filled):
            for row, values in zip(self._row, frames, strict=True):
                row[self._filled : self._filled + count, :agents] = values[:count]
            self._filled += count
            frames = Frames(*(values[count:] for values in frames))
            if self._filled == height or self._first + self._filled == total:
                self._write_row()

    def _write_row(self) -> None:
        for row in self._row:
            row[self._filled :] = row[self._filled - 1]
        for left in range(0, self._row.active.shape[1], self._width):
            tiles = Frames(*(row[:, left : left + self._width] for row in self._row))
            busy = np.count_nonzero(tiles.active) >= BUSY * tiles.active.size
            for dataset, tile in zip(self._datasets, tiles, strict=True):
                corner = (self._first, left, 0)[: tile.ndim]
                if (tile == tile[0]).all():
                    if tile[0].any():  # a tile that is never written reads as zeros
                        dataset.id.write_direct_chunk(corner, self._packed_once(dataset, left, tile))
                elif busy and tile.dtype.kind == "f":
                    dataset.id.write_direct_chunk(corner, tile.tobytes(), UNFILTERED)
                else:
                    dataset.id.write_direct_chunk(corner, _packed(tile, zlib.Z_BEST_SPEED))
        self._first, self._filled = self._first + self._filled, 0

    def _packed_once(self, dataset: h5py.Dataset, left: int, tile: NDArray) -> bytes:
        key, values = (dataset, left), tile[0].tobytes()
        if key not in self._held or self._held[key][0] != values:
            self._held[key] = values, _packed(tile, zlib.Z_DEFAULT_COMPRESSION)
        return self._held[key][1]


def _packed(tile: NDArray, level: int) -> bytes:
    """As the two filters would: every number's first byte, then every second and so on, deflated."""
    return zlib.compress(np.ascontiguousarray(tile).view("u1").reshape(-1, tile.itemsize).T.tobytes(), level)


def open_frames(file: h5py.File, name: str) -> h5py.Dataset:
    """With a cache for two rows of tiles, so that reading a few frames at a time unpacks each tile once."""
    access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
    if chunks := file[name].chunks:
        row_bytes = chunks[0] * file[name].nbytes // len(file[name])
        access.set_chunk_cache(CACHE_SLOTS, 2 * row_bytes, 0)
    return h5py.Dataset(h5py.h5d.open(file.id, name.encode(), access), readonly=True)


def read_columns(dataset: h5py.Dataset, rows: slice, agents: NDArray) -> NDArray:
    """`dataset[rows][:, agents]`, without reading the tiles that hold none of them."""
    wanted, order = np.unique(agents, return_inverse=True)
    runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > 2 * TILE_AGENTS) + 1)
    parts = []
    for run in runs:
        values = dataset[rows, run[0] : run[-1] + 1] if len(run) else dataset[rows, :0]
        parts.append(values if values.shape[1] == len(run) else values.take(run - run[0], axis=1))
    values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    return values if np.array_equal(wanted, agents) else values.take(order, axis=1)
