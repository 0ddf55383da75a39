"""A strict reader and evaluator of the Maya ASCII that crowdforge writes. It shares no code with the writer.

Nodes, attributes and their types follow Autodesk's node reference and scenes that Maya saved.
Whatever is not listed here is an error. Matrices are for row vectors, as in Maya.
"""

import re
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

TOKEN = re.compile(r'\s+|//[^\n]*|("(?:[^"\\\n]|\\["\\nrt])*"|;|[\w.+-]+)|(.)')
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
RATES = {"game": 15, "film": 24, "pal": 25, "ntsc": 30, "show": 48, "palf": 50, "ntscf": 60}
RATES |= {"5fps": 5, "10fps": 10, "12fps": 12, "23.976fps": 24000 / 1001, "29.97fps": 30000 / 1001}
RATES |= {"90fps": 90, "119.88fps": 120000 / 1001, "250fps": 250}


def attributes(text):
    return dict(pair.split(":") for pair in text.split())


DAG = attributes("v:number it:bool io:bool wm:matrix iog:member msg:message")
TRANSFORM = DAG | attributes(
    "t:double3 r:double3 s:double3 ro:number tx:length ty:length tz:length rx:angle ry:angle rz:angle "
    "sx:number sml:message"
)
LOCATOR = DAG | attributes("lp:double3 los:double3 uwo:bool")
CURVE = attributes("tan:number wgt:bool ktv:array ktv[]:pair kot:array kot[]:number")
PLACEMENT = attributes("wu:bool wv:bool mu:bool mv:bool")
SHAPES = {
    "locator": LOCATOR,
    "camera": DAG
    | attributes("fl:number hfa:number vfa:number hfo:number vfo:number ff:number ncp:length fcp:length"),
    "positionMarker": LOCATOR | attributes("t:time"),
    "orientationMarker": LOCATOR | attributes("t:time ft:angle st:angle ut:angle"),
    "nurbsCurve": DAG | attributes("cc:nurbsCurve ws:nurbsCurve"),
    "mesh": DAG
    | attributes(
        "vt:array vt[]:triple ed:array ed[]:triple fc:array fc[]:polyFaces cuvs:string uvst[].uvsn:string "
        "uvst[].uvsp:array uvst[].uvsp[]:float2 i:mesh o:mesh w:mesh ds:bool"
    ),
}
NODES = SHAPES | {
    "transform": TRANSFORM,
    "joint": TRANSFORM | attributes("jo:double3 bps:matrix"),
    "motionPath": attributes(
        "u:length fm:bool gp:nurbsCurve ac:double3 ft:angle st:angle ut:angle pmt[]:time omt[]:time "
        "msg:message"
    ),
    "animCurveTL": CURVE | {"o": "length"},
    "animCurveTA": CURVE | {"o": "angle"},
    "animCurveTU": CURVE | {"o": "number"},
    "skinCluster": attributes(
        "wl:array wl[].w[]:number pm[]:matrix ma[]:matrix gm:matrix ip[].ig:mesh orggeom[]:mesh og[]:mesh "
        "lw[]:bool bp:message"
    ),
    "dagPose": attributes(
        "wm[]:matrix xm[]:xform m[]:message p[]:message g[]:bool w:message bp:bool msg:message"
    ),
    "place2dTexture": PLACEMENT | attributes("o:float2 ofs:float2 msg:message"),
    "lambert": attributes("c:float3 oc:float3 msg:message"),
    "standardSurface": attributes(
        "b:number bc:float3 sr:number m:number n:float3 op:float3 opr:number opg:number opb:number oc:float3 "
        "msg:message"
    ),
    "file": PLACEMENT
    | attributes(
        "uv:float2 fs:float2 ftn:string cs:string ifr:bool cg:float3 co:float3 ag:number ao:number oc:float3 "
        "ocr:number ocg:number ocb:number oa:number msg:message"
    ),
    "bump2d": attributes("bv:number bi:number o:float3 msg:message"),
    "condition": attributes("op:number ft:number st:number ocr:number msg:message"),
    "shadingEngine": attributes("ihi:number ro:bool ss:float3 dsm:member pa:partition msg:message"),
    "materialInfo": attributes("sg:message m:message"),
    "script": attributes("b:string st:number"),
}
BUILT_IN = {
    ":defaultShaderList1.s": "message",
    ":defaultTextureList1.tx": "message",
    ":defaultRenderUtilityList1.u": "message",
    ":renderPartition.st": "partition",
}
WIDTHS = {"pair": 2, "float2": 2, "triple": 3, "float3": 3, "double3": 3, "matrix": 16, "xform": 36}
NEEDS_TYPE_FLAG = {"float2", "float3", "double3", "matrix", "string", "nurbsCurve", "polyFaces"}


