"""False accepts against commands missed, as a small SVG."""

import numpy as np

WIDTH, HEIGHT, LEFT, BOTTOM, EDGE = 560, 340, 52, 44, 12
MOST_MISSED = 60
COLOURS = "#0b5cad", "#4aa3df", "#b3401a", "#d99000"


def chart(curves: dict[str, np.ndarray]) -> str:
    def x(missed: float) -> float:
        return round(LEFT + missed / MOST_MISSED * (WIDTH - LEFT - EDGE), 1)

    def y(accepted: float) -> float:
        return round(HEIGHT - BOTTOM - accepted / 100 * (HEIGHT - BOTTOM - EDGE), 1)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for at in range(0, MOST_MISSED + 1, 10):
        parts.append(f'<path d="M{x(at)} {y(0)}V{y(100)}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(at)}" y="{y(0) + 16}" text-anchor="middle">{at}</text>')
    for at in range(0, 101, 20):
        parts.append(f'<path d="M{x(0)} {y(at)}H{x(MOST_MISSED)}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y(at) + 4}" text-anchor="end">{at}</text>')
    parts += [
        f'<text x="{x(MOST_MISSED / 2)}" y="{HEIGHT - 8}" text-anchor="middle">'
        "Commands missed or wrong, %</text>",
        f'<text transform="translate(16 {y(50)}) rotate(-90)" text-anchor="middle">'
        "Other words and sounds accepted, %</text>",
    ]
    for row, ((title, points), colour) in enumerate(zip(curves.items(), COLOURS, strict=True)):
        # Below the threshold that misses fewest, a lower one is worse in both ways.
        points = points[points[:, 0].argmin() :]
        line = " ".join(f"{x(a)},{y(b)}" for a, b, _ in points if a <= MOST_MISSED)
        parts += [
            f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<text x="{LEFT + 8}" y="{28 + 15 * row}" fill="{colour}">{title}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        ' font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )
