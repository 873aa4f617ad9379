// The grid of GPUs by time. Everything in it that can be pointed at is a spot, which the arrow keys reach too.

import { Now, scale, TimeAxis } from "./charts.js";
import { grey, useTeamColour } from "./colours.js";
import { clock, count, number, plain, span, sum } from "./format.js";
import { html, setParams, useState, useWidth } from "./ui.js";

const top = 24, letter = 6.6;

export const Patterns = () => html`
  <defs>
    <pattern id="borrowed" width="7" height="7" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path class="hatching" d="M3,0V7" /></pattern>
    <pattern id="reserved" width="6" height="6" patternUnits="userSpaceOnUse"><circle class="dot" cx="3" cy="3" r="0.9" /></pattern>
    <pattern id="maintenance" width="7" height="7" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path class="crossing" d="M3,0V7M0,3H7" /></pattern>
  </defs>`;

const ahead = (use) => use === "planned" || use === "reserved";

// Mark fills a path as its use is drawn.
export const Mark = ({ d, use, colour, outlined = true }) => html`
  ${use !== "maintenance" && html`<path d=${d} fill=${colour} fill-opacity=${ahead(use) ? 0.26 : 1} stroke=${outlined && ahead(use) ? colour : "none"} />`}
  ${use !== "guaranteed" && use !== "planned" && html`<path d=${d} fill="url(#${use})" />`}`;

function box({ x, y, w, h }) {
  const r = Math.min(3, w / 2, h / 2), corner = (dx, dy) => `a${r},${r} 0 0 1 ${dx * r},${dy * r}`;
  return `M${x + r},${y}h${w - 2 * r}${corner(1, 1)}v${h - 2 * r}${corner(-1, 1)}h${2 * r - w}${corner(-1, -1)}v${2 * r - h}${corner(1, -1)}z`;
}

// layOut gives each band its place, so that the whole grid fits the window where it can.
function layOut(grid, width) {
  const label = (band) => (band.nodes > 1 ? `${band.first} – ${band.last}` : band.first);
  const left = Math.min(width / 4, 14 + letter * Math.max(4, ...grid.bands.map((band) => label(band).length)));
  const gap = grid.bands.length > 16 ? 3 : 6;
  const room = Math.max(360, innerHeight - 310) - gap * grid.bands.length;
  const row = Math.min(30, Math.max(grid.columns ? 0 : 2, room / sum(grid.bands, (band) => band.gpus)));
  let y = top;
  const bands = grid.bands.map((band) => {
    const placed = { ...band, label: label(band), x: left, y, w: width - left, h: band.gpus * row };
    y += placed.h + gap;
    return placed;
  });
  const [from, now, to] = [grid.from, grid.now, grid.to].map((time) => +new Date(time));
  return { bands, row, from, now, to, left, bottom: y - gap, x: scale(from, to, left, width) };
}

function blockSpots(grid, { bands, row, left, x, to }) {
  const seam = row >= 5 ? 1 : 0.4;
  return (grid.blocks ?? []).map((block) => {
    const band = bands[block.band], start = Math.max(left, x(block.from));
    const where = block.gpus < 1 ? `${number(block.gpus)} of a GPU` : count(block.gpus, "GPU");
    return {
      ...block, id: `${block.job ?? block.name} ${block.band} ${block.gpu} ${ahead(block.use) || block.from}`,
      x: start + 0.5, y: band.y + block.gpu * row + seam / 2, w: Math.max(1, Math.min(x(to), x(block.to)) - start - 1), h: Math.max(0.5, block.gpus * row - seam),
      title: block.job ? `${plain(block.name)} · job ${block.job}` : plain(block.name) || "Maintenance",
      lines: [[block.team, `${where} on ${band.first}`, block.use].filter(Boolean).join(" · "), `${clock(block.from)} for ${span(new Date(block.to) - new Date(block.from))}`],
      open: block.job && (() => (location.hash = `#/jobs/${block.job}`)),
    };
  });
}

function bandSpots(grid, { bands, from, now, to }) {
  const column = Math.max(0, Math.floor((grid.columns * (now - from)) / (to - from)) - 1);
  return bands.map((band) => {
    const held = [...Map.groupBy(band.layers ?? [], (layer) => layer.team ?? "others")].map(([team, layers]) => [team, sum(layers, (layer) => layer.gpus[column])]);
    return {
      ...band, id: band.first, title: `${band.label} · ${count(band.gpus, "GPU")}`,
      lines: [
        held.filter(([, gpus]) => gpus > 0).map(([team, gpus]) => `${team} ${number(gpus)}`).join(" · ") || "Idle now",
        band.closed && `${count(band.closed.length, "GPU")} closed`, band.nodes > 1 ? "Click to see these nodes" : "Choose a shorter time to see its jobs",
      ].filter(Boolean),
      open: () => setParams({ first: band.first, last: band.last }),
    };
  });
}

// Layers stacks a band's teams from its bottom.
function Layers({ band, row, columns }) {
  const colour = useTeamColour(), step = band.w / columns;
  let below = Array(columns).fill(0);
  const edge = (levels) => levels.flatMap((gpus, i) => [i, i + 1].map((at) => `${(band.x + at * step).toFixed(1)},${(band.y + band.h - gpus * row).toFixed(1)}`));
  return (band.layers ?? []).map((layer) => {
    const above = below.map((gpus, i) => Math.min(band.gpus, gpus + layer.gpus[i]));
    const d = `M${[...edge(above), ...edge(below).reverse()].join("L")}Z`;
    below = above;
    return html`<${Mark} d=${d} use=${layer.use} colour=${layer.team ? colour(layer.team) : grey} outlined=${false} />`;
  });
}