class BrokenScene(Exception):
    pass


def need(condition, message):
    if not condition:
        raise BrokenScene(message)


def unquote(token):
    need(token.startswith('"'), f"{token} is not in quotes")
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), token[1:-1])


def floats(tokens):
    need(all(re.fullmatch(r"-?\d+(\.\d+)?(e[+-]\d+)?", token) for token in tokens), "not a number")
    return np.array(tokens, float)


@dataclass
class Node:
    kind: str
    name: str
    parent: "Node | None"
    added: dict = field(default_factory=dict)  # attribute → type
    values: dict = field(default_factory=dict)
    sizes: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)  # attribute → (node, attribute)

    def type_of(self, attribute):
        kind = (NODES[self.kind] | self.added).get(re.sub(r"\[\d+(:\d+)?\]", "[]", attribute))
        need(kind, f"{self.kind} has no attribute {attribute}")
        return kind

    def array(self, attribute):
        keys = [f"{attribute}[{index}]" for index in range(self.sizes.get(attribute, 0))]
        found = sum(key.startswith(f"{attribute}[") for key in self.values)
        need(
            found == len(keys) and all(key in self.values for key in keys), f"{attribute} has the wrong size"
        )
        return np.array([self.values[key] for key in keys])

    def source(self, attribute):
        need(attribute in self.inputs, f"nothing drives {self.name}.{attribute}")
        return self.inputs[attribute][0]


