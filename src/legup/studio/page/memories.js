// The memories page.

import { $, html, number, toast } from "./dom.js";
import { tell } from "./socket.js";

async function change({ number: memory, retired }) {
  const result = await tell("set_memory", { memory, retired: !retired });
  if (result?.waiting) toast("It takes effect before the next generation.");
  showMemories();
}

function card(memory) {
  const facts = [
    `${memory.parts} actions, ${number(memory.frames)} frames`,
    `Triggers: ${memory.triggers}. Recalled: ${memory.recalled.toLocaleString("en")}`,
    `Helped ${memory.helped}, harmed ${memory.harmed}`,
    `From ${memory.source}, generation ${memory.generation}`,
  ];
  return html(
    "div",
    { class: `card memory${memory.retired ? " retired" : ""}` },
    html("img", { src: `data:image/png;base64,${memory.picture}`, alt: `What recalls memory ${memory.number}` }),
    html(
      "div",
      {},
      html("h2", {}, `Memory ${memory.number}${memory.retired ? ", retired" : ""}`),
      html("p", { class: "soft" }, facts.flatMap((fact) => [fact, html("br")])),
      html("button", { id: `memory-${memory.number}`, onclick: () => change(memory) }, memory.retired ? "Restore" : "Retire"),
    ),
  );
}

export async function showMemories() {
  const memories = await tell("memories");
  if (!memories) return;
  const focused = document.activeElement.id;
  $("no-memories").hidden = memories.length > 0;
  $("cards").replaceChildren(...memories.map(card));
  $(focused)?.focus();
}
