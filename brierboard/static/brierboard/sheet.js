// The sheet works without this. It saves one card in place, and keeps count of the rest.
// "Submit all" is left to the browser: as one request, all its cards count from the same arrival.
import { equipBoxes } from "./boxes.js";

const PATIENCE_MILLISECONDS = 40_000;
const PROGRESS = {
  edited: "Not saved yet",
  sending: "Saving…",
  unanswered: "No reply came, so this may not be saved. Check your connection, and submit it again.",
};
const UNSAVED = ["edited", "sending", "refused", "unanswered"];

const sheet = document.getElementById("sheet");
let isLeaving = false;
let left = Infinity;

class Card {
  constructor(element) {
    this.element = element;
    this.id = element.dataset.question;
    this.token = sheet.elements.csrfmiddlewaretoken.value;
    this.edits = 0;
    this.savedText = null;
    element.addEventListener("input", () => {
      this.edits += 1;
      if (this.text === this.savedText) this.show("saved");
      else this.show(this.isFilled ? "edited" : "blank");
    });
    element.addEventListener("click", (event) => {
      if (!event.target.matches("button")) return;
      event.preventDefault();
      this.save(event.target);
    });
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("input")) return;
      event.preventDefault();
      this.save(element.querySelector("button"), { movesOn: true });
    });
  }

  get answer() { return this.element.querySelector(".answer"); }
  get state() { return this.answer.dataset.state; }
  get fields() { return [...this.answer.querySelectorAll(":is(input, select, textarea)[name]")]; }
  get text() { return JSON.stringify(this.fields.map((field) => field.value)); }
  get isFilled() { return this.fields.some((field) => field.type !== "hidden" && field.value.trim()); }

  show(state) {
    this.answer.dataset.state = state;
    // The reply replaces the boxes, so nothing may be typed into them meanwhile.
    this.answer.inert = state === "sending";
    this.element.querySelector(".progress").textContent = PROGRESS[state] ?? "";
    countUnsaved();
  }

  async save(button, { movesOn = false } = {}) {
    const isPreview = Boolean(button.name);
    if (this.state === "sending" || (this.state === "saved" && !isPreview)) return;
    if (!this.fields.every((field) => field.reportValidity())) return;
    // Sent again unchanged, a card is the same form, and is stored once. After an edit or a reply it is a new one.
    const body = new URLSearchParams({ csrfmiddlewaretoken: this.token, in_place: this.id, edits: this.edits });
    for (const field of this.fields) body.append(field.name, field.value);
    if (isPreview) body.append(button.name, "");
    document.activeElement.blur();
    this.savedText = null;
    this.show("sending");
    let reply;
    try {
      reply = await post(body);
    } catch {
      this.show("unanswered");
      return;
    }
    if (reply) {
      this.take(reply, movesOn);
    } else {
      this.show("edited");
      sendWholeSheet();
    }
  }

  take(reply, movesOn) {
    this.token = sheet.elements.csrfmiddlewaretoken.value = reply.token;
    const fresh = new DOMParser().parseFromString(reply.html, "text/html").body.firstElementChild;
    const notices = [...fresh.querySelectorAll("[autofocus]")];
    notices.forEach((notice) => notice.removeAttribute("autofocus"));
    this.answer.replaceWith(fresh);
    equipBoxes(fresh);
    if (this.state === "saved") this.savedText = this.text;
    this.show(this.state);
    // Replies can overtake each other.
    left = Math.min(left, reply.left);
    // None is left, too, once the questions have closed or their reader has been removed.
    const isDone = !left && cards.every((card) => card.state === "saved");
    document.getElementById("left").textContent = isDone ? "All answered" : `${left.toLocaleString("en")} left`;
    // Someone who has gone on to another card is not interrupted. The bar leads them back.
    if (document.activeElement !== document.body) return;
    if (notices.length) return bringIntoView(notices[0]);
    const next = cards.slice(cards.indexOf(this)).find((card) => card.state !== "saved");
    if (movesOn && next) bringIntoView(next.fields[0]);
    else this.element.querySelector("button").focus({ preventScroll: true });
  }
}

// Null if the sign-in or the page has expired, the question is gone, or a later forecast has replaced this one.
async function post(body) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  const response = await fetch(sheet.action, { method: "POST", body, redirect: "manual", signal });
  if (response.type === "opaqueredirect" || [401, 403, 404, 409].includes(response.status)) return null;
  if (!response.ok) throw new Error(`The server answered ${response.status}`);
  return response.json();
}

// The server keeps all that was typed, and offers it again after the sign-in.
function sendWholeSheet() {
  if (isLeaving) return;
  isLeaving = true;
  sheet.submit();
}

function bringIntoView(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "center" });
}

function countUnsaved() {
  const unsaved = cards.filter((card) => UNSAVED.includes(card.state));
  const troubled = unsaved.filter((card) => ["refused", "unanswered"].includes(card.state));
  const counter = document.getElementById("unsaved");
  if (!unsaved.length) return counter.replaceChildren();
  const link = Object.assign(document.createElement("a"), { href: "#", className: troubled.length ? "trouble" : "" });
  link.textContent = troubled.length ? `${troubled.length} to check` : `${unsaved.length} not saved`;
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const card = troubled[0] ?? unsaved[0];
    bringIntoView(card.element.querySelector(".errorlist") ?? card.fields[0]);
  });
  counter.replaceChildren(link);
}

const cards = [...document.querySelectorAll("#sheet .answer")].map((answer) => new Card(answer.closest("article")));

if (sheet) {
  // On a slow connection, typing can begin before this script has come.
  for (const card of cards) card.show(card.state === "blank" && card.isFilled ? "edited" : card.state);
  sheet.addEventListener("submit", () => { isLeaving = true; });
  sheet.addEventListener("input", () => { isLeaving = false; });
  sheet.addEventListener("formdata", ({ formData }) => {
    const saved = cards.filter((card) => card.state === "saved");
    for (const field of saved.flatMap((card) => card.fields)) formData.delete(field.name);
  });
  addEventListener("beforeunload", (event) => {
    if (!isLeaving && cards.some((card) => UNSAVED.includes(card.state))) event.preventDefault();
  });
}
