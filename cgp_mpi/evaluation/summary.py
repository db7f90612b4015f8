"""Accuracy as a table or as plain data, in percent."""

from cgp_mpi.evaluation.accuracy import Accuracy

SHARES = ("sensitivity", "specificity", "f1")


def accuracy_data(accuracy: Accuracy) -> dict[str, dict[str, float]]:
    return {
        name: {share: round(100 * getattr(level, share), 2) for share in SHARES} | level._asdict()
        for name, level in accuracy._asdict().items()
    }


def accuracy_table(accuracy: Accuracy) -> str:
    lines = [f"{'level':<10}{'sensitivity':>13}{'specificity':>13}{'F1':>13}{'reference':>13}{'predicted':>13}"]
    for name, level in accuracy._asdict().items():
        shares = "".join(f"{100 * getattr(level, share):>13.1f}" for share in SHARES)
        lines.append(f"{name:<10}{shares}{level.expected:>13}{level.predicted:>13}")
    return "\n".join(lines)
