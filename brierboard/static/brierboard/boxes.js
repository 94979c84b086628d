// The forms work without this. It puts a slider beside each number, and a running total under options.

// As the server has it: people type 33/33/33.
const TOLERANCE = 1.1;
// In pixels: how far a finger may slip in a tap, how far a drag must go sideways, and the width of a slider's knob.
const MOST_SLIP = 6, LEAST_DRAG = 12, KNOB = 16;

export function equipBoxes(root) {
  root.querySelectorAll("input[data-slider]").forEach(addSlider);
  root.querySelectorAll("[data-total]").forEach(addTotal);
}

// Follows `read_number` on the server, which has the last word. Null if the text is no number, or is ambiguous.
export function readNumber(text, unit, isSmall) {
  const whole = text.trim();
  const bare = unit && whole.toLowerCase().endsWith(unit.toLowerCase()) ? whole.slice(0, -unit.length) : whole;
  const readings = (each) => [reading(each, ",", "."), reading(each, ".", ",")].filter((number) => number !== null);
  const [first = null, second = first] = readings(whole).length ? readings(whole) : readings(bare);
  if (first === second) return first;
  if (Math.abs(second) < Math.abs(first)) return isSmall ? second : first;
  return isSmall || !/\.\d\d0/.test(bare) ? first : null;
}

function reading(text, thousands, point) {
  const plain = text.trim().replace("−", "-").replace(/\s/g, " ").replaceAll("’", "'");
  const grouped = String.raw`(?!0)\d{1,3}([${thousands} '])\d{3}(?:\1\d{3})*`;
  const number = String.raw`^[+-]?(?=[${point}]?\d)(?:${grouped}|\d*)(?:[${point}]\d*)?(?:[eE][+-]?\d{1,3})?$`;
  if (!new RegExp(number).test(plain)) return null;
  return Number(plain.replace(new RegExp(`[${thousands} ']`, "g"), "").replace(point, "."));
}

function numberIn(box) {
  return readNumber(box.value, box.dataset.unit, "small" in box.dataset);
}

function addSlider(box) {
  const [min, max, step] = box.dataset.slider.split(" ");
  // Tab goes from box to box.
  const slider = Object.assign(document.createElement("input"), { type: "range", min, max, step, tabIndex: -1 });
  const label = box.labels[0];
  label.id = `${box.id}_label`;
  slider.setAttribute("aria-label", "Slider");
  slider.setAttribute("aria-describedby", label.id);
  const follow = () => {
    const number = numberIn(box);
    slider.value = number ?? "";
    slider.classList.toggle("unset", number === null);
  };
  box.addEventListener("input", follow);
  // A screen reader moves the slider itself.
  slider.addEventListener("input", () => write(box, String(Number(slider.value))));
  follow();
  box.after(trackAround(slider, box));
}

function write(box, text) {
  if (box.value === text) return;
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

// A browser's slider jumps to a finger as it lands, even one that goes on to scroll. So it is never touched: this
// element takes the gestures, and only a sideways drag or a finished tap changes the value.
function trackAround(slider, box) {
  const track = Object.assign(document.createElement("div"), { className: "track" });
  track.append(slider);
  let start = null, isTap = false;
  const numberAt = (x) => {
    const { left, width } = slider.getBoundingClientRect();
    slider.value = Number(slider.min) + ((x - left - KNOB / 2) / (width - KNOB)) * (slider.max - slider.min);
    return String(Number(slider.value));
  };
  const abandon = () => {
    if (start?.isDrag) write(box, start.text);
    start = null;
  };
  // Returns how far the pointer is from where it landed, having given up a touch that has strayed up or down.
  const follow = (event) => {
    const across = Math.abs(event.clientX - start.x), along = Math.abs(event.clientY - start.y);
    const isMouse = event.pointerType === "mouse";
    start.reach = Math.max(start.reach, across);
    start.isDrag ||= isMouse || across >= Math.max(LEAST_DRAG, 2 * along);
    if (!isMouse && along > Math.max(start.reach / 2, start.isDrag ? LEAST_DRAG : MOST_SLIP)) abandon();
    else if (start.isDrag) write(box, numberAt(event.clientX));
    return Math.hypot(across, along);
  };
  track.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    start = { id: event.pointerId, x: event.clientX, y: event.clientY, text: box.value, reach: 0, isDrag: false };
    isTap = false;
    track.setPointerCapture(event.pointerId);
  });
  track.addEventListener("pointermove", (event) => event.pointerId === start?.id && follow(event));
  track.addEventListener("pointercancel", abandon);
  track.addEventListener("pointerup", (event) => {
    if (event.pointerId !== start?.id) return;
    isTap = follow(event) <= MOST_SLIP;
    start = null;
  });
  // A browser sends no click for a touch that only stopped a scroll, but does for one that slipped a long way.
  track.addEventListener("click", (event) => isTap && write(box, numberAt(event.clientX)));
  return track;
}

function addTotal(group) {
  const boxes = [...group.querySelectorAll("input[data-slider]")];
  const line = Object.assign(document.createElement("p"), { className: "total" });
  line.setAttribute("aria-live", "polite");
  const tidy = (number) => Number(number.toFixed(8));
  const update = () => {
    const total = tidy(boxes.reduce((sum, box) => sum + (numberIn(box) ?? 0), 0));
    const gap = tidy(Math.abs(100 - total));
    const isOff = gap > TOLERANCE;
    const advice = total < 100 ? `${gap}% still to give` : `${gap}% too much`;
    const filled = boxes.filter((box) => box.value.trim());
    const unread = filled.find((box) => numberIn(box) === null);
    if (unread) line.textContent = `No total: “${unread.value.trim()}” is not a number`;
    else line.textContent = isOff ? `Total ${total}%: ${advice}` : `Total ${total}%`;
    line.classList.toggle("off", Boolean(unread) || (isOff && filled.length > 0));
  };
  group.addEventListener("input", update);
  update();
  group.after(line);
}

equipBoxes(document);
// Enter would press the form's first button, which in the journal adds an entry.
addEventListener("keydown", (event) => {
  const button = event.key === "Enter" && event.target.dataset.enter && event.target.form.elements[event.target.dataset.enter];
  if (!button) return;
  event.preventDefault();
  button.click();
});
// The totals may have pushed an error off the screen.
document.querySelector(".errorlist:focus")?.scrollIntoView({ block: "center" });
