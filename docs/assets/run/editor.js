// A Python editor, with notes at its lines.
import { createEditor } from "../runtime/editor/index.js";
import { defaultKeymap, editHistory, editorCommands } from "../runtime/editor/extensions/commands/index.js";
import { insertText } from "../runtime/editor/utils/index.js";
import "../runtime/editor/prism/languages/python.js";
import "../runtime/editor/languages/python.js";

export function makeEditor(parent, { value, label, onChange, onRun }) {
  let tabLeaves = false;
  const unlessLeaving = (command) => (editor) => !tabLeaves && command(editor);
  const keys = {
    ...defaultKeymap,
    Tab: unlessLeaving(defaultKeymap.Tab),
    "8+Tab": unlessLeaving(defaultKeymap["8+Tab"]),
    "Mod+Enter": () => { onRun(); return true; },
  };
  const editor = createEditor(parent, { language: "python", tabSize: 4, value }, editorCommands(keys), editHistory());
  const { textarea, container } = editor;
  textarea.setAttribute("aria-label", `${label}. Tab indents. Press Escape and then Tab to leave.`);
  editor.keyCommandMap.Escape = null;
  textarea.addEventListener("keydown", ({ key }) => {
    if (key !== "Tab" && key !== "Shift") tabLeaves = key === "Escape";
  });
  // Someone who is only tabbing through the page goes on through, and changes nothing.
  textarea.addEventListener("focus", () => { tabLeaves = true; });
  textarea.addEventListener("click", () => { tabLeaves = false; });

  function mark(marks) {
    for (const line of container.querySelectorAll("[data-mark]")) delete line.dataset.mark;
    for (const [number, text] of marks) {
      if (number > 0 && editor.lines[number]) editor.lines[number].dataset.mark = text;
    }
  }

  let known = editor.value;
  editor.on("update", (text) => {
    if (text === known) return;
    known = text;
    mark([]);
    onChange(text);
  });

  function reveal(number) {
    container.scrollTop = (editor.lines[number]?.offsetTop ?? 0) - (number > 1 ? 4 : 99);
  }

  return {
    get value() { return editor.value; },
    mark,
    reveal,
    // Another text, with a history of its own.
    load(text) {
      known = text.replace(/\r\n?/g, "\n");
      editor.setOptions({ value: known });
      editor.extensions.history.clear();
      mark([]);
    },
    // An edit, which can be undone.
    replace(text) {
      if (text !== editor.value) insertText(editor, text, 0, editor.value.length, 0);
    },
    goTo(number) {
      const at = editor.value.split("\n").slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
      textarea.setSelectionRange(at, at);
      textarea.focus({ preventScroll: true });
      reveal(number);
    },
  };
}
