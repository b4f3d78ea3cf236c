// Small controls that the views' toolbars share.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./Icon";
import "./parts.css";

interface ChoiceProps<T> {
  label: string;
  value: T;
  /** Each is a value and its title. */
  options: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}

/** One of a few, side by side. */
export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map(([option, title]) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </div>
  );
}

interface ToggleProps {
  label: string;
  hint?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Toggle({ label, hint, checked, onChange }: ToggleProps) {
  return (
    <label class="toggle" title={hint}>
      <input type="checkbox" checked={checked} onChange={() => onChange(!checked)} />
      {label}
    </label>
  );
}

interface PopoverProps {
  label: ComponentChildren;
  /** Whether what it holds differs from the default. */
  active?: boolean;
  align?: "left" | "right";
  children: (close: () => void) => ComponentChildren;
}

/** A button that opens a panel. Escape, or a click elsewhere, closes it. */
export function Popover({ label, active, align = "left", children }: PopoverProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };
  useEffect(() => {
    if (!open) return;
    root.current?.querySelector<HTMLElement>(".panel :is(input, button)")?.focus();
    const leave = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) setOpen(false);
    };
    const listening = new AbortController();
    addEventListener("pointerdown", leave, listening);
    addEventListener("focusin", leave, listening);
    return () => listening.abort();
  }, [open]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (!open || event.key !== "Escape") return;
    event.preventDefault();
    close();
  };
  return (
    <div class="popover" ref={root} onKeyDown={onKeyDown}>
      <button class={active ? "active" : ""} aria-expanded={open} onClick={() => setOpen(!open)}>
        {label}
        <Icon name="down" />
      </button>
      {open && <div class={`panel ${align}`}>{children(close)}</div>}
    </div>
  );
}

export function Swatch({ colour }: { colour: string }) {
  return <i class="swatch" style={{ background: colour }} />;
}

/** A titled box. */
export function Card(props: {
  title: string;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <span class="note">{props.note}</span>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}
