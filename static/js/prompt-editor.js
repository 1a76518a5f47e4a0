// Makes the workbench's editor one for prose: only includes have a colour, and no quote or bracket closes by itself.
import { editors } from "./workbench.js";

const { Mode } = ace.require("ace/mode/text");
const { TextHighlightRules } = ace.require("ace/mode/text_highlight_rules");

// Ace has no classes for letters, so the ranges leave out only the usual punctuation and spaces.
class IncludeRules extends TextHighlightRules {
  $rules = { start: [{ token: "include", regex: /\{\{prompt:[\w \-\u00c0-\u1fff\u2070-\uffff]+\}\}/ }, { defaultToken: "text" }] };
}

const [{ ace: editor }] = editors;
editor.setOptions({ behavioursEnabled: false, highlightSelectedWord: false, displayIndentGuides: false });
editor.session.setMode(Object.assign(new Mode(), { type: "text", HighlightRules: IncludeRules }));
