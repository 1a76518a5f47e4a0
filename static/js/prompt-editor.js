// Makes the workbench's editor one for prose: only includes have a colour, and no quote or bracket closes by itself.
import { editors } from "./workbench.js";

const { Mode } = ace.require("ace/mode/text");
const { TextHighlightRules } = ace.require("ace/mode/text_highlight_rules");

class IncludeRules extends TextHighlightRules {
  $rules = { start: [{ token: "include", regex: /\{\{prompt:[^{}]+\}\}/ }, { defaultToken: "text" }] };
}

const [{ ace: editor }] = editors;
editor.setOptions({ behavioursEnabled: false, highlightSelectedWord: false, displayIndentGuides: false });
editor.session.setMode(Object.assign(new Mode(), { type: "text", HighlightRules: IncludeRules }));
