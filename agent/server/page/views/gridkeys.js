// Moving about the grid by keyboard.

const MOVES = {
  THEAD: { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity },
  TBODY: { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity },
};

export function moveByArrow(event) {
  const group = event.target.closest("thead, tbody");
  const buttons = [...group.querySelectorAll("button")];
  const [from, move] = [buttons.indexOf(event.target), MOVES[group.tagName][event.key]];
  if (from < 0 || !move || event.altKey || event.metaKey) return;
  event.preventDefault();
  const next = buttons[Math.max(0, Math.min(from + move, buttons.length - 1))];
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// A browser takes a row beneath the sticky headings to be in view. Their height depends on the columns' names.
export function uncover({ target }) {
  target.closest(".scroll").style.scrollPaddingTop = `${target.closest("table").tHead.offsetHeight}px`;
  if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest" });
}
