// Charts over time.

import { clock, number } from "./format.js";
import { html, useWidth } from "./ui.js";

const second = 1000, minute = 60 * second, hour = 60 * minute, day = 24 * hour;
const steps = [5 * second, 15 * second, 30 * second, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day];

// scale maps times onto pixels.
export const scale = (from, to, left, right) => (time) => left + ((right - left) * (new Date(time) - from)) / (to - from);

// ticks are round local times, at least 90 pixels apart.
function ticks(from, to, pixels) {
  const step = steps.find((s) => (pixels * s) / (to - from) >= 90) ?? steps.at(-1);
  const offset = new Date(from).getTimezoneOffset() * minute, all = [];
  for (let at = Math.ceil((from - offset) / step) * step + offset; at <= to; at += step) {
    all.push([at, step >= day ? new Date(at).toLocaleDateString(undefined, { month: "short", day: "numeric" }) : clock(at, step < minute)]);
  }
  return all;
}

// TimeAxis rules a chart from top to bottom, with its labels at a height. It leaves room for the label of Now.
export const TimeAxis = ({ from, to, now, x, top, bottom, labels }) =>
  ticks(from, to, x(to) - x(from)).map(([at, label]) => html`
    <line class="rule" x1=${x(at)} x2=${x(at)} y1=${top} y2=${bottom} />
    ${(!now || Math.abs(x(at) - x(now)) > 50) && x(to) - x(at) > 20 && html`<text x=${x(at)} y=${labels} text-anchor="middle">${label}</text>`}`);

export const Now = ({ x, top, bottom, labels }) => html`
  <line class="now" x1=${x} x2=${x} y1=${top} y2=${bottom} /><text class="now-label" x=${x} y=${labels} text-anchor="middle">now</text>`;

function roundTop(most) {
  const power = 10 ** Math.floor(Math.log10(most || 1));
  return [1, 2, 4, 6, 8, 10].find((n) => n * power >= most) * power;
}

// Steps draws series of {colour, line, dashed, spans}, in order. A span is [from, to, value, base].
export function Steps({ from, to, now, series, label, most, unit = "", height = 200 }) {
  const [ref, width] = useWidth();
  const top = 8, bottom = height - 22, x = scale(from, to, 48, width);
  const ceiling = most ?? roundTop(Math.max(0, ...series.flatMap((s) => s.spans.map(([, , value, base = 0]) => base + value))));
  const y = (value) => bottom - ((bottom - top) * value) / ceiling;
  const within = (time) => Math.min(width, Math.max(x(from), x(time)));
  const outline = (spans) => spans.map(([a, b, value], i) => `${i ? "L" : "M"}${within(a)},${y(value)}H${within(b)}`).join("");
  const area = (spans, gap = 0) => spans.map(([a, b, value, base = 0]) => `M${within(a) + gap},${y(base)}V${y(base + value)}H${within(b) - gap}V${y(base)}Z`).join("");
  return html`
    <div ref=${ref} style=${{ height }}>${width > 0 && html`
      <svg class="chart" width=${width} height=${height} role="img" aria-label=${label}>
        ${[0, 0.5, 1].map((share) => html`
          <line class="rule" x1=${x(from)} x2=${width} y1=${y(share * ceiling)} y2=${y(share * ceiling)} />
          <text x=${x(from) - 8} y=${y(share * ceiling) + 4} text-anchor="end">${number(share * ceiling)}${unit}</text>`)}
        <${TimeAxis} ...${{ from, to, now, x, top, bottom }} labels=${height - 5} />
        ${series.map((s) => s.line
          ? html`<path d=${outline(s.spans)} fill="none" stroke=${s.colour} stroke-width="2" stroke-dasharray=${s.dashed && "5 4"} />`
          : html`<path d=${area(s.spans, s.gap)} fill=${s.colour} opacity="0.85" />`)}
        ${now && html`<${Now} x=${x(now)} ...${{ top, bottom }} labels=${height - 5} />`}
      </svg>`}
    </div>`;
}
