// Keeps a view in step with controls that move faster than answers come.

import { ask } from "./api.js";
import { showProblem } from "./problem.js";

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
      try {
        const answer = await ask(path, question);
        if (question.image !== wanted.image) continue;
        draw(answer, question);
        shown = question;
      } catch (error) {
        if (question !== wanted) continue;
        showProblem(error);
        break;
      }
    }
    region.ariaBusy = "false";
    working = false;
  }

  return (question) => {
    wanted = structuredClone(question);
    if (!working) catchUp();
  };
}
