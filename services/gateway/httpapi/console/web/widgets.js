// The small parts that the pages are made of.

import { useTeamColour } from "./colours.js";
import { plain, sentence, sum } from "./format.js";
import { html } from "./ui.js";

export const Card = ({ title, aside, children }) => html`
  <section class="card">${title && html`<div class="row"><h2 class="grow">${title}</h2>${aside}</div>`}${children}</section>`;

export const Heading = ({ title, children }) => html`<div class="row"><h1 class="grow">${title}</h1>${children}</div>`;

export const Figures = ({ items }) => html`
  <div class="figures">
    ${items.filter(Boolean).map(([label, value, aside]) => html`
      <div class="card"><span class="soft">${label}</span><span><b>${value}</b>${aside && html`<small>${aside}</small>`}</span></div>`)}
  </div>`;

export const Empty = ({ title, children }) => html`<div class="empty"><b>${title}</b><p>${children}</p></div>`;

export const Note = ({ tone = "warn", text }) => text && html`<p class="note ${tone}" role=${tone === "bad" ? "alert" : "status"}>${sentence(text)}</p>`;

// Loaded shows what useLive has, with its latest error above it.
export const Loaded = ({ from: { data, error }, children: show }) => html`
  <${Note} tone="bad" text=${error?.message} />
  ${data ? show(data) : !error && html`<p class="empty">Loading…</p>`}`;

export const Facts = ({ items }) => html`
  <dl class="facts">${items.filter(([, value]) => value).map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;

// Table takes its columns as [heading, cell of a row, class], and leaves out those that are false.
export function Table({ columns, rows, id }) {
  const shown = columns.filter(Boolean);
  return html`
    <div class="scroll"><table>
      <thead><tr>${shown.map(([heading, , kind]) => html`<th scope="col" class=${kind}>${heading}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr key=${id?.(row)}>${shown.map(([, cell, kind]) => html`<td class=${kind}>${cell(row)}</td>`)}</tr>`)}</tbody>
    </table></div>`;
}

const tones = { running: "good", ready: "good", succeeded: "good", met: "good", cancelled: "soft", left: "soft", observed: "soft", failed: "bad", lost: "bad", missed: "bad" };

export const Badge = ({ text, tone = tones[text] ?? "warn" }) => html`<span class="badge ${tone}">${text}</span>`;

export const Swatch = ({ colour, hatched }) => html`<span class="swatch ${hatched ? "hatched" : ""}" style=${{ background: colour }} />`;

export const Team = ({ name }) => html`<${Swatch} colour=${useTeamColour()(name)} />${name}`;

export const JobLink = ({ id, name }) => html`<a href="#/jobs/${id}">${name ? plain(name) : id}</a>`;

// Choice takes its options as [value, label].
export const Choice = ({ label, options, value, onChange }) => html`
  <div class="choice" role="group" aria-label=${label}>
    ${options.map(([option, text = option]) => html`<button aria-pressed=${option === value} onClick=${() => onChange(option)}>${text}</button>`)}
  </div>`;

// Bar stacks parts of {value, colour, label, hatched} within a whole, and may have a mark.
export function Bar({ parts, whole = sum(parts, (part) => part.value), mark }) {
  const share = (value) => `${Math.min(100, (100 * value) / (whole || 1))}%`;
  const shown = parts.filter((part) => part.value > 0);
  return html`
    <div class="bar" role="img" aria-label=${shown.map((part) => part.label).join(", ")}>
      ${shown.map((part) => html`<span class=${part.hatched && "hatched"} title=${part.label} style=${{ width: share(part.value), background: part.colour }} />`)}
      ${mark > 0 && html`<i style=${{ left: share(mark) }} />`}
    </div>`;
}

export const Legend = ({ items, children }) => html`
  <div class="legend">${items.map((item) => html`<span><${Swatch} ...${item} />${item.name}</span>`)}${children}</div>`;
