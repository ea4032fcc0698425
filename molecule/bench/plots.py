"""Line charts for the manual, as SVG."""

import math

WIDTH, HEIGHT, LEFT, TOP, LEGEND = 400, 260, 60, 15, 230
# Okabe and Ito's, which people with any kind of colour vision can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


def ticks(top):
    """Round numbers from 0 to at least top."""
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= top)
    return [step * number for number in range(math.ceil(top / step) + 1)]


def chart(lines, x_name, y_name):
    """Draw {name: [(x, y), ...]}. A point may also have the two ends of its spread."""
    points = [point for line in lines.values() for point in line]
    xs, ys = ticks(max(point[0] for point in points)), ticks(max(max(point[1:]) for point in points))

    def at(x, y):
        return f"{LEFT + x / xs[-1] * WIDTH:.0f},{TOP + (1 - y / ys[-1]) * HEIGHT:.0f}"

    def label(text, x, y, move):
        return f'<text transform="translate({at(x, y)}) {move}">{text}</text>'

    shapes = [f'<path d="M{at(x, 0)} {at(x, ys[-1])}" stroke="#ddd"/>' for x in xs]
    shapes += [f'<path d="M{at(0, y)} {at(xs[-1], y)}" stroke="#ddd"/>' for y in ys]
    shapes += [label(f"{x:g}", x, 0, "translate(0,16)") for x in xs]
    shapes += [label(f"{y:g}", 0, y, "translate(-18,4)") for y in ys]
    shapes += [label(x_name, xs[-1] / 2, 0, "translate(0,36)")]
    shapes += [label(y_name, 0, ys[-1] / 2, "translate(-44) rotate(-90)")]
    for row, (name, line) in enumerate(lines.items()):
        colour, path = COLOURS[row % len(COLOURS)], " ".join(dict.fromkeys(at(*point[:2]) for point in line))
        bars = "".join(f"M{at(x, ends[0])} {at(x, ends[1])}" for x, _, *ends in line if ends)
        legend = label(name, xs[-1], ys[-1], f"translate(14,{10 + 18 * row})")
        shapes += [
            f'<g fill="none" stroke="{colour}"><path d="M{path}" stroke-width="2"/><path d="{bars}"/></g>',
            f'<g fill="{colour}" text-anchor="start">{legend}</g>',
        ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + LEGEND}" height="{TOP + HEIGHT + 45}"'
    opening += ' font-family="sans-serif" font-size="12" text-anchor="middle">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
