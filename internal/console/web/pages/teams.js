import { call, get } from "../api.js";
import { grey, useTeamColour } from "../colours.js";
import { Dialog, Field, useAction } from "../dialog.js";
import { clock, number, percent, plain, tiers } from "../format.js";
import { html, Shared, useContext, useState } from "../ui.js";
import { Bar, Card, Heading, Legend, Loaded, Note, Table, Team } from "../widgets.js";

export function TeamsPage() {
  const { session, teams } = useContext(Shared);
  const [editing, edit] = useState(), [run, error] = useAction();
  const open = (name) => run(async () => edit({ team: teamsOf(await get("/config"), teams.gpus).find((team) => team.name === name) ?? {} }));
  const setPaused = (paused) => run(() => call("PUT", "/pause", { paused }));
  return html`
    <${Heading} title="Teams">
      ${session.admin && teams && html`
        <button onClick=${() => setPaused(!teams.pause.paused)}>${teams.pause.paused ? "Resume" : "Pause"} scheduling</button>
        <button onClick=${() => open()}>Add a team</button>`}
    <//>
    <${Note} tone="bad" text=${error} />
    <${Loaded} from=${{ data: teams }}>${() => html`
      <${Note} text=${teams.promised > teams.gpus && `${number(teams.promised)} GPUs are promised and the cluster has ${number(teams.gpus)}, so every guarantee shrinks in proportion`} />
      <${Standing} teams=${teams} onEdit=${session.admin && open} />
      ${teams.grants.length > 0 && html`<${Grants} grants=${teams.grants} />`}`}
    <//>
    ${editing && html`<${QuotaDialog} team=${editing.team} gpus=${teams.gpus} onClose=${() => edit()} />`}`;
}

function Standing({ teams: { teams }, onEdit }) {
  const colour = useTeamColour();
  const depth = (team) => (team.parent ? 1 + depth(teams.find((other) => other.name === team.parent)) : 0);
  const below = (parent) => teams.filter((team) => team.parent === parent).flatMap((team) => [team, ...below(team.name)]);
  const most = Math.max(...teams.map((team) => Math.max(team.guaranteed, team.held + team.waiting)));
  const holding = (team) => html`<${Bar} whole=${most} mark=${team.guaranteed} parts=${[
    { value: team.held - team.borrowed, colour: colour(team.name), label: `${number(team.held - team.borrowed)} in its guarantee` },
    { value: team.borrowed, colour: colour(team.name), hatched: true, label: `${number(team.borrowed)} borrowed` },
    { value: team.waiting, colour: grey + "66", label: `${number(team.waiting)} waiting` },
  ]} />`;
  return html`
    <${Card}>
      <${Table} rows=${below()} id=${(team) => team.name} columns=${[
        ["Team", (team) => html`<a href="#/jobs?team=${team.name}" style=${{ marginLeft: 18 * depth(team) }}><${Team} name=${team.name} /></a>`],
        ["GPUs now", holding, "wide"],
        ["Guarantee", (team) => number(team.guaranteed), "number"],
        ["Limit", (team) => team.limit ?? "–", "number"],
        ["Held", (team) => number(team.held), "number"],
        ["Borrowed", (team) => number(team.borrowed), "number"],
        ["Waiting", (team) => number(team.waiting), "number"],
        ["Use, 7 days", (team) => percent(team.usage), "number"],
        ["Fair share", (team) => percent(team.share), "number"],
        ["Assurance", (team) => html`<b class=${team.assurance < 0.8 ? "bad" : team.assurance < 0.95 ? "warn" : "good"}>${percent(team.assurance)}</b>`, "number"],
        onEdit && ["", (team) => html`<button class="small" aria-label="Edit ${team.name}" onClick=${() => onEdit(team.name)}>Edit</button>`, "number"],
      ]} />
      <${Legend} items=${[{ name: "in its guarantee", colour: grey }, { name: "borrowed", colour: grey, hatched: true }, { name: "waiting", colour: grey + "66" }]}>
        <span>The line is the guarantee. Assurance is how much of it a team has lately had when it wanted it.</span>
      <//>
    <//>`;
}

const Grants = ({ grants }) => html`
  <${Card} title="Grants">
    <${Table} rows=${grants} columns=${[
      ["Team", (grant) => html`<${Team} name=${grant.team} />`], ["GPUs", (grant) => `${grant.gpus} ${plain(grant.model)}${grant.reserved ? " reserved" : ""}`],
      ["From", (grant) => clock(grant.from, false)], ["Until", (grant) => clock(grant.until, false)], ["Note", (grant) => plain(grant.note), "prose"],
    ]} />
  <//>`;

// teamsOf spells out the team that a cluster has while its file names none.
const teamsOf = (config, gpus) => config.teams ?? [{ name: "default", guaranteed: gpus, tiers: [1, 2, 3, 4] }];

// QuotaDialog reads the cluster file again as it saves, so that it changes nothing but this team's fields.
function QuotaDialog({ team, gpus, onClose }) {
  async function onSubmit(form) {
    const amount = (name) => (form.get(name) === "" ? undefined : Number(form.get(name)));
    const fields = {
      guaranteed: amount("guaranteed"), limit: amount("limit"), weight: amount("weight"),
      tiers: form.getAll("tier").map(Number), members: form.get("members").split(/[\s,]+/).filter(Boolean),
    };
    const config = await get("/config"), teams = teamsOf(config, gpus);
    if (team.name && !teams.some((other) => other.name === team.name)) throw new Error("the team has been removed meanwhile");
    const changed = team.name ? teams.map((other) => (other.name === team.name ? { ...other, ...fields } : other)) : [...teams, { name: form.get("name"), ...fields }];
    await call("PUT", "/config", { ...config, teams: changed });
  }
  return html`
    <${Dialog} title=${team.name ? `Team ${team.name}` : "Add a team"} confirm="Save" ...${{ onSubmit, onClose }}>
      ${!team.name && html`<${Field} label="Name" name="name" required />`}
      <div class="fields">
        <${Field} label="Guarantee" name="guaranteed" type="number" min="0" value=${team.guaranteed} hint="GPUs, lent while idle" />
        <${Field} label="Limit" name="limit" type="number" min="0" value=${team.limit} hint="Empty for none" />
        <${Field} label="Fair-share weight" name="weight" type="number" min="0" step="any" value=${team.weight} hint="Empty for the guarantee" />
      </div>
      <fieldset>
        <legend>Tiers that it may use</legend>
        <div class="row">${tiers.map((name, i) => html`
          <label><input type="checkbox" name="tier" value=${i + 1} defaultChecked=${team.tiers?.includes(i + 1)} /> ${i + 1} ${name}</label>`)}
        </div>
        <small class="soft">With none ticked: its parent's, or else 3 and 4.</small>
      </fieldset>
      <${Field} label="Members" name="members" value=${team.members?.join(", ")} hint="Empty opens it to everyone." />
    <//>`;
}