class MayaScene:
    def __init__(self, text):
        need(text.startswith("//Maya ASCII"), "no header")
        need(re.search(r"\n// End of .*\n$", text), "cut short")
        self.nodes, self.members, self.fps, self._last = {}, {}, None, None
        commands = {
            "requires": self._requires,
            "currentUnit": self._units,
            "createNode": self._create,
            "addAttr": self._add,
            "setAttr": self._set,
            "connectAttr": self._connect,
            "relationship": self._relate,
        }
        statement = []
        for token, stray in TOKEN.findall(text):
            need(not stray, f"stray {stray}")
            if token == ";":
                need(statement and statement[0] in commands, f"unknown command in {statement[:1]}")
                commands[statement[0]](*statement[1:])
                statement = []
            elif token:
                statement.append(token)
        need(not statement and self.fps, "unfinished")
        for node in self.nodes.values():
            self._validate(node)

    def __getitem__(self, name):
        need(name in self.nodes, f"no node named {name}")
        return self.nodes[name]

    def of_kind(self, kind):
        return [node for node in self.nodes.values() if node.kind == kind]

    def _requires(self, product, version):
        need(product == "maya" and unquote(version).isdigit(), "needs a plug-in")

    def _units(self, *words):
        need(words[:5] == ("-l", "centimeter", "-a", "degree", "-t") and words[5] in RATES, "unknown units")
        self.fps = RATES[words[5]]

    def _create(self, kind, *words):
        need(kind in NODES, f"unknown node type {kind}")
        need(words[::2] in (("-n",), ("-n", "-p")), "unknown flags")
        name, parent = unquote(words[1]), self[unquote(words[3])] if words[2:] else None
        need(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII), f"illegal name {name}")
        need(name not in self.nodes, f"two nodes are named {name}")
        if kind in SHAPES:
            need(parent and parent.kind == "transform", f"{name} is not under a transform")
        elif parent:
            need("v" in NODES[kind] and parent.kind in ("transform", "joint", "nurbsCurve"), "bad parent")
        self._last = self.nodes[name] = Node(kind, name, parent)

    def _add(self, *words):
        flags = dict(zip(words[::2], words[1::2], strict=True))
        need(flags.keys() <= {"-ci", "-sn", "-ln", "-k", "-at", "-dt", "-min", "-max"}, "unknown flags")
        name, node = unquote(flags["-sn"]), self._last
        need(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII), f"illegal name {name}")
        need(name not in NODES[node.kind] | node.added, f"two attributes are named {name}")
        types = (
            {'"long"': "number", '"double"': "number", '"bool"': "bool"}
            if "-at" in flags
            else {'"string"': "string"}
        )
        node.added[name] = types[flags.get("-at") or flags["-dt"]]

    def _set(self, plug, *words):
        node = self._last
        if plug == "-s":
            count, attribute = int(words[0]), unquote(words[1])[1:]
            need(node.type_of(attribute) == "array", f"{attribute} is no array")
            node.sizes[attribute] = count
            return
        attribute = unquote(plug)[1:]
        kind = node.type_of(attribute)
        if kind in NEEDS_TYPE_FLAG:
            need(words[:2] == ("-type", f'"{kind}"'), f"{attribute} needs the type {kind}")
            words = words[2:]
        elif kind == "xform":
            need(words[:3] == ("-type", '"matrix"', '"xform"') and words[-1] == "yes", "not an xform")
            words = words[3:-1]
        keys = [attribute]
        if span := re.fullmatch(r"(.+)\[(\d+):(\d+)\]", attribute):
            keys = [f"{span[1]}[{index}]" for index in range(int(span[2]), int(span[3]) + 1)]
        values = _parse(kind, words)
        need(len(values) == len(keys), f"{attribute} has the wrong number of values")
        node.values.update(zip(keys, values, strict=True))

    def _connect(self, source, target, *flags):
        (name, attribute), (target_name, target_attribute) = (
            unquote(p).split(".", 1) for p in (source, target)
        )
        wanted = BUILT_IN.get(unquote(target)) or self[target_name].type_of(target_attribute)
        need(self[name].type_of(attribute) == wanted, f"{source} does not fit {target}")
        need((flags == ("-na",)) == (unquote(target) in BUILT_IN or wanted == "member"), "-na is for lists")
        if wanted == "member":
            self.members[name] = self[target_name]
        elif not flags:
            need(target_attribute not in self[target_name].inputs, f"{target} has two sources")
            self[target_name].inputs[target_attribute] = (self[name], attribute)

    def _relate(self, *words):
        link, linker, group, lights = map(unquote, words)
        need(link in ("link", "shadowLink") and linker == ":lightLinker1", "unknown relationship")
        need(lights == ":defaultLightSet.message", "unknown lights")
        need(self[group.removesuffix(".message")].kind == "shadingEngine", "only shading groups are lit")

    def _validate(self, node):
        if node.kind.startswith("animCurve"):
            times = node.array("ktv")[:, 0]
            need((np.diff(times) > 0).all(), "keys are out of order")
            need(node.values["tan"] == 2 and set(node.array("kot")) <= {5}, "keys are not linear or stepped")
        elif node.kind == "motionPath":
            self._validate_path(node)
        elif node.kind == "mesh":
            need(node.values.get("io") or node.name in self.members, f"{node.name} has no shader")
            if "i" not in node.inputs:
                self.faces(node)
        elif node.kind == "skinCluster":
            need(np.allclose(self._weights(node).sum(1), 1, atol=1e-4), "weights do not sum to 1")
            members = [member for member, plug in node.source("bp").inputs.values() if plug == "msg"]
            for attribute, (joint, _) in node.inputs.items():
                if attribute.startswith("ma["):
                    need(node.inputs.get("lw" + attribute[2:]) == (joint, "liw"), "a joint has no lock")
                    need(any(joint is member for member in members), "a joint is not in the bind pose")
        elif node.kind == "dagPose":
            self._validate_pose(node)

    def _validate_pose(self, pose):
        """Each member's local transform, under its parent's world matrix, must give its own."""
        need(pose.values.get("bp"), "not a bind pose")
        worlds = {"w": np.eye(4)}
        for index in range(sum(attribute.startswith("m[") for attribute in pose.inputs)):
            member, (_, above) = pose.source(f"m[{index}]"), pose.inputs[f"p[{index}]"]
            need(member.parent is (None if above == "w" else pose.source(above)), "wrong parent in a pose")
            world = worlds[f"m[{index}]"] = self.value(pose, f"wm[{index}]", 0).reshape(4, 4)
            xform, local = pose.values[f"xm[{index}]"], np.eye(4)
            local[:3, :3], local[3, :3] = Rotation.from_quat(xform[29:33]).as_matrix().T, xform[7:10]
            need(xform[6] == member.values.get("ro", 0), "wrong rotate order in a pose")
            need(np.allclose(local @ worlds[above], world, rtol=0, atol=0.01), "a pose does not add up")

    def _validate_path(self, path):
        need(not path.values.get("fm"), "fraction mode is on")
        points, along = path.source("gp").values["cc"], path.source("u").array("ktv")[:, 1]
        need(along.min() >= 0 and along.max() <= len(points) - 1, "u runs off its curve")
        markers = sum(attribute.startswith("pmt") for attribute in path.inputs)
        need(markers in (0, len(along)), "a key has no marker")
        for attribute, (marker, _) in path.inputs.items():
            if attribute[:3] in ("pmt", "omt"):
                time, is_position = marker.values["t"], attribute.startswith("pmt")
                need(
                    marker.kind == ("positionMarker" if is_position else "orientationMarker"), "wrong marker"
                )
                need(
                    marker.parent.parent is path.source("gp") and marker.values["uwo"], "marker off its curve"
                )
                need(marker.values["lp"][0] == self.value(path, "u", time), "marker out of place")
                for channel in ("u",) if is_position else ("ft", "st", "ut"):
                    keys = dict(path.source(channel).array("ktv"))
                    need(time in keys, "a marker has no key")
                    need(is_position or keys[time] == marker.values.get(channel, 0), "marker and key differ")

    def faces(self, mesh):
        """T × 3 vertex indices."""
        count, edges, faces = len(mesh.array("vt")), mesh.array("ed")[:, :2].astype(int), mesh.array("fc")
        need(edges.max() < count and (edges[:, 0] != edges[:, 1]).all(), "an edge has bad vertices")
        sides, uvs = faces[:, :3], faces[:, 3:]
        index = np.where(sides < 0, -sides - 1, sides)
        need(index.max() < len(edges), "a face has an unknown edge")
        need(uvs.max(initial=-1) < len(mesh.array("uvst[0].uvsp")), "a face has an unknown UV")
        ends = np.where((sides < 0)[..., None], edges[index][..., ::-1], edges[index])
        need((ends[..., 1] == np.roll(ends[..., 0], -1, 1)).all(), "a face's edges make no loop")
        return ends[..., 0]

    def value(self, node, attribute, frame, default=0.0):
        if attribute in node.inputs:
            return self.value(*node.inputs[attribute], frame, default)
        if node.kind.startswith("animCurve"):
            times, values = node.array("ktv").T
            if "kot" in node.sizes:
                return values[max(0, np.searchsorted(times, frame, side="right") - 1)]
            return np.interp(frame, times, values)
        if attribute == "ac":
            curve = node.source("gp")
            points, along = curve.values["cc"], self.value(node, "u", frame)
            point = [np.interp(along, np.arange(len(points)), axis) for axis in points.T]
            return _moved(np.array(point), self.world_matrix(curve.parent, frame))
        return node.values.get(attribute, default)

    def world_matrix(self, node, frame):
        translate, rotate, scale = (
            [
                self.value(node, channel + axis, frame, whole)
                for axis, whole in zip("xyz", self.value(node, channel, frame, [rest] * 3), strict=True)
            ]
            for channel, rest in (("t", 0), ("r", 0), ("s", 1))
        )
        order = ("xyz", "yzx", "zxy", "xzy", "yxz", "zyx")[int(node.values.get("ro", 0))]
        matrix = np.eye(4)
        matrix[:3, :3] = (
            np.diag(scale) @ _turn(rotate, order) @ _turn(node.values.get("jo", (0, 0, 0)), "xyz")
        )
        matrix[3, :3] = translate
        inherits = node.parent and node.values.get("it", True)
        return matrix @ self.world_matrix(node.parent, frame) if inherits else matrix

    def visible(self, node, frame):
        return bool(self.value(node, "v", frame, 1)) and (not node.parent or self.visible(node.parent, frame))

    def world_points(self, mesh, frame):
        """A mesh's vertices, skinned if it has a skin, through Maya's single-precision points."""
        if "i" in mesh.inputs and mesh.source("i").kind == "mesh":
            points = mesh.source("i").array("vt")
        elif "i" in mesh.inputs:
            cluster = mesh.source("i")
            bind = cluster.values["gm"].reshape(4, 4)
            rest, points = _moved(cluster.source("ip[0].ig").array("vt"), bind), 0
            for index, weights in enumerate(self._weights(cluster).T):
                joint = self.world_matrix(cluster.source(f"ma[{index}]"), frame)
                bound = _moved(rest, cluster.values[f"pm[{index}]"].reshape(4, 4))
                points = points + weights[:, None] * _moved(bound, joint @ np.linalg.inv(bind))
        else:
            points = mesh.array("vt")
        return _moved(points.astype("f4").astype(float), self.world_matrix(mesh.parent, frame))

    def _weights(self, cluster):
        influences = sum(attribute.startswith("ma[") for attribute in cluster.inputs)
        weights = np.zeros((cluster.source("ip[0].ig").sizes["vt"], influences))
        for key, weight in cluster.values.items():
            if match := re.fullmatch(r"wl\[(\d+)\]\.w\[(\d+)\]", key):
                need(f"pm[{match[2]}]" in cluster.values and int(match[2]) < influences, "unknown influence")
                weights[int(match[1]), int(match[2])] = weight
        return weights


