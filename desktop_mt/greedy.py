"""Where the beam's winner and the greedy path part, and where the winner overtakes."""

from collections.abc import Sequence
from typing import NamedTuple

from desktop_mt.results import Node


class Race(NamedTuple):
    greedy: list[int]
    """The nodes that always taking the likeliest token would visit, for as long as they lived."""
    parted: int | None
    overtook: int | None
    """The step from which the winner stayed ahead. None if only the length penalty put it ahead."""

    def __str__(self) -> str:
        if self.parted is None:
            return "The winner is also the greedy path."
        parted = f"The winner leaves the greedy path at step {self.parted + 1}"
        if self.overtook is None:
            return f"{parted}, and wins on its score for each token."
        return f"{parted}, and overtakes it at step {self.overtook + 1}."


def race(nodes: Sequence[Node]) -> Race:
    likeliest: dict[int, int] = {}
    for index, node in enumerate(nodes):
        if node.log_probability > nodes[likeliest.setdefault(node.parent, index)].log_probability:
            likeliest[node.parent] = index
    greedy = [likeliest[-1]]
    while greedy[-1] in likeliest:
        greedy.append(likeliest[greedy[-1]])
    winner = [node for node in nodes if node.won]
    parted = next((step for step, index in enumerate(greedy) if not nodes[index].won), None)
    if parted is None and len(greedy) >= len(winner):
        return Race(greedy, None, None)
    pairs = zip(winner, (nodes[index] for index in greedy), strict=False)
    behind = [own.step for own, other in pairs if own.log_probability <= other.log_probability]
    overtook = behind[-1] + 1 if behind else 0
    contested = overtook < len(winner) and (
        overtook < len(greedy) or nodes[greedy[-1]].fate != "finished"
    )
    return Race(greedy, len(greedy) if parted is None else parted, overtook if contested else None)
