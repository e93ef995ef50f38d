// Which of a world's keys are down, on the keyboard or a gamepad.

const ARROWS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

function onGamepads(keys) {
  const others = keys.filter((key) => !ARROWS.includes(key));
  const faces = others.length ? others : ["ArrowUp"];
  return [...(navigator.getGamepads?.() ?? [])].filter(Boolean).flatMap(({ buttons, axes: [x = 0, y = 0] }) => [
    ...ARROWS.filter((_, i) => buttons[12 + i]?.pressed || [-y, y, -x, x][i] > 0.5),
    ...faces.filter((_, i) => i < 12 && buttons[i]?.pressed),
  ]).filter((key) => keys.includes(key));
}

export const keyOf = (event) => (event.key.length === 1 ? event.key.toLowerCase() : event.key);

export class Controls {
  held = new Set();
  #tapped = new Set(); // so that a press shorter than a frame still counts
  #pad = [];

  /** `pressed()` is called for each fresh press. */
  constructor(keys, pressed) {
    Object.assign(this, { keys, pressed });
  }

  press(key) {
    this.held.add(key);
    this.#tapped.add(key);
    this.pressed();
  }

  release(key) {
    this.held.delete(key);
  }

  releaseAll() {
    this.held.clear();
    this.#tapped.clear();
  }

  pollGamepads() {
    const [before, now] = [this.#pad, document.hasFocus() ? onGamepads(this.keys) : []];
    this.#pad = now;
    before.filter((key) => !now.includes(key)).forEach((key) => this.release(key));
    now.filter((key) => !before.includes(key)).forEach((key) => this.press(key));
  }

  /** The keys for the next frame. */
  take() {
    const keys = [...new Set([...this.#tapped, ...this.held])];
    this.#tapped.clear();
    return keys;
  }
}
