"""Drive both sides of the chase through a socket. It needs only Python itself.

    crowdforge serve pursuit -o chase.h5 &
    python client.py [PORT]

The predator runs at the prey. The prey runs to the navigation point where it would be longest ahead, as the
crow flies. The server finds the way round walls, and the agents' brains steer.
"""

import json
import math
import socket
import sys
import time

# The prey looks for a refuge this far off or more, every so many ticks.
LEAST_FLIGHT_M = 8.0
THINK_EVERY = 20
# The server takes a few seconds to start.
CONNECT_TRIES = 120


def refuge(points: list[list[float]], prey: list[float], predator: list[float]) -> list[float]:
    far = [point for point in points if math.dist(point, prey) >= LEAST_FLIGHT_M]
    return max(far or points, key=lambda point: math.dist(point, predator) - math.dist(point, prey))


def orders(tick: dict, points: list[list[float]]) -> list[dict]:
    agents = {agent["group"]: agent for agent in tick["agents"]}
    predator, prey = agents["predator"], agents["prey"]
    if prey["state"] == "dead":
        print(f"Caught after {tick['time']:.1f} s.")
        return [{"release": predator["id"]}, {"step": 1_000_000}]
    given = [{"agent": predator["id"], "run_to": prey["position"], "stop": False}]
    if tick["tick"] % THINK_EVERY == 0:
        given.append({"agent": prey["id"], "run_to": refuge(points, prey["position"], predator["position"])})
    return [*given, {"step": 1}]


def connect(port: int) -> socket.socket:
    for _ in range(CONNECT_TRIES):
        try:
            return socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            time.sleep(0.5)
    sys.exit(f"Nothing answers on port {port}. Start `crowdforge serve pursuit` first.")


def main(port: int) -> None:
    with connect(port) as connection, connection.makefile(encoding="utf-8") as lines:
        chasing = True
        for message in map(json.loads, lines):
            if message["type"] == "hello":
                points = message["points"]
            elif message["type"] == "error":
                print(message["message"], file=sys.stderr)
            elif chasing and message["finished"]:
                print("The prey got away.")
            elif chasing:
                given = orders(message, points)
                chasing = given[-1] == {"step": 1}
                connection.sendall("".join(json.dumps(order) + "\n" for order in given).encode())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 7460)
