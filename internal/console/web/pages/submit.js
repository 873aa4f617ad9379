import { call } from "../api.js";
import { Dialog, Field } from "../dialog.js";
import { tiers } from "../format.js";
import { html, Shared, useContext, useState } from "../ui.js";
import { Note } from "../widgets.js";
import { Why } from "./job.js";

const kinds = ["training", "batch-inference", "quantization", "interactive"];

function jobOf(form) {
  const given = Object.fromEntries([...form].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
  return {
    ...given, command: ["sh", "-c", given.command ?? ""], name: given.name ?? given.command?.split(/\s/)[0].slice(0, 60),
    gpus: Number(given.gpus), tier: given.tier && Number(given.tier), checkpoint: Boolean(given.checkpoint),
  };
}

export function SubmitDialog({ onClose }) {
  const { session, tell } = useContext(Shared);
  const [preview, setPreview] = useState();
  // The key makes it safe to press the button again after an answer was lost.
  const [key] = useState(() => "console-" + crypto.getRandomValues(new BigUint64Array(1))[0]);
  async function onSubmit(form, button) {
    setPreview();
    if (button === "preview") {
      setPreview(await call("POST", "/jobs/preview", jobOf(form)));
      return false;
    }
    const outcome = await call("POST", "/jobs", { ...jobOf(form), key });
    tell({ job: outcome.job, notes: [...(outcome.warnings ?? []), ...(outcome.advice ?? [])] });
  }
  return html`
    <${Dialog} title="Submit a job" confirm="Submit" buttons=${html`<button name="preview">When would it start?</button>`} ...${{ onSubmit, onClose }}>
      <${Field} label="Command" name="command" class="mono" required autofocus placeholder="python train.py" hint="Run by sh on the node." />
      <div class="fields">
        <${Field} label="Name" name="name" />
        <${Field} label="Team" name="team" options=${session.teams.map((team) => [team])} value="default" />
        <${Field} label="GPUs" name="gpus" type="number" min="0" step="any" value="1" required />
        <${Field} label="Kind" name="kind" options=${kinds.map((kind) => [kind])} />
        <${Field} label="Tier" name="tier" options=${[["", "default"], ...tiers.map((name, i) => [i + 1, `${i + 1} ${name}`])]} />
        <${Field} label="Time limit" name="time_limit" placeholder="like 6h" />
      </div>
      <label><input type="checkbox" name="checkpoint" /> It saves its work when told to stop, and resumes</label>
      <details>
        <summary>More</summary>
        <div class="fields">
          <${Field} label="Directory" name="dir" />
          <${Field} label="Container image" name="image" />
          <${Field} label="Memory" name="memory" placeholder="like 64G" />
          <${Field} label="Project" name="project" />
          <${Field} label="Justification" name="justify" />
        </div>
      </details>
      ${preview && html`<${Why} why=${preview.reason ? preview : {}} />${preview.warnings?.map((text) => html`<${Note} text=${text} />`)}`}
    <//>`;
}
