// Being asked: the notice with the failure replayed, the alerts, and handing over to the right way of teaching.

import { advise } from "./advise.js";
import { $, number as figure, setText, toast } from "./dom.js";
import { ask, tell } from "./socket.js";
import { animate, Stage, withViews } from "./stage.js";
import { teach } from "./teach.js";

const OUTCOMES = {
  answered: "Saved.",
  "timed out": "The question timed out, so training went on.",
  withdrawn: "The question was withdrawn: it no longer needs an answer.",
};

let [showing, end, alerted, lastOutcome] = ["", null, 0, null];

for (const id of ["sound", "desktop"]) {
  $(id).checked = localStorage[id] === "true";
  $(id).onchange = () => {
    localStorage[id] = $(id).checked;
    if ($("desktop").checked) Notification.requestPermission();
  };
}

function alert() {
  if ($("sound").checked) {
    const audio = new AudioContext();
    const tone = new OscillatorNode(audio, { type: "triangle", frequency: 660 });
    tone.frequency.setValueAtTime(880, 0.12);
    tone.connect(new GainNode(audio, { gain: 0.15 })).connect(audio.destination);
    tone.onended = () => audio.close();
    tone.start();
    tone.stop(0.3);
  }
  if ($("desktop").checked && Notification.permission === "granted") new Notification("legup has a question");
}

function replayFailure({ reel, stage: described, suggested }) {
  const stage = new Stage($("failure"), "live", described);
  const rate = described.fps / reel.stride;
  const frames = reel.frames.slice(Math.max(0, Math.floor(suggested / reel.stride - rate)));
  let time = 0;
  return animate((seconds) => {
    time = (time + seconds) % (frames.length / rate + 0.8);
    stage.draw(frames[Math.min(Math.floor(time * rate), frames.length - 1)]);
  });
}

async function present(ticket, key, changed) {
  const question = await ask("question", { number: ticket.number }).catch((error) => ({ problem: error.message }));
  if (showing !== key) return;
  if (question.reel) withViews(question.reel);
  const inGame = question.kind === "game";
  if (ticket.taken === "here" && !question.problem) {
    changed(inGame ? "advise" : "teach");
    end = (inGame ? advise : teach)(ticket.number, question);
    return;
  }
  const stuck = question.reel ? `The learner gets no further than ${figure(question.best)}.` : "The learner has stalled.";
  const undecided = inGame && `Player ${question.seat + 1} is undecided about ${question.histories.length} situations.`;
  setText("notice-text", question.problem ?? (undecided || `${stuck} Can you show it a way past?`));
  $("failure").hidden = !question.reel;
  end = question.reel && replayFailure(question);
  changed("notice");
  if (!ticket.taken && document.activeElement.tagName !== "INPUT") $("take").focus();
}

/** Follow the host's open question. `changed(what)` is told what to show: "notice", "teach", "advise" or null. */
export function followQuestion(host, changed) {
  const ticket = host?.ticket;
  const key = ticket ? `${ticket.number} ${ticket.taken} ${ticket.saving}` : "";
  if (host && lastOutcome !== null && host.last.number !== lastOutcome && OUTCOMES[host.last.outcome]) {
    toast(OUTCOMES[host.last.outcome]);
  }
  lastOutcome = host ? host.last.number : null;
  const waits = ticket?.seconds_left ?? null;
  const otherwise = host?.inbox ? "Training goes on meanwhile." : "";
  setText("notice-clock", waits === null ? otherwise : `Training waits for ${waits} more seconds.`);
  if (key === showing) return;

  end?.();
  [showing, end] = [key, null];
  if (!ticket || ticket.saving) {
    if (ticket?.taken === "here" && host.inbox) toast("It is recorded when this generation ends.");
    return changed(null);
  }
  if (!ticket.taken && alerted !== ticket.number) alert();
  alerted = ticket.number;
  const elsewhere = ticket.taken === "elsewhere";
  setText("notice-title", elsewhere ? "Being answered in another tab" : `A question after generation ${ticket.generation}`);
  setText("take", elsewhere ? "Answer here instead" : "Answer");
  $("take").onclick = () => tell("take", { number: ticket.number });
  $("skip").onclick = () => tell("skip", { number: ticket.number });
  $("stop-asking").onclick = () => tell("asking", { on: false });
  present(ticket, key, changed);
}
