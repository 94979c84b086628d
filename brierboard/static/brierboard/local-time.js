// The pages work without this. It shows times in the reader's own zone and offers that zone to forms.
const format = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
for (const time of document.querySelectorAll("time[datetime]")) {
  time.title = time.textContent;
  time.textContent = format.format(new Date(time.dateTime));
}
for (const input of document.querySelectorAll("input[data-own-zone]")) {
  if (["", "UTC"].includes(input.value)) input.value = format.resolvedOptions().timeZone;
}
