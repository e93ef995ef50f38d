"""Drawing a state of the platformer."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from legup.arrays import Array
from legup.worlds.platformer import art, physics
from legup.worlds.platformer.level import BRICK, FLAG, GROUND, PIPE, PIT, SIDE, Level

WIDTH, HEIGHT = 320, 224
_POLE = 6 * 16


class Scene:
    def __init__(self, level: Level) -> None:
        self._level = level
        self._sky, self._backdrop = art.sky(WIDTH, HEIGHT), art.backdrop(WIDTH, HEIGHT)
        self._frog = {pose: art.sprite(drawing) for pose, drawing in art.FROG.items()}
        self._beetle = {pose: art.sprite(drawing) for pose, drawing in art.BEETLE.items()}
        self._earth, self._turf, self._block = art.sprite(art.EARTH), art.sprite(art.TURF), art.sprite(art.BLOCK)
        self._pennant = art.sprite(art.PENNANT)
        self._pipes = {(a, b, c): art.pipe(bool(a), bool(b), bool(c)) for a, b, c in np.ndindex(2, 2, 2)}

    def draw(self, state: Array) -> Array:
        """(HEIGHT, WIDTH, 3) with the camera on the player."""
        rows, columns = self._level.tiles.shape
        x, y = int(state[physics.X] >> 8), int(state[physics.Y] >> 8)
        left = max(SIDE * 16, min(x - 128, (columns - SIDE) * 16 - WIDTH))
        top = min((rows - PIT) * 16 - HEIGHT, y - 48)
        image = self._sky.copy()
        for layer, slowness in self._backdrop:
            for start in (0, WIDTH):
                image.paste(layer, (start - left // slowness % WIDTH, 0), layer)

        def put(sprite: Image.Image, x: int, y: int) -> None:
            image.paste(sprite, (x - left, y - top), sprite)

        self._draw_flag(image, left, top)
        for sprite, row, column in self._tiles(max(top // 16, 1), left // 16):
            put(sprite, column * 16, row * 16)
        for sprite, middle, feet in (*self._enemies(state, left // 16), (self._player(state), x, y)):
            put(sprite, middle - 8, feet - sprite.height)
        return np.array(image)

    def _tiles(self, top: int, left: int) -> list[tuple[Image.Image, int, int]]:
        tiles, found = self._level.tiles, []
        window = tiles[top : top + HEIGHT // 16 + 1, left : left + WIDTH // 16 + 1]
        for row, column in (np.argwhere(window >= GROUND) + np.array([top, left])).tolist():
            kind, above = tiles[row, column], tiles[row - 1, column]
            if kind == PIPE:
                ends = tiles[row, column - 1] != PIPE, tiles[row, column + 1] != PIPE, above != PIPE
                found.append((self._pipes[ends], row, column))
            else:
                found.append((self._block if kind == BRICK else self._earth, row, column))
                if kind == GROUND and above != GROUND:
                    found.append((self._turf, row, column))
        return found

    def _draw_flag(self, image: Image.Image, left: int, top: int) -> None:
        level = self._level
        x, foot = (level.flag_x >> 8) - left, (level.flag_y >> 8) - top
        tip = foot - min(_POLE, 16 * int(np.count_nonzero(level.tiles[:, level.flag_x >> 12] == FLAG)) - 4)
        draw = ImageDraw.Draw(image)
        draw.rectangle((x - 1, tip, x + 1, foot), art.PALETTE["y"], art.PALETTE["k"])
        draw.ellipse((x - 3, tip - 4, x + 3, tip + 2), art.PALETTE["h"], art.PALETTE["k"])
        image.paste(self._pennant, (x + 1, tip + 4), self._pennant)

    def _enemies(self, state: Array, left: int) -> list[tuple[Image.Image, int, int]]:
        level, found = self._level, []
        near = level.first_enemy.take([left - 4, left + WIDTH // 16 + 5], mode="clip")
        for enemy in range(*near):
            x, way, stomped_at = state[physics.ENEMIES + 3 * enemy :][:3].tolist()
            if way or state[physics.FRAME] - stomped_at < 30:
                sprite = self._beetle[("step", "stride")[x >> 10 & 1] if way else "flat"]
                found.append(
                    (ImageOps.mirror(sprite) if way > 0 else sprite, x >> 8, int(level.enemies[enemy, 3] >> 8))
                )
        return found

    def _player(self, state: Array) -> Image.Image:
        striding = state[physics.SPEED] and state[physics.X] // (12 << 8) % 2
        sprite = self._frog["leap" if state[physics.AIRBORNE] else "run" if striding else "stand"]
        if state[physics.STATUS] == physics.DEAD:
            sprite = ImageOps.flip(sprite)
        return ImageOps.mirror(sprite) if state[physics.FACING] < 0 else sprite
