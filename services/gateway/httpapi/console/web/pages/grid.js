import { get, useLive } from "../api.js";
import { grey, useTeamColour } from "../colours.js";
import { number, percent, sum } from "../format.js";
import { GridPicture, Mark } from "../grid-picture.js";
import { html, setParams, Shared, useContext } from "../ui.js";
import { Card, Choice, Empty, Figures, Legend, Loaded } from "../widgets.js";

const spans = [["", "Auto"], ["2m", "±2m"], ["15m", "±15m"], ["1h", "±1h"], ["6h", "±6h"], ["1d", "±1d"], ["7d", "±7d"]];
const uses = { guaranteed: "in its guarantee", borrowed: "borrowed", planned: "planned", reserved: "reserved", maintenance: "closed" };

export function GridPage({ params: { span = "", first, last } }) {
  const { teams, submit } = useContext(Shared);
  const live = useLive(() => get("/grid", { past: span, first, last }), [span, first, last], { every: 1000 });
  const controls = html`
    ${first && html`<button class="small" onClick=${() => setParams({ first: "", last: "" })}>← All nodes</button>`}
    <${Choice} label="Time shown" options=${spans} value=${span} onChange=${(span) => setParams({ span })} />`;
  return html`
    <h1 class="unseen">Grid</h1>
    ${teams && html`<${Summary} teams=${teams} />`}
    <${Card} title="GPUs by time" aside=${controls}>
      <${Loaded} from=${live}>${(grid) => grid.bands.length === 0
        ? html`<${Empty} title="No nodes yet">Run <code>allot serve agent</code> on each machine, and its GPUs appear here.<//>`
        : html`
          ${!grid.blocks && !grid.bands.some((band) => band.layers) && html`
            <p class="row soft">Nothing has run here in this time.<button class="small" onClick=${submit}>Submit a job</button></p>`}
          <${GridPicture} grid=${grid} />
          <${Key} grid=${grid} />`}
      <//>
    <//>`;
}

function Summary({ teams }) {
  const roots = teams.teams.filter((team) => !team.parent), held = sum(roots, (team) => team.held);
  const worst = teams.teams.reduce((a, b) => (b.assurance < a.assurance ? b : a));
  return html`<${Figures} items=${[
    ["Allocated", percent(Math.min(1, held / teams.gpus)), `${number(held)} of ${number(teams.gpus)} GPUs`],
    ["Borrowed", number(sum(roots, (team) => team.borrowed)), "GPUs"],
    ["Waiting", number(sum(roots, (team) => team.waiting)), html`GPUs · <a href="#/jobs">why?</a>`],
    ["Lowest assurance", percent(worst.assurance), worst.assurance < 0.995 && worst.name],
  ]} />`;
}

function Key({ grid }) {
  const colour = useTeamColour();
  const drawn = [...(grid.blocks ?? []), ...grid.bands.flatMap((band) => band.layers ?? [])].filter((part) => part.use !== "maintenance");
  const names = [...new Set(drawn.map((part) => part.team ?? "others"))].sort();
  return html`
    <div class="row">
      <div class="grow"><${Legend} items=${names.map((name) => ({ name, colour: colour(name) }))} /></div>
      <${Legend} items=${[]}>${Object.entries(uses).map(([use, name]) => html`
        <span><svg class="chart" width="20" height="12" aria-hidden="true"><${Mark} d="M0.5,0.5h19v11h-19z" use=${use} colour=${grey} /></svg>${name}</span>`)}
      <//>
    </div>`;
}
