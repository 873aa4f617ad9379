// Forms in modal dialogs.

import { html, useLayoutEffect, useRef, useState } from "./ui.js";
import { Note } from "./widgets.js";

// useAction runs something that can fail. It gives a way to start it, the last error, and whether it is under way.
export function useAction() {
  const [state, setState] = useState({});
  async function run(action) {
    setState({ busy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error: error.message });
    }
  }
  return [run, state.error, state.busy];
}

// Dialog passes its FormData, and the name of the button that was pressed, to onSubmit. It closes unless that throws or
// returns false, so a refusal loses nothing that was typed.
export function Dialog({ title, confirm, buttons, onSubmit, onClose, children }) {
  const dialog = useRef();
  const [run, error, busy] = useAction();
  useLayoutEffect(() => dialog.current.showModal(), []);
  function submit(event) {
    event.preventDefault();
    run(async () => (await onSubmit(new FormData(event.target), event.submitter?.name)) === false || dialog.current?.close());
  }
  return html`
    <dialog ref=${dialog} onClose=${onClose} aria-label=${title}>
      <form class="stack" onSubmit=${submit}>
        <h1>${title}</h1>
        ${children}
        <${Note} tone="bad" text=${error} />
        <div class="row">
          ${confirm && html`<button class="primary" disabled=${busy}>${confirm}</button>`}
          ${buttons}
          <button type="button" class="quiet" onClick=${() => dialog.current.close()}>Close</button>
        </div>
      </form>
    </dialog>`;
}

// Field is an input or, given options of [value, label], a list. It keeps what is typed while the page is drawn again.
export const Field = ({ label, hint, options, value, ...input }) => html`
  <label class="field">
    ${label}
    ${options
      ? html`<select ...${input}>${options.map(([option, text = option]) => html`<option value=${option} selected=${option === value}>${text}</option>`)}</select>`
      : html`<input autocomplete="off" defaultValue=${value} ...${input} />`}
    ${hint && html`<small>${hint}</small>`}
  </label>`;
