"""A brain: networks, with the senses, body and decision period that they were evolved for."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crowdforge.brain.network import Network
from crowdforge.errors import CrowdforgeError
from crowdforge.files import finite, read_text, write_text

VERSION = 1
MAX_BYTES = 64_000_000
MAX_NODES = 1024
MAX_WEIGHT = 1e6


class Brain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal["crowdforge-brain"] = "crowdforge-brain"
    version: int = Field(VERSION, ge=1, le=VERSION)
    body: dict[str, dict[str, Any]] = Field(min_length=1, max_length=1)  # name → settings
    senses: dict[str, dict[str, Any]]  # name → settings, in the order of the inputs
    actions: dict[str, dict[str, Any]] = Field(default_factory=dict)  # their outputs follow the body's
    period: float = Field(gt=0, le=10)  # seconds between decisions
    training: dict[str, Any] = Field(default_factory=dict)  # how it was made; nothing runs from this
    networks: tuple[Network, ...] = Field(min_length=1)  # best first; dealt out among the agents

    def to_json(self) -> str:
        text = json.dumps(self.model_dump(mode="json"), indent=1, ensure_ascii=False)
        # An edge to a line. JSON text has no raw line break, so this never touches a name.
        return re.sub(r"\[\n[^\[\]{}\"]*\]", lambda found: json.dumps(json.loads(found[0])), text) + "\n"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()


def save_brain(brain: Brain, path: Path) -> None:
    write_text(path, brain.to_json())


def load_brain(path: Path) -> Brain:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CrowdforgeError(f"{path}:1: not a brain: it is larger than {MAX_BYTES // 10**6} MB.")
    try:
        data = json.loads(read_text(path), parse_float=finite, parse_constant=finite)
    except json.JSONDecodeError as error:
        raise CrowdforgeError(f"{path}:{error.lineno}: not a brain: broken JSON ({error.msg}).") from None
    except (RecursionError, ValueError) as error:
        raise CrowdforgeError(f"{path}:1: not a brain: broken JSON ({error}).") from None
    if not isinstance(data, dict) or data.get("format") != "crowdforge-brain":
        raise CrowdforgeError(f"{path}:1: not a brain. `crowdforge train` makes them.")
    if isinstance(found := data.get("version"), int) and found > VERSION:
        raise CrowdforgeError(
            f"{path}:1: brain format version {found} is newer than this crowdforge reads ({VERSION}). "
            "Upgrade crowdforge."
        )
    try:
        brain = Brain.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(path, ".".join(map(str, first["loc"])), first["msg"].lower()) from None
    for number, network in enumerate(brain.networks):
        if fault := _over_limits(network) or network.fault():
            raise _damaged(path, f"networks.{number}", fault)
    return brain


def _over_limits(network: Network) -> str | None:
    if len(network.nodes) > MAX_NODES:
        return f"it has more than {MAX_NODES} nodes"
    for node in network.nodes:
        if not all(
            abs(n) <= MAX_WEIGHT for n in (node.slope, node.bias, *(edge.weight for edge in node.edges))
        ):
            return f"a weight is not a number within ±{MAX_WEIGHT:g}"
    return None


def _damaged(path: Path, where: str, fault: str) -> CrowdforgeError:
    return CrowdforgeError(f"{path}:1: {where}: {fault}. The brain is damaged; restore it or train it again.")
