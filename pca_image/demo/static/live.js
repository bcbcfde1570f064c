// Keeps a view in step with controls that move faster than answers come.

import { ask } from "./api.js";
import { showProblem } from "./problem.js";

// A timer, as a delayed CSS transition would have the browser draw frames while the server needs the processor.
const SLOW_MS = 500;

/**
 * Returns a function that takes a question, and calls `draw(answer, question)` when it is answered.
 *
 * One request is under way at a time and only the newest question waits behind it. So answers
 * cannot overtake each other, and a fast drag queues no stale work on the server.
 */
export function live(path, region, draw) {
  let wanted = null;
  let shown = null;
  let working = false;

  const isAnswered = () => JSON.stringify(wanted) === JSON.stringify(shown);

  async function catchUp() {
    working = true;
    region.ariaBusy = "true";
    while (!isAnswered()) {
      const question = wanted;
      const timer = setTimeout(() => region.classList.add("slow"), SLOW_MS);
      try {
        const answer = await ask(path, question);
        if (question.image !== wanted.image) continue;
        draw(answer, question);
        shown = question;
      } catch (error) {
        if (question !== wanted) continue;
        showProblem(error);
        break;
      } finally {
        clearTimeout(timer);
      }
    }
    region.classList.remove("slow");
    region.ariaBusy = "false";
    working = false;
  }

  return (question) => {
    wanted = structuredClone(question);
    if (!working) catchUp();
  };
}
