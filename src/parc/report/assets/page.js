// A figure is in the page once, as its image.
for (const link of document.querySelectorAll("a[download$='.svg']")) {
  link.href = link.closest("figure").querySelector("img").src;
  link.hidden = false;
}

// Say so where a table or figure has more than its box shows.
const overflows = new ResizeObserver((entries) => {
  const boxes = entries.map(({ target }) => target.closest(".scroll"));
  const cues = boxes.map((box) => {
    const isWide = box.scrollWidth > box.clientWidth + 1;
    const isLong = box.scrollHeight > box.clientHeight + 1;
    if (isWide && isLong) return "Scroll sideways and down within the table for the rest → ↓";
    if (isWide) return "Scroll sideways for the rest →";
    return isLong ? "Scroll within the table for the rest ↓" : "";
  });
  boxes.forEach((box, at) => { box.previousElementSibling.textContent = cues[at]; });
});
for (const element of document.querySelectorAll(".scroll, .scroll > *")) overflows.observe(element);

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
