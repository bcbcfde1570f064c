// The one place where the page says that something went wrong.

const box = document.querySelector("#problem");

export function showProblem(error) {
  box.hidden = false;
  box.querySelector("p").textContent = error.message;
}

export function clearProblem() {
  box.hidden = true;
}

box.querySelector("button").addEventListener("click", clearProblem);