function Closed({ band, row, from, layered }) {
  const rows = layered ? band.closed.map((_, i) => i) : band.closed;
  return html`<${Mark} use="maintenance" d=${rows.map((gpu) => `M${from},${band.y + gpu * row}H${band.x + band.w}v${row}H${from}z`).join("")} />`;
}

// labelled joins the blocks into which a job is cut where it began or ceased to borrow.
function labelled(spots) {
  const ends = new Map(), joined = [];
  for (const spot of spots) {
    const at = (time) => `${spot.job} ${spot.y} ${time}`;
    const first = (spot.job && ends.get(at(spot.from))) || joined[joined.push({ ...spot }) - 1];
    first.w = spot.x + spot.w - first.x;
    ends.set(at(spot.to), first);
  }
  return joined;
}

function Label({ spot }) {
  const room = Math.floor((spot.w - 10) / letter), name = plain(spot.name);
  return spot.h >= 11 && room >= 3 && html`
    <text class="block-label ${ahead(spot.use) || !spot.team ? "ahead" : ""}" x=${spot.x + 6} y=${spot.y + Math.min(15, spot.h / 2 + 4)}>
      ${name.length > room ? name.slice(0, room - 1) + "…" : name}
    </text>`;
}

const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// neighbour is the nearest spot in a direction, for which going sideways counts threefold.
function neighbour(spots, from, [dx, dy]) {
  const distance = (spot) => {
    const x = spot.x + spot.w / 2 - from.x - from.w / 2, y = spot.y + spot.h / 2 - from.y - from.h / 2;
    return x * dx + y * dy > 0.1 ? x * dx + y * dy + 3 * Math.abs(x * dy + y * dx) : Infinity;
  };
  return spots.reduce((best, spot) => (distance(spot) < distance(best) ? spot : best), from);
}

function Drawing({ grid, width }) {
  const colour = useTeamColour(), [chosenID, choose] = useState();
  const layout = layOut(grid, width), { bands, row, bottom, x, now } = layout;
  const spots = grid.columns ? bandSpots(grid, layout) : blockSpots(grid, layout);
  const chosen = spots.find((spot) => spot.id === chosenID);
  function onKeyDown(event) {
    if (event.key === "Enter") chosen?.open?.();
    if (directions[event.key] && spots.length) {
      event.preventDefault();
      choose((chosen ? neighbour(spots, chosen, directions[event.key]) : spots.find((spot) => spot.x + spot.w > x(now)) ?? spots[0]).id);
    }
  }
  const pointing = (spot) => ({ class: spot.open && "opens", onMouseEnter: () => choose(spot.id), onClick: spot.open });
  const blocks = (shown) => spots.filter(shown).map((spot) => html`
    <g key=${spot.id} data-job=${spot.job} data-use=${spot.use} ...${pointing(spot)}><${Mark} d=${box(spot)} use=${spot.use} colour=${colour(spot.team)} /></g>`);
  return html`
    <svg class="chart" width=${width} height=${bottom} tabindex="0" role="application" aria-label="GPUs by time. The arrow keys move, and Enter opens."
      onKeyDown=${onKeyDown} onMouseLeave=${() => choose()} onBlur=${() => choose()}>
      <${Patterns} />
      ${bands.map((band) => html`
        <path class="well" d=${box(band)} /><text class="band-label" x=${band.x - 10} y=${band.y + band.h / 2 + 4} text-anchor="end">${band.label}</text>`)}
      <${TimeAxis} ...${layout} top=${top - 4} labels=${top - 10} />
      ${bands.map((band) => band.closed && html`<${Closed} band=${band} row=${row} from=${x(now)} layered=${grid.columns} />`)}
      <g>${grid.columns ? bands.map((band) => html`<${Layers} band=${band} row=${row} columns=${grid.columns} />`) : blocks((spot) => !ahead(spot.use))}</g>
      <rect class="veil" x=${x(now)} y=${top} width=${width - x(now)} height=${bottom - top} />
      <g>${grid.columns ? spots.map((spot) => html`<path d=${box(spot)} fill="transparent" ...${pointing(spot)} />`) : blocks((spot) => ahead(spot.use))}</g>
      <g>${!grid.columns && labelled(spots).map((spot) => html`<${Label} spot=${spot} />`)}</g>
      <${Now} x=${x(now)} top=${top - 5} bottom=${bottom} labels=${top - 10} />
      ${chosen && html`<path class="chosen" d=${box(chosen)} />`}
    </svg>
    <div aria-live="polite">${chosen && html`
      <div class="tip" style=${{ left: Math.max(0, Math.min(chosen.x, width - 320)), ...(chosen.y > bottom / 2 ? { bottom: bottom - chosen.y + 6 } : { top: chosen.y + chosen.h + 6 }) }}>
        <b>${chosen.title}</b>${chosen.lines.map((line) => html`<p class="soft">${line}</p>`)}
      </div>`}
    </div>`;
}

export function GridPicture({ grid }) {
  const [ref, width] = useWidth();
  return html`<div class="picture" ref=${ref}>${width > 0 && html`<${Drawing} grid=${grid} width=${width} />`}</div>`;
}
