"""A stepped shot behind a socket on this machine, in lines of JSON. See docs/reference/stepping.md."""

import asyncio
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, ValidationError, model_validator

from crowdforge.api.outputs import trace_path
from crowdforge.api.start import State, Stepper
from crowdforge.errors import CrowdforgeError, whole
from crowdforge.files import tracking_inputs
from crowdforge.scene.direction import exactly_one
from crowdforge.scene.loading import load_scene
from crowdforge.scene.source import Mistake, Settings, dotted, explain

# Anyone who can connect can give orders, so there is no way to listen anywhere else.
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 7460
MAX_LINE_BYTES = 4096
MAX_CLIENTS = 32
# A client that takes in nothing for this long is dropped, so that it cannot hold up the others.
STALLED_S = 5.0
# At the end, clients have this long to read their last lines and hang up.
FAREWELL_S = 2.0


class Message(Settings):
    step: StrictInt | None = Field(None, ge=1)
    run_to: Annotated[list[StrictFloat], Field(min_length=2, max_length=3)] | None = None
    agent: StrictInt | None = None
    stop: StrictBool = True
    release: StrictInt | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "step", "run_to", "release")
        if self.run_to and self.agent is None:
            raise Mistake("is missing. Give the id of the one who is to run.", "agent")
        return self


class Server:
    def __init__(self, shot: Stepper, realtime: bool) -> None:
        self._shot, self._realtime, self._points = shot, realtime, shot.points.round(3).tolist()
        self._clients: set[asyncio.StreamWriter] = set()
        self._attending: set[asyncio.Task] = set()
        self._joined, self._finished, self._ticking = asyncio.Event(), asyncio.Event(), asyncio.Lock()

    async def run(self, port: int, ready: Callable[[int], None] | None) -> None:
        try:
            listener = await asyncio.start_server(self._admit, LOOPBACK, port, limit=MAX_LINE_BYTES)
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
            raise CrowdforgeError(f"--port {port}: {reason}. Give another, or 0 for any free one.") from None
        try:
            if ready:
                ready(listener.sockets[0].getsockname()[1])
            await self._joined.wait()
            await (self._keep_time() if self._realtime else self._finished.wait())
            listener.close()
            for client in self._clients:
                with suppress(OSError):
                    client.write_eof()
            if self._attending:
                await asyncio.wait(self._attending, timeout=FAREWELL_S)
        finally:
            listener.close()

    def _admit(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        if len(self._attending) >= MAX_CLIENTS:
            client.write(_line(type="error", message=f"the server has {MAX_CLIENTS} clients already."))
            client.close()
            return
        self._attending.add(task := asyncio.create_task(self._attend(reader, client)))
        task.add_done_callback(self._attending.discard)

    async def _attend(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        try:
            self._clients.add(client)
            self._joined.set()
            hello = _line(type="hello", points=self._points)
            await self._tell(client, hello + _tick_line(self._shot.state))
            if self._shot.state.finished:
                self._finished.set()
            number = 0
            while True:
                line, number = await _next_line(reader), number + 1
                try:
                    await self._obey(line, client)
                except CrowdforgeError as error:
                    await self._tell(client, _line(type="error", line=number, message=str(error)))
                # Lines that have already come are read with no wait, which would starve other clients.
                await asyncio.sleep(0)
        except (asyncio.IncompleteReadError, OSError):
            pass  # It has gone. Its orders stand, and half a line is none.
        finally:
            self._clients.discard(client)
            client.close()

    async def _obey(self, line: bytes | None, client: asyncio.StreamWriter) -> None:
        if line is None:
            raise CrowdforgeError(f"the line is longer than {MAX_LINE_BYTES:,} bytes.")
        if not line.strip() or self._finished.is_set():
            return
        message = _parse(line)
        if message.run_to and message.agent is not None:
            self._shot.run_to(message.agent, message.run_to, stop=message.stop)
        elif message.release is not None:
            self._shot.release(message.release)
        elif self._realtime:
            raise CrowdforgeError("step: the server keeps the time, since it was started with --realtime.")
        else:
            for _ in range(message.step or 0):
                if self._finished.is_set() or client.is_closing():
                    break
                await self._tick()

    async def _keep_time(self) -> None:
        clock, first = asyncio.get_running_loop().time, self._shot.state
        await self._tick()  # the first compiles the kernels, which is no time to make up for
        began = clock()
        while not self._finished.is_set():
            await asyncio.sleep(began + self._shot.state.time - first.time - clock())
            await self._tick()

    async def _tick(self) -> None:
        async with self._ticking:
            if not self._finished.is_set():
                state = self._shot.step()
                line = _tick_line(state)
                await asyncio.gather(*(self._tell(client, line) for client in self._clients))
                if state.finished:
                    self._finished.set()

    async def _tell(self, client: asyncio.StreamWriter, line: bytes) -> None:
        if not (client.is_closing() or self._finished.is_set()):
            try:
                client.write(line)
                await asyncio.wait_for(client.drain(), STALLED_S)
            except OSError:  # which a timeout is too
                client.transport.abort()


async def _next_line(reader: asyncio.StreamReader) -> bytes | None:
    """None for a line that is too long. All of it is passed over, so that its tail is taken for no order."""
    fits = True
    while True:
        try:
            line = await reader.readuntil()
            return line if fits else None
        except asyncio.LimitOverrunError as overrun:
            fits = False
            await reader.readexactly(overrun.consumed)


def _parse(line: bytes) -> Message:
    try:
        return Message.model_validate_json(line)
    except ValidationError as error:
        if (first := error.errors()[0])["type"] == "json_invalid":
            raise CrowdforgeError(f"not valid JSON: {first['ctx']['error']}.") from None
        keys, message = explain(error)
        raise CrowdforgeError(f"{dotted(keys) or 'the line'}: {message}") from None


def _tick_line(state: State) -> bytes:
    columns = {name: getattr(state, name) for name in ("id", "group", "state")}
    columns |= {
        name: getattr(state, name).astype(float).round(3) for name in ("position", "velocity", "heading")
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    agents = [dict(zip(columns, row, strict=True)) for row in rows]
    return _line(type="tick", tick=state.tick, time=state.time, finished=state.finished, agents=agents)


def _line(**fields: Any) -> bytes:
    return json.dumps(fields).encode() + b"\n"


@tracking_inputs()
def serve(
    scene: str | Path,
    output: str | Path | None = None,
    *,
    port: int = DEFAULT_PORT,
    realtime: bool = False,
    agents: int | None = None,
    brains: str | Path | None = None,
    duration: float | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    ready: Callable[[int], None] | None = None,
    note: Callable[[str], None] | None = None,
) -> None:
    """Serve a scene on 127.0.0.1 until its shot ends or Ctrl-C, and then write its trace to any `output`.

    `ready(port)` is called once clients can connect. Port 0 takes any that is free.
    `note(text)` is called before that, with each of the notes that `check` gives.
    """
    port = whole("--port", port, 0, 65_535)
    loaded = load_scene(scene, agents=agents, duration=duration, seed=seed, plugins=plugins)
    path = None if output is None else trace_path(output, loaded)
    shot = Stepper(loaded, brains, device, threads)
    if note:
        for text in shot.notes:
            note(text)
    with suppress(KeyboardInterrupt):
        asyncio.run(Server(shot, realtime).run(port, ready))
    if path:
        shot.save(path)
