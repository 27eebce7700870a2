// Replay a beam tree. The server draws every step, and the slider only hides the later ones.
const STEP_MILLISECONDS = 900;

export function replayTree(tree) {
  const slider = tree.querySelector("input");
  const play = tree.querySelector(".play");
  const scroller = tree.querySelector(".scroll");
  const steps = [...tree.querySelectorAll("g.step")];
  const beams = [...tree.querySelectorAll(".beam-at")];
  let timer = null;

  function showStep(number) {
    slider.value = number;
    tree.querySelector("output").textContent = number;
    tree.classList.toggle("replaying", number < steps.length); // the winner is not known until the end
    steps.forEach((step, index) => step.classList.toggle("later", index >= number));
    beams.forEach((beam, index) => (beam.hidden = index !== number - 1));
    const right = Number(steps[number - 1].dataset.right);
    scroller.scrollTo({ left: right + 120 - scroller.clientWidth, behavior: "smooth" });
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  slider.oninput = () => {
    pause();
    showStep(slider.valueAsNumber);
  };
  play.onclick = () => {
    if (timer) return pause();
    play.textContent = "Pause";
    if (slider.valueAsNumber === steps.length) showStep(1);
    timer = setInterval(() => {
      if (tree.isConnected && slider.valueAsNumber < steps.length) showStep(slider.valueAsNumber + 1);
      else pause();
    }, STEP_MILLISECONDS);
  };
  for (const button of tree.parentElement.querySelectorAll("[data-step]")) {
    button.onclick = () => {
      pause();
      showStep(Number(button.dataset.step));
      tree.scrollIntoView({ block: "nearest", behavior: "smooth" });
    };
  }
}