def _parse(kind, words):
    """The items that `words` hold."""
    if kind == "string":
        return [unquote(word) for word in words]
    if kind == "bool":
        need(set(words) <= {"yes", "no"}, "not yes or no")
        return [word == "yes" for word in words]
    if kind == "nurbsCurve":
        return [_parse_curve(words)]
    if kind == "polyFaces":
        return list(_parse_faces(deque(words)))
    need(len(words) % WIDTHS.get(kind, 1) == 0, "the wrong number of values")
    return list(floats(words).reshape(-1, WIDTHS[kind]) if kind in WIDTHS else floats(words))


def _parse_curve(words):
    need(words[0] == "1" and words[2:5] == ("0", "no", "3"), "not an open curve of degree 1")
    spans, rest = int(words[1]), floats(words[5:])
    need(spans > 0 and rest[0] == spans + 1, "wrong knot count")
    knots, count, points = rest[1 : spans + 2], rest[spans + 2], rest[spans + 3 :]
    need((knots == np.arange(spans + 1)).all(), "knots do not count from 0")
    need(count == spans + 1 and len(points) == 3 * count, "wrong CV count")
    need(np.diff(points.reshape(-1, 3), axis=0).any(1).all(), "a CV is repeated")
    return points.reshape(-1, 3)


def _parse_faces(words):
    def take(*opening):
        need(len(words) >= len(opening) + 3 and all(words.popleft() == w for w in opening), "not a triangle")
        return [int(words.popleft()) for _ in range(3)]

    while words:
        yield take("f", "3") + (take("mu", "0", "3") if words and words[0] == "mu" else [])


def _turn(degrees, order):
    matrix = np.eye(3)
    for axis in map("xyz".index, order):
        cos, sin = np.cos(np.radians(degrees[axis])), np.sin(np.radians(degrees[axis]))
        turn, plane = np.eye(3), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [[cos, sin], [-sin, cos]]
        matrix = matrix @ turn
    return matrix


def _moved(points, matrix):
    return points @ matrix[:3, :3] + matrix[3, :3]
