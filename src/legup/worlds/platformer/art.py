"""The pixel art: a frog, beetles, and an evening meadow. In a sprite each letter is a colour and a dot is clear."""

import math

from PIL import Image, ImageDraw

PALETTE = {
    "k": "#22223b",  # outline
    "w": "#ffffff",
    "g": "#6ede5c",  # frog
    "G": "#2f9e4f",
    "y": "#fbf0b2",
    "r": "#f2545b",  # scarf and flag
    "R": "#b23a48",
    "v": "#9b5de5",  # beetle
    "V": "#5f3aa6",
    "l": "#d3b3ff",
    "m": "#8fd694",  # meadow
    "M": "#4f9d69",
    "d": "#8a5a44",  # earth
    "D": "#6f4536",
    "e": "#a9745a",
    "s": "#e9c98f",  # sandstone
    "S": "#c49a62",
    "t": "#8d6a45",
    "c": "#e58f4e",  # copper
    "C": "#b85f33",
    "h": "#ffc892",
    "o": "#7c3c26",
}

_HEAD = """
.....kkk..kkk...
....kwwwkkwwwk..
....kwwkkgwwkk..
...kgwwkggwwkgk.
...kggggggggggk.
...kgggggkgggkk.
...kGgggggkkkgk.
"""
FROG = {
    "stand": _HEAD
    + """
...krrrrrrrrrk..
..krRkgyyyygk...
..kRkggyyyyggk..
...kkGgyyyygkk..
....kGGgyygGk...
....kGkkkkkGk...
...kgggk.kgggk..
...kkkkk.kkkkk..
""",
    "run": _HEAD
    + """
kk.krrrrrrrrrk..
krrrRkgyyyygkkk.
.kkkkggyyyyggggk
....kGgyyyygkkk.
..kkGGGgyygGGk..
.kggGkkkkkkkGgk.
.kgkk......kgggk
.kk........kkkkk
""",
    "leap": _HEAD
    + """
...krrrrrrrrrkgk
..krRkgyyyyggggk
.krRkggyyyygkkk.
.kkkkGgyyygGk...
...kGGkkkGGk....
..kGgk.kGgk.....
.kggk.kggk......
.kkk..kkk.......
""",
}

_SHELL = """
......kkkkkk....
.k...kvllvvvkk..
..k.kvllvvvvvvk.
..kkkvvvvVvvVvk.
.kwwkvvVvvvvvvVk
.kkwkvvvvvVvvvVk
.kkkkVvvvvvvvVVk
..kkkkVVVVVVVVk.
....kkkkkkkkkk..
"""
BEETLE = {
    "step": _SHELL + "....k...k...k...\n...kk..kk..kk...",
    "stride": _SHELL + ".....k...k...k..\n.....kk..kk..kk.",
    "flat": """
....kkkkkkkkk...
.kkkvllvvVvvvkk.
kwkkVVVVVVVVVVVk
kkkkkkkkkkkkkkkk
""",
}

PENNANT = """
kkkk............
krrrkkkk........
krrrrrrrkkkk....
krryyrrrrrrrkkk.
krryyrrrrrrrrrRk
krrrrrrrRRRRkkk.
kRRRRRRRkkkk....
kRRRkkkk........
kkkk............
"""

EARTH = """
dddddddddddddddd
ddeedddddddddddd
ddDDdddddddeeddd
dddddddddddDDddd
dddddddDdddddddd
dddddddddddddddd
dDdddddddddddddD
dddddeeedddddddd
dddddDDDdddddddd
ddddddddddddeddd
dddddddddddddddd
ddedddddddDddddd
dddddddddddddeed
ddddddDddddddDDd
dDDddddddddddddd
dddddddddddddddd
"""
TURF = """
mmmmmmmmmmmmmmmm
mmymmmmmmmmymmmm
mmmmmMmmmmmmmmMm
MmmMMMMmmMMmmMMM
MMMMDDMMMMMMMMDD
DMMDddDMMDDMMDdd
"""
BLOCK = "\n".join(
    ["t" * 16, "t" + "y" * 14 + "t"]
    + ["ty" + row + "St" for row in ["s" * 12] * 2 + ["sssSSSSSSsss"] + ["sssSssssysss"] * 5 + ["sssyyyyyysss"]]
    + ["ty" + "s" * 12 + "St"] * 3
    + ["t" + "S" * 14 + "t", "t" * 16]
)


def sprite(drawing: str) -> Image.Image:
    rows = drawing.split()
    pixels = b"".join(bytes.fromhex(PALETTE[dot][1:] + "ff") if dot != "." else bytes(4) for dot in "".join(rows))
    return Image.frombytes("RGBA", (len(rows[0]), len(rows)), pixels)


def pipe(left: bool, right: bool, top: bool) -> Image.Image:
    """A tile of copper pipe. The flags say on which sides the pipe ends."""
    row = ("ochhc" if left else "ccccc") + "cccccc" + ("cCCCo" if right else "ccccc")
    body = ("." + row[:4] if left else row[:5]) + row[5:11] + (row[12:] + "." if right else row[11:])
    rivets = row[:7] + "ho" + row[9:]
    rim = ["o" * 16, row.replace("c", "h"), row, rivets, row, "o" * 16, body.replace("c", "C").replace("h", "c")]
    return sprite("\n".join((rim * top + [body] * 16)[:16]))


def sky(width: int, height: int) -> Image.Image:
    image = Image.new("RGB", (width, height))
    draw = ImageDraw.Draw(image)
    bands = ("#5b7fc7", "#6f92d2", "#88a6da", "#a5b8df", "#c5c6df", "#e4cfd6", "#f8d7c4", "#fde0b8")
    for index, colour in enumerate(bands):
        top = index * height // 10
        draw.rectangle((0, top, width, height), colour)
        draw.point([(x, top - 1 - x % 2) for x in range(0, width, 3)], colour)
    draw.ellipse((width - 96, 74, width - 60, 110), "#fff4d6")
    return image


def backdrop(width: int, height: int) -> list[tuple[Image.Image, int]]:
    """Layers that repeat sideways, far to near, each with how many times slower than the level it scrolls."""
    clouds, *hills = (Image.new("RGBA", (width, height)) for _ in range(3))
    draw = ImageDraw.Draw(clouds)
    for x, y, length in ((20, 34, 54), (130, 62, 38), (214, 22, 66)):
        draw.rounded_rectangle((x, y, x + length, y + 9), 4, "#f6f1f7")
        draw.rounded_rectangle((x + length // 4, y - 7, x + 2 * length // 3, y + 6), 6, "#f6f1f7")
    for layer, colour, level, swell, waves in zip(
        hills, ("#9aa5cf", "#79a3b0"), (92, 58), (20, 11), (2, 3), strict=True
    ):
        for x in range(width):
            turn = 2 * math.pi * x / width
            top = height - level - swell * (math.sin(waves * turn) + math.sin((2 * waves + 1) * turn + 1) / 3)
            ImageDraw.Draw(layer).line((x, round(top), x, height), colour)
    return [(clouds, 8), (hills[0], 5), (hills[1], 3)]
