// A SQL editor that completes from the documented schema.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  type Completion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { keywordCompletionSource, SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { drawSelection, EditorView, keymap, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useApi } from "../../api/useApi";
import type { Relation } from "./api";
import "./editor.css";

// The stock dialects take names such as count, state and name for keywords.
const DUCKDB = SQLDialect.define({
  keywords:
    "all and anti as asc asof between by case cast cross desc describe distinct else end except " +
    "exclude exists false filter from full group having ilike in inner intersect is join lambda " +
    "left like limit not null offset on or order over partition qualify recursive replace right " +
    "select semi summarize then true union using when where window with",
  types: "bigint boolean double integer json ubigint uinteger varchar",
});

const FUNCTIONS = (
  "abs any_value arg_max arg_min avg coalesce contains count ends_with greatest lag lead least " +
  "list_contains list_filter max median min quantile_disc regexp_matches round row_number " +
  "starts_with string_agg sum unnest"
).split(" ");

function columnsOf(table: Relation, boost: number): Completion[] {
  return table.columns.map(({ name, type, comment }) => ({
    label: name,
    detail: `${table.name} ${type.startsWith("ENUM") ? "" : type.toLowerCase()}`,
    info: comment || undefined,
    boost,
  }));
}

/** After FROM or JOIN a table; elsewhere a column of those that the query names, or a function. */
function complete(context: CompletionContext, tables: readonly Relation[]) {
  const word = context.matchBefore(/\w*/);
  if (!word || context.matchBefore(/--.*|^[^']*('[^']*'[^']*)*'[^']*$|\b\d\w*/)) return null;
  const before = context.state.sliceDoc(0, word.from);
  const text = context.state.doc.toString();
  const wantsTable = /\b(from|join|describe|summarize)\s+$/i.test(before);
  const qualifier = /(\w+)\.$/.exec(before)?.[1];
  if (!word.text && !context.explicit && !qualifier) return null;
  const named = tables.filter(({ name }) => new RegExp(`\\b${name}\\b`, "i").test(text));
  let options: Completion[];
  if (wantsTable) {
    options = tables.map(({ name, comment }) => ({ label: name, info: comment, boost: 2 }));
  } else if (qualifier) {
    const aliased = (name: string) => new RegExp(`\\b${name}\\s+(as\\s+)?${qualifier}\\b`, "i");
    options = named
      .filter(({ name }) => name === qualifier || aliased(name).test(text))
      .flatMap((table) => columnsOf(table, 2));
  } else {
    // SELECT is written before FROM, so at first any table may be meant.
    const columns = (named.length > 0 ? named : tables).flatMap((table) => columnsOf(table, 1));
    const distinct = new Map(columns.reverse().map((column) => [column.label, column]));
    options = [...distinct.values(), ...FUNCTIONS.map((label) => ({ label, detail: "function" }))];
  }
  return { from: word.from, options, validFor: /^\w*$/ };
}

export const useSchema = () => useApi<{ tables: Relation[] }>("sql/schema");

interface EditorProps {
  text: string;
  hint: string;
  onChange: (text: string) => void;
  onRun: (text: string) => void;
}

export function Editor(props: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>();
  const now = { ...props, tables: useSchema().data?.tables ?? [] };
  const latest = useRef(now);
  latest.current = now;
  useLayoutEffect(() => {
    const run = ({ state }: EditorView) => (latest.current.onRun(state.doc.toString()), true);
    const keywords = keywordCompletionSource(DUCKDB, true);
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: latest.current.text,
      extensions: [
        // Tab is taken only while completing, so that it still leaves the editor.
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
        ]),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        DUCKDB.language,
        syntaxHighlighting(classHighlighter),
        autocompletion({
          icons: false,
          override: [(context) => complete(context, latest.current.tables), keywords],
        }),
        [history(), drawSelection(), closeBrackets(), bracketMatching(), EditorView.lineWrapping],
        placeholder(latest.current.hint),
        EditorView.contentAttributes.of({ "aria-label": "Query" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, []);
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === props.text) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: props.text } });
  }, [props.text]);
  // The page's own keys are letters, which here are text.
  return <div ref={host} class="editor" onKeyDown={(event) => event.stopPropagation()} />;
}
